"""Give each wiki a matrix of its titles' vectors, embedding only titles never seen before."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from secalign.errors import SecalignError
from secalign.progress import log, progress_bar
from secalign.stages.context import Context
from secalign.stages.embed.vectors import VectorStore
from secalign.store.artifact import Artifact, fingerprint
from secalign.store.tables import TITLES
from secalign.store.workdir import WikiRef

VERSION = 1
VECTORS = "vectors.npy"
# Its vector tells one encoder from another, whatever either is called.
PROBE = "Early life · Primeros años · Ранние годы · 生い立ち"


def encoder_id(context: Context) -> str:
    return context.workdir.model_id(context.settings.encoder)


def artifact(context: Context, ref: WikiRef, encoder: str) -> Artifact:
    settings = {"encoder": encoder, "max_titles": title_limit(context, ref)}
    return context.workdir.artifact("embed", ref.wiki, VERSION, ref.key, settings)


def title_limit(context: Context, ref: WikiRef) -> int:
    """How many titles take part. A limit that doesn't bite must not change any fingerprint."""
    titles = context.workdir.extraction(ref).manifest()["counts"]["titles"]
    return min(titles, context.settings.max_titles or titles)


def embed(context: Context, refs: Sequence[WikiRef]) -> None:
    encoder = encoder_id(context)
    with context.stage("embed") as report:
        artifacts = {ref: artifact(context, ref, encoder) for ref in refs}
        missing = [ref for ref in refs if not artifacts[ref].is_ready()]
        report.cached += [ref.wiki for ref in refs if ref not in missing]
        if not missing:
            return
        with context.workdir.lock("encoder"), VectorStore(store_path(context)) as store:
            new = {ref: store.lacking(_titles(context, ref)) for ref in missing}
            _encode(context, store, set().union(*new.values(), store.lacking([PROBE])))
            for ref in missing:
                titles = _titles(context, ref)
                with artifacts[ref].build(context.scratch) as draft:
                    np.save(draft.path / VECTORS, store.matrix([PROBE, *titles])[1:])
                    draft.counts = {"titles": len(titles), "embedded": len(new[ref])}
                report.computed.append(ref.wiki)


def probe_vector(context: Context) -> list[float]:
    with context.workdir.lock("encoder"), VectorStore(store_path(context)) as store:
        _encode(context, store, store.lacking([PROBE]))
        return [round(float(value), 4) for value in store.matrix([PROBE])[0]]


def _titles(context: Context, ref: WikiRef) -> list[str]:
    column = TITLES.read(context.workdir.extraction(ref).path, "title")["title"]
    return column[: title_limit(context, ref)].to_pylist()


def store_path(context: Context) -> Path:
    return (
        context.workdir.root / "vectors" / f"{fingerprint([encoder_id(context), VERSION])}.sqlite"
    )


def _encode(context: Context, store: VectorStore, titles: set[str]) -> None:
    """In a process of its own: torch and LightGBM can crash together, and its memory comes back."""
    if not titles:
        return
    name, log_path = context.settings.encoder, context.workdir.root / "encoder.log"
    log.info("Embedding %s new titles with %s (downloaded on first use)", f"{len(titles):,}", name)
    command = [sys.executable, "-m", "secalign.stages.embed.encoder", name, str(store.path)]
    with (
        log_path.open("wb") as errors,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors
        ) as child,
        progress_bar("embed", len(titles), " titles") as bar,
    ):
        assert child.stdin and child.stdout
        try:
            child.stdin.write(json.dumps(sorted(titles)).encode() + b"\n")
            child.stdin.flush()
            for line in filter(bytes.isdigit, map(bytes.strip, child.stdout)):
                bar.update(int(line))
            child.wait()
        finally:
            child.kill()
    if child.returncode:
        cause = (log_path.read_text(errors="replace").strip().splitlines() or ["killed"])[-1]
        raise SecalignError(
            f"The encoder {name} failed: {cause} (see {log_path}). Check --encoder, the network "
            "and the disk, then run again: finished vectors are kept."
        )
