"""Scan a share of a wiki's pages into a part. Page titles become 64-bit hashes here."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from secalign.store.artifact import Artifact, Draft
from secalign.store.tables import Table
from secalign.wikimedia.pages import Page, read_articles, read_site
from secalign.wikimedia.sql import read_items
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.scanner import PastLimitError, Scanner

NO_TITLE = 0

PAGES = Table.of(
    "pages",
    id=pa.int64(),
    title=pa.string(),
    name=pa.uint64(),
    is_redirect=pa.bool_(),
    redirect=pa.uint64(),
    sections=pa.int32(),
)
# In the order of PAGES, as many rows for each page as its `sections` says.
RAW_SECTIONS = Table.of("sections", title=pa.string(), size=pa.int32(), links=pa.list_(pa.uint64()))
ITEMS = Table.of("items", page_id=pa.int64(), item=pa.int64())


def scan_range(wiki: str, path: Path, start: int, end: int, part: Artifact, scratch: Path) -> None:
    with part.build(scratch) as draft:
        scan_pages(read_articles(path, start, end, draft.dropped), read_site(path, wiki), draft)


def scan_items(path: Path, part: Artifact, scratch: Path) -> None:
    rows = np.fromiter(chain.from_iterable(read_items(path)), np.int64).reshape(-1, 2)
    with part.build(scratch) as draft:
        ITEMS.write(draft.path, {"page_id": rows[:, 0], "item": rows[:, 1]})


def scan_pages(pages: Iterable[Page], site: Site, draft: Draft) -> None:
    scanner = Scanner(site)
    rows: list[tuple[Any, ...]] = []
    titles, sizes, link_ends = [], [], [0]
    # Each distinct target is normalised once, at the end; until then a link is its number.
    numbers: defaultdict[bytes, int] = defaultdict()
    numbers.default_factory = numbers.__len__
    links: list[int] = []
    for page in pages:
        sections = _sections(page, scanner, draft.dropped)
        redirect = _hash(page.redirect and article_title(page.redirect, site))
        name = _hash(page.title)
        rows.append((page.id, page.title, name, page.redirect is not None, redirect, len(sections)))
        for section in sections:
            titles.append(section.title)
            sizes.append(section.size)
            links += map(numbers.__getitem__, section.targets)
            link_ends.append(len(links))
    hashes = np.fromiter(map(_hash, map(scanner.linked_title, numbers)), np.uint64, len(numbers))
    linked = pa.ListArray.from_arrays(link_ends, hashes[np.array(links, np.int64)])
    PAGES.write_rows(draft.path, rows)
    RAW_SECTIONS.write(draft.path, {"title": titles, "size": sizes, "links": linked})
    draft.dropped += scanner.dropped


def _sections(page: Page, scanner: Scanner, dropped: Counter[str]) -> list[Any]:
    if page.redirect is not None or not page.text:
        return []
    try:
        return scanner.sections(page.text)
    except PastLimitError as limit:
        dropped[f"page with {limit}"] += 1
        return []


def _hash(title: str | None) -> int:
    return xxh3_64_intdigest(title.encode()) if title else NO_TITLE
