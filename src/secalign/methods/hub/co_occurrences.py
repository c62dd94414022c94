"""How often two titles stand in articles on the same subject, and how alike their sections are."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, add_up, concatenate, expand, is_first, look_up, starts_of
from secalign.methods.hub.articles import MAX_SECTIONS, scrambled, with_ancestors
from secalign.methods.pairing import EVIDENCE_REDUCERS, title_pair_key
from secalign.store.vocabulary import OutlinedWiki

MAX_SHARED_ARTICLES = 100_000  # those with the lowest items, which are the oldest subjects
_CELLS_AT_ONCE = 2**20
_SKETCH_BYTES = 8
_MULTIPLIERS = np.random.default_rng(0).integers(2**31, size=_SKETCH_BYTES, dtype=np.uint32) * 2 + 1


def postings(wiki: OutlinedWiki) -> Columns:
    """For each article, the titles that it has, with a sketch of each section's links."""
    parts, articles, rows = [], [], 0
    for batch in wiki.article_batches("item", "title", "depth", "parent", "links"):
        item, title = batch["item"].to_numpy(), wiki.ids_of(batch["title"].to_numpy())
        article = np.cumsum(is_first(item)) - 1
        kept = np.flatnonzero(title >= 0)
        kept = np.sort(kept[np.unique(article[kept] << 32 | title[kept], return_index=True)[1]])
        kept = kept[expand(np.bincount(article[kept]))[1] < MAX_SECTIONS]
        count = np.bincount(article[kept], minlength=article.max(initial=-1) + 1)
        articles.append(
            {
                "article_item": item[is_first(item)],
                "article_start": (rows + starts_of(count)).astype(np.uint32),
                "article_count": count.astype(np.uint8),
            }
        )
        parts.append((title[kept], _sketches(batch)[kept]))
        rows += len(kept)
    found = concatenate(articles)
    order = np.argsort(found["article_item"])
    titles, sketches = map(np.concatenate, zip(*parts, strict=True))
    return {n: column[order] for n, column in found.items()} | {
        "row_title": titles,
        "row_links": sketches,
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


def count_co_occurrences(
    first: Columns, second: Columns, keys: np.ndarray, sizes: tuple[int, int]
) -> Columns:
    """Of each pair of titles in the sorted `keys`, from two wikis' postings."""
    fewer, more = sorted((first["article_item"], second["article_item"]), key=len)
    items = fewer[look_up(more, np.broadcast_to(True, len(more)), fewer, False)][
        :MAX_SHARED_ARTICLES
    ]
    sides = [_rows_of(side, items) for side in (first, second)]
    (_, heights), (_, widths) = sides
    batch = starts_of(heights * widths) // _CELLS_AT_ONCE
    cuts = pairwise([0, *np.flatnonzero(is_first(batch))[1:], len(items)])
    totals = add_up(
        (
            _in_articles(first, second, keys, items[a:b], [(s[a:b], n[a:b]) for s, n in sides])
            for a, b in cuts
        ),
        **EVIDENCE_REDUCERS,
    )
    at = totals.pop("key")
    columns = {name: np.zeros(len(keys), column.dtype) for name, column in totals.items()}
    for name, column in totals.items():
        columns[name][at] = column
    ids = keys >> 32, keys & (2**32 - 1)
    for number, (name, side) in enumerate((("first_uses", first), ("second_uses", second))):
        start, count = sides[number]
        article, nth = expand(count)
        uses = np.bincount(side["row_title"][start[article] + nth], minlength=sizes[number])
        columns[name] = uses.astype(np.float32)[ids[number]]
    return columns | {"articles": np.full(len(keys), len(items), np.float32)}


def _rows_of(side: Columns, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = np.searchsorted(side["article_item"], items)
    return side["article_start"][at].astype(int), side["article_count"][at].astype(int)


def _in_articles(
    first: Columns,
    second: Columns,
    keys: np.ndarray,
    items: np.ndarray,
    sides: list[tuple[np.ndarray, np.ndarray]],
) -> Columns:
    (tops, heights), (lefts, widths) = sides
    article, cell = expand(heights * widths)
    i, j = np.divmod(cell, widths[article])
    titles = first["row_title"][tops[article] + i], second["row_title"][lefts[article] + j]
    wanted = title_pair_key(*titles)
    order = np.argsort(wanted)  # a sorted search stays in the processor's cache
    pair = look_up(keys, np.arange(len(keys)), wanted[order], -1)
    article, i, j = (column[order[pair >= 0]] for column in (article, i, j))
    ours, theirs = first["row_links"][tops[article] + i], second["row_links"][lefts[article] + j]
    gap = (i + 0.5) / heights[article] - (j + 0.5) / widths[article]
    return {
        "key": pair[pair >= 0],
        "count": np.ones(len(i), np.int32),
        "link_sum": ((ours == theirs) & (ours > 0)).mean(axis=1, dtype=np.float32),
        "gap_sum": np.abs(gap).astype(np.float32),
        "oldest_item": items[article],
        "newest_item": items[article],
    }
