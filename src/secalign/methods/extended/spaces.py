"""Spaces in which the titles of two wikis can be compared, and each title's neighbours in them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from secalign.methods.extended.columns import SHARPNESS
from secalign.methods.similarity import paired_products

_BLOCK_CELLS = 2**21


class Neighbours(NamedTuple):
    row: np.ndarray
    column: np.ndarray
    best: np.ndarray  # for each row, its highest similarity
    pull: np.ndarray  # for each row, the log of its similarities' softmax denominator


@dataclass(frozen=True)
class Space:
    """Unit rows, dense or sparse. A title with a row of zeros is not in the space."""

    first: Any
    second: Any

    def flipped(self) -> "Space":
        return Space(self.second, self.first)

    def similarity(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """`i` must be sorted."""
        products = np.zeros(len(i), np.float32)
        both = np.flatnonzero(_present(self.first)[i] & _present(self.second)[j])
        if not sparse.issparse(self.first):
            products[both] = paired_products(self.first, self.second, i[both], j[both])
            return products
        for start in range(0, len(both), 2**16):
            some = both[start : start + 2**16]
            products[some] = self.first[i[some]].multiply(self.second[j[some]]).sum(axis=1)
        return products

    def neighbours(
        self, count: int, bonus: np.ndarray, log_weights: np.ndarray | None = None
    ) -> Neighbours:
        """Each first title's nearest second titles, among as many as `bonus` has entries."""
        rows = np.flatnonzero(_present(self.first))
        columns = np.flatnonzero(_present(self.second)[: len(bonus)])
        best, pull = np.zeros((2, self.first.shape[0]), np.float32)
        found = [(rows[:0], columns[:0])]
        pool, count = self.second[columns].T, min(count, len(columns))
        pool = pool.tocsr() if sparse.issparse(pool) else pool
        step = max(64, _BLOCK_CELLS // max(len(columns), 1))
        for start in range(0, len(rows) if len(columns) else 0, step):
            some = rows[start : start + step]
            block = self.first[some] @ pool
            block = block.toarray() if sparse.issparse(block) else block
            best[some] = block.max(axis=1)
            if log_weights is not None:
                pull[some] = np.log(np.exp(SHARPNESS * block) @ np.exp(log_weights[columns]))
            found += _highest(block, bonus[columns], count, some, columns)
        row, column = map(np.concatenate, zip(*found, strict=True))
        return Neighbours(row, column, best, pull)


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
