"""Dot products between the rows of two matrices."""

import numpy as np

from secalign.arrays import distinct
from secalign.store.vectors import Vectors

_PAIRS_AT_ONCE, _COLUMNS_AT_ONCE = 2**9, 2**17
_DENSE_CELLS = 2**22
_GATHER_COST = 30  # of one product taken alone, in products taken as part of a whole matrix


def paired_products(first: Vectors, second: Vectors, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """`first[i] · second[j]` for each pair of row numbers. `i` must be sorted."""
    products, columns = np.empty(len(i), np.float32), distinct(j)
    block = np.searchsorted(columns, j) // _COLUMNS_AT_ONCE
    for number in range(block.max(initial=-1) + 1):
        some = block == number
        products[some] = _products(first, second, i[some], j[some])
    return products


def _products(first: Vectors, second: Vectors, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    products = np.empty(len(i), np.float32)
    rows, i = np.unique(i, return_inverse=True)
    columns, j = np.unique(j, return_inverse=True)
    right = np.asarray(second[columns], np.float32)
    step = max(2**8, _DENSE_CELLS // max(len(columns), 2**10))
    for top in range(0, len(rows), step):
        left = np.asarray(first[rows[top : top + step]], np.float32)
        start, stop = np.searchsorted(i, [top, top + step])
        if (stop - start) * _GATHER_COST > len(left) * len(right):
            products[start:stop] = (left @ right.T)[i[start:stop] - top, j[start:stop]]
            continue
        for at in range(start, stop, _PAIRS_AT_ONCE):
            some = slice(at, min(at + _PAIRS_AT_ONCE, stop))
            products[some] = np.einsum("nd,nd->n", left[i[some] - top], right[j[some]])
    return products
