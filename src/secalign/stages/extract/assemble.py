"""Join one wiki's parts into its phase-1 artifact, a part at a time."""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from secalign.arrays import distinct, expand, group_sum
from secalign.stages.extract.items import NO_ITEM, PageIndex, index_pages
from secalign.stages.extract.scan import PAGES, RAW_SECTIONS
from secalign.stages.extract.titles import tally_titles
from secalign.store.artifact import Artifact
from secalign.store.tables import ARTICLES, ITEM_BITS, SECTIONS, TITLES


class _Part(NamedTuple):
    """A part's sections, with what each takes from its page."""

    folder: Path
    page_items: np.ndarray  # NO_ITEM for pages without sections, too
    counted: np.ndarray
    item: np.ndarray
    from_top: np.ndarray
    from_bottom: np.ndarray
    bulk: np.ndarray


def assemble(wiki: str, parts_folder: Path, target: Artifact, scratch: Path) -> None:
    if target.is_ready():  # Spark repeats a task whose worker died before it could report
        return
    folders = sorted(parts_folder.glob("pages-*"))
    with target.build(scratch) as draft:
        for folder in folders:
            draft.dropped.update(Artifact(folder).manifest()["dropped"])
        index = index_pages(folders, sorted(parts_folder.glob("items*")), draft.dropped)
        titles = tally_titles(wiki, map(_title_uses, _parts(folders, index)))
        TITLES.write(draft.path, titles)
        ids = {title: number for number, title in enumerate(titles["title"].to_pylist())}
        counts = dict.fromkeys(("articles", "sections", "links"), 0)
        with SECTIONS.writer(draft.path) as sections, ARTICLES.writer(draft.path) as articles:
            for part in _parts(folders, index):
                columns = _resolved_sections(part, index, ids)
                sections.write_table(SECTIONS.build(columns))
                kept = part.page_items != NO_ITEM
                names = PAGES.read(part.folder, "title")["title"].filter(kept)
                articles.write_table(
                    ARTICLES.build({"item": part.page_items[kept], "title": names})
                )
                counts["articles"] += len(names)
                counts["sections"] += len(columns["item"])
                counts["links"] += len(columns["links"].values)
        draft.counts = {"pages": len(index.names), "titles": len(ids), **counts}
    shutil.rmtree(parts_folder, ignore_errors=True)


def _parts(folders: Sequence[Path], index: PageIndex) -> Iterator[_Part]:
    pages = slice(0, 0)
    for folder in folders:
        lengths = PAGES.columns(folder, "sections")["sections"]
        pages = slice(pages.stop, pages.stop + len(lengths))
        page, place = expand(lengths)
        size = RAW_SECTIONS.columns(folder, "size")["size"]
        items = index.article_items[pages]
        yield _Part(
            folder,
            page_items=np.where(lengths > 0, items, NO_ITEM),
            counted=index.is_article[pages][page],
            item=items[page],
            from_top=place + 1,
            from_bottom=lengths[page] - place,
            bulk=_exactly_summable(
                np.log(size * lengths[page].astype(float) / group_sum(page, size))
            ),
        )


def _exactly_summable(values: np.ndarray) -> np.ndarray:
    """Multiples of 1/1024 add up to the same total in any order, however a dump was split."""
    return np.round(values * 1024) / 1024


def _title_uses(part: _Part) -> pa.Table:
    uses = {
        "title": RAW_SECTIONS.read(part.folder, "title")["title"],
        "count": np.ones(len(part.item), np.int64),
        "place": _exactly_summable((part.from_top - 0.5) / (part.from_top + part.from_bottom - 1)),
        "bulk": part.bulk,
    }
    return pa.table(uses).filter(part.counted)


def _resolved_sections(part: _Part, index: PageIndex, ids: dict[str, int]) -> dict[str, Any]:
    kept = part.item != NO_ITEM
    raw = RAW_SECTIONS.read(part.folder, "title", "links").filter(kept)
    names = raw["links"].combine_chunks()
    section, _ = expand(names.value_lengths().to_numpy())
    items = index.resolve(names.flatten().to_numpy())
    links = distinct((section << ITEM_BITS | items)[items != NO_ITEM])
    offsets = np.searchsorted(links >> ITEM_BITS, np.arange(len(raw) + 1)).astype(np.int32)
    return {
        "item": part.item[kept],
        "title": [ids[title] for title in raw["title"].to_pylist()],
        "from_top": part.from_top[kept],
        "from_bottom": part.from_bottom[kept],
        "bulk": part.bulk[kept].astype(np.float32),
        "links": pa.ListArray.from_arrays(offsets, links & (2**ITEM_BITS - 1)),
    }
