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
from secalign.methods.method import Reader

STANDING = ("score", "behind", "ahead")  # a row's score, and its gaps to its source's other rows
IN_TAIL, _SOURCE = "in_tail", 2  # the feature, and its bit for the source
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
            names, rows = [n for n in part.curve if n not in STANDING], every[is_own]
            on_curve = dict(zip(names, read(names, rows).T, strict=True)) if names else {}
            log_odds[rows] = part.on_the_curve(take(known, rows) | on_curve)
        is_hopeful, is_ordered = expit(log_odds) > HOPELESS, in_tail < _SOURCE
        order = np.flatnonzero(
            is_ordered & (expit(log_odds) >= min(np.min(wanted.least, initial=1), HOPELESS))
        )
        order = order[np.lexsort((-scores[order], sources[order]))]
        # Rows with equal scores share a rank, and the least of their probabilities.
        opens_rank = is_first(sources[order]) | is_first(scores[order])
        starts, tie = np.flatnonzero(opens_rank), np.cumsum(opens_rank) - 1
        rank = np.where(is_ordered, 0, 1)
        rank[order] = rank_within(sources[order], np.arange(len(order)))[starts][tie]
        found, is_open = np.zeros(len(every)), np.ones(sources.max(initial=-1) + 1, bool)
        least = np.broadcast_to(wanted.least, len(every))
        for first, last in ((1, 1), (2, 2), (3, wanted.top)):
            is_due = (first <= rank) & (rank <= min(last, wanted.top)) & is_open[sources]
            for part, is_own in parts:
                part._correct(log_odds, known, read, every[is_due & is_own & is_hopeful])
            found[is_due] = expit(log_odds[is_due])
            is_open[sources[is_due & (found < least)]] = False
        lowest = np.minimum.reduceat(found[order], starts)
        found[order] = _running_minimum(lowest, is_first(sources[order])[starts])[tie]
        return found

    def _correct(
        self, log_odds: np.ndarray, known: Columns, read: Reader, rows: np.ndarray
    ) -> None:
        for start in range(0, len(rows) * bool(self.trees), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            own = [known[name][some].astype(np.float32) for name in STANDING]
            log_odds[some] += self._forest.scores(np.vstack([*own, read(self.features, some).T]).T)


def _running_minimum(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lowered = values - 2 * np.cumsum(starts)  # each group lies below all earlier ones
    is_least = lowered == np.minimum.accumulate(lowered)
    return values[np.maximum.accumulate(np.where(is_least, np.arange(len(values)), 0))]
