"""The tokens stage: the file with which comparing reads text, without the encoder."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from secalign.digests import file_digest
from secalign.learning.comparing.projection import WIDTH, token_vectors
from secalign.learning.comparing.weights import Comparing
from secalign.release import derived
from secalign.release.basis import Months, read_bases
from secalign.release.folder import TOKENS
from secalign.release.token_file import FORMAT_VERSION, write_token_file
from secalign.runtime.embeddings import encoder_file, input_embeddings
from secalign.stages.stage import Cost, Failures, InFolder, Job, Run, Stage
from secalign.store.artifact import Artifact

VERSION, _FILE = 1, Path(TOKENS).name
_BYTES = 76e6


def _artifact(run: Run) -> Artifact:
    files = run.require_model().comparing_files
    inputs = {"model": list(map(file_digest, files)), "encoder": run.encoder}
    is_at_hand = bool(encoder_file(run.settings.encoder, "model.safetensors"))
    return run.context.workdir.artifact("tokens", "tokens", VERSION, inputs, {"read": is_at_hand})


def job(run: Run) -> Job:
    _artifact(run).note_use()
    folder, key = run.folder, _artifact(run).key

    def is_ready() -> bool:
        return folder.entry(TOKENS).get("fingerprint") == key and folder.is_sound(TOKENS)

    return Job("tokens", InFolder(folder, TOKENS, is_ready))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    artifact = _artifact(run)
    if not artifact.is_ready():
        with artifact.build(run.context.scratch) as draft:
            draft.counts = {"tokens": _write(run, draft.path / _FILE)}
    made = artifact.manifest()
    entry = {"sha256": made["files"][_FILE]["sha256"], "format": FORMAT_VERSION}
    run.folder.take(
        artifact.path / _FILE, TOKENS, entry | {"fingerprint": artifact.key, **made["counts"]}
    )
    derived.follow(run.folder, Months(read_bases(run.folder)))
    return {}


def _write(run: Run, path: Path) -> int:
    comparing = Comparing.load(run.require_model().comparing_files[0].parent)
    embeddings = input_embeddings(run.settings.encoder)
    if embeddings and embeddings.digest == comparing.embeddings:
        vectors = token_vectors(embeddings, comparing.projection)
        write_token_file(path, comparing.networks.as_json(), embeddings.tokenizer, *vectors)
        return len(embeddings.matrix)
    none = np.empty((0, WIDTH), np.int8), np.empty(0, np.float32)
    write_token_file(path, comparing.networks.as_json(), b"", *none)
    return 0


def cost(run: Run) -> Cost:
    return Cost(disk_bytes=_BYTES, waiting_seconds=4)


def describe(run: Run) -> Iterator[str]:
    count = run.folder.entry(TOKENS)["tokens"]
    yield f"{run.outputs[0]} has vectors for {count:,} tokens"


def conclude(run: Run) -> None:
    run.note_published(TOKENS)


STAGE = Stage(job, cost, reads=lambda run: (), build=build, conclude=conclude, describe=describe)
