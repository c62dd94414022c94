"""One source wiki's database, opened for reading."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError
from secalign.results.schema import FORMAT_VERSION


def database_paths(folder: Path) -> dict[str, Path]:
    paths = {path.stem: path for path in sorted(folder.glob("*wiki.sqlite"))}
    if not paths:
        raise SecalignError(f"{folder} holds no databases. Run `secalign run`, or check --out.")
    return paths


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
        self._db.row_factory = sqlite3.Row
        if next(self.query("PRAGMA user_version"))[0] > FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade to read it.")

    def query(self, sql: str, values: Sequence[Any] = ()) -> Iterator[sqlite3.Row]:
        try:
            yield from self._db.execute(sql, values)
        except sqlite3.DatabaseError as error:
            raise SecalignError(
                f"{self.path} is damaged or holds no alignments ({error}). Export it again."
            ) from error

    def close(self) -> None:
        self._db.close()
