"""Each wiki's articles with their headings, kept beside the topics."""

import json
from array import array
from collections.abc import Collection
from typing import NamedTuple

from secalign.errors import NotFoundError
from secalign.release.folder import Folder
from secalign.release.sqlite_file import SqliteFile
from secalign.wikitext.links import pasted_article

FORMAT_VERSION = 2
CLOSING = 8
# `headings` holds the ids of an article's titles, in order, as 32-bit integers. A blank page,
# which links may still name, has NULL. `levels` has a byte for each: its level, and CLOSING.
TABLES = f"""
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE _articles(item INTEGER PRIMARY KEY, title TEXT, headings BLOB, levels BLOB);
CREATE TABLE _titles(id INTEGER PRIMARY KEY, title TEXT);
"""
INDEXES = "CREATE INDEX articles_by_title ON _articles(title);"


class Heading(NamedTuple):
    title: str
    level: int = 2
    is_closing: bool | None = None  # whether it stands where appendices do; format 1 doesn't say
    parent: int | None = None  # its number in the article


def outlines_name(wiki: str) -> str:
    return f"topics/outlines/{wiki}.sqlite"


class OutlineFile(SqliteFile):
    def __init__(self, folder: Folder, wiki: str) -> None:
        if not (path := folder.path / outlines_name(wiki)).exists():
            raise NotFoundError(f"{path} is missing. Export {wiki} again.")
        super().__init__(path, FORMAT_VERSION)
        self.wiki = wiki

    def items(self, titles: Collection[str]) -> dict[str, int]:
        sql = "SELECT title, item FROM json_each(?) CROSS JOIN _articles ON title = value"
        return dict(map(tuple, self.query(sql, json.dumps(list(titles)))))

    def item(self, article: str) -> int:
        """Of a title, an address, or an item like Q42, which this wiki need not have."""
        title = pasted_article(article)
        sql = """SELECT item FROM _articles WHERE title IN (?1, ?2, ?3, ?4) AND headings NOT NULL
                 ORDER BY title != ?1, title != ?2"""
        if title[:1] in "Qq" and title[1:].isdecimal() and len(title) < 15:
            return int(title[1:])
        if item := self.one(
            sql, title, title[:1].upper() + title[1:], title.capitalize(), title.title()
        ):
            return item
        raise NotFoundError(
            f"{self.wiki} has no article {title!r} with a Wikidata item. Give its exact title, "
            "not a redirect's, or its item, like Q42."
        )

    def article(self, item: int) -> tuple[str, list[Heading]] | None:
        """Its title and headings."""
        levels = "levels" if self._format > 1 else "NULL"
        sql = (
            f"SELECT title, headings, {levels} FROM _articles WHERE item = ? AND headings NOT NULL"
        )
        for title, ids, marks in list(self.query(sql, item)):
            sql = "SELECT title FROM json_each(?) AS j CROSS JOIN _titles AS t ON t.id = j.value"
            texts = self.column(sql, json.dumps(array("i", ids).tolist()))
            return title, list(map(Heading, texts)) if marks is None else _nested(texts, marks)
        return None


def _nested(texts: list[str], marks: bytes) -> list[Heading]:
    found, above = list[Heading](), list[int]()
    for text, mark in zip(texts, marks, strict=True):
        while above and found[above[-1]].level >= mark % CLOSING:
            above.pop()
        found.append(Heading(text, mark % CLOSING, mark >= CLOSING, above[-1] if above else None))
        above.append(len(found) - 1)
    return found
