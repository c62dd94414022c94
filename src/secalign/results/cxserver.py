"""The `titles` table that cxserver's section suggester queries."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from secalign.wikimedia.wikis import cx_code

Row = tuple[str, str, str, str, float, int]  # the columns of `alignments`

_KEPT_FROM = 100


def frequency(rank: int) -> int:
    """cxserver orders by frequency, and drops a later candidate below both 100 and half the best.

    Counting down to 100 keeps every exported rank, in order, under that filter.
    """
    return _KEPT_FROM + max(0, 100 - rank)


def write_cxserver(path: Path, rows: Iterable[Row]) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """CREATE TABLE titles(source_language TEXT, target_language TEXT,
                                   source_title TEXT, target_title TEXT, frequency INTEGER)"""
        )
        db.executemany(
            "INSERT INTO titles VALUES (?, ?, ?, ?, ?)",
            (
                (cx_code(source_wiki), cx_code(target_wiki), source, target, frequency(rank))
                for source, target, source_wiki, target_wiki, _, rank in rows
            ),
        )
        db.execute("CREATE INDEX titles_by_language ON titles(source_language, target_language)")
