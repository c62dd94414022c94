"""Chosen articles of one extraction, with their titles as text. The wiki is never held whole."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import add_up, distinct, is_first, look_up
from secalign.store.tables import ARTICLES, HEADINGS, OUTLINES, STUBS


@dataclass
class Extraction:
    path: Path

    def items(self) -> np.ndarray:
        """Of all articles that have any text, sorted."""
        found = [ARTICLES.columns(self.path, "item")["item"]]
        if STUBS.path(self.path).exists():
            stubs = STUBS.columns(self.path, "item", "size")
            found.append(stubs["item"][stubs["size"] > 0])
        return np.sort(np.concatenate(found))

    def page_titles(self, items: np.ndarray) -> dict[int, str]:
        """Of those of these sorted items that have a page here."""
        found: dict[int, str] = {}
        for table in (ARTICLES, STUBS):
            if table.path(self.path).exists():
                rows = table.rows_of(self.path, items, "item", "title")
                found |= zip(*rows.to_pydict().values(), strict=True)
        return found

    def prose(self, items: np.ndarray) -> np.ndarray:
        """The bytes of paragraphs under all of each article's headings."""
        batches = (
            {"key": batch["item"].to_numpy(), "prose": batch["prose"].to_numpy()}
            for batch in OUTLINES.of_items(self.path, items, "item", "prose")
        )
        totals = add_up(batches)
        return look_up(totals["key"], totals["prose"], items, 0)

    def outlines(self, items: np.ndarray, *columns: str) -> "Outlines":
        rows = OUTLINES.rows_of(self.path, items, "item", "title", *columns)
        return Outlines(rows, self._titles(distinct(rows["title"].to_numpy())))

    def _titles(self, ids: np.ndarray) -> dict[int, str]:
        found, start = {-1: ""}, 0
        for batch in HEADINGS.batches(self.path, "title"):
            here = ids[(ids >= start) & (ids < start + len(batch))]
            found |= zip(here.tolist(), batch["title"].take(here - start).to_pylist(), strict=True)
            start += len(batch)
        return found


@dataclass
class Outlines:
    rows: pa.Table
    titles: dict[int, str]

    @cached_property
    def _spans(self) -> dict[int, slice]:
        items = self.rows["item"].to_numpy()
        starts = np.flatnonzero(is_first(items)).tolist()
        return dict(
            zip(items[starts].tolist(), map(slice, starts, [*starts[1:], None]), strict=False)
        )

    def of(self, item: int) -> list[dict]:
        rows = self.rows[self._spans[item]].to_pylist() if item in self._spans else []
        return [row | {"title": self.titles[row["title"]]} for row in rows]

    def titles_of(self, item: int) -> list[str]:
        ids = self._ids[self._spans[item]].tolist() if item in self._spans else []
        return [self.titles[number] for number in ids]

    @cached_property
    def _ids(self) -> np.ndarray:
        return self.rows["title"].to_numpy()
