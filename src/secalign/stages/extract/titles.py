"""A wiki's distinct titles, with the spellings of one title tied together.

enwiki has millions, so they are held as Arrow strings and hashes, never as Python objects.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from secalign.arrays import Columns, add_up, look_up
from secalign.wikitext.spelling import spelling_key

Uses = tuple[pa.Array, Columns]  # a title for each use, and numbers to add up by title


class Tally:
    """Titles by falling `count`. A title's id is its row."""

    def __init__(self, wiki: str, uses: Iterable[Uses]) -> None:
        texts: list[pa.Array] = []

        def batches() -> Iterator[Columns]:
            for titles, numbers in uses:
                coded = titles.dictionary_encode()
                which, first = coded.indices.to_numpy(), sum(map(len, texts))
                texts.append(coded.dictionary.cast(pa.large_string()))
                yield {
                    "key": _hashes(coded.dictionary),
                    "text": first + np.arange(len(coded.dictionary), dtype=np.int32),
                    "count": np.bincount(which).astype(np.int32),
                } | {name: np.bincount(which, column) for name, column in numbers.items()}

        totals = add_up(batches(), text=np.minimum)
        self._keys, title = totals.pop("key"), pa.concat_arrays(texts).take(totals.pop("text"))
        texts.clear()
        by_use = [("count", "descending"), ("title", "ascending")]
        order = pc.sort_indices(pa.table({"count": totals["count"], "title": title}), by_use)
        self._ids = np.argsort(order.to_numpy()).astype(np.int32)
        self.columns: dict[str, Any] = {name: totals.pop(name)[order] for name in list(totals)}
        self.columns["title"] = title.take(order)
        spellings = _hashes(self.columns["title"], lambda text: spelling_key(text, wiki))
        _, first, which = np.unique(spellings, return_index=True, return_inverse=True)
        self.columns["main_spelling"] = first[which].astype(np.int32)

    def __len__(self) -> int:
        return len(self._ids)

    def with_means(self, *names: str) -> dict[str, Any]:
        count = self.columns["count"]
        return self.columns | {n: (self.columns[n] / count).astype(np.float32) for n in names}

    def forget_all_but_ids(self) -> None:
        self.columns = {}

    def ids(self, titles: pa.Array) -> np.ndarray:
        """-1 for one that was not counted."""
        coded = titles.dictionary_encode()
        return look_up(self._keys, self._ids, _hashes(coded.dictionary), -1)[
            coded.indices.to_numpy()
        ]


def _hashes(titles: pa.Array, key: Callable[[str], str] = str) -> np.ndarray:
    texts = (t for at in range(0, len(titles), 2**16) for t in titles[at : at + 2**16].to_pylist())
    return np.fromiter((xxh3_64_intdigest(key(t).encode()) for t in texts), np.uint64, len(titles))
