"""Spread contexts over a wiki's character n-grams, so that rare titles learn from their words.

It is a ridge regression: in effect, a small encoder that each wiki trains without labels.
"""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
from scipy import sparse

from secalign.arrays import lengths, unit

MAX_TAUGHT_TITLES = 15_000  # the best supported; a wiki with more is well served by the encoder
_MANY_CHARACTERS = 100  # in effective use: such a script writes a word in one or two
_STEPS = 12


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
    """(known · knownᵀ + extra) x = wanted. All dimensions are solved as one system."""
    from scipy.sparse.linalg import LinearOperator, cg

    def operator(times: Any) -> Any:
        def product(flat: np.ndarray) -> np.ndarray:
            return times(flat.reshape(wanted.shape)).ravel()

        return LinearOperator((wanted.size, wanted.size), product, dtype=wanted.dtype)

    system = operator(lambda x: known @ (known.T @ x) + extra * x)
    solution, _ = cg(system, wanted.ravel(), maxiter=_STEPS, M=operator(lambda x: x / diagonal))
    return solution.reshape(wanted.shape)


def _grams(titles: Collection[str]) -> Any:
    """Unit rows of TF-IDF weights, over n-grams that stay within a word."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    counts = np.array(list(Counter("  ".join(titles).lower()).values()))
    shares = counts / counts.sum()
    sizes = (1, 2) if np.exp(-shares @ np.log(shares)) > _MANY_CHARACTERS else (3, 5)

    def grams(title: str) -> list[str]:
        words = [f" {word} " for word in title.lower().split(" ")]
        found = (
            w[at : at + size] for w in words for size in sizes for at in range(len(w) - size + 1)
        )
        return [gram for gram in found if gram != " "]

    weighing = TfidfVectorizer(analyzer=grams, binary=True, dtype=np.float32)
    return sparse.csr_array(weighing.fit_transform(titles))
