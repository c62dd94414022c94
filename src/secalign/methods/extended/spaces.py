"""Spaces in which the titles of two wikis can be compared, and each title's neighbours in them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from secalign.methods.extended.columns import SHARPNESS
from secalign.methods.similarity import paired_products

_BLOCK_CELLS = 2**21
_WHOLE_CELLS = 2**26


class Neighbours(NamedTuple):
    row: np.ndarray
    column: np.ndarray
    best: np.ndarray  # for each row, its highest similarity
    log_partition: np.ndarray  # for each row, the log of its similarities' softmax denominator


class Space:
    """Unit rows, dense or sparse. A title with a row of zeros is not in the space."""

    def __init__(self, first: Any, second: Any) -> None:
        self._sides = first, second
        self._present = _present(first), _present(second)
        self._is_sparse = sparse.issparse(first)
        # Most wikis are small enough for one product to serve both sides and every pair.
        self._whole = None
        if not self._is_sparse and self._present[0].sum() * self._present[1].sum() <= _WHOLE_CELLS:
            self._whole = first[self._present[0]] @ second[self._present[1]].T

    def similarity(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """`i` must be sorted."""
        products, (first, second) = np.zeros(len(i), np.float32), self._sides
        both = np.flatnonzero(self._present[0][i] & self._present[1][j])
        if self._whole is not None:
            rows, columns = (np.cumsum(present) - 1 for present in self._present)
            products[both] = self._whole[rows[i[both]], columns[j[both]]]
        elif self._is_sparse:
            for start in range(0, len(both), 2**16):
                some = both[start : start + 2**16]
                products[some] = first[i[some]].multiply(second[j[some]]).sum(axis=1)
        else:
            products[both] = paired_products(first, second, i[both], j[both])
        return products

    def neighbours(
        self, side: int, count: int, bonus: np.ndarray, log_weights: np.ndarray | None = None
    ) -> Neighbours:
        """Each title's nearest on the other side, among as many as `bonus` has entries."""
        rows = np.flatnonzero(self._present[side])
        columns = np.flatnonzero(self._present[1 - side][: len(bonus)])
        best, log_partition = np.zeros((2, len(self._present[side])), np.float32)
        found = [(rows[:0], columns[:0])]
        for some, block in self._blocks(side, rows, columns):
            best[some] = block.max(axis=1)
            if log_weights is not None:
                log_partition[some] = np.log(
                    np.exp(SHARPNESS * block) @ np.exp(log_weights[columns])
                )
            found += _highest(block, bonus[columns], min(count, len(columns)), some, columns)
        row, column = map(np.concatenate, zip(*found, strict=True))
        return Neighbours(row, column, best, log_partition)

    def _blocks(
        self, side: int, rows: np.ndarray, columns: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        if not len(columns):
            return
        step = max(256, _BLOCK_CELLS // len(columns))
        parts = [slice(start, start + step) for start in range(0, len(rows), step)]
        if self._whole is not None:
            whole = self._whole.T if side else self._whole
            for part in parts:
                yield rows[part], np.ascontiguousarray(whole[part, : len(columns)])
            return
        pool = self._sides[1 - side][columns].T
        pool = pool.tocsr() if self._is_sparse else pool
        for part in parts:
            block = self._sides[side][rows[part]] @ pool
            yield rows[part], block.toarray() if self._is_sparse else block


def unit_rows(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-6)


def _highest(
    block: np.ndarray, bonus: np.ndarray, count: int, rows: np.ndarray, columns: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Repeated argmax beats a partition at these counts, and gives ties to the most used title."""
    scores, every, found = block + bonus, np.arange(len(block)), []
    for _ in range(count):
        top = scores.argmax(axis=1)
        scores[every, top] = -np.inf
        related = block[every, top] != 0
        found.append((rows[related], columns[top[related]]))
    return found


def _present(matrix: Any) -> np.ndarray:
    return np.diff(matrix.indptr) > 0 if sparse.issparse(matrix) else matrix[:, :8].any(axis=1)
