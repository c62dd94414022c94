"""Read a local tree of dumps, to make altered or larger ones from it."""

from collections import Counter
from pathlib import Path

from secalign.demo.dumps import SamplePage
from secalign.wikimedia.http import Client
from secalign.wikimedia.mirror import Mirror
from secalign.wikimedia.pages import read_articles
from secalign.wikimedia.snapshots import Dump, find_dump
from secalign.wikimedia.sql import read_items


def wikis_of(root: Path) -> list[str]:
    return sorted(path.name for path in root.glob("*wiki"))


def dump_of(root: Path, wiki: str) -> Dump:
    return find_dump(Mirror(str(root), Client()), wiki, None)


def read_pages(dump: Dump) -> list[SamplePage]:
    items = dict(read_items(Path(dump.items.location))) if dump.items else {}
    return [
        SamplePage(page.title, page.text.decode(), items.get(page.id), page.redirect)
        for file in dump.pages
        for page in read_articles(Path(file.location), 0, 2**62, Counter())
    ]
