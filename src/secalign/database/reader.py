"""One source wiki's alignments in a SQLite file: one of ours, or one in the form of 2022."""

import json
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path
from typing import Any

from secalign.database.records import Alignment
from secalign.database.schema import FORMAT_VERSION
from secalign.errors import NotFoundError, SecalignError
from secalign.wikimedia.wikis import database_name
from secalign.wikitext.spelling import converts_script, fold, search_key, words_in

_DISK_FAULTS = "SQLITE_FULL", "SQLITE_IOERR_WRITE"
_TITLE_COLUMNS = (("source", "target"), ("source_title", "target_title"))


def file_identity(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


class DamagedDatabaseError(SecalignError):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(path, str(cause))
        self.path = path

    def __str__(self) -> str:
        return (
            f"{self.path} is damaged or is no database ({self.args[1]}). Export or copy it again."
        )


class SqliteFile:
    """Opened for reading only."""

    def __init__(self, path: Path, latest_format: int) -> None:
        self.path, self.identity = path, file_identity(path)
        self._db = sqlite3.connect(
            f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False
        )
        self._db.row_factory = sqlite3.Row
        self.format = self.one("PRAGMA user_version")
        if self.format > latest_format:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade to read it.")

    def query(self, sql: str, *values: Any) -> Iterator[sqlite3.Row]:
        try:
            # `yield from` would close the cursor, which fails once the connection is closed.
            for row in self._db.execute(sql, values):  # noqa: UP028
                yield row
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "") in _DISK_FAULTS:
                raise SecalignError(
                    f"Reading {self.path} needs temporary files: {error}. Check the disk."
                ) from error
            raise DamagedDatabaseError(self.path, error) from error

    def one(self, sql: str, *values: Any) -> Any:
        return next(self.query(sql, *values), [None])[0]

    def close(self) -> None:
        self._db.close()


class Database(SqliteFile):
    """Temporary views make a file of 2022 look like ours, so one set of queries serves both."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT_VERSION)
        self._db.create_function(
            "wiki", 1, lambda name: database_name(str(name)) or name, deterministic=True
        )
        self.wiki = ""
        self.tables = [
            row[0]
            for row in self.query("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")
        ]
        self.is_ours = "evidence" in self.tables
        self.has_hubs = self.is_ours and self.format >= 2
        self._has_todays_keys = self.has_hubs

    def source_wikis(self) -> list[str]:
        if self.is_ours:
            return [self.one("SELECT value FROM metadata WHERE key = 'source_language'")]
        names = self.query(f"SELECT DISTINCT source_language FROM {self._old_layout[0]}")
        return list(dict.fromkeys(filter(None, (database_name(str(row[0])) for row in names))))

    def select(self, wiki: str) -> "Database":
        """Narrow a file that may hold several source wikis to one of `source_wikis`."""
        self.wiki = wiki
        if not self.is_ours:
            table, source, target, rank = self._old_layout
            self.one(
                f"""CREATE TEMP VIEW alignments AS
                    SELECT {source} AS source, {target} AS target, '{wiki}' AS source_language,
                           wiki(target_language) AS target_language,
                           CAST(probability AS REAL) AS probability, CAST({rank} AS INTEGER) AS rank
                    FROM {table} WHERE wiki(source_language) = '{wiki}'"""
            )
        return self

    @cached_property
    def targets(self) -> dict[str, dict[str, Any]]:
        sql = (
            "SELECT * FROM targets"
            if self.is_ours
            else "SELECT DISTINCT target_language FROM alignments"
        )
        return {row["target_language"]: dict(row) for row in self.query(f"{sql} ORDER BY 1")}

    def answers(self, title: str, target: str | None) -> list[Alignment]:
        """Of exactly this title, in one wiki or in all."""
        rows = f"SELECT * FROM {'answers' if self.has_hubs else 'alignments'} WHERE source = ?"
        if target:
            found = self.query(f"{rows} AND target_language = ? ORDER BY rank", title, target)
        else:
            found = self.query(f"{rows} ORDER BY target_language, rank", title)
        return [Alignment(*row[:7], corrected=row[7:] == (1,)) for row in found]  # type: ignore[misc]

    def rejected(self, title: str) -> list[tuple[str, str]]:
        """(wiki, title) of each answer that was corrected away. An empty title stands for all."""
        if "corrections" not in self.tables:
            return []
        sql = (
            "SELECT target_language, target FROM corrections WHERE source = ? AND verdict = 'wrong'"
        )
        return [(row[0], row[1]) for row in self.query(sql, title)]

    def pair_verdicts(self, title: str | None = None) -> list[tuple[str, str, str, str]]:
        """(target wiki, source, target, verdict) of the corrections whose scope is a pair."""
        if "corrections" not in self.tables:
            return []
        where = [
            "1",
            *["scope = 'pair'"] * (self.format >= 3),
            *["source = ?"] * (title is not None),
        ]
        sql = f"""SELECT target_language, source, target, verdict FROM corrections
                  WHERE {" AND ".join(where)} ORDER BY rowid"""
        return list(map(tuple, self.query(sql, *[title] * (title is not None))))

    def has_word(self, key: str) -> bool:
        """Whether any of the wiki's headings has it. Before format 3, only sources are known."""
        if "_words" in self.tables:
            return bool(self.one("SELECT 1 FROM _words WHERE word = ?", key))
        titles = self.query("SELECT title FROM sources WHERE instr(folded, ?)", key)
        return any(key in words_in(str(title), self.wiki) for (title,) in titles)

    def items(self, titles: Collection[str]) -> dict[str, int]:
        """The Wikidata items of those of these articles that the evidence happens to name."""
        if not self.is_ours or not titles:
            return {}
        sql = "SELECT title, item FROM articles WHERE title IN (SELECT value FROM json_each(?))"
        return {row[0]: row[1] for row in self.query(sql, json.dumps(list(titles)))}

    def key(self, title: str) -> str:
        """The title as `sources.folded` would hold it, once that is fit to be searched for it.

        Older files lack today's keys. Working them out costs a scan, so plain titles do without.
        """
        if not self._has_todays_keys:
            if self.is_ours and title.isascii() and not converts_script(self.wiki):
                return fold(title)
            self._index_sources()
        return search_key(title, self.wiki)

    def _index_sources(self) -> None:
        self._db.create_function("search_key", 1, lambda text: search_key(str(text), self.wiki))
        titles = (
            "SELECT title, count FROM main.sources"
            if self.is_ours
            else """SELECT source AS title, count(*) AS count FROM alignments
                    WHERE source IS NOT NULL GROUP BY source"""
        )
        self.one(
            f"CREATE TEMP TABLE sources AS SELECT *, search_key(title) AS folded FROM ({titles})"
        )
        self.one("CREATE INDEX temp.sources_by_folded ON sources(folded)")
        self._has_todays_keys = True

    @cached_property
    def _old_layout(self) -> tuple[str, str, str, str]:
        for table in self.tables:
            columns = {
                row[0].lower() for row in self.query("SELECT name FROM pragma_table_info(?)", table)
            }
            for source, target in _TITLE_COLUMNS:
                if {source, target, "source_language", "target_language", "probability"} <= columns:
                    window = f"PARTITION BY {source}, target_language ORDER BY probability DESC"
                    rank = "rank" if "rank" in columns else f"row_number() OVER ({window})"
                    return 'main."{}"'.format(table.replace('"', '""')), source, target, rank
        raise SecalignError(
            f"{self.path} has no table of alignments. Move it away, or check --out."
        )


def locate_databases(
    location: Path, known: dict[Path, tuple[object, list[str]]]
) -> dict[str, Path]:
    """Each source wiki's file. One not named for a wiki is opened, once, to see what it holds."""
    files = (
        [location]
        if location.is_file()
        else sorted([*location.glob("*.sqlite*"), *location.glob("*.db")])
    )
    named = {path.stem: path for path in files if path.name == f"{database_name(path.stem)}.sqlite"}
    others: dict[str, Path] = {}
    refusals = []
    for path in (path for path in files if path not in named.values()):
        try:
            if path not in known or known[path][0] != file_identity(path):
                with closing(Database(path)) as database:
                    known[path] = database.identity, database.source_wikis()
            others |= dict.fromkeys(known[path][1], path)
        except SecalignError as refusal:  # such as an export for cxserver, saved in the same folder
            refusals.append(refusal)
    if not named and not others:
        raise next(
            iter(refusals),
            NotFoundError(f"{location} holds no databases yet. Align some wikis, or check --out."),
        )
    return others | named
