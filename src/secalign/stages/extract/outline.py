"""One part's headings as outlines: levels, parents, positions and sizes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import expand, group_sum, is_first
from secalign.wikitext.holdings import Holds
from secalign.wikitext.scanner import TEMPLATE_LINE

_DEEPEST = 6
NO_ROW = -1


@dataclass
class Outline:
    """A row for each heading, titled or not; a page's rows are together, in order."""

    page: np.ndarray
    level: np.ndarray
    title: pa.Array  # empty if it was left out
    size: np.ndarray  # up to the next heading of any level
    row_of_piece: np.ndarray

    @classmethod
    def of(
        cls, pieces: np.ndarray, levels: np.ndarray, titles: pa.Array, sizes: np.ndarray
    ) -> "Outline":
        """`pieces` counts each page's. One that is no heading joins the section above it."""
        page, is_heading = expand(pieces)[0], levels != TEMPLATE_LINE
        row = np.cumsum(is_heading) - 1
        row[np.r_[page[is_heading], NO_ROW][row] != page] = NO_ROW
        size = np.bincount(row + 1, sizes, is_heading.sum() + 1)[1:].astype(np.int64)
        return cls(page[is_heading], levels[is_heading], titles.filter(is_heading), size, row)

    @cached_property
    def is_titled(self) -> np.ndarray:
        return pc.binary_length(self.title).to_numpy() > 0

    @cached_property
    def piece_of_row(self) -> np.ndarray:
        return np.flatnonzero(is_first(self.row_of_piece) & (self.row_of_piece != NO_ROW))

    @cached_property
    def first_row(self) -> np.ndarray:
        return np.maximum.accumulate(np.where(is_first(self.page), np.arange(len(self.page)), 0))

    def _last_up_to(self, level: int) -> np.ndarray:
        """For each row, the latest one of its page that is at this level or above."""
        last = np.maximum.accumulate(np.where(self.level <= level, np.arange(len(self.page)), -1))
        return np.where(last >= self.first_row, last, NO_ROW)

    @cached_property
    def parent(self) -> np.ndarray:
        parent = np.full(len(self.page), NO_ROW)
        for level in range(3, _DEEPEST + 1):
            parent = np.where(self.level == level, self._last_up_to(level - 1), parent)
        return parent

    @cached_property
    def depth(self) -> np.ndarray:
        """0 at levels 1 and 2, and where no heading above has a higher level."""
        depth = np.zeros(len(self.page), np.int8)
        for _ in range(_DEEPEST - 1):
            depth = np.where(self.parent == NO_ROW, 0, depth[self.parent] + 1).astype(np.int8)
        return depth

    @cached_property
    def position(self) -> np.ndarray:
        rows = group_sum(self.page, np.ones(len(self.page)))
        return exactly_summable((np.arange(len(self.page)) - self.first_row + 0.5) / rows)

    def holdings(self, of_pieces: np.ndarray, cites: np.ndarray) -> np.ndarray:
        """Each row's, from its pieces'. `cites` says of each page whether it has a footnote."""
        rows, row = len(self.page), self.row_of_piece
        holds = np.where(np.bincount(row + 1, minlength=rows + 1)[1:] > 1, Holds.TEMPLATES, 0)
        # Later assignments win: footnotes, else the first piece with content, else templates.
        for chosen in (
            of_pieces == Holds.TEMPLATES,
            of_pieces > Holds.TEMPLATES,
            of_pieces == Holds.FOOTNOTES,
        ):
            pieces = np.flatnonzero(chosen & (row != NO_ROW))
            pieces = pieces[is_first(row[pieces])]
            holds[row[pieces]] = of_pieces[pieces]
        # Footnotes that no tag lists are listed by a template.
        has_subsections = np.isin(np.arange(rows), self.parent)
        is_unlisted = cites[self.page] & (group_sum(self.page, holds == Holds.FOOTNOTES) == 0)
        holds[is_unlisted & ~has_subsections & (holds == Holds.TEMPLATES)] = Holds.FOOTNOTES
        return holds.astype(np.int8)

    @cached_property
    def section_of_row(self) -> np.ndarray:
        """The number of the titled top-level section that holds each row."""
        is_section = self.is_titled & (self.depth == 0)
        numbers = np.where(is_section, np.cumsum(is_section) - 1, NO_ROW)
        return numbers[np.maximum.accumulate(np.where(self.depth == 0, np.arange(len(numbers)), 0))]

    @cached_property
    def sections(self) -> dict[str, np.ndarray]:
        """The titled top-level sections."""
        row = np.flatnonzero(self.is_titled & (self.depth == 0))
        page, lengths = self.page[row], np.bincount(self.page[row])
        nth = expand(lengths)[1]
        return {"row": row, "from_top": nth + 1, "from_bottom": lengths[page] - nth}


def exactly_summable(values: np.ndarray) -> np.ndarray:
    """Multiples of 1/1024 add up to the same total in any order, however a dump was split."""
    return np.round(values * 1024) / 1024
