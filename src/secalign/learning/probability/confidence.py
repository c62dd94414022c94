"""From a row's rank score and its evidence to the probability that an editor would accept it.

A logistic curve over the score comes first. Trees then correct it for the rows that it leaves any
hope, which are the only ones whose evidence is worth computing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from secalign.arrays import Columns, group_lead, is_first, rank_within, take
from secalign.learning.ranker.forest import Forest
from secalign.methods.method import IN_TAIL, SOURCE_IN_TAIL, Reader

STANDING = ("score", "behind", "ahead")  # a row's score, and its gaps to its source's other rows
HOPELESS = 0.02
_FAR_AHEAD = 10
_ROWS_AT_ONCE = 2**15  # bounds the memory that their evidence takes


class Wanted(NamedTuple):
    top: int = 2**31
    least: np.ndarray | float = 0  # of each row: below this, none that ranks after it is wanted


EVERY_ROW = Wanted()


def standing(scores: np.ndarray, sources: np.ndarray) -> Columns:
    lead = group_lead(sources, scores, -np.inf)
    return {"score": scores, "behind": np.maximum(-lead, 0), "ahead": lead.clip(0, _FAR_AHEAD)}


@dataclass(frozen=True)
class Confidence:
    intercept: float
    curve: Mapping[str, float]  # weights, under which a source's rows keep their order
    features: Sequence[str] = ()  # of the trees, after those of STANDING
    trees: str = ""  # LightGBM text
    tail: "Confidence | None" = None  # for the rows with a title that was not placed

    @cached_property
    def _forest(self) -> Forest:
        return Forest(self.trees, [0] * (len(STANDING) + len(self.features)), 1)

    @property
    def names(self) -> list[str]:
        """All the features that it reads."""
        names = [*self.curve, *self.features, *(self.tail.names if self.tail else ())]
        return [name for name in dict.fromkeys(names) if name not in STANDING]

    def on_the_curve(self, known: Columns) -> np.ndarray:
        return sum((by * known[name] for name, by in self.curve.items()), np.array(self.intercept))

    def probabilities(
        self, scores: np.ndarray, sources: np.ndarray, read: Reader, wanted: Wanted = EVERY_ROW
    ) -> np.ndarray:
        """No row is likelier than one that ranks above it, so a source's are worked out in turn
        until none can be `wanted`. The rest get 0.

        But a source in the tail has no order other than its rows' probabilities.
        """
        known, every = standing(scores, sources), np.arange(len(scores))
        in_tail = read([IN_TAIL], every)[:, 0] if self.tail else np.zeros(len(every))
        parts = [(self, in_tail == 0), (self.tail or self, in_tail > 0)][: 1 + bool(in_tail.any())]
        log_odds = np.empty(len(every))
        for part, is_own in parts:
            log_odds[is_own] = part._uncorrected(known, read, every[is_own])
        is_hopeful, is_ordered = expit(log_odds) > HOPELESS, in_tail < SOURCE_IN_TAIL
        has_chance = expit(log_odds) >= min(np.min(wanted.least, initial=1), HOPELESS)
        ranking = _Ranking(scores, sources, np.flatnonzero(is_ordered & has_chance))
        rank = np.where(is_ordered, 0, 1)
        rank[ranking.rows] = ranking.ranks()
        found, is_open = np.zeros(len(every)), np.ones(sources.max(initial=-1) + 1, bool)
        for first, last in ((1, 1), (2, 2), (3, wanted.top)):
            is_due = (first <= rank) & (rank <= min(last, wanted.top)) & is_open[sources]
            for part, is_own in parts:
                part._correct(log_odds, known, read, every[is_due & is_own & is_hopeful])
            found[is_due] = expit(log_odds[is_due])
            is_open[sources[is_due & (found < wanted.least)]] = False
        found[ranking.rows] = ranking.never_rising(found[ranking.rows])
        return found

    def _uncorrected(self, known: Columns, read: Reader, rows: np.ndarray) -> np.ndarray:
        names = [name for name in self.curve if name not in STANDING]
        on_curve = dict(zip(names, read(names, rows).T, strict=True)) if names else {}
        return self.on_the_curve(take(known, rows) | on_curve)

    def _correct(
        self, log_odds: np.ndarray, known: Columns, read: Reader, rows: np.ndarray
    ) -> None:
        for start in range(0, len(rows) * bool(self.trees), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            own = [known[name][some].astype(np.float32) for name in STANDING]
            log_odds[some] += self._forest.scores(np.vstack([*own, read(self.features, some).T]).T)


class _Ranking:
    """Some rows, by source and then best first. Those with equal scores share a rank."""

    def __init__(self, scores: np.ndarray, sources: np.ndarray, rows: np.ndarray) -> None:
        self.rows = rows[np.lexsort((-scores[rows], sources[rows]))]
        self._sources = sources[self.rows]
        opens_tie = is_first(self._sources) | is_first(scores[self.rows])
        self._starts, self._tie = np.flatnonzero(opens_tie), np.cumsum(opens_tie) - 1

    def ranks(self) -> np.ndarray:
        return rank_within(self._sources, np.arange(len(self.rows)))[self._starts][self._tie]

    def never_rising(self, probabilities: np.ndarray) -> np.ndarray:
        """For each row, the least of its source's down to its own rank."""
        values = np.minimum.reduceat(probabilities, self._starts)
        # Each source lies below all earlier ones.
        lowered = values - 2 * np.cumsum(is_first(self._sources)[self._starts])
        is_least = lowered == np.minimum.accumulate(lowered)
        least = np.maximum.accumulate(np.where(is_least, np.arange(len(values)), 0))
        return values[least][self._tie]
