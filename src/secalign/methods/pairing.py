"""Pair the sections of articles that share an item."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from secalign.arrays import Columns, expand, is_first, pair_key, ratio, starts_of
from secalign.store.tables import ITEM_BITS
from secalign.store.wiki import Sections

BATCH_PAIRS = 2**21
EVIDENCE_REDUCERS = {"oldest_item": np.minimum, "newest_item": np.maximum}


@dataclass(frozen=True)
class SectionPairs:
    """Every pairing within some articles. `first` and `second` are row numbers in `Sections`."""

    first: np.ndarray
    second: np.ndarray
    link_overlap: np.ndarray  # Jaccard index; 0 if neither section has links


def pair_sections(first: Sections, second: Sections) -> Iterator[SectionPairs]:
    """In batches of whole articles. There is always a batch, though it may be empty."""
    items = np.intersect1d(
        first.item[is_first(first.item)], second.item[is_first(second.item)], True
    )
    sides = [_Side.of(sections, items) for sections in (first, second)]
    batch = starts_of(sides[0].count * sides[1].count) // BATCH_PAIRS
    for start, stop in pairwise([0, *np.flatnonzero(is_first(batch))[1:], len(items)]):
        yield _pair(*(_Side(s.sections, s.start[start:stop], s.count[start:stop]) for s in sides))


def evidence(pairs: SectionPairs, first: Sections, second: Sections) -> Columns:
    """What every method records of each section pair."""
    item = first.item[pairs.first]
    return {
        "key": pair_key(first.title[pairs.first], second.title[pairs.second]),
        "count": np.ones(len(item), np.int32),
        "link_sum": pairs.link_overlap,
        "oldest_item": item,
        "newest_item": item,
    }


@dataclass(frozen=True)
class _Side:
    """For each article, its first row in one wiki's sections, and how many rows it has."""

    sections: Sections
    start: np.ndarray
    count: np.ndarray

    @classmethod
    def of(cls, sections: Sections, items: np.ndarray) -> "_Side":
        start = np.searchsorted(sections.item, items)
        return cls(sections, start, np.searchsorted(sections.item, items, "right") - start)

    def links(self) -> tuple[np.ndarray, np.ndarray]:
        """For each link, sorted: (article, linked item) as one number, and its section's number."""
        article, section = expand(self.count)
        rows = self.start[article] + section
        owner, nth = expand(self.sections.link_counts[rows])
        linked = self.sections.links[self.sections.ends[rows][owner] + nth]
        keys = article[owner] << ITEM_BITS | linked
        order = np.argsort(keys)
        return keys[order], section[owner][order]


def _pair(first: _Side, second: _Side) -> SectionPairs:
    sizes = first.count * second.count
    article, cell = expand(sizes)
    row, column = np.divmod(cell, second.count[article])
    first_rows, second_rows = first.start[article] + row, second.start[article] + column

    # A merge join on (article, linked item) finds the shared links without comparing sets.
    (first_keys, first_sections), (second_keys, second_sections) = first.links(), second.links()
    low = np.searchsorted(second_keys, first_keys)
    matches = np.searchsorted(second_keys, first_keys, "right") - low
    shared = np.zeros(len(article), np.int64)
    cuts = np.flatnonzero(is_first(starts_of(matches) // (2 * BATCH_PAIRS)))
    for start, stop in pairwise([*cuts, len(matches)]):
        link, nth = expand(matches[start:stop])
        link += start
        owner = first_keys[link] >> ITEM_BITS
        cells = first_sections[link] * second.count[owner] + second_sections[low[link] + nth]
        shared += np.bincount(starts_of(sizes)[owner] + cells, minlength=len(article))

    either = first.sections.link_counts[first_rows] + second.sections.link_counts[second_rows]
    return SectionPairs(first_rows, second_rows, ratio(shared, either - shared))
