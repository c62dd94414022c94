"""Columns that cost little until they are used. enwiki has millions of titles."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa


class Texts:
    """Indexed like an array. Only the rows that are asked for become Python's strings."""

    def __init__(self, column: pa.ChunkedArray) -> None:
        self.column = column.combine_chunks()

    def __len__(self) -> int:
        return len(self.column)

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), 2**12):
            yield from self.column[start : start + 2**12].to_pylist()

    def __getitem__(self, rows: Any) -> Any:
        if isinstance(rows, int | np.integer):
            return self.column[rows].as_py()
        if isinstance(rows, slice):
            return self.column[rows].to_numpy(zero_copy_only=False)
        rows = np.flatnonzero(rows) if np.asarray(rows).dtype == bool else np.asarray(rows, np.intp)
        return self.column.take(rows).to_numpy(zero_copy_only=False)

    def tolist(self) -> list[str]:
        return self.column.to_pylist()


class LazyColumns(dict[str, Any]):
    def __init__(self, names: Collection[str], read: Callable[[str], pa.ChunkedArray]) -> None:
        self._names, self._read = names, read

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __missing__(self, name: str) -> Any:
        column = self._read(name)
        self[name] = Texts(column) if column.type == pa.string() else column.to_numpy()
        return self[name]
