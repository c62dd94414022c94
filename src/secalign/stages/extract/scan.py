"""Scan a share of a wiki's pages into a part. Page titles become 64-bit hashes here."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from secalign.stages.extract.prose_sample import ProseSample
from secalign.store.artifact import Artifact, Draft
from secalign.store.tables import Table
from secalign.store.wikitexts import packed
from secalign.wikimedia.pages import TEMPLATE_NAMESPACE, Page, read_articles, read_site
from secalign.wikimedia.sql import read_items
from secalign.wikitext.holdings import holds
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.marks import find_marks
from secalign.wikitext.scanner import (
    LINK,
    PastLimitError,
    Piece,
    Scanner,
    pieces,
    prose_bytes,
    typed_markups,
)
from secalign.wikitext.templates import has_too_many_brackets, template_key, transcluded

NO_TITLE = 0
# Most links in Latin script are typed exactly as their page is titled.
_IS_NORMAL = re.compile(
    rb"[A-Z0-9][A-Za-z0-9(),.'-]{0,30}+(?: [A-Za-z0-9(),.'-]{1,30}+){0,6}+"
).fullmatch
# A dump's <redirect> drops the part after "#", so it is read from the page's first link.
_TO_SECTION = re.compile(rb"[^\[]*+\[\[[^\]|#]*+(?:(?<=&)#[^\]|#]*+)*+#[ _]*+[^\]|]").match
_MAX_TEMPLATE_PAGE_BYTES, _MAX_DEFINITION_CHARACTERS = 20_000, 1_000
_MAX_TYPED_CHARACTERS = 500
_TEXT_BYTES_AT_ONCE = 2**18  # for marks, whose arrays then stay in the processor's cache

PAGES = Table.of(
    "pages",
    id=pa.int64(),
    title=pa.string(),
    name=pa.uint64(),
    is_redirect=pa.bool_(),
    redirect=pa.uint64(),
    to_section=pa.bool_(),
    pieces=pa.int32(),
    size=pa.int32(),
    cites=pa.bool_(),  # whether it has a footnote
)
# In the order of PAGES, as many rows for each page as its `pieces` says.
PIECES = Table.of(
    "pieces",
    level=pa.int8(),
    heading=pa.string(),  # its title, or its markup while that waits for the wiki's templates
    waits=pa.bool_(),
    size=pa.int32(),
    prose=pa.int32(),
    holds=pa.int8(),
    typed=pa.string(),  # of a level-2 heading that was not typed as its title
    links=pa.list_(pa.uint64()),
    marks=pa.list_(pa.uint32()),
)
TEMPLATES = Table.of("templates", name=pa.string(), text=pa.string(), redirect=pa.string())
WIKITEXT = Table.of(
    "wikitext", title=pa.string(), size=pa.int32(), text=pa.binary(), page_id=pa.int64()
)
ITEMS = Table.of("items", page_id=pa.int64(), item=pa.int64())
DISAMBIGUATIONS = Table.of("disambiguations", page_id=pa.int64())


def scan_range(
    wiki: str, path: Path, span: tuple[int, int], keeps_text: bool, part: Artifact, scratch: Path
) -> None:
    with part.build(scratch) as draft:
        pages = read_articles(path, *span, draft.dropped, with_templates=True)
        scan_pages(pages, read_site(path, wiki), keeps_text, draft)


def scan_items(path: Path, part: Artifact, scratch: Path) -> None:
    pages: list[int] = []
    rows = np.fromiter(chain.from_iterable(read_items(path, pages)), np.int64).reshape(-1, 2)
    with part.build(scratch) as draft:
        DISAMBIGUATIONS.write(draft.path, {"page_id": pages})
        ITEMS.write(draft.path, {"page_id": rows[:, 0], "item": rows[:, 1]})


def scan_pages(pages: Iterable[Page], site: Site, keeps_text: bool, draft: Draft) -> None:
    texts: list[tuple[str, int, bytes, int]] = []
    rows: list[tuple[Any, ...]] = []
    templates: list[tuple[str, str, str]] = []
    collected, sample = _Pieces(Scanner(site), draft.dropped), ProseSample()
    for page in pages:
        if page.namespace == TEMPLATE_NAMESPACE:
            templates += _definition(page)
            continue
        found = _pieces(page, draft.dropped)
        redirect = _hash(page.redirect and article_title(page.redirect, site))
        name, is_redirect = _hash(page.title), page.redirect is not None
        leads = is_redirect, redirect, is_redirect and bool(_TO_SECTION(page.text))
        rows.append(
            (page.id, page.title, name, *leads, len(found), len(page.text), b"<ref" in page.text)
        )
        prose = collected.add(found, typed_markups(page.text) if found else {})
        sample.offer(prose, name, page.text)
        if keeps_text and not is_redirect:
            texts.append((page.title, len(page.text), packed(page.text), page.id))
    WIKITEXT.write_rows(draft.path, texts)
    PAGES.write_rows(draft.path, rows)
    PIECES.write(draft.path, collected.columns())
    sample.write(draft.path)
    TEMPLATES.write_rows(draft.path, templates)
    draft.counts = {"site": site.as_json()}


class _Pieces:
    def __init__(self, scanner: Scanner, dropped: Counter[str]) -> None:
        self._scanner, self._dropped = scanner, dropped
        self._read_title = lru_cache(maxsize=2**16)(scanner.read_title)
        self._rows: list[tuple[int, str, bool, int, int, int, str | None]] = []
        # Each distinct target is normalised once, at the end; until then a link is its number.
        self._numbers: defaultdict[bytes, int] = defaultdict()
        self._numbers.default_factory = self._numbers.__len__
        self._links: list[int] = []
        self._link_ends = [0]
        self._unmarked: list[bytes] = []
        self._unmarked_bytes = 0
        self._marks: list[tuple[np.ndarray, np.ndarray]] = []

    def add(self, found: list[Piece], typed: dict[bytes, bytes]) -> int:
        """Returns their bytes of prose."""
        number_of, total = self._numbers.__getitem__, 0
        for level, markup, text in found:
            waits = b"{{" in markup
            title, reason = (
                (markup.decode(errors="replace"), "") if waits else self._read_title(markup)
            )
            if reason:
                self._dropped[reason] += 1
            raw = typed.get(markup, markup).strip().decode(errors="replace")
            differs = level == 2 and (waits or raw != title) and len(raw) <= _MAX_TYPED_CHARACTERS
            total += (prose := prose_bytes(text))
            contents = len(text), prose, holds(text, prose)
            self._rows.append((level, title, waits, *contents, raw if differs else None))
            self._links += map(number_of, LINK.findall(text))
            self._link_ends.append(len(self._links))
            self._unmarked.append(text)
            self._unmarked_bytes += len(text)
        if self._unmarked_bytes > _TEXT_BYTES_AT_ONCE:
            self._mark()
        return total

    def _mark(self) -> None:
        owners, hashes = find_marks(self._unmarked)
        self._marks.append((np.bincount(owners, minlength=len(self._unmarked)), hashes))
        self._unmarked, self._unmarked_bytes = [], 0

    def columns(self) -> dict[str, Any]:
        self._mark()
        names = (
            xxh3_64_intdigest(target)
            if _IS_NORMAL(target)
            else _hash(self._scanner.linked_title(target))
            for target in self._numbers
        )
        hashes = np.fromiter(names, np.uint64, len(self._numbers))
        counts, marks = map(np.concatenate, zip(*self._marks, strict=True))
        plain = enumerate(("level", "heading", "waits", "size", "prose", "holds", "typed"))
        return {name: [row[at] for row in self._rows] for at, name in plain} | {
            "links": pa.ListArray.from_arrays(self._link_ends, hashes[np.array(self._links, int)]),
            "marks": pa.ListArray.from_arrays(np.r_[0, counts.cumsum()].astype(np.int32), marks),
        }


def _pieces(page: Page, dropped: Counter[str]) -> list[Piece]:
    if page.redirect is not None or not page.text:
        return []
    try:
        return pieces(page.text, template_lines=True)
    except PastLimitError as limit:
        dropped[f"page with {limit}"] += 1
        return []


def _definition(page: Page) -> list[tuple[str, str, str]]:
    """Nothing for a template that is too long to be expanded."""
    name = template_key(page.title.split(":", 1)[-1])
    if page.redirect is not None:
        return [(name, "", template_key(page.redirect.split(":", 1)[-1]))]
    if not page.text or len(page.text) > _MAX_TEMPLATE_PAGE_BYTES:
        return []
    text = transcluded(page.text.decode(errors="replace"))
    is_short = len(text) <= _MAX_DEFINITION_CHARACTERS and not has_too_many_brackets(text)
    return [(name, text, "")] if is_short else []


def _hash(title: str | None) -> int:
    return xxh3_64_intdigest(title.encode()) if title else NO_TITLE
