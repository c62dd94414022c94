"""One encoder's vectors by title. They outlive wikis and snapshots."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any, Self

import numpy as np

from secalign.arrays import unit
from secalign.errors import DamagedArtifactError, TransientError
from secalign.store.artifact import Artifact

FORMAT_VERSION, _WITH_BYTES = 1, 2
# Its vector tells one encoder from another, whatever either is called.
PROBE = "Early life · Primeros años · Ранние годы · 生い立ち"
_SAME_ENCODER_COSINE = 0.99


def is_same_encoder(probe: np.ndarray, other: np.ndarray) -> bool:
    return probe.shape == other.shape and probe.astype(float) @ other >= _SAME_ENCODER_COSINE


def _in_bytes(vector: np.ndarray) -> bytes:
    """A last byte makes its length odd, which tells it from one in half precision."""
    return np.rint(127 * vector / np.abs(vector).max()).astype(np.int8).tobytes() + b"\0"


class VectorStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __enter__(self) -> Self:
        self.path.parent.mkdir(exist_ok=True)
        self._db = sqlite3.connect(self.path, timeout=60)
        try:
            self._db.execute("PRAGMA page_size = 32768")  # a usual page is a quarter empty
            self._db.execute(
                "CREATE TABLE IF NOT EXISTS vectors(title TEXT PRIMARY KEY, vector BLOB, crc INT)"
            )
            if not self._db.execute("PRAGMA user_version").fetchone()[0]:
                self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        except sqlite3.DatabaseError as error:
            self.__exit__(type(error), error, None)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.OperationalError):
            raise TransientError(
                f"{self.path}: {error}. Check the disk, then run again."
            ) from error
        if isinstance(error, sqlite3.DatabaseError):
            self.path.unlink()
            raise DamagedArtifactError(
                f"{self.path} was damaged. Run again to rebuild it."
            ) from error

    def lacking(self, titles: Iterable[str]) -> set[str]:
        """Titles with no vector, or with one that fails its checksum."""
        return {title for title in titles if self._vector(title) is None}

    def add(self, titles: Sequence[str], vectors: np.ndarray, in_bytes: bool = False) -> None:
        """They are unit vectors. `in_bytes` halves their size, for a thousandth of a cosine."""
        blobs = (
            list(map(_in_bytes, vectors))
            if in_bytes
            else [v.tobytes() for v in vectors.astype("<f2")]
        )
        with self._db:
            if in_bytes:
                self._db.execute(f"PRAGMA user_version = {_WITH_BYTES}")
            self._db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                zip(titles, blobs, map(zlib.crc32, blobs), strict=True),
            )

    def matrix(self, titles: Sequence[str]) -> np.ndarray:
        """Raises KeyError if it lacks one."""
        blobs = []
        for title in titles:
            if (vector := self._vector(title)) is None:
                raise KeyError(title)
            blobs.append(vector)
        is_rough = np.array([len(blob) % 2 for blob in blobs], bool)
        width = len(blobs[0]) - 1 if is_rough[0] else len(blobs[0]) // 2
        found = np.empty((len(blobs), width), np.float16)
        exact, rough = (b"".join(compress(blobs, some)) for some in (~is_rough, is_rough))
        found[~is_rough] = np.frombuffer(exact, "<f2").reshape(-1, width)
        steps = np.frombuffer(rough, np.int8).reshape(-1, width + 1)[:, :-1]
        found[is_rough] = unit(steps.astype(np.float32))
        return found

    def _vector(self, title: str) -> bytes | None:
        row = self._db.execute(
            "SELECT vector, crc FROM vectors WHERE title = ?", [title]
        ).fetchone()
        return row[0] if row and zlib.crc32(row[0]) == row[1] else None


@dataclass(frozen=True)
class Vectors:
    """A wiki's, by title id. They are read from the store when they are asked for."""

    store: Path
    titles: np.ndarray
    count: int  # of the first titles, which all have one
    promised_by: Sequence[Path]  # artifacts

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, ids: Any) -> np.ndarray:
        if isinstance(ids, slice):
            ids = np.arange(*ids.indices(self.count))
        try:
            with VectorStore(self.store) as store:
                return store.matrix([PROBE, *self.titles[ids]])[1:]
        except KeyError as error:
            for path in self.promised_by:
                Artifact(path).discard()
            raise DamagedArtifactError(
                f"{self.store} has lost the vector of {error}. Run again to make it anew."
            ) from error
