"""Spread contexts over a wiki's character n-grams, so that rare titles learn from their words.

It is a ridge regression: in effect, a small encoder that each wiki trains without labels.
"""

from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from secalign.arrays import expand, is_first
from secalign.methods.hub.siblings import lengths, unit

MAX_TAUGHT_TITLES = 15_000  # the best supported; a wiki with more is well served by the encoder
_MANY_CHARACTERS = 100  # in effective use: such a script writes a word in one or two
_HASH_BITS = 22
_STEPS = 10


def spread(titles: Collection[str], contexts: np.ndarray) -> np.ndarray:
    """For each title, the direction of context that its n-grams predict; short if in doubt."""
    support = lengths(contexts)
    taught = np.sort(np.argsort(-support, kind="stable")[:MAX_TAUGHT_TITLES])
    taught = taught[support[taught] > 1e-3]
    if not len(taught):
        return np.zeros_like(contexts)
    grams = _grams(titles)
    doubt = 1 / np.maximum(support, 1e-3)[:, None] + 0.1
    # An n-gram that only one title has says nothing of others, and is left out of the products.
    holders = np.bincount(grams.indices, minlength=grams.shape[1])
    is_taught = np.bincount(grams[taught].indices, minlength=grams.shape[1]) > 0
    grams = grams[:, np.flatnonzero((holders > 1) & is_taught)]
    private = np.maximum(1 - grams.multiply(grams).sum(axis=1), 0)[:, None]
    known = grams[taught]
    solution = _solve(known, (doubt + private)[taught], 1 + doubt[taught], unit(contexts[taught]))
    predicted = grams @ (known.T @ solution)
    # A title that taught nothing still adds its own context to what the others predict for it.
    weights = (unit(contexts) - predicted) / (doubt + private)
    weights[taught] = solution
    return predicted + private * weights


def _solve(known: Any, extra: np.ndarray, diagonal: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """(known · knownᵀ + extra) x = wanted, by preconditioned conjugate gradients."""
    solution, residual, step = np.zeros_like(wanted), wanted, wanted / diagonal
    size = np.einsum("nd,nd->d", residual, step)
    for _ in range(_STEPS):
        image = known @ (known.T @ step) + extra * step
        rate = size / np.maximum(np.einsum("nd,nd->d", step, image), 1e-20)
        solution += rate * step
        residual = residual - rate * image
        scaled = residual / diagonal
        size, before = np.einsum("nd,nd->d", residual, scaled), size
        step = scaled + size / np.maximum(before, 1e-20) * step
    return solution


def _grams(titles: Collection[str]) -> Any:
    """Unit rows of TF-IDF weights, over hashed n-grams that stay within a word."""
    padded = [f" {title.lower()} " for title in titles]
    text = np.frombuffer("".join(padded).encode("utf-32-le"), "<u4").astype(np.uint64)
    row, _ = expand(np.array(list(map(len, padded))))
    is_space = text == ord(" ")
    shares = np.unique(text, return_counts=True)[1] / len(text)
    sizes = (1, 2) if np.exp(-shares @ np.log(shares)) > _MANY_CHARACTERS else (3, 5)
    keys, hashes, inside = [], np.zeros_like(text), np.ones(len(text), bool)
    for size in range(1, max(sizes) + 1):
        count = max(len(text) - size + 1, 0)
        hashes = (hashes[:count] + text[size - 1 :]) * np.uint64(0x9E3779B97F4A7C15)
        inside = inside[:count] & (size < 3 or ~is_space[size - 2 : -1])
        if size in sizes:
            whole = inside & (row[:count] == row[size - 1 :]) & (size > 1 or ~is_space)
            column = (hashes[whole] >> np.uint64(64 - _HASH_BITS)).astype(np.int64)
            keys.append(row[:count][whole] << _HASH_BITS | column)
    cells = np.sort(np.concatenate(keys))
    cells = cells[is_first(cells)]
    row, column = cells >> _HASH_BITS, (cells & (2**_HASH_BITS - 1)).astype(np.int32)
    holders = np.bincount(column)
    weight = (1 + np.log((1 + len(titles)) / (1 + holders)))[column]
    weight /= np.sqrt(np.bincount(row, weight**2))[row]
    column = (np.cumsum(holders > 0, dtype=np.int32) - 1)[column]
    starts = np.searchsorted(row, np.arange(len(titles) + 1)).astype(np.int32)
    return sparse.csr_array((weight.astype(np.float32), column, starts))
