"""From a row's rank score and its evidence to the probability that an editor would accept it.

A logistic curve over the score comes first. Trees then correct it for the rows that it leaves any
hope, which are the only ones whose evidence is worth computing.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from secalign.arrays import Columns, group_lead, is_first, take
from secalign.learning.ranker.forest import Forest
from secalign.methods.method import Reader

STANDING = ("score", "behind", "ahead")  # a row's score, and its gaps to its source's other rows
IN_TAIL, _SOURCE = "in_tail", 2  # the feature, and its bit for the source
HOPELESS = 0.02
_FAR_AHEAD = 10
_ROWS_AT_ONCE = 2**15  # bounds the memory that their evidence takes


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
        self, scores: np.ndarray, sources: np.ndarray, read: Reader, floor: float = 0
    ) -> np.ndarray:
        """No row is likelier than one that ranks above it, unless both are below the floor.

        But a source in the tail has no order other than its rows' probabilities.
        """
        known, every = standing(scores, sources), np.arange(len(scores))
        in_tail = read([IN_TAIL], every)[:, 0] if self.tail else np.zeros(len(every))
        on_curve, found = np.empty((2, len(every)))
        for part, rows in ((self, every[in_tail == 0]), (self.tail, every[in_tail > 0])):
            if part and len(rows):
                on_curve[rows], found[rows] = part._of_rows(take(known, rows), read, rows)
        rows = np.flatnonzero((on_curve >= min(floor, HOPELESS)) & (in_tail < _SOURCE))
        rows = rows[np.lexsort((found[rows], -scores[rows], sources[rows]))]
        found[rows] = _running_minimum(found[rows], is_first(sources[rows]))
        return found

    def _of_rows(self, known: Columns, read: Reader, rows: np.ndarray) -> tuple[np.ndarray, ...]:
        """By the curve alone, and with the trees."""
        if names := [name for name in self.curve if name not in STANDING]:
            known |= zip(names, read(names, rows).T, strict=True)
        log_odds = self.on_the_curve(known)
        on_curve = expit(log_odds)
        if self.trees:
            hopeful = np.flatnonzero(on_curve > HOPELESS)
            for some in np.array_split(hopeful, 1 + len(hopeful) // _ROWS_AT_ONCE):
                own = [known[name][some].astype(np.float32) for name in STANDING]
                matrix = np.vstack([*own, read(self.features, rows[some]).T]).T
                log_odds[some] += self._forest.scores(matrix)
        return on_curve, expit(log_odds)


def _running_minimum(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    lowered = values - 2 * np.cumsum(starts)  # each group lies below all earlier ones
    is_least = lowered == np.minimum.accumulate(lowered)
    return values[np.maximum.accumulate(np.where(is_least, np.arange(len(values)), 0))]
