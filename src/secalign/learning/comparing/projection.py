"""Fit the projection that turns the encoder's input embeddings into short token vectors.

It keeps the directions in which passages of sibling articles agree across languages.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import eigh

from secalign.arrays import unit
from secalign.compare.layout import Layout
from secalign.compare.token_vectors import Tokens
from secalign.runtime.embeddings import Embeddings

WIDTH = 128
_ROUNDS, _SHRINKAGE, _PAIRS_PER_ARTICLE, _ROWS = 2, 2, 15, 2**15


def token_vectors(embeddings: Embeddings, projection: np.ndarray | None) -> tuple[np.ndarray, ...]:
    """Each token's direction in bytes, and its scale. Without a projection, at full width."""
    matrix, mean = embeddings.matrix, embeddings.matrix[::16].mean(axis=0)
    directions, scales = [], []
    for start in range(0, len(matrix), _ROWS):
        some = unit(matrix[start : start + _ROWS] - mean)
        some = some if projection is None else some @ projection.astype(np.float32)
        scales.append(np.abs(some).max(axis=1) / 127 + 1e-12)
        directions.append(np.round(some / scales[-1][:, None]).astype(np.int8))
    # The vocabulary is in order of frequency, so by Zipf's law this is about a token's idf.
    rarity = np.maximum(np.log(np.arange(1, len(matrix) + 1) / 400), 0.5)
    return np.concatenate(directions), (np.concatenate(scales) * rarity).astype(np.float32)


def fit_projection(embeddings: Embeddings, siblings: Sequence[tuple[Layout, Layout]]) -> np.ndarray:
    wide = Tokens(embeddings.tokenizer, *token_vectors(embeddings, None))
    pairs = [[unit(wide.text_of(side.headings).vectors) for side in pair] for pair in siblings]
    pairs = [pair for pair in pairs if min(map(len, pair)) >= 4]
    projection = np.eye(embeddings.matrix.shape[1], dtype=np.float32)
    for _ in range(_ROUNDS):
        found = [_alike(ours, theirs, projection) for ours, theirs in pairs]
        ours, theirs = map(np.concatenate, zip(*found, strict=True))
        shared, noise = ours.T @ theirs + theirs.T @ ours, (ours - theirs).T @ (ours - theirs)
        noise += _SHRINKAGE * np.trace(noise) / len(noise) * np.eye(len(noise))
        projection = eigh(shared, noise)[1][:, ::-1][:, :WIDTH].astype(np.float32)
    return (projection / np.abs(projection).max()).astype(np.float16)


def _alike(ours: np.ndarray, theirs: np.ndarray, projection: np.ndarray) -> tuple[np.ndarray, ...]:
    """The better of the passages that are each other's nearest."""
    cosines = unit(ours @ projection) @ unit(theirs @ projection).T
    nearest = cosines.argmax(axis=1)
    rows = np.flatnonzero(cosines.argmax(axis=0)[nearest] == np.arange(len(ours)))
    rows = rows[np.argsort(-cosines[rows, nearest[rows]])]
    rows = rows[: min(max(2 * len(rows) // 3, 1), _PAIRS_PER_ARTICLE)]
    return ours[rows], theirs[nearest[rows]]
