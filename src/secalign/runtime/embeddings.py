"""The encoder's input embeddings, read from its files without running it."""

import json
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

WORDS = "embeddings.word_embeddings.weight"


class Embeddings(NamedTuple):
    tokenizer: bytes  # as JSON
    matrix: np.ndarray

    @property
    def digest(self) -> str:
        """Tells one encoder's from another's."""
        return sha256(self.matrix[::1000].astype("<f2").tobytes()).hexdigest()[:16]


def encoder_file(name: str, file: str) -> Path | None:
    """In the encoder's folder, or in the local cache of hub models."""
    from huggingface_hub import try_to_load_from_cache

    if (path := Path(name).expanduser() / file).is_file():
        return path
    with suppress(ValueError):
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            return Path(cached)
    return None


def mapped_tensors(path: Path) -> dict[str, np.ndarray]:
    """The float32 ones of a safetensors file. Its own library would copy all 1.5 GB of a table."""
    content = np.memmap(path, mode="r")
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    return {
        name: np.ndarray(entry["shape"], "<f4", content, start + entry["data_offsets"][0])
        for name, entry in json.loads(content[8:start].tobytes()).items()
        if entry.get("dtype") == "F32"
    }


def input_embeddings(name: str) -> Embeddings | None:
    """None if the encoder is not on this machine, or is not laid out as BERT is."""
    weights, tokenizer = (encoder_file(name, n) for n in ("model.safetensors", "tokenizer.json"))
    matrix = mapped_tensors(weights).get(WORDS) if weights else None
    return Embeddings(tokenizer.read_bytes(), matrix) if tokenizer and matrix is not None else None
