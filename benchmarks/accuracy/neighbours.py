"""The baseline that needs no pipeline: each title's nearest in the encoder's own space."""

from collections.abc import Sequence

import numpy as np

from secalign.arrays import unit
from secalign.learning.labels.translations import Labels
from secalign.learning.ranker.examples import Joiner, labelled_directions
from secalign.runtime.direction import Direction

BASELINES = _, CSLS, BY_USE = "LaBSE neighbours", "LaBSE with CSLS", "LaBSE, centred, by use"


def neighbour_ranks(directions: Sequence[Direction], labels: Labels, baseline: str) -> np.ndarray:
    """By the published method's queries, for one of BASELINES."""
    ranks, joiner = [], Joiner(labels)
    for way in labelled_directions(directions, labels):
        source, target = way.wikis()
        query_set, titles = joiner.query_set(way.method, source, target), target.titles
        ours, theirs = (wiki.vectors[:].astype(np.float32) for wiki in (source, target))
        if baseline == BY_USE:
            ours, theirs = (unit(vectors - vectors.mean(axis=0)) for vectors in (ours, theirs))
        scores = ours[query_set.asked] @ theirs.T
        if baseline == BY_USE:
            scores += 0.03 * np.log(titles["count"])
        elif baseline == CSLS:  # less half of each target's mean cosine to its ten nearest sources
            scores -= np.partition(ours @ theirs.T, -10, axis=0)[-10:].mean(axis=0) / 2
        for number, row in enumerate(scores):
            best = row[query_set.right[query_set.right[:, 0] == number, 1]].max(initial=-np.inf)
            ahead = len(set(titles["main_spelling"][row >= best]))
            ranks.append(ahead if np.isfinite(best) else np.inf)
    return np.array(ranks, float)
