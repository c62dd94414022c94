"""Join one wiki's parts into its extraction, a part at a time."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import distinct
from secalign.stages.extract.definitions import HeadingReader
from secalign.stages.extract.dictionary import dictionary
from secalign.stages.extract.items import NO_ITEM, PageIndex, index_pages
from secalign.stages.extract.kept_text import keep_text
from secalign.stages.extract.outline import NO_ROW, Outline
from secalign.stages.extract.prose_sample import join_samples
from secalign.stages.extract.scan import PAGES, PIECES
from secalign.stages.extract.titles import Tally, Uses
from secalign.stages.extract.typed_spellings import spellings
from secalign.store.artifact import Artifact, Draft
from secalign.store.tables import (
    ARTICLES,
    DICTIONARY,
    HEADINGS,
    ITEM_BITS,
    OUTLINES,
    SECTIONS,
    SPELLINGS,
    STUBS,
    TITLES,
)
from secalign.wikitext.links import Site
from secalign.wikitext.marks import bounded


class _Part(NamedTuple):
    folder: Path
    outline: Outline
    page_items: np.ndarray
    counted: np.ndarray  # for each row of the outline


def assemble(
    wiki: str, parts_folder: Path, target: Artifact, text: Artifact | None, scratch: Path
) -> None:
    if target.is_ready():  # Spark repeats a task whose worker died before it could report
        return
    folders = sorted(parts_folder.glob("pages-*"))
    with target.build(scratch) as draft:
        for folder in folders:
            draft.dropped.update(Artifact(folder).manifest()["dropped"])
        site = Site.from_json(Artifact(folders[0]).manifest()["counts"]["site"])
        reader = HeadingReader(site, folders)
        index = index_pages(folders, sorted(parts_folder.glob("items*")), draft.dropped)

        def parts(dropped: Counter[str] | None = None) -> Iterator[_Part]:
            return _parts(folders, index, reader, Counter() if dropped is None else dropped)

        titles = Tally(wiki, map(_section_uses, parts(draft.dropped)))
        TITLES.write(draft.path, titles.columns)
        titles.forget_all_but_ids()
        headings = Tally(wiki, map(_heading_uses, parts()))
        HEADINGS.write(draft.path, headings.with_means("place"))
        SPELLINGS.write(draft.path, spellings(headings, map(_typed_uses, parts())))
        DICTIONARY.write(draft.path, dictionary(headings, index, site))
        headings.forget_all_but_ids()
        join_samples(folders, draft.path)
        draft.counts = {"pages": len(index.names), "titles": len(titles)}
        draft.counts |= _write_articles(draft, parts(), index, titles.ids, headings.ids)
        draft.counts["titles of any level"] = len(headings)
        if text:
            keep_text(parts_folder, draft.path, text, scratch)
    shutil.rmtree(parts_folder, ignore_errors=True)


def _parts(
    folders: Sequence[Path], index: PageIndex, reader: HeadingReader, dropped: Counter[str]
) -> Iterator[_Part]:
    pages = slice(0, 0)
    for folder in folders:
        lengths = PAGES.columns(folder, "pieces")["pieces"]
        pages = slice(pages.stop, pages.stop + len(lengths))
        sizes = PIECES.columns(folder, "size")["size"]
        outline = Outline.of(lengths, *reader.read(folder, dropped), sizes)
        counted = index.is_article[pages][outline.page] & outline.is_titled
        yield _Part(folder, outline, index.article_items[pages], counted)


def _section_uses(part: _Part) -> Uses:
    rows = part.outline.sections["row"]
    return part.outline.title.take(rows[part.counted[rows]]), {}


def _heading_uses(part: _Part) -> Uses:
    depth, position = part.outline.depth[part.counted], part.outline.position[part.counted]
    numbers = {"at_top": depth == 0, "one_down": depth == 1, "place": position}
    return part.outline.title.filter(part.counted), numbers


def _typed_uses(part: _Part) -> pa.Table:
    typed = PIECES.read(part.folder, "typed")["typed"].combine_chunks()
    typed = typed.take(part.outline.piece_of_row)
    uses = pa.table({"title": part.outline.title, "spelling": typed})
    return uses.filter(part.counted & typed.is_valid().to_numpy(zero_copy_only=False))


def _write_articles(
    draft: Draft,
    parts: Iterator[_Part],
    index: PageIndex,
    title_ids: Callable[[pa.Array], np.ndarray],
    heading_ids: Callable[[pa.Array], np.ndarray],
) -> Counter[str]:
    counts = Counter(dict.fromkeys(("articles", "sections", "headings", "links", "marks"), 0))
    with (
        ARTICLES.writer(draft.path) as articles,
        SECTIONS.writer(draft.path) as sections,
        OUTLINES.writer(draft.path) as outlines,
        STUBS.writer(draft.path) as stubs,
    ):
        for part in parts:
            owners, links = _owned(part, "links")
            links = index.resolve(links)
            owners, links = owners[links != NO_ITEM], links[links != NO_ITEM]
            top = SECTIONS.build(_sections(part, owners, links, title_ids))
            every = OUTLINES.build(_outlines(part, owners, links, heading_ids))
            top, every = (
                table.filter(table["item"].to_numpy() != NO_ITEM) for table in (top, every)
            )
            sections.write_table(top, 2**16)
            outlines.write_table(every, 2**16)
            pages = distinct(part.outline.page)
            pages = pages[part.page_items[pages] != NO_ITEM]
            named = PAGES.read(part.folder, "title", "size").add_column(
                0, "item", [part.page_items]
            )
            articles.write_table(named.take(pages).select(ARTICLES.schema.names))
            stubs.write_table(named.take(np.setdiff1d(np.flatnonzero(part.page_items), pages)))
            counts.update(articles=len(pages), sections=len(top), headings=len(every))
            counts["links"] += len(pc.list_flatten(top["links"]))
            counts["marks"] += len(pc.list_flatten(every["marks"]))
    return counts


def _owned(part: _Part, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The values of a list column, each with the row of the outline that it stands under."""
    lists = PIECES.read(part.folder, column)[column].combine_chunks()
    rows = np.repeat(part.outline.row_of_piece, lists.value_lengths().to_numpy())
    return rows[rows != NO_ROW], lists.flatten().to_numpy()[rows != NO_ROW]


def _as_lists(owners: np.ndarray, values: np.ndarray, rows: int) -> pa.ListArray:
    """For each row, its distinct values."""
    keys = distinct(owners << ITEM_BITS | values)
    offsets = np.searchsorted(keys >> ITEM_BITS, np.arange(rows + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(offsets, (keys & (2**ITEM_BITS - 1)).astype(values.dtype))


def _sections(
    part: _Part, owners: np.ndarray, links: np.ndarray, ids: Callable[[pa.Array], np.ndarray]
) -> dict[str, Any]:
    outline, sections = part.outline, part.outline.sections
    owners = outline.section_of_row[owners]
    return sections | {
        "item": part.page_items[outline.page[sections["row"]]],
        "title": ids(outline.title.take(sections["row"])),
        "links": _as_lists(owners[owners != NO_ROW], links[owners != NO_ROW], len(sections["row"])),
    }


def _outlines(
    part: _Part, owners: np.ndarray, links: np.ndarray, ids: Callable[[pa.Array], np.ndarray]
) -> dict[str, Any]:
    outline, rows = part.outline, len(part.outline.page)
    prose = PIECES.columns(part.folder, "prose")["prose"]
    return {
        "item": part.page_items[outline.page],
        "title": ids(outline.title),
        "level": outline.level,
        "depth": outline.depth,
        "parent": np.where(outline.parent == NO_ROW, NO_ROW, outline.parent - outline.first_row),
        "place": outline.position.astype(np.float32),
        "size": outline.size,
        "prose": np.bincount(outline.row_of_piece + 1, prose, rows + 1)[1:].astype(np.int32),
        "holds": outline.holdings(
            PIECES.columns(part.folder, "holds")["holds"],
            PAGES.columns(part.folder, "cites")["cites"],
        ),
        "links": _as_lists(owners, links, rows),
        "marks": _as_lists(*bounded(*_owned(part, "marks")), rows),
    }
