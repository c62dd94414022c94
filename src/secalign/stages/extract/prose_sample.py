"""A little of a wiki's prose, to know its language by: from the articles that have most."""

import heapq
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa

from secalign.store.tables import PROSE
from secalign.wikitext.scanner import prose_lines

_ARTICLES, _READ_BYTES, _KEPT_BYTES = 400, 8_000, 3_000


class ProseSample:
    def __init__(self) -> None:
        self._best: list[tuple[int, int, bytes]] = []

    def offer(self, prose: int, name: int, text: bytes) -> None:
        if prose and (len(self._best) < _ARTICLES or (prose, name) > self._best[0][:2]):
            add = heapq.heappush if len(self._best) < _ARTICLES else heapq.heapreplace
            middle = max(len(text) // 3 - _READ_BYTES // 2, 0)  # past the infobox
            add(self._best, (prose, name, text[middle : middle + _READ_BYTES]))

    def write(self, folder: Path) -> None:
        texts = (b"\n".join(prose_lines(text))[:_KEPT_BYTES] for _, _, text in self._best)
        rows = zip(self._best, texts, strict=True)
        PROSE.write_rows(folder, [(*one[:2], text.decode(errors="ignore")) for one, text in rows])


def join_samples(parts: Sequence[Path], folder: Path) -> None:
    """The same, however the dump was split."""
    best = PROSE.schema.empty_table()
    for part in parts:
        both = pa.concat_tables([best, PROSE.read(part)])
        best = both.sort_by([("prose", "descending"), ("name", "descending")])[:_ARTICLES]
    PROSE.write(folder, best.to_pydict())
