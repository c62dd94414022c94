"""The tokens stage: the file with which comparing reads text, without the encoder."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock

from secalign.compare.token_file import FORMAT_VERSION, TOKENS, write_token_file
from secalign.database import manifest
from secalign.learning.comparing.projection import WIDTH, token_vectors
from secalign.learning.comparing.weights import Comparing
from secalign.runtime.embeddings import encoder_file, input_embeddings
from secalign.stages.export.writer import link
from secalign.stages.stage import Cost, Failures, Job, Run, Stage
from secalign.store.artifact import Artifact, file_digest

VERSION, _FILE = 1, Path(TOKENS).name
_BYTES = 76e6


@dataclass(frozen=True)
class _Published:
    folder: Path
    artifact: Artifact

    @property
    def path(self) -> Path:
        return self.folder / TOKENS

    def is_ready(self) -> bool:
        entry = manifest.read_all(self.folder).get(TOKENS, {})
        is_same = entry.get("fingerprint") == self.artifact.key
        return is_same and manifest.is_as_listed(self.folder, TOKENS, entry)


def _artifact(run: Run) -> Artifact:
    files = run.require_model().comparing_files
    inputs = {"model": list(map(file_digest, files)), "encoder": run.encoder}
    is_at_hand = bool(encoder_file(run.settings.encoder, "model.safetensors"))
    return run.context.workdir.artifact("tokens", "tokens", VERSION, inputs, {"read": is_at_hand})


def job(run: Run) -> Job:
    _artifact(run).note_use()
    return Job("tokens", _Published(run.settings.out, _artifact(run)))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    artifact, folder = _artifact(run), run.settings.out
    if not artifact.is_ready():
        with artifact.build(run.context.scratch) as draft:
            draft.counts = {"tokens": _write(run, draft.path / _FILE)}
    made = artifact.manifest()
    entry = {name: made["files"][_FILE][name] for name in ("sha256", "size")}
    entry |= {"format": FORMAT_VERSION, "fingerprint": artifact.key, **made["counts"]}
    for needed in (folder / manifest.PRIVATE, (folder / TOKENS).parent):
        needed.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / manifest.PRIVATE / "tokens.lock"):
        aside = folder / manifest.PRIVATE / "tokens.draft"
        aside.unlink(missing_ok=True)
        link(artifact.path / _FILE, aside)
        manifest.publish(aside, folder, TOKENS, entry)
        aside.unlink(missing_ok=True)  # renaming a file onto a link to itself leaves both
    return {}


def _write(run: Run, path: Path) -> int:
    comparing = Comparing.load(run.require_model().comparing_files[0].parent)
    embeddings = input_embeddings(run.settings.encoder)
    if embeddings and embeddings.digest == comparing.embeddings:
        vectors = token_vectors(embeddings, comparing.projection)
        write_token_file(path, comparing.networks, embeddings.tokenizer, *vectors)
        return len(embeddings.matrix)
    none = np.empty((0, WIDTH), np.int8), np.empty(0, np.float32)
    write_token_file(path, comparing.networks, b"", *none)
    return 0


def cost(run: Run) -> Cost:
    return Cost(disk_bytes=_BYTES, waiting_seconds=4)


def describe(run: Run) -> Iterator[str]:
    count = manifest.read_all(run.settings.out)[TOKENS]["tokens"]
    yield f"{run.settings.out / TOKENS} has vectors for {count:,} tokens"


STAGE = Stage(job, cost, reads=lambda run: (), build=build, describe=describe)
