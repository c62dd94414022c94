"""One wiki's articles as wikitext, by item. It is SQLite, so any one can be read alone."""

import json
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.release.sqlite_file import SqliteFile
from secalign.store.artifact import Artifact
from secalign.store.workdir import WikiRef, Workdir

VERSION, FILE = 1, "wikitext.sqlite"
TABLES = "CREATE TABLE articles(item INTEGER, title TEXT, size INTEGER, text BLOB, page_id INT);"
INDEXES = """
CREATE INDEX by_item ON articles(item, size);
CREATE INDEX by_title ON articles(title, item);
"""
_CODEC = pa.Codec("zstd", 1)


def packed(text: bytes) -> bytes:
    return _CODEC.compress(text, asbytes=True)


def wikitexts_of(workdir: Workdir, ref: WikiRef) -> Artifact:
    return workdir.artifact("read", ref.wiki, VERSION, {"extract": [ref.key]})


class Wikitexts(SqliteFile):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder / FILE, VERSION)

    def with_text(self) -> np.ndarray:
        """Their items, sorted."""
        rows = self.query("SELECT item FROM articles WHERE size > 0 ORDER BY 1")
        return np.fromiter((item for (item,) in rows), np.int64)

    def article(self, item: int) -> tuple[str, str]:
        """Its title and wikitext, both empty if the wiki lacks it."""
        for _, title, size, text, *_ in self.query("SELECT * FROM articles WHERE item = ?", item):
            return title, _CODEC.decompress(text, size, asbytes=True).decode(errors="replace")
        return "", ""

    def page_id(self, item: int) -> int | None:
        """An earlier release kept none."""
        row = next(self.query("SELECT * FROM articles WHERE item = ?", item))
        return dict(row).get("page_id")

    def items(self, titles: Collection[str]) -> dict[str, int]:
        sql = "SELECT title, item FROM json_each(?) CROSS JOIN articles ON title = value"
        return dict(map(tuple, self.query(sql, json.dumps(list(titles)))))


def has_page_ids(folder: Path) -> bool:
    with Wikitexts(folder) as kept:
        return "page_id" in kept.column("SELECT name FROM pragma_table_info('articles')")
