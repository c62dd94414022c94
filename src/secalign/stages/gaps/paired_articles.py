"""An article of the target beside those of its sources: as text where that was kept."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from functools import cache
from pathlib import Path

import numpy as np

from secalign.compare.comparer import Comparer
from secalign.compare.layout import Layout
from secalign.errors import SecalignError
from secalign.release.results import Results
from secalign.stages.gaps.prospects import layout_of
from secalign.store.extraction import Extraction, Outlines
from secalign.store.tables import STUBS
from secalign.store.wikitexts import Wikitexts

_OPEN_SOURCES = 30  # each holds several files


class Articles(ExitStack):
    """`richest` has each item's sources."""

    def __init__(
        self,
        results: Results,
        extractions: Mapping[str, Extraction],
        texts: Mapping[str, Path],
        target: str,
        richest: Mapping[int, list[str]],
    ) -> None:
        super().__init__()
        self._results, self._extractions, self._texts = results, extractions, texts
        self._target, self._richest = target, richest
        self._comparers: dict[str, Comparer] = {}  # the last used last
        self.callback(self._close_comparers)
        self._outlines, self._leads = cache(self._read_outlines), cache(self._read_leads)

    def pairs(self, item: int) -> Iterator[tuple[str, Comparer, Layout, Layout]]:
        """Each source, with its article and the target's, which is read once."""
        theirs = None
        for source in self._richest[item]:
            comparer = self._comparer(source)
            if not self._texts.keys() >= {source, self._target}:
                lead = self._leads().get(item, 0)
                outline = layout_of(self._outlines(self._target), item, self._target, lead)
                yield source, comparer, layout_of(self._outlines(source), item, source), outline
                continue
            with suppress(SecalignError):  # an article past a limit
                theirs = theirs or comparer.readers[1].read(self._text(self._target, item)).layout
                yield (
                    source,
                    comparer,
                    comparer.readers[0].read(self._text(source, item)).layout,
                    theirs,
                )

    def _comparer(self, source: str) -> Comparer:
        known = self._comparers.pop(source, None)
        self._comparers[source] = known or Comparer(self._results, source, self._target).hold()
        if len(self._comparers) > _OPEN_SOURCES:
            self._comparers.pop(next(iter(self._comparers))).close()
        return self._comparers[source]

    def _close_comparers(self) -> None:
        for comparer in self._comparers.values():
            comparer.close()

    def _text(self, wiki: str, item: int) -> str:
        with closing(Wikitexts(self._texts[wiki])) as kept:
            return kept.article(item)[1]

    def _items(self, wiki: str) -> np.ndarray:
        own = (item for item, some in self._richest.items() if wiki in (self._target, *some))
        return np.array(sorted(own), int)

    def _read_outlines(self, wiki: str) -> Outlines:
        columns = "level", "size", "prose", "links", "marks"
        return self._extractions[wiki].outlines(self._items(wiki), *columns)

    def _read_leads(self) -> dict[int, int]:
        """The sizes of the target's articles that have no heading."""
        path, items = self._extractions[self._target].path, self._items(self._target)
        return dict(
            zip(*STUBS.rows_of(path, items, "item", "size").to_pydict().values(), strict=True)
        )
