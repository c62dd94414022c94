"""The file from which comparing takes its weights and token vectors."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from secalign.digests import file_identity
from secalign.release.folder import TOKENS, Folder, require_format

FORMAT_VERSION = 1


def write_token_file(
    path: Path, networks: Any, tokenizer: bytes, directions: np.ndarray, scales: np.ndarray
) -> None:
    """`networks` are as JSON takes them. Without a tokenizer it holds only those."""
    vectors = pa.FixedSizeListArray.from_arrays(directions.ravel(), directions.shape[1])
    about = {"format": FORMAT_VERSION, "networks": networks}
    metadata = {"secalign": json.dumps(about), "tokenizer": tokenizer}
    batch = pa.record_batch({"direction": vectors, "scale": scales}, metadata=metadata)
    with pa.ipc.new_stream(path, batch.schema) as writer:
        writer.write_batch(batch)


def token_file_identity(folder: Folder) -> object:
    """The same for folders that link to one file. Raises ValueError if it is not as listed."""
    identity = file_identity(folder.path / TOKENS)
    if folder.is_altered(TOKENS):
        raise ValueError(TOKENS)
    return identity


def read_token_file(folder: Folder) -> tuple[Any, bytes, np.ndarray, np.ndarray]:
    """What was written. The vectors stay on disk, so processes share them."""
    stream = pa.ipc.open_stream(pa.memory_map(str(folder.path / TOKENS)))
    metadata = stream.schema.metadata
    about = json.loads(metadata[b"secalign"])
    require_format(folder.path / TOKENS, about["format"], FORMAT_VERSION)
    batch = stream.read_next_batch()
    directions = (
        batch["direction"]
        .flatten()
        .to_numpy()
        .reshape(len(batch), batch["direction"].type.list_size)
    )
    return about["networks"], metadata[b"tokenizer"], directions, batch["scale"].to_numpy()
