"""One encoder's vectors by title. They outlive wikis and snapshots."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from secalign.errors import DamagedArtifactError, TransientError
from secalign.store.artifact import Artifact

FORMAT_VERSION = 1
# Its vector tells one encoder from another, whatever either is called.
PROBE = "Early life · Primeros años · Ранние годы · 生い立ち"
_SAME_ENCODER_COSINE = 0.99


def is_same_encoder(probe: np.ndarray, other: np.ndarray) -> bool:
    return probe.shape == other.shape and probe.astype(float) @ other >= _SAME_ENCODER_COSINE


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

    def add(self, titles: Sequence[str], vectors: np.ndarray) -> None:
        blobs = [vector.tobytes() for vector in vectors.astype("<f2")]
        with self._db:
            self._db.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)",
                zip(titles, blobs, map(zlib.crc32, blobs), strict=True),
            )

    def matrix(self, titles: Sequence[str]) -> np.ndarray:
        """Raises KeyError if it lacks one."""
        blobs = bytearray()
        for title in titles:
            if (vector := self._vector(title)) is None:
                raise KeyError(title)
            blobs += vector
        return np.frombuffer(blobs, "<f2").reshape(len(titles), -1)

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
