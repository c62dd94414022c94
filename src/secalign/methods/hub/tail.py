"""Titles past --max-titles are not searched for: they meet the headings of their siblings.

The sections of two sibling articles are matched softly and one to one, as placing matches them.
"""

import numpy as np

from secalign.arrays import (
    Columns,
    add_up,
    group_sum,
    is_among,
    is_first,
    look_up,
    pair_key,
    rank_within,
    split_key,
    take,
)
from secalign.methods.hub.co_occurrences import BULK_STEPS, Cells, cells, link_overlap
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.search import products
from secalign.methods.hub.siblings import BALANCING_ROUNDS

# Means over the articles in which two titles meet: how surely their sections match, how their
# sizes differ, and how alike the titles of the other matching sections are.
EVIDENCE = "matched", "bulk_gap", "rest_alike"
NEIGHBOURS = 5  # of each title, among all that it meets


def in_tail(first: PlacedWiki, second: PlacedWiki, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Of pairs of their titles: whether either was not placed."""
    return (i >= first.placed_count) | (j >= second.placed_count)


class Meetings:
    """The likeliest pairs of two wikis' titles of which one is in the tail."""

    def __init__(self, first: PlacedWiki, second: PlacedWiki, items: np.ndarray) -> None:
        self._wikis = first, second
        items = items[is_among(items, first.tail_items) | is_among(items, second.tail_items)]
        batches = map(self._in_articles, cells(first.placement, second.placement, items))
        totals = add_up(take(some, np.any(self._nearest(some), axis=0)) for some in batches)
        self._keys, self._are_near = totals["key"], self._nearest(totals)
        self._means = {name: totals[name] / totals["count"] for name in ("cosine", *EVIDENCE)}

    def of_source(self, side: int) -> Columns:
        """Each `source` and `target`, with their `cosine` and how surely they `matched`."""
        source, target = split_key(self._keys)[:: 1 - 2 * side]
        return take(self._means | {"source": source, "target": target}, self._are_near[side])

    def evidence(self, keys: np.ndarray) -> Columns:
        return {name: look_up(self._keys, self._means[name], keys, 0) for name in EVIDENCE}

    def _nearest(self, totals: Columns) -> list[np.ndarray]:
        """For each wiki: which pairs are among its titles' likeliest."""
        i, j = split_key(totals["key"])
        likeness = (totals["cosine"] + totals["matched"]) / totals["count"]
        return [
            rank_within(own, -likeness - wiki.bonus[other]) <= NEIGHBOURS
            for own, other, wiki in ((i, j, self._wikis[1]), (j, i, self._wikis[0]))
        ]

    def _in_articles(self, some: Cells) -> Columns:
        first, second = self._wikis
        postings = first.placement, second.placement
        (i, j), bulks = (
            [side[name][rows] for side, rows in zip(postings, some.rows, strict=True)]
            for name in ("row_title", "row_bulk")
        )
        article, cosine = np.cumsum(is_first(some.item)) - 1, _cosines(first, second, i, j)
        rise = (bulks[0].astype(np.float32) - bulks[1]) / BULK_STEPS
        bulk_gap = np.abs(rise - group_sum(article, rise) / np.bincount(article)[article])
        attraction = (
            PLACING.agreement * np.maximum(cosine - 0.1, 0)
            + PLACING.clues * link_overlap(*postings, *some.rows)
            - PLACING.position * np.abs(some.gap)
            - PLACING.bulk * bulk_gap
        )
        sections = [np.unique(rows, return_inverse=True)[1] for rows in some.rows]
        matched = _balanced(np.exp(attraction), *sections)
        alike, others = matched * cosine, np.bincount(article)[article] ** 0.5
        found = {"cosine": cosine, "matched": matched, "bulk_gap": bulk_gap}
        found["rest_alike"] = (group_sum(article, alike) - group_sum(sections[0], alike)) / others
        found = {name: column.astype(np.float32) for name, column in found.items()}
        found |= {"key": pair_key(i, j), "count": np.ones(len(i), np.float32)}
        return add_up([take(found, in_tail(first, second, i, j))])


def _balanced(affinity: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Sinkhorn's scaling, of the cells of many articles."""
    left = np.ones(len(affinity))
    for _ in range(BALANCING_ROUNDS):
        right = 1 / (group_sum(theirs, affinity * left) + PLACING.slack)
        left = 1 / (group_sum(ours, affinity * right) + PLACING.slack)
    return affinity * left * right


def _cosines(first: PlacedWiki, second: PlacedWiki, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    (ours, i), (theirs, j) = (np.unique(ids, return_inverse=True) for ids in (i, j))
    return products(first.points_of(ours), second.points_of(theirs), i, j)
