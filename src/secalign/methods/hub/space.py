"""The one space in which every wiki's titles are placed, and how well the encoder serves a wiki."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from secalign.arrays import lengths, unit
from secalign.methods.hub.constants import PLACING
from secalign.store.vectors import Vectors

USUAL_FIT = 0.6
_TITLES_FOR_AXES = 8_000
_PRIOR_TITLES = 10  # a wiki with this many titles has a mean halfway to the hubs'
_PRIOR_SUPPORT = 5


class Space(NamedTuple):
    mean: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, hubs: Sequence[Vectors]) -> "Space":
        """The main axes of the hubs' vectors, each less its wiki's mean."""
        samples = [np.asarray(vectors[:_TITLES_FOR_AXES], np.float32) for vectors in hubs]
        mean = np.sum([some.sum(axis=0) for some in samples], axis=0) / max(
            sum(map(len, samples)), 1
        )
        # A little of every direction, so that hubs with few titles still give a full space.
        scatter = np.diag(np.linspace(1e-3, 2e-3, len(mean)))
        for some in samples:
            centred = unit(some - _own_mean(some, mean))
            scatter += centred.T @ centred
        return cls(mean, np.linalg.eigh(scatter)[1][:, -PLACING.dimensions :].astype(np.float32))

    def own(self, vectors: Vectors) -> np.ndarray:
        """Taking away a wiki's centre takes away what says only which language a title is in."""
        projected = self.projected(vectors, np.arange(len(vectors)))
        return unit(projected - self.centre(projected))

    def projected(self, vectors: Vectors, ids: np.ndarray) -> np.ndarray:
        batches = (vectors[ids[at : at + 2**12]] for at in range(0, max(len(ids), 1), 2**12))
        return np.concatenate([some.astype(np.float32) @ self.axes for some in batches])

    def centre(self, projected: np.ndarray) -> np.ndarray:
        return _own_mean(projected, self.mean @ self.axes)


def _own_mean(vectors: np.ndarray, prior: np.ndarray) -> np.ndarray:
    return (vectors.sum(axis=0) + _PRIOR_TITLES * prior) / (len(vectors) + _PRIOR_TITLES)


def encoder_fit(blind: np.ndarray, own: np.ndarray) -> float:
    """The cosine between own vectors and contexts found without them, weighted by support.

    About 0.7 where the encoder knows the language, 0.35 where it guesses, and 0 where it is blind.
    """
    agreement = float(np.einsum("nd,nd->", blind, own))
    return (agreement + _PRIOR_SUPPORT * USUAL_FIT) / float(lengths(blind).sum() + _PRIOR_SUPPORT)


def own_weight(fit: float) -> float:
    return float(np.interp(fit, [PLACING.blind_fit, PLACING.full_fit], [0, 1]))
