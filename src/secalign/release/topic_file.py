"""The file of topics: its layout, and its reader. docs/topics.md describes the supported tables."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from secalign.release.folder import TOPICS, Folder
from secalign.release.records import Topic, TopicTitle
from secalign.release.sqlite_file import DamagedDatabaseError, SqliteFile
from secalign.release.verdict_topics import topics_at_their_time
from secalign.release.verdicts import (
    MEANING,
    RIGHT,
    TOPIC,
    WRONG,
    Ruling,
    TopicOf,
    Verdict,
    key_of,
    spelled,
)
from secalign.sheets import readings
from secalign.wikitext.spelling import spelling_key

FORMAT_VERSION = 3
MAIN, SENSE, PART = "main", "sense", "part"

# The private tables are what the clustering found. The others follow from them and the verdicts.
TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE metadata(key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE wikis(wiki TEXT PRIMARY KEY, snapshot TEXT, uses INTEGER, fingerprint TEXT);
CREATE TABLE topics(
    id INTEGER PRIMARY KEY, uses INTEGER, wikis INTEGER, item INTEGER, appendix INTEGER,
    parent INTEGER
);
CREATE TABLE titles(
    topic INTEGER, wiki TEXT, title TEXT, folded TEXT, uses INTEGER, level INTEGER,
    sureness REAL, corrected INTEGER, PRIMARY KEY (wiki, folded)
) WITHOUT ROWID;
CREATE TABLE names(
    topic INTEGER, wiki TEXT, title TEXT, level INTEGER, sureness REAL, corrected INTEGER,
    PRIMARY KEY (topic, wiki)
) WITHOUT ROWID;
CREATE VIEW memberships AS
    SELECT topic, wiki, title, folded, '{MAIN}' AS kind, sureness FROM titles
    UNION ALL SELECT * FROM _further;
CREATE TABLE _further(
    topic INTEGER, wiki TEXT, title TEXT, folded TEXT, kind TEXT, sureness REAL,
    PRIMARY KEY (wiki, folded, topic)
) WITHOUT ROWID;
CREATE TABLE changes(snapshot TEXT, kind TEXT, topic INTEGER, other INTEGER);
CREATE TABLE corrections(
    source_language TEXT, target_language TEXT, source TEXT, target TEXT, verdict TEXT,
    topic INTEGER, applied INTEGER, scope TEXT, time TEXT
);
CREATE TABLE _members(
    wiki TEXT, folded TEXT, topic INTEGER, title TEXT, uses INTEGER, level INTEGER, sureness REAL,
    item INTEGER, prose REAL, place REAL, PRIMARY KEY (wiki, folded)
) WITHOUT ROWID;
CREATE TABLE _names(
    wiki TEXT, folded TEXT, topic INTEGER, title TEXT, level INTEGER, sureness REAL,
    PRIMARY KEY (topic, wiki)
) WITHOUT ROWID;
CREATE TABLE _parts(
    wiki TEXT, folded TEXT, topic INTEGER, title TEXT, sureness REAL,
    PRIMARY KEY (wiki, folded, topic)
) WITHOUT ROWID;
CREATE TABLE _nesting(
    wiki TEXT, topic INTEGER, parent INTEGER, uses INTEGER, PRIMARY KEY (topic, parent, wiki)
) WITHOUT ROWID;
"""
INDEXES = """
CREATE INDEX titles_by_topic ON titles(topic, wiki);
CREATE INDEX topics_by_uses ON topics(uses DESC, id);
CREATE INDEX corrections_by_wiki ON corrections(target_language, topic);
"""


class Sense(NamedTuple):
    topic: int
    kind: str
    appendix: bool


def of_section(senses: Sequence[Sense], is_closing: bool | None) -> list[int]:
    """Its topics, the main one first. Where a title names both an appendix and a subject, as
    "Literatur" does, the section's place decides."""
    whole = [one for one in senses if one.kind != PART]
    fitting = [one for one in whole if one.appendix == is_closing]
    if not fitting:
        fitting = [one for one in whole if one.appendix == whole[0].appendix]
    return [one.topic for one in (*fitting, *senses[len(whole) :])]


class TopicFile(SqliteFile):
    def __init__(self, path: Path, mode: str = "ro") -> None:
        super().__init__(path, FORMAT_VERSION, mode)
        if self._format == 1:
            columns = "rowid, *, 'topic' AS scope, '' AS time"
            self.one(f"CREATE TEMP VIEW corrections AS SELECT {columns} FROM main.corrections")
        if 0 < self._format < 3:
            self.one("CREATE TEMP VIEW topics AS SELECT *, NULL AS parent FROM main.topics")
            columns = f"topic, wiki, title, folded, '{MAIN}' AS kind, sureness"
            self.one(f"CREATE TEMP VIEW memberships AS SELECT {columns} FROM titles")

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

    def verdicts(self) -> list[Verdict]:
        """Those that stand, the newest first."""
        return [one for one, _ in self._verdicts()]

    def _verdicts(self) -> Iterator[tuple[Verdict, int | None]]:
        sql = f"""SELECT {", ".join(Verdict._fields)}, topic FROM corrections
                  WHERE applied OR topic IS NULL ORDER BY rowid"""
        return ((Verdict(*row[:-1]), row[-1]) for row in list(self.query(sql)))

    def rulings(self, wiki: str) -> Iterator[Ruling]:
        """What the verdicts mean for one wiki's titles, the newest first."""
        for one, topic in self._verdicts():
            target = one.target_language
            found = self.member(target, one.target)
            title = spelled(one.target, target, found and found["title"])
            if target != wiki and (one.scope, one.verdict) != (MEANING, RIGHT):
                sql = "SELECT title FROM titles WHERE topic = ? AND wiki = ?"
                sources = self.column(sql, topic, wiki) + [one.source] * (
                    one.source_language == wiki
                )
                yield from (Ruling(target, source, title, one.verdict, TOPIC) for source in sources)
            elif target == wiki and topic and title:
                yield from self._way_back(one, topic, title)

    def _way_back(self, one: Verdict, topic: int, title: str) -> Iterator[Ruling]:
        """A title that names several topics leads back to the one that it belongs to."""
        wiki, is_wrong = one.target_language, one.verdict == WRONG
        if is_wrong or (self.membership(wiki, title) or [None])[0] == topic:
            sql = f"SELECT wiki, title FROM {'titles' if is_wrong else 'names'} WHERE topic = ?"
            others = [tuple(row) for row in self.query(sql, topic) if row[0] != wiki]
            if one.source_language not in dict(others):
                others.append((one.source_language, one.source))
            yield from (Ruling(other, title, text, one.verdict, TOPIC) for other, text in others)

    def member(self, wiki: str, typed: str) -> Any:
        """Its row as the clustering left it, if it has one."""
        sql = "SELECT * FROM _members WHERE wiki = ? AND folded = ?"
        keys = spelling_key(typed, wiki), key_of(typed, wiki), spelling_key(f'"{typed}"', wiki)
        return next((row for key in keys for row in self.query(sql, wiki, key)), None)

    def subjects(self, log: Iterable[Verdict]) -> TopicOf:
        return topics_at_their_time(
            log, lambda wiki, title: (self.member(wiki, title) or {"topic": None})["topic"]
        )

    def membership(self, wiki: str, title: str) -> tuple[int, float] | None:
        """The title's topic, and how sure that is."""
        sql = "SELECT topic, sureness FROM titles WHERE wiki = ? AND folded = ?"
        found = (
            row for t in readings(title) for row in self.query(sql, wiki, spelling_key(t, wiki))
        )
        return next(map(tuple, found), None)

    def senses(self, wiki: str, title: str) -> list[Sense]:
        """All the topics that a title counts for, its main one first."""
        sql = f"""SELECT id, kind, appendix FROM memberships CROSS JOIN topics ON id = topic
                  WHERE wiki = ? AND folded = ?
                  ORDER BY kind != '{MAIN}', kind = '{PART}', sureness DESC, id"""
        rows = self.query(sql, wiki, spelling_key(title, wiki))
        return [Sense(topic, kind, bool(appendix)) for topic, kind, appendix in rows]

    def appendix_topic(self, wiki: str, title: str) -> int | None:
        """If the title is an appendix's. One that holds several, like "Notes and references", may
        have no main topic."""
        return next((one.topic for one in self.senses(wiki, title)[:1] if one.appendix), None)

    def names(self, topic: int) -> dict[str, str]:
        return dict(map(tuple, self.query("SELECT wiki, title FROM names WHERE topic = ?", topic)))

    def traits(self, topic: int) -> tuple[bool, int | None]:
        """Whether it is an appendix, and its usual parent."""
        appendix, parent = next(
            self.query("SELECT appendix, parent FROM topics WHERE id = ?", topic)
        )
        return bool(appendix), parent

    def top(self, topic: int) -> int:
        """A parent is always used more than its child, so this ends."""
        parent = self.traits(topic)[1]
        return self.top(parent) if parent else topic

    def today(self, topic: int) -> int:
        """The id that a topic has after the merges since."""
        sql = """WITH RECURSIVE later(id) AS (
                     VALUES (?) UNION
                     SELECT other FROM changes, later WHERE kind = 'merged' AND topic = later.id
                 ) SELECT id FROM later JOIN topics USING (id)"""
        return (
            self.one("SELECT id FROM topics WHERE id = ?", topic) or self.one(sql, topic) or topic
        )

    def largest(self, limit: int, wiki: str | None = None) -> list[int]:
        """By their uses in all wikis, or in one."""
        if not wiki:
            return self.column("SELECT id FROM topics ORDER BY uses DESC, id LIMIT ?", limit)
        sql = (
            "SELECT topic FROM titles WHERE wiki = ? GROUP BY 1 ORDER BY sum(uses) DESC, 1 LIMIT ?"
        )
        return self.column(sql, wiki, limit)

    def described(self, ids: Iterable[int]) -> list[Topic]:
        return [
            self._topic(row)
            for n in ids
            for row in self.query("SELECT * FROM topics WHERE id = ?", self.today(n))
        ]

    def _topic(self, row: Any) -> Topic:
        number, uses, _, item, appendix, parent = row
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
            parent,
        )


@contextmanager
def topics_in(folder: Folder) -> Iterator[TopicFile | None]:
    """None if there never were any. Going on without them would undo their verdicts."""
    if folder.entry(TOPICS) and not folder.has(TOPICS):
        raise DamagedDatabaseError(folder.path / TOPICS, "it is missing")
    with TopicFile(folder.path / TOPICS) if folder.has(TOPICS) else nullcontext() as topics:
        yield topics
