"""A SQLite file whose faults are told in the user's words."""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from secalign.digests import file_identity
from secalign.errors import SecalignError, TransientError
from secalign.release.folder import require_format

_DISK_FAULTS = "SQLITE_FULL", "SQLITE_IOERR_WRITE"
UNJOURNALLED = "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"  # for a draft


class DamagedDatabaseError(SecalignError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(path, str(cause))
        self.path = path

    def __str__(self) -> str:
        return (
            f"{self.path} is damaged or is no database ({self.args[1]}). Export or copy it again."
        )


class SqliteFile:
    """Only a draft is opened with the mode `rw`."""

    def __init__(self, path: Path, latest_format: int, mode: str = "ro") -> None:
        self.path, self.identity = path, file_identity(path)
        self.db = sqlite3.connect(
            f"{path.resolve().as_uri()}?mode={mode}",
            uri=True,
            check_same_thread=False,
            isolation_level=None,
        )
        self.db.row_factory = sqlite3.Row
        self._format = self.one("PRAGMA user_version")
        require_format(path, self._format, latest_format)

    def query(self, sql: str, *values: Any) -> Iterator[sqlite3.Row]:
        try:
            # `yield from` would close the cursor, which fails once the connection is closed.
            for row in self.db.execute(sql, values):  # noqa: UP028
                yield row
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "") in _DISK_FAULTS:
                raise TransientError(
                    f"Reading {self.path} needs temporary files: {error}. Check the disk."
                ) from error
            raise DamagedDatabaseError(self.path, error) from error

    def one(self, sql: str, *values: Any) -> Any:
        return next(self.query(sql, *values), [None])[0]

    def column(self, sql: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.query(sql, *values)]

    def hold(self) -> None:
        """Until it is closed. A short query spends most of its time on locking the file."""
        if not self.db.in_transaction:
            self.one("BEGIN")

    def check(self) -> None:
        if self.one("PRAGMA integrity_check(1)") != "ok":
            raise DamagedDatabaseError(self.path, "it fails its integrity check")

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
