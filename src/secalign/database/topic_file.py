"""The file of topics: its layout, and its reader. docs/topics.md describes the supported tables."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from secalign.corrections.verdicts import TopicVerdict
from secalign.database.reader import SqliteFile
from secalign.database.records import Topic, TopicTitle
from secalign.errors import NotFoundError
from secalign.sheets import readings
from secalign.wikitext.spelling import spelling_key

TOPICS, FORMAT_VERSION = "topics/topics.sqlite", 1

# `_members` is what the clustering found. `titles` and `names` follow from it and the verdicts.
TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE metadata(key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE wikis(wiki TEXT PRIMARY KEY, snapshot TEXT, uses INTEGER, fingerprint TEXT);
CREATE TABLE topics(
    id INTEGER PRIMARY KEY, uses INTEGER, wikis INTEGER, item INTEGER, appendix INTEGER
);
CREATE TABLE titles(
    topic INTEGER, wiki TEXT, title TEXT, folded TEXT, uses INTEGER, level INTEGER,
    sureness REAL, corrected INTEGER, PRIMARY KEY (wiki, folded)
) WITHOUT ROWID;
CREATE TABLE names(
    topic INTEGER, wiki TEXT, title TEXT, level INTEGER, sureness REAL, corrected INTEGER,
    PRIMARY KEY (topic, wiki)
) WITHOUT ROWID;
CREATE TABLE changes(snapshot TEXT, kind TEXT, topic INTEGER, other INTEGER);
CREATE TABLE corrections(
    source_language TEXT, target_language TEXT, source TEXT, target TEXT, verdict TEXT,
    topic INTEGER, applied INTEGER
);
CREATE TABLE _members(
    wiki TEXT, folded TEXT, topic INTEGER, title TEXT, uses INTEGER, level INTEGER, sureness REAL,
    item INTEGER, prose REAL, place REAL, PRIMARY KEY (wiki, folded)
) WITHOUT ROWID;
"""
INDEXES = """
CREATE INDEX titles_by_topic ON titles(topic, wiki);
CREATE INDEX topics_by_uses ON topics(uses DESC, id);
CREATE INDEX corrections_by_wiki ON corrections(target_language, topic);
"""


def require_topics(folder: Path) -> Path:
    if not (folder / TOPICS).is_file():
        raise NotFoundError(
            f"{folder} holds no topics. Name a whole folder, and export into it again with the "
            "hub method."
        )
    return folder / TOPICS


class TopicFile(SqliteFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, FORMAT_VERSION)

    @cached_property
    def metadata(self) -> dict[str, str]:
        return dict(map(tuple, self.query("SELECT * FROM metadata")))

    @cached_property
    def weights(self) -> dict[str, float]:
        return json.loads(self.metadata["weights"])

    @cached_property
    def wikis(self) -> dict[str, tuple[str, str]]:
        """Each one's snapshot and fingerprint."""
        return {row[0]: (row[1], row[3]) for row in self.query("SELECT * FROM wikis ORDER BY 1")}

    def verdicts(self) -> list[TopicVerdict]:
        rows = self.query("SELECT * FROM corrections ORDER BY rowid")
        return [TopicVerdict(*row[:5]) for row in rows]

    def judged_wikis(self) -> set[str]:
        return {wiki for (wiki,) in self.query("SELECT DISTINCT target_language FROM corrections")}

    def membership(self, wiki: str, title: str) -> tuple[int, float] | None:
        """The title's topic, and how sure that is."""
        sql = "SELECT topic, sureness FROM titles WHERE wiki = ? AND folded = ?"
        found = (
            row for t in readings(title) for row in self.query(sql, wiki, spelling_key(t, wiki))
        )
        return next(map(tuple, found), None)

    def topics_of(self, wiki: str) -> dict[str, tuple[int, bool]]:
        """By a title's spelling key: its topic, and whether that is an appendix."""
        sql = (
            "SELECT folded, id, appendix FROM titles CROSS JOIN topics ON id = topic WHERE wiki = ?"
        )
        return {key: (topic, bool(appendix)) for key, topic, appendix in self.query(sql, wiki)}

    def largest(self, limit: int, wiki: str | None = None) -> list[int]:
        """By their uses in all wikis, or in one."""
        if not wiki:
            return [
                n
                for (n,) in self.query(
                    "SELECT id FROM topics ORDER BY uses DESC, id LIMIT ?", limit
                )
            ]
        sql = (
            "SELECT topic FROM titles WHERE wiki = ? GROUP BY 1 ORDER BY sum(uses) DESC, 1 LIMIT ?"
        )
        return [number for (number,) in self.query(sql, wiki, limit)]

    def described(self, ids: Iterable[int]) -> list[Topic]:
        return [
            self._topic(*row)
            for n in ids
            for row in self.query("SELECT * FROM topics WHERE id = ?", n)
        ]

    def _topic(self, number: int, uses: int, wikis: int, item: int | None, appendix: int) -> Topic:
        names = list(self.query("SELECT wiki, title, level FROM names WHERE topic = ?", number))
        titles = self.query(
            """SELECT wiki, title, uses, level, sureness, corrected FROM titles WHERE topic = ?
               ORDER BY wiki, uses DESC, title""",
            number,
        )
        return Topic(
            number,
            bool(appendix),
            {wiki: title for wiki, title, _ in names},
            {wiki: level for wiki, _, level in names},
            f"Q{item}" if item else None,
            uses,
            tuple(TopicTitle(*row[:5], corrected=bool(row[5])) for row in titles),  # type: ignore[misc]
        )
