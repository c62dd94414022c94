"""A wiki's distinct titles, with the spellings of one title tied together.

enwiki has millions, so they are held as Arrow strings and hashes, never as Python objects.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_64_intdigest

from secalign.arrays import Columns, look_up
from secalign.wikitext.spelling import spelling_key

Uses = tuple[pa.Array, Columns]  # a title for each use, and numbers to add up by title


class Tally:
    """Titles by falling `count`. A title's id is its row."""

    def __init__(self, wiki: str, uses: Iterable[Uses]) -> None:
        self._keys, self._ids = np.empty(0, np.uint64), np.empty(0, np.int32)
        texts: list[pa.Array] = []
        totals: Columns = {}
        for titles, numbers in uses:
            coded = titles.dictionary_encode()
            ids, is_new = self._admit(hashes_of(coded.dictionary))
            texts.append(coded.dictionary.filter(is_new).cast(pa.large_string()))
            which = coded.indices.to_numpy()
            for name, column in ({"count": None} | numbers).items():
                total = totals.setdefault(name, np.zeros(0))
                total.resize(len(self), refcheck=False)  # in place, and filled with zeros
                total[ids] += np.bincount(which, column)
        title = pa.concat_arrays(texts)
        texts.clear()
        pa.default_memory_pool().release_unused()
        by_use = [("count", "descending"), ("title", "ascending")]
        order = pc.sort_indices(pa.table({"count": totals["count"], "title": title}), by_use)
        self._ids = np.argsort(order.to_numpy()).astype(np.int32)[self._ids]
        self.columns: dict[str, Any] = {name: totals.pop(name)[order] for name in list(totals)}
        self.columns["title"] = title.take(order)
        del title, order
        pa.default_memory_pool().release_unused()
        spellings = hashes_of(self.columns["title"], lambda text: spelling_key(text, wiki))
        _, first, which = np.unique(spellings, return_index=True, return_inverse=True)
        self.columns["main_spelling"] = first[which].astype(np.int32)

    def _admit(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's number, in order of first sight, and whether it is new."""
        ids = look_up(self._keys, self._ids, keys, -1)
        is_new = ids < 0
        ids[is_new] = len(self) + np.arange(is_new.sum())
        added = np.flatnonzero(is_new)[np.argsort(keys[is_new])]
        places = np.searchsorted(self._keys, keys[added])
        self._keys = np.insert(self._keys, places, keys[added])
        self._ids = np.insert(self._ids, places, ids[added])
        return ids, is_new

    def __len__(self) -> int:
        return len(self._ids)

    def with_means(self, *names: str) -> dict[str, Any]:
        count = self.columns["count"]
        return self.columns | {n: (self.columns[n] / count).astype(np.float32) for n in names}

    def forget_all_but_ids(self) -> None:
        self.columns = {}
        pa.default_memory_pool().release_unused()

    def ids(self, titles: pa.Array) -> np.ndarray:
        """-1 for one that was not counted."""
        coded = titles.dictionary_encode()
        return look_up(self._keys, self._ids, hashes_of(coded.dictionary), -1)[
            coded.indices.to_numpy()
        ]


def hashes_of(titles: pa.Array, key: Callable[[str], str] = str) -> np.ndarray:
    texts = (t for at in range(0, len(titles), 2**16) for t in titles[at : at + 2**16].to_pylist())
    return np.fromiter((xxh3_64_intdigest(key(t).encode()) for t in texts), np.uint64, len(titles))
