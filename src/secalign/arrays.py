"""Joins and groupings over NumPy arrays."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

Columns = dict[str, np.ndarray]


def take(columns: Columns, rows: np.ndarray) -> Columns:
    return {name: column[rows] for name, column in columns.items()}


def look_up(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray, absent: int) -> np.ndarray:
    """The value of each wanted key, or `absent`. The keys must be sorted."""
    if not len(keys):
        return np.full(len(wanted), absent, values.dtype)
    found = np.empty(len(wanted), values.dtype)
    for start in range(0, len(wanted), 2**20):
        some = wanted[start : start + 2**20]
        at = np.minimum(_search(keys, some), len(keys) - 1)
        found[start : start + 2**20] = np.where(keys[at] == some, values[at], absent)
    return found


def _search(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Among many keys, searching in order pays for the sort: it stays in the processor's cache."""
    if len(keys) < 2**20:
        return np.searchsorted(keys, wanted)
    order, at = np.argsort(wanted), np.empty(len(wanted), np.intp)
    at[order] = np.searchsorted(keys, wanted[order])
    return at


def pair_key(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two ids as one number, which sorts by the first and then by the second."""
    return first.astype(np.int64) << 32 | second


def split_key(key: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (key >> 32).astype(np.int32), key.astype(np.int32)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    return np.cumsum(lengths) - lengths


def expand(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these lengths, laid end to end: each member's group, and its place in it."""
    group = np.repeat(np.arange(len(lengths)), lengths)
    return group, np.arange(len(group)) - starts_of(lengths)[group]


def is_first(ordered: np.ndarray) -> np.ndarray:
    """Which entries start a run of equal values."""
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return first


def distinct(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(values)
    return ordered[is_first(ordered)]


def group_sum(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the sum over its group."""
    return np.bincount(group, values)[group]


def group_max(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each row, the maximum over its group."""
    best = np.full(group.max(initial=-1) + 1, -np.inf, np.result_type(values, np.float32))
    np.maximum.at(best, group, values.astype(best.dtype, copy=False))
    return best[group]


def group_best(group: np.ndarray, values: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each row, the lowest of `ids` among the rows of its group with the highest value."""
    top = np.flatnonzero(values == group_max(group, values))
    best = np.full(group.max(initial=-1) + 1, np.iinfo(np.int32).max, np.int32)
    np.minimum.at(best, group[top], ids[top].astype(np.int32))
    return best[group]


def group_lead(group: np.ndarray, values: np.ndarray, least: float) -> np.ndarray:
    """For each row, how far it is ahead of the best other row of its group, or of `least`."""
    best = group_max(group, values)
    second = group_max(group, np.where(values == best, least, values))
    return values - np.where(values == best, second, best)


def rank_within(group: np.ndarray, *ascending: np.ndarray) -> np.ndarray:
    """Each row's rank in its group, from 1, by the first key, then by the next."""
    order = np.lexsort((*reversed(ascending), group))
    rows = np.arange(len(group))
    ranks = np.empty(len(group), np.int64)
    ranks[order] = rows - np.maximum.accumulate(np.where(is_first(group[order]), rows, 0)) + 1
    return ranks


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, with 0 where the bottom is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom != 0)


def add_up(batches: Iterable[Columns], **reducers: np.ufunc) -> Columns:
    """One row per `key`, sorted. Columns are summed, unless they are given another reducer."""
    totals: list[Columns] = []
    for batch in batches:
        totals.append(_reduce(batch, reducers))
        # Merging only sizeable neighbours keeps the work near n log n, and memory bounded.
        while len(totals) > 1 and 2 * len(totals[-1]["key"]) > len(totals[-2]["key"]):
            totals[-2:] = [_reduce(concatenate(totals[-2:]), reducers)]
    return totals[0] if len(totals) == 1 else _reduce(concatenate(totals), reducers)


def concatenate(tables: list[Columns]) -> Columns:
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def _reduce(rows: Columns, reducers: Mapping[str, np.ufunc]) -> Columns:
    order = np.argsort(rows["key"], kind="stable")
    keys = rows["key"][order]
    starts = np.flatnonzero(is_first(keys))
    return {"key": keys[starts]} | {
        name: reducers.get(name, np.add).reduceat(column[order], starts)
        for name, column in rows.items()
        if name != "key"
    }


def lengths(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("nd,nd->n", vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(lengths(vectors), 1e-6)[:, None]


def is_among(items: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    return look_up(ordered, np.broadcast_to(True, len(ordered)), items, False)


def common(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The values that two sorted arrays share."""
    fewer, more = sorted((first, second), key=len)
    return fewer[is_among(fewer, more)]


def rows_or_zeros(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Zeros for the rows past its end."""
    if (is_held := rows < len(table)).all():
        return table.take(rows, axis=0)
    found = np.zeros((len(rows), *table.shape[1:]), table.dtype)
    found[is_held] = table[rows[is_held]]
    return found


class Remembered:
    """The rows of a large table that have been asked for, in half precision."""

    def __init__(self, length: int, width: int) -> None:
        self._at, self._count = np.full(length, -1, np.int32), 0
        self._rows = np.empty((length, width), np.float16)  # only what is written takes memory

    def rows(self, ids: np.ndarray, read: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        if len(new := distinct(ids[self._at[ids] < 0])):
            self._at[new] = self._count + np.arange(len(new))
            self._rows[self._at[new]], self._count = read(new), self._count + len(new)
        return self._rows[self._at[ids]]
