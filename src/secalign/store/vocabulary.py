"""A wiki as the hub method reads it: titles of any level, and whole outlines."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, look_up, ratio
from secalign.store.npy import release_pages
from secalign.store.tables import DICTIONARY, HEADINGS, OUTLINES, VOCABULARY
from secalign.store.wiki import Wiki

_LEAST_TAIL = 100  # titles


def tail_uses(uses: np.ndarray) -> int:
    """How often the titles of a wiki's long tail are used: once, unless it is cut off or copied.

    Counting in this unit gives a title the same standing at any size of wiki.
    """
    usual = int(np.quantile(uses, 0.25, method="lower")) if len(uses) else 1
    return usual if (uses == usual).sum() >= _LEAST_TAIL else 1


def choose_vocabulary(extraction: Path) -> Columns:
    """The columns of VOCABULARY."""
    found = HEADINGS.columns(extraction, "count", "main_spelling", "at_top", "one_down", "place")
    main = found["main_spelling"]
    uses, at_top, one_down = (np.bincount(main, found[n]) for n in ("count", "at_top", "one_down"))
    # A title that never stands at the top takes part only if it is above the long tail.
    rows = np.flatnonzero(((at_top > 0) | (uses > tail_uses(uses[uses > 0])))[main])
    rows = rows[np.lexsort((rows, -uses[main[rows]], main[rows] != rows))]
    order, own_main = np.argsort(rows), main[rows]
    by_depth = np.column_stack([at_top[own_main], one_down[own_main]])
    by_depth = np.column_stack([by_depth, uses[own_main] - by_depth.sum(axis=1)])
    return {
        "title": HEADINGS.read(extraction, "title")["title"].take(rows),
        "count": found["count"][rows],
        "main_spelling": look_up(rows[order], order, own_main, -1),
        "heading": rows,
        "uses": uses[own_main].astype(np.int64),
        "level": 2 + by_depth.argmax(axis=1),
        "at_top": (at_top[own_main] / uses[own_main]).astype(np.float32),
        "place": ratio(
            np.bincount(main, found["place"] * found["count"])[own_main], uses[own_main]
        ).astype(np.float32),
    }


class OutlinedWiki(Wiki):
    """Main spellings have the lowest ids, and only they are aligned.

    The most used of them are placed and searched. Those past `title_count` are the tail.
    """

    @cached_property
    def titles(self) -> Columns:
        return VOCABULARY.lazy_columns(self.embedding.folder)

    @cached_property
    def main_count(self) -> int:
        return int(self.titles["main_spelling"].max(initial=-1)) + 1

    @property
    def placed_count(self) -> int:
        return min(self.main_count, self.title_count)

    @property
    def has_tail(self) -> bool:
        return self.main_count > self.title_count

    def is_recurrent(self, ids: np.ndarray) -> np.ndarray:
        """Whether each is used more than the rarest of the placed titles."""
        uses = self.titles["uses"]
        return uses[ids] > tail_uses(uses[: self.placed_count])

    def tail_with_siblings(self, others: Iterable[Wiki]) -> np.ndarray:
        """The ids of the tail's titles that stand in an article which any of these wikis has."""
        if not self.has_tail:
            return np.empty(0, int)
        has_sibling, stands = np.zeros(len(self.items), bool), np.zeros(self.main_count + 1, bool)
        for other in others:
            has_sibling[np.searchsorted(self.items, self.shared_items(replace(other)))] = True
        for batch in OUTLINES.of_items(self.extraction, self.items[has_sibling], "item", "title"):
            stands[self.ids_of(batch["title"].to_numpy())] = True
        return self.placed_count + np.flatnonzero(stands[self.placed_count : -1])

    @cached_property
    def commonness(self) -> np.ndarray:
        """For each main spelling, the share of all headings whose titles are used less."""
        uses = self.titles["uses"][: self.main_count]
        level = np.unique(uses, return_inverse=True)[1]
        mass = np.bincount(level, uses)
        return ((np.cumsum(mass) - mass / 2) / max(mass.sum(), 1))[level]

    @cached_property
    def page_items(self) -> np.ndarray:
        """For each main spelling, the item of the page that it names, or 0."""
        if not DICTIONARY.path(self.extraction).exists():
            return np.zeros(self.main_count, np.int64)
        named, headings = DICTIONARY.columns(self.extraction), self.titles["heading"]
        return look_up(named["main_spelling"], named["item"], headings[: self.main_count], 0)

    @cached_property
    def holds_column(self) -> list[str]:
        """Empty for an earlier release's extraction."""
        return ["holds"] * ("holds" in OUTLINES.stored_columns(self.extraction))

    @cached_property
    def _id_of_heading(self) -> np.ndarray:
        ids = np.full(self.titles["heading"].max(initial=0) + 2, -1, np.int32)
        ids[self.titles["heading"]] = self.titles["main_spelling"]
        return ids

    def ids_of(self, headings: np.ndarray) -> np.ndarray:
        """The main spelling of each title of an outline; -1 for one that takes no part."""
        return self._id_of_heading[np.minimum(headings, len(self._id_of_heading) - 1)]

    def placed_ids_of(self, headings: np.ndarray) -> np.ndarray:
        """Likewise, but -1 for the tail too."""
        ids = self.ids_of(headings)
        return np.where(ids < self.placed_count, ids, np.int32(-1))

    def article_batches(self, *columns: str) -> Iterator[pa.Table]:
        """At least one, in the order of the dump. No article is split between two."""
        rest: list[pa.RecordBatch] = []
        for batch in OUTLINES.of_items(self.extraction, None, *columns):
            table = pa.Table.from_batches([*rest, batch])
            items = table["item"].to_numpy()
            last = int(np.argmax(items == items[-1])) if len(items) else 0
            yield table[:last]
            rest = table[last:].to_batches() or [batch[:0]]
        yield pa.Table.from_batches(rest)

    def outlines(self, items: np.ndarray) -> pa.Table:
        """Of these sorted items, in their order. The whole wiki is never held."""
        columns = "item", "title", "depth", "parent", "size", "links", "marks", *self.holds_column
        table = OUTLINES.rows_of(self.extraction, items, *columns)
        return table.take(np.argsort(table["item"].to_numpy(), kind="stable"))

    @cached_property
    def placement(self) -> Columns:
        """What the place stage made of it."""
        return self.arrays("place")

    def release_pages(self) -> None:
        release_pages(self.placement)
