"""Third wikis: two titles that mean the same have the same nearest titles in each hub."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from secalign.arrays import Columns
from secalign.methods.hub import search
from secalign.methods.hub.siblings import Hub

HUB_TITLES, KEPT = 16_000, 3  # each hub's most used are searched, and this many found are kept
SHARPNESS = 20  # turns a cosine into log-odds


def nearest_in_hubs(points: np.ndarray, hubs: Sequence[Hub]) -> Columns:
    """For each title and hub: the nearest titles, the share of each, and the nearest's cosine."""
    shape = len(points), len(hubs), KEPT
    ids, scores = np.zeros(shape, np.int16), np.full(shape, -1, np.float32)
    for number, hub in enumerate(hubs):
        vectors = np.asarray(hub.vectors[:HUB_TITLES], np.float32)
        bonus, index = np.zeros(len(vectors), np.float32), search.build_index(vectors)
        for start, found, cosines in search.nearest(points, vectors, bonus, index):
            at = slice(start, start + len(found)), number, slice(found[:, :KEPT].shape[1])
            ids[at], scores[at] = found[:, :KEPT], cosines[:, :KEPT]
    return {
        "witness": ids,
        "witness_share": softmax(SHARPNESS * scores, axis=2).astype(np.float16),
        "witness_cosine": scores[:, :, 0].astype(np.float16),
    }
