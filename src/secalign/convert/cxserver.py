"""The `titles` table that cxserver's section suggester queries, for SQLite and for MySQL."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any, TextIO

from secalign.release.answers import Answerer
from secalign.release.schema import IN_TAIL, UNTRANSLATED
from secalign.wikimedia.wikis import cx_code
from secalign.wikitext.rendering import rendered_lines

Row = tuple[Any, ...]
# cxserver orders by frequency, and drops a candidate below half the best. People's rows count
# from 1, so ours stay below that, and within a factor of two of each other.
_FIRST, _STEP, _LAST_RANKED, _ONLY_PRESENT = 0.9, 0.05, 0.55, 0.5
_MARKUP = re.compile(r"[\[<\xa0]|\{\{|-\{|''|&#?\w+;|__")
_SIGNS = re.compile(r"[&<>'\[«‹\xa0]| [?:;!%»›]")


def frequency(rank: int) -> float:
    return round(max(_FIRST - _STEP * (rank - 1), _LAST_RANKED), 2)


def safe_rows(rows: Iterable[Row], threshold: float) -> Iterator[Row]:
    """A source's later answers only come with its first, since the best row is the suggestion.

    Beside a corrected answer, the model's are left out. A row of the tail that is no safe
    suggestion still names the matching section, and comes without a rank.
    """
    for _, found in groupby(rows, itemgetter(0)):
        answers = [row for row in found if not row[7] & UNTRANSLATED]
        if answers and answers[0][5] == 1 and answers[0][4] >= threshold:
            yield from (row for row in answers if row[6] == answers[0][6])
        elif not any(row[6] for row in answers):
            yield from ((*row[:5], None, *row[6:]) for row in answers if row[7] & IN_TAIL)


class Shown:
    """cxserver matches exact strings, typed or rendered. Clean spellings come first, by rank."""

    def __init__(self, answerer: Answerer) -> None:
        self._answerer = answerer

    @cached_property
    def _sources(self) -> tuple[dict[str, list[str]], set[str]]:
        database = self._answerer.database
        known = database.column("SELECT title FROM sources") if database.has_evidence else ()
        return _spellings(self._answerer, database.wiki), set(known)

    def rows(self, wiki: str, rows: Iterable[Row]) -> Iterator[Row]:
        (sources, known), targets = self._sources, _spellings(self._answerer, wiki)
        codes, served = (cx_code(self._answerer.wiki), cx_code(wiki)), set()
        for title, answers in groupby(rows, itemgetter(0)):
            offered: dict[str, float] = {}
            for _, target, _, _, _, rank, is_corrected, _ in answers:
                own = self._answerer.in_use(title, wiki, target) if is_corrected else target
                in_use = targets.get(own, [own])
                first = target if is_corrected else _usual(target, in_use)
                others = dict.fromkeys(_with_rendered([first, *in_use]), _ONLY_PRESENT)
                offered = others | offered
                if rank:
                    offered[first] = max(frequency(rank), offered[first])
            forms = _with_rendered([title, *sources.get(title, ())])
            typed = [text for text in forms[1:] if text not in known and text not in served]
            served.update(typed)
            for source in (title, *typed):
                # cxserver suggests the best row. With none, it suggests the source's own title.
                fallback = {source: _LAST_RANKED} if max(offered.values()) == _ONLY_PRESENT else {}
                yield from ((*codes, source, *answer) for answer in (offered | fallback).items())


def _with_rendered(spellings: list[str]) -> list[str]:
    lines = (line for text in spellings if _SIGNS.search(text) for line in rendered_lines(text))
    return list(dict.fromkeys([*spellings, *lines]))


def _usual(title: str, in_use: list[str]) -> str:
    """Editors are offered this one, so it must hold no markup."""
    return next((text for text in in_use if not _MARKUP.search(text)), title)


def _spellings(answerer: Answerer, wiki: str) -> dict[str, list[str]]:
    """For each spelling, those of its title that stand at the top level, the most used first."""
    rows, groups = answerer.spellings(wiki), defaultdict[int, list[str]](list)
    for main, spelling, count in rows:
        groups[main] += [spelling] * (count > 0)
    return {spelling: groups[main] for main, spelling, _ in rows if groups[main]}


def write_sqlite(path: Path, rows: Iterable[Row], provenance: dict[str, Any]) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """CREATE TABLE titles(source_language TEXT, target_language TEXT,
                                   source_title TEXT, target_title TEXT, frequency REAL)"""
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
    source_language VARBINARY(32), target_language VARBINARY(32),
    source_title VARBINARY(16000), target_title VARBINARY(16000), frequency DOUBLE,
    INDEX (source_language, target_language)
);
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
