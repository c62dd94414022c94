"""One source wiki's alignments in a SQLite file: one of ours, or one in the form of 2022."""

import json
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from secalign.release import old_formats
from secalign.release.records import Alignment
from secalign.release.schema import DOUBTS, FORMAT_VERSION
from secalign.release.sqlite_file import SqliteFile
from secalign.release.verdicts import Ruling
from secalign.wikimedia.wikis import database_name
from secalign.wikitext.spelling import converts_script, fold, search_key, words_in

ANSWER = "source, target, source_language, target_language, probability, rank, level, corrected"


def as_alignment(row: Sequence[Any]) -> Alignment:
    """From the columns of ANSWER, `doubts` and `owner`."""
    return Alignment(*row[:7], corrected=bool(row[7]), doubts=told(row[8], row[9]))  # type: ignore[misc]


def told(doubts: int, owner: str | None) -> tuple[str, ...]:
    texts = enumerate(DOUBTS.values()) if doubts else ()
    return tuple(text.format(owner) for bit, text in texts if doubts >> bit & 1)


class Database(SqliteFile):
    """`wiki` chooses among the `source_wikis` of a file in the form of 2022."""

    def __init__(self, path: Path, wiki: str = "", mode: str = "ro") -> None:
        super().__init__(path, FORMAT_VERSION, mode)
        self.wiki = wiki
        self._tables = self.column("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        self.has_evidence = "evidence" in self._tables  # and counts; the form of 2022 has neither
        self.keeps_models_rows = "_aside" in self._tables
        self.is_misread = self._format == 2  # by other programs than SQLite
        self._has_todays_keys = self.has_evidence and self._format >= 2
        self._followed: object = None
        if not self.has_evidence:
            self.db.create_function(
                "wiki", 1, lambda name: database_name(str(name)) or name, deterministic=True
            )
            self.one(f"CREATE TEMP VIEW every AS {old_formats.rows_of_2022(self, self._tables)}")
            self.one(
                f"CREATE TEMP VIEW shown AS SELECT * FROM every WHERE source_language = '{wiki}'"
            )
        old_formats.adapt(self, self._format, self._tables)

    def source_wikis(self) -> list[str]:
        if self.has_evidence:
            return [self.metadata["source_language"]]
        names = self.column("SELECT DISTINCT source_language FROM every")
        return [name for name in names if database_name(str(name))]

    @cached_property
    def metadata(self) -> dict[str, str]:
        return dict(map(tuple, self.query("SELECT * FROM metadata"))) if self.has_evidence else {}

    @cached_property
    def targets(self) -> dict[str, dict[str, Any]]:
        sql = "* FROM targets" if self.has_evidence else "DISTINCT target_language FROM shown"
        return {row[0]: dict(row) for row in self.query(f"SELECT {sql} ORDER BY 1")}

    @cached_property
    def hubs(self) -> list[str]:
        """Those into which it has answers by the hub method."""
        hubs = self.column("SELECT DISTINCT hub FROM hubs ORDER BY 1")
        return [hub for hub in hubs if self.targets.get(hub, {}).get("method") == "hub"]

    def answers(self, title: str, target: str | None, rows: str = "shown") -> list[Alignment]:
        """Of exactly this title, in one wiki or in all. The `rows` may be those `aside`."""
        sql = f"SELECT {ANSWER}, doubts, owner FROM {rows} WHERE source = ?"
        if target:
            found = self.query(f"{sql} AND target_language = ? ORDER BY rank", title, target)
        else:
            found = self.query(f"{sql} ORDER BY target_language, rank", title)
        return list(map(as_alignment, found))

    def rows(self, target: str, least: float) -> Iterator[Sequence[Any]]:
        """One target's, by source and rank, with the columns that `as_alignment` takes."""
        order = "" if self.has_evidence and self._format >= 2 else "ORDER BY source, rank"
        sql = f"""SELECT {ANSWER}, doubts, owner FROM shown
                  WHERE target_language = ? AND probability >= ? {order}"""
        return self.query(sql, target, least)

    def rulings(self, where: str = "1", *values: Any) -> list[Ruling]:
        """Those that count, the strongest first."""
        sql = f"""SELECT target_language, source, target, verdict, scope FROM corrections
                  WHERE (applied OR verdict = 'wrong') AND {where} ORDER BY rowid"""
        return [Ruling(*row) for row in self.query(sql, *values)]

    def follow(self, topics: object, extend: Callable[[list[Ruling]], list[Ruling]]) -> None:
        """For a file whose release left verdicts on topics to its next export."""
        if self._followed != topics:
            rows = [(*one[:4], 1, one.scope) for one in extend(self.rulings("scope = 'pair'"))]
            self.one(
                "CREATE TEMP TABLE IF NOT EXISTS corrections AS SELECT * FROM main.corrections"
            )
            self.one("DELETE FROM temp.corrections")
            self.db.executemany("INSERT INTO temp.corrections VALUES (?, ?, ?, ?, ?, ?)", rows)
            self._followed = topics

    def has_word(self, key: str) -> bool:
        """Whether any of the wiki's headings has it. In older files, only sources are known."""
        if self.one("SELECT 1 FROM _words"):
            return bool(self.one("SELECT 1 FROM _words WHERE word = ?", key))
        titles = self.column("SELECT title FROM sources WHERE instr(folded, ?)", key)
        return any(key in words_in(str(title), self.wiki) for title in titles)

    def items(self, titles: Collection[str]) -> dict[str, int]:
        """The Wikidata items of those of these articles that the evidence happens to name."""
        if not self.has_evidence or not titles:
            return {}
        sql = "SELECT title, item FROM articles WHERE title IN (SELECT value FROM json_each(?))"
        return {row[0]: row[1] for row in self.query(sql, json.dumps(list(titles)))}

    def key(self, title: str) -> str:
        """The title as `sources.folded` would hold it, once that is fit to be searched for it.

        Older files lack today's keys. Working them out costs a scan, so plain titles do without.
        """
        if not self._has_todays_keys:
            if self.has_evidence and title.isascii() and not converts_script(self.wiki):
                return fold(title)
            self._index_sources()
        return search_key(title, self.wiki)

    def _index_sources(self) -> None:
        self.db.create_function("search_key", 1, lambda text: search_key(str(text), self.wiki))
        titles = (
            "SELECT title, count FROM main.sources"
            if self.has_evidence
            else """SELECT source AS title, count(*) AS count FROM shown
                    WHERE source IS NOT NULL GROUP BY source"""
        )
        self.one(
            f"CREATE TEMP TABLE sources AS SELECT *, search_key(title) AS folded FROM ({titles})"
        )
        self.one("CREATE INDEX temp.sources_by_folded ON sources(folded)")
        self._has_todays_keys = True
