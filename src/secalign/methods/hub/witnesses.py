"""Third wikis: two titles that mean the same have the same nearest titles in each hub."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from secalign.arrays import Columns, rows_or_zeros
from secalign.methods.hub import search
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.siblings import Hub

HUB_TITLES, KEPT = 16_000, 3  # each hub's most used are searched, and this many found are kept


def nearest_in_hubs(points: np.ndarray, hubs: Sequence[Hub]) -> Columns:
    """For each title and hub: the nearest titles, their weights, and the nearest's cosine."""
    shape = len(points), len(hubs), KEPT
    ids, scores = np.zeros(shape, np.int16), np.full(shape, -1, np.float32)
    for number, hub in enumerate(hubs):
        vectors = np.asarray(hub.vectors[:HUB_TITLES], np.float32)
        found, cosines = search.closest(points, vectors, KEPT)
        ids[:, number, : found.shape[1]], scores[:, number, : found.shape[1]] = found, cosines
    shares = np.exp(PLACING.sharpness * (scores - scores[:, :, :1]))
    return {
        "witness": ids,
        "witness_share": (shares / np.linalg.norm(shares, axis=2, keepdims=True)).astype(
            np.float16
        ),
        "witness_cosine": scores[:, :, 0].clip(0, 1).astype(np.float16),
    }


def agreement(ours: Columns, theirs: Columns, i: np.ndarray, j: np.ndarray) -> Columns:
    """Of pairs of titles. A hub counts as far as it has a title near to both."""
    shares = [
        np.ascontiguousarray(
            rows_or_zeros(side["witness_share"], at).transpose(2, 0, 1), np.float32
        )
        for side, at in ((ours, i), (theirs, j))
    ]
    ids = [
        np.ascontiguousarray(rows_or_zeros(s["witness"], at).transpose(2, 0, 1))
        for s, at in ((ours, i), (theirs, j))
    ]
    agreed = sum(
        (ids[0][a] == ids[1][b]) * shares[0][a] * shares[1][b]
        for a, b in product(range(KEPT), repeat=2)
    )
    own, other = (
        rows_or_zeros(s["witness_cosine"], at).astype(np.float32)
        for s, at in ((ours, i), (theirs, j))
    )
    known = (own * other) ** 2
    return {
        "hubs_agree": np.mean(agreed, axis=1),
        "best_hubs_agree": (agreed * known**2).sum(axis=1) / ((known**2).sum(axis=1) + 1e-6),
        "hubs_for": (agreed * known).mean(axis=1),
        "hubs_against": ((1 - agreed) * known).mean(axis=1),
        "source_in_hubs": own.mean(axis=1),
        "target_in_hubs": other.mean(axis=1),
        "in_hubs_gap": np.abs(own - other).mean(axis=1),
    }
