"""How often two titles stand in articles on the same subject, and how alike their sections are."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from secalign.arrays import (
    Columns,
    add_up,
    concatenate,
    expand,
    is_first,
    look_up,
    pair_key,
    rows_or_zeros,
    split_key,
    starts_of,
)
from secalign.methods.hub.articles import scrambled, with_ancestors
from secalign.methods.pairing import EVIDENCE_REDUCERS
from secalign.store.vocabulary import OutlinedWiki

BULK_STEPS = 10  # for each e-fold of bytes
_MAX_TITLES = 255  # of an article
_CELLS_AT_ONCE = 2**19
_SKETCH_BYTES = 8
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=_SKETCH_BYTES, dtype=np.uint32) * 2 + 1


def postings(wiki: OutlinedWiki) -> Columns:
    """For each article, its titles, with each section's size and a sketch of its links."""
    parts, articles, rows = [], [], 0
    for batch in wiki.article_batches("item", "title", "depth", "parent", "links", "size"):
        item, title = batch["item"].to_numpy(), wiki.ids_of(batch["title"].to_numpy())
        article = np.cumsum(is_first(item)) - 1
        kept = np.flatnonzero(title >= 0)
        kept = np.sort(kept[np.unique(pair_key(article[kept], title[kept]), return_index=True)[1]])
        kept = kept[expand(np.bincount(article[kept]))[1] < _MAX_TITLES]
        count = np.bincount(article[kept], minlength=article.max(initial=-1) + 1)
        articles.append(
            {
                "article_item": item[is_first(item)],
                "article_start": (rows + starts_of(count)).astype(np.uint32),
                "article_count": count.astype(np.uint8),
            }
        )
        row, section = with_ancestors(batch)
        size = np.bincount(section, batch["size"].to_numpy()[row], len(title))[kept]
        bulk = np.rint(BULK_STEPS * np.log1p(size)).astype(np.uint8)
        parts.append((title[kept], _sketches(batch)[kept], bulk))
        rows += len(kept)
    found = concatenate(articles)
    order = np.argsort(found["article_item"])
    titles, sketches, bulks = map(np.concatenate, zip(*parts, strict=True))
    return {n: column[order] for n, column in found.items()} | {
        "row_title": titles,
        "row_links": sketches,
        "row_bulk": bulks,
    }


def _sketches(outlines: pa.Table) -> np.ndarray:
    """A byte of each of several min-hashes. The share of equal bytes estimates a Jaccard index."""
    links = outlines["links"].combine_chunks()
    counts, hashes = links.value_lengths().to_numpy(), scrambled(links.flatten().to_numpy())
    row, section = with_ancestors(outlines)
    least = np.full((_SKETCH_BYTES, len(counts)), 2**32 - 1, np.uint32)
    for own, multiplier in zip(least, _MULTIPLIERS, strict=True):
        if len(hashes):
            mixed = hashes.astype(np.uint32) * multiplier
            own[counts > 0] = np.minimum.reduceat(mixed, starts_of(counts)[counts > 0])
        np.minimum.at(own, section, own[row])
    return np.where(least == 2**32 - 1, 0, 1 + least % 255).astype(np.uint8).T.copy()


class Cells(NamedTuple):
    """In some shared articles, each heading of the first wiki's with each of the second's."""

    item: np.ndarray
    rows: tuple[np.ndarray, np.ndarray]  # in each wiki's postings
    gap: np.ndarray  # between their positions


def cells(first: Columns, second: Columns, items: np.ndarray) -> Iterator[Cells]:
    """In at least one batch."""
    (tops, heights), (lefts, widths) = (_rows_of(side, items) for side in (first, second))
    batch = starts_of(heights * widths) // _CELLS_AT_ONCE
    for start, stop in pairwise([0, *np.flatnonzero(is_first(batch))[1:], len(items)]):
        article, cell = expand(heights[start:stop] * widths[start:stop])
        article += start
        i, j = np.divmod(cell, widths[article])
        gap = (i + 0.5) / heights[article] - (j + 0.5) / widths[article]
        yield Cells(items[article], (tops[article] + i, lefts[article] + j), gap)


def count_co_occurrences(
    first: Columns, second: Columns, keys: np.ndarray, items: np.ndarray
) -> Columns:
    """Of each pair of titles in the sorted `keys`, in these articles of two wikis' postings."""
    batches = (_of_pairs(first, second, keys, some) for some in cells(first, second, items))
    totals = add_up(batches, **EVIDENCE_REDUCERS)
    at = totals.pop("key")
    columns = {name: np.zeros(len(keys), column.dtype) for name, column in totals.items()}
    for name, column in totals.items():
        columns[name][at] = column
    for name, side, ids in zip(
        ("first_uses", "second_uses"), (first, second), split_key(keys), strict=True
    ):
        start, count = _rows_of(side, items)
        article, nth = expand(count)
        uses = np.bincount(side["row_title"][start[article] + nth]).astype(np.float32)
        columns[name] = rows_or_zeros(uses, ids)
    return columns | {"articles": np.full(len(keys), len(items), np.float32)}


def link_overlap(first: Columns, second: Columns, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Of pairs of rows."""
    ours, theirs = first["row_links"][i], second["row_links"][j]
    return ((ours == theirs) & (ours > 0)).mean(axis=1, dtype=np.float32)


def _rows_of(side: Columns, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = np.searchsorted(side["article_item"], items)
    return side["article_start"][at].astype(int), side["article_count"][at].astype(int)


def _of_pairs(first: Columns, second: Columns, keys: np.ndarray, some: Cells) -> Columns:
    i, j = some.rows
    wanted = pair_key(first["row_title"][i], second["row_title"][j])
    order = np.argsort(wanted)  # a sorted search stays in the processor's cache
    pair = look_up(keys, np.arange(len(keys)), wanted[order], -1)
    kept = order[pair >= 0]
    return {
        "key": pair[pair >= 0],
        "count": np.ones(len(kept), np.int32),
        "link_sum": link_overlap(first, second, i[kept], j[kept]),
        "gap_sum": np.abs(some.gap[kept]).astype(np.float32),
        "oldest_item": some.item[kept],
        "newest_item": some.item[kept],
    }
