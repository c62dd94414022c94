"""The file beside the databases from which comparing takes its weights and token vectors."""

import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from secalign.compare.network import Networks, shipped_networks
from secalign.compare.token_vectors import Tokens
from secalign.database.reader import file_identity
from secalign.errors import SecalignError

TOKENS, FORMAT_VERSION = "text/tokens.arrow", 1


class Weights(NamedTuple):
    networks: Networks
    tokens: Tokens | None = None
    warning: str = ""  # why there are no tokens


def write_token_file(
    path: Path, networks: Networks, tokenizer: bytes, directions: np.ndarray, scales: np.ndarray
) -> None:
    """Without a tokenizer it holds only the networks."""
    vectors = pa.FixedSizeListArray.from_arrays(directions.ravel(), directions.shape[1])
    about = {"format": FORMAT_VERSION, "networks": networks.as_json()}
    metadata = {"secalign": json.dumps(about), "tokenizer": tokenizer}
    batch = pa.record_batch({"direction": vectors, "scale": scales}, metadata=metadata)
    with pa.ipc.new_stream(path, batch.schema) as writer:
        writer.write_batch(batch)


def weights_in(folder: Path) -> Weights:
    path = folder / TOKENS
    try:
        return _read(_File(file_identity(path), path))
    except FileNotFoundError:
        cause = "is absent"
    except (OSError, ValueError, KeyError, TypeError, StopIteration, pa.ArrowException):
        cause = "is damaged"
    remedy = "so the text was not read, only titles and links. The next export writes it."
    return Weights(shipped_networks(), None, f"{TOKENS} {cause}, {remedy}")


@dataclass(frozen=True)
class _File:
    """Folders hold links to one file, whose tokenizer takes a second to read."""

    identity: object
    path: Path = field(compare=False)


@lru_cache(maxsize=2)
def _read(file: _File) -> Weights:
    """The vectors stay on disk, so processes share them."""
    stream = pa.ipc.open_stream(pa.memory_map(str(file.path)))
    metadata = stream.schema.metadata
    about = json.loads(metadata[b"secalign"])
    if about["format"] > FORMAT_VERSION:
        raise SecalignError(f"{file.path} was made by a newer secalign. Upgrade to read it.")
    networks, batch = Networks.from_json(about["networks"]), stream.read_next_batch()
    if not len(batch):
        return Weights(
            networks, None, "The model knows no token of this encoder: no text was read."
        )
    directions = batch["direction"].flatten().to_numpy().reshape(len(batch), -1)
    tokens = Tokens(metadata[b"tokenizer"], directions, batch["scale"].to_numpy())
    return Weights(networks, tokens)
