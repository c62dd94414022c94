"""Vectors for titles, from a store that holds one encoder's and never mixes in another's."""

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from secalign.digests import fingerprint
from secalign.errors import SecalignError, TransientError
from secalign.hardware import usable_hardware
from secalign.progress import log, progress_bar
from secalign.runtime.context import Context
from secalign.runtime.embeddings import encoder_file
from secalign.runtime.encoder_process import ANOTHER_ENCODER
from secalign.runtime.machine import cores
from secalign.runtime.settings import LABSE, Settings
from secalign.store.vectors import FORMAT_VERSION, PROBE, VectorStore


class EncoderChangedError(TransientError):
    """The encoder behind a name is no longer the one that filled the store."""


def encoder_id(context: Context) -> str:
    """The encoder's name, with a number once another encoder has had that name."""
    known, revision = _record(context)["revisions"], downloaded_revision(context.settings.encoder)
    if revision and not known:
        _note_revision(context)
    elif revision and revision not in known:
        with suppress(EncoderChangedError), open_store(context) as store:
            _run_encoder(context, store, set())
    return _recorded_id(context)


def store_path(context: Context, encoder: str = "") -> Path:
    """Of the encoder with this id, or of the one that was last used."""
    name = fingerprint(
        [encoder or _recorded_id(context), FORMAT_VERSION, *exactness(context.settings).values()]
    )
    return context.workdir.root / "vectors" / f"{name}.sqlite"


@contextmanager
def open_store(context: Context) -> Iterator[VectorStore]:
    with context.workdir.lock("encoder"), VectorStore(store_path(context)) as store:
        yield store


def fill(context: Context, store: VectorStore, titles: Iterable[str]) -> None:
    if lacking := store.lacking([PROBE, *titles]):
        name, count = context.settings.encoder, f"{len(lacking):,}"
        log.info("Embedding %s new titles with %s (downloaded on first use)", count, name)
        _run_encoder(context, store, lacking)


def has_probe(context: Context) -> bool:
    with open_store(context) as store:
        return not store.lacking([PROBE])


def probe_vector(context: Context) -> np.ndarray:
    with open_store(context) as store:
        fill(context, store, [])
        return store.matrix([PROBE])[0].astype(float).round(4)


def arithmetic(settings: Settings) -> tuple[str, str]:
    """The precision and the device. Only LaBSE is known to lose nothing in integers."""
    if settings.encoder == LABSE and (
        settings.precision == "int8"
        or not (settings.precision or usable_hardware().is_fast_at_floats)
    ):
        return "int8", "cpu"
    device, has_bfloat16, _ = usable_hardware()
    return "bfloat16" if has_bfloat16 and not exactness(settings) else "float32", device


def exactness(settings: Settings) -> dict[str, str]:
    """A part of the keys of vectors that must not be taken from a rougher arithmetic."""
    return {"precision": "float32"} if settings.precision == "float" else {}


def _run_encoder(context: Context, store: VectorStore, titles: set[str]) -> None:
    """In a process of its own: torch and LightGBM can crash together, and its memory comes back."""
    name, log_path = context.settings.encoder, context.workdir.root / "encoder.log"
    command = [sys.executable, "-m", "secalign.runtime.encoder_process", name, str(store.path)]
    command += [*arithmetic(context.settings), str(cores())]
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
    if child.returncode == ANOTHER_ENCODER:
        _save_record(context, changes=_record(context)["changes"] + 1, revisions=[])
        _note_revision(context)
        log.warning("%s has changed. Its earlier vectors are kept, but no longer used.", name)
        raise EncoderChangedError(f"The encoder {name} has changed. Run again to embed anew.")
    if child.returncode:
        cause = (log_path.read_text(errors="replace").strip().splitlines() or ["killed"])[-1]
        remedy = "Check --encoder, the network and the disk"
        if cause.startswith(("AttributeError", "ImportError", "ModuleNotFoundError", "TypeError")):
            remedy = "Its packages don't fit together: install those of constraints.txt"
        raise SecalignError(
            f"The encoder {name} failed: {cause} (see {log_path}). {remedy}, "
            "then run again: finished vectors are kept."
        )
    _note_revision(context)


def _note_revision(context: Context) -> None:
    """That the revision on this machine gives the store's vectors."""
    if revision := downloaded_revision(context.settings.encoder):
        _save_record(context, revisions=sorted({*_record(context)["revisions"], revision}))


def downloaded_revision(name: str) -> str | None:
    """Of a hub model, in the local cache. A folder is known by its content instead."""
    path = None if Path(name).expanduser().is_dir() else encoder_file(name, "modules.json")
    return path.parent.name if path else None


def _recorded_id(context: Context) -> str:
    name, changes = context.workdir.model_id(context.settings.encoder), _record(context)["changes"]
    return f"{name}#{changes + 1}" if changes else name


def _record_path(context: Context) -> Path:
    return context.workdir.root / "vectors" / f"{fingerprint(context.settings.encoder)}.json"


def _record(context: Context) -> dict:
    try:
        return json.loads(_record_path(context).read_bytes())
    except FileNotFoundError:
        return {"revisions": [], "changes": 0}


def _save_record(context: Context, **news: object) -> None:
    draft, path = context.scratch / "encoder.json", _record_path(context)
    draft.write_text(json.dumps(_record(context) | news))
    path.parent.mkdir(exist_ok=True)
    draft.replace(path)
