"""The `titles` table that cxserver's section suggester queries, for SQLite and for MySQL."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

from secalign.database.reader import Database
from secalign.wikimedia.wikis import cx_code

Row = tuple[Any, ...]
_KEPT_FROM = 100
_MARKUP = re.compile(r"\[|\{\{|<")


def frequency(rank: int) -> int:
    """cxserver orders by frequency, and drops a later candidate below both 100 and half the best.

    Counting down to 100 keeps every exported rank, in order, under that filter.
    """
    return _KEPT_FROM + max(0, 100 - rank)


def in_every_spelling(database: Database, rows: Iterable[Row]) -> Iterator[Row]:
    """cxserver matches exact strings. The usual spellings come first, by their rank."""
    sources, ours = _spellings(database, database.wiki), cx_code(database.wiki)
    known = {row[0] for row in database.query("SELECT title FROM sources")} if sources else set()
    for wiki, of_wiki in groupby(rows, itemgetter(3)):
        targets, theirs, served = _spellings(database, wiki), cx_code(wiki), set()
        for title, answers in groupby(of_wiki, itemgetter(0)):
            offered: dict[str, int] = {}
            for _, target, _, _, _, rank, *corrected in answers:
                in_use = targets.get(target, [])
                first = target if any(corrected) else _usual(target, in_use)
                offered = dict.fromkeys(in_use, _KEPT_FROM) | {first: frequency(rank)} | offered
            typed = [
                text for text in sources.get(title, ()) if text not in known and text not in served
            ]
            served.update(typed)
            for source in (title, *typed):
                yield from ((ours, theirs, source, *answer) for answer in offered.items())


def _usual(title: str, in_use: list[str]) -> str:
    """Editors are offered this one, so it must not bring along one article's link or image."""
    return next((text for text in in_use if not _MARKUP.search(text)), title)


def _spellings(database: Database, wiki: str) -> dict[str, list[str]]:
    """For each spelling, those of its title that stand at the top level, the most used first."""
    if "_spellings" not in database.tables:
        return {}
    sql = (
        "SELECT main, spelling, count FROM _spellings WHERE wiki = ? ORDER BY count DESC, spelling"
    )
    rows, groups = list(database.query(sql, wiki)), defaultdict[int, list[str]](list)
    for main, spelling, count in rows:
        groups[main] += [spelling] * (count > 0)
    return {spelling: groups[main] for main, spelling, _ in rows if groups[main]}


def write_sqlite(path: Path, rows: Iterable[Row], provenance: dict[str, Any]) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """CREATE TABLE titles(source_language TEXT, target_language TEXT,
                                   source_title TEXT, target_title TEXT, frequency INTEGER)"""
        )
        db.executemany("INSERT INTO titles VALUES (?, ?, ?, ?, ?)", rows)
        db.execute("CREATE INDEX titles_by_language ON titles(source_language, target_language)")
        db.execute("CREATE TABLE secalign_provenance(manifest TEXT)")
        db.execute("INSERT INTO secalign_provenance VALUES (?)", [json.dumps(provenance)])


def write_mysql(file: TextIO, rows: Iterable[Row], provenance: dict[str, Any]) -> None:
    """Into tables of their own, so that importing it never touches cxserver's rows."""

    def literal(value: Any) -> str:
        if not isinstance(value, str):
            return str(value)
        return "'" + value.replace("\\", "\\\\").replace("'", "''").replace("\0", "\\0") + "'"

    file.write(
        """SET NAMES utf8mb4, sql_mode = 'STRICT_ALL_TABLES';
DROP TABLE IF EXISTS secalign_new, secalign_old;
CREATE TABLE secalign_new(
    source_language VARCHAR(32), target_language VARCHAR(32),
    source_title VARCHAR(500), target_title VARCHAR(500), frequency INTEGER,
    INDEX (source_language, target_language)
) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
"""
    )
    remaining = iter(rows)
    while batch := list(islice(remaining, 500)):
        values = ",\n".join(f"({', '.join(map(literal, row))})" for row in batch)
        file.write(f"INSERT INTO secalign_new VALUES\n{values};\n")
    file.write(
        f"""CREATE TABLE IF NOT EXISTS secalign_titles LIKE secalign_new;
RENAME TABLE secalign_titles TO secalign_old, secalign_new TO secalign_titles;
DROP TABLE IF EXISTS secalign_old, secalign_provenance;
CREATE TABLE secalign_provenance(manifest LONGTEXT);
INSERT INTO secalign_provenance VALUES ({literal(json.dumps(provenance))});
"""
    )
