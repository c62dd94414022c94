"""Match the sections of each pair of articles one to one, without the encoder and with it."""

from dataclasses import replace

import numpy as np

from secalign.arrays import Columns, add_up, distinct, group_sum
from secalign.methods.extended.profiled import ProfiledWiki
from secalign.methods.extended.spaces import Space
from secalign.methods.pairing import (
    EVIDENCE_REDUCERS,
    SectionPairs,
    evidence,
    pair_sections,
    split_key,
    title_pair_key,
)
from secalign.store.wiki import Sections, shared_sections

_SLACK = 0.5  # the affinity of staying unmatched
_BALANCING_ROUNDS, _LEARNING_ROUNDS = 6, 2


def match_titles(
    first: ProfiledWiki, second: ProfiledWiki, meaning: Space
) -> tuple[Columns, np.ndarray, np.ndarray]:
    """Totals for each pair of titles that co-occur, and each title's uses in shared articles.

    Titles are named by their rows in the wikis' traits.
    """
    left, right = (
        replace(sections, title=wiki.trait_rows[sections.title])
        for sections, wiki in zip(shared_sections(first, second), (first, second), strict=True)
    )
    totals = add_up(
        (
            evidence(pairs, left, right) | _soft_matches(pairs, left, right, meaning)
            for pairs in pair_sections(left, right)
        ),
        **EVIDENCE_REDUCERS,
    )
    uses = (
        np.bincount(sections.title, minlength=len(wiki.traits["id"]))
        for sections, wiki in ((left, first), (right, second))
    )
    return totals, next(uses), next(uses)


def _soft_matches(pairs: SectionPairs, left: Sections, right: Sections, meaning: Space) -> Columns:
    """Sections attract by position, length and links, then by their titles' matches elsewhere."""
    gap = np.abs(left.place[pairs.first] - right.place[pairs.second])
    unequal = np.abs(left.bulk[pairs.first] - right.bulk[pairs.second])
    affinity = np.exp(-4 * gap - unequal / 2) * (1 + 30 * pairs.link_overlap)
    i, j = (
        rows - rows.min(initial=len(side.item))
        for rows, side in ((pairs.first, left), (pairs.second, right))
    )
    titles = left.title[pairs.first], right.title[pairs.second]
    keys, title_pair = np.unique(title_pair_key(*titles), return_inverse=True)
    uses = 2 + np.bincount(left.title[distinct(pairs.first)])[titles[0]]
    uses += np.bincount(right.title[distinct(pairs.second)])[titles[1]]

    def learn(affinity: np.ndarray) -> np.ndarray:
        matched = _balance(affinity, i, j)
        for _ in range(_LEARNING_ROUNDS):
            elsewhere = group_sum(title_pair, matched) - matched
            matched = _balance(affinity * (1 + 120 * elsewhere / uses), i, j)
        return matched

    # A title that the encoder places leaves its article's other sections to those it can't place.
    understood = np.exp(10 * np.maximum(meaning.similarity(*split_key(keys)) - 0.15, 0))[title_pair]
    return {"matched": learn(affinity), "informed": learn(affinity * understood), "gap_sum": gap}


def _balance(affinity: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """Sinkhorn's scaling: each section ends with at most one match to give."""
    left = np.ones(len(i))
    for _ in range(_BALANCING_ROUNDS):
        right = 1 / (group_sum(j, affinity * left) + _SLACK)
        left = 1 / (group_sum(i, affinity * right) + _SLACK)
    return affinity * left * right
