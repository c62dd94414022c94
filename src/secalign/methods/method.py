"""What a method is: a way from two wikis' arrays to candidates and their features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import expit

from secalign.arrays import Columns, group_max, take
from secalign.store.tables import Table
from secalign.store.wiki import Wiki

Ids = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Feature:
    name: str
    driver: str  # one of database.schema.DRIVERS
    direction: int = 0  # 1 if more of it can only raise the score, -1 if only lower it
    in_trees: bool = True  # if not, it counts only by its weight in the blend
    # From the candidates and both wikis. Without it, the feature is a column of the candidates.
    compute: Callable[[Columns, Any, Any], np.ndarray] | None = None


@dataclass(frozen=True)
class Pairwise:
    """Statistics of a pair of wikis, which are computed once for both directions."""

    version: int
    table: Table | None  # None if they are cheaper to compute again than to store
    compute: Callable[[Any, Any], Columns]
    # A direction's (source's, target's) column names, for each stored (first's, second's).
    sides: Mapping[tuple[str, str], tuple[str, str]]

    def directed(
        self, statistics: Columns, source: Wiki, target: Wiki, only: Ids | None
    ) -> Columns:
        step = 1 if source.name < target.name else -1
        names = {
            stored: name
            for both_stored, both in self.sides.items()
            for stored, name in zip(both_stored, both[::step], strict=True)
        }
        columns = {names.get(name, name): column for name, column in statistics.items()}
        return columns if only is None else take(columns, np.isin(columns["source"], only))


@dataclass(frozen=True)
class SelfTraining:
    """What a method needs to learn from pairs of wikis without labels."""

    confident: Callable[[Columns, Any, Any], np.ndarray]  # which rows of a pair's statistics
    synonyms: Callable[[Any, np.ndarray, np.ndarray], np.ndarray]  # which pairs of one wiki's ids
    augmentations: Callable[[Any, Any], Iterable[tuple[Wiki, Wiki]]]  # harder copies of a pair


@dataclass(frozen=True)
class Recalibration:
    """From the log-odds that labels list an answer, to those that an editor would accept it."""

    scale: float = 1
    shift: float = 0
    # Weights of features of the source alone, which therefore change no ranking.
    adjustments: Mapping[str, float] = field(default_factory=dict)
    # What lifts a first answer lifts the others too, so they pay this share of their gap to it.
    runner_up: float = 0

    def applied_to(self, slope: float, intercept: float) -> list[float]:
        return [round(self.scale * slope, 6), round(self.scale * intercept + self.shift, 6)]


def probabilities(log_odds: np.ndarray, sources: np.ndarray, runner_up: float) -> np.ndarray:
    return expit(log_odds - runner_up * (group_max(sources, log_odds) - log_odds))


@dataclass(frozen=True)
class Method:
    name: str
    features: tuple[Feature, ...]  # a model reads some of them, by name
    features_version: int  # raise it when a feature changes its meaning
    parameters: Mapping[str, Any]
    # From the pair's statistics, the source, the target and the wanted source ids (or None for
    # all) to a row for each candidate: `source` and `target` ids, features and evidence.
    # A source's rows don't depend on which other sources are wanted.
    candidates: Callable[[Columns, Any, Any, Ids | None], Columns]
    pairwise: Pairwise
    wiki_type: type[Wiki] = Wiki
    reads_outlines: bool = False  # rather than level-2 sections only
    has_floor: bool = False  # whether --floor applies; then titles without rows are exported too
    pools_spellings: bool = False  # whether it works on main spellings
    candidates_per_title: int | None = None  # on average; None if they grow with shared articles
    emphasis: Callable[[Columns], np.ndarray] | None = None  # each candidate's training weight
    self_training: SelfTraining | None = None
    # Weights of features that are added to the trees' score. Small trees make it coarse, and
    # labels that favour literal translations make it undervalue a wiki's own usage.
    blend: Mapping[str, float] = field(default_factory=dict)
    recalibration: Recalibration = field(default_factory=Recalibration)
    via: Callable[[Columns, Any, Any], Columns] | None = None  # more evidence for the best rows

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def feature(self, name: str) -> Feature:
        return self.features[self.feature_names.index(name)]

    def statistics(self, first: Wiki, second: Wiki) -> Columns:
        return self.pairwise.compute(first, second)

    def weighted_sum(self, matrix: np.ndarray, weights: Mapping[str, float]) -> np.ndarray:
        total = np.zeros(len(matrix))
        for name, weight in weights.items():
            total += weight * matrix[:, self.feature_names.index(name)]
        return total

    def matrix(
        self, candidates: Columns, source: Wiki, target: Wiki, names: Sequence[str] = ()
    ) -> np.ndarray:
        """Of these features, or of all."""
        features = list(map(self.feature, names)) or self.features
        matrix = np.empty((len(candidates["source"]), len(features)), np.float32, order="F")
        for at, feature in enumerate(features):
            compute = feature.compute
            matrix[:, at] = (
                compute(candidates, source, target) if compute else candidates[feature.name]
            )
        return matrix


def sided(*facts: str) -> dict[tuple[str, str], tuple[str, str]]:
    """`Pairwise.sides` for the two titles' ids, and for these facts of each title."""
    return {("first", "second"): ("source", "target")} | {
        (f"first_{fact}", f"second_{fact}"): (f"source_{fact}", f"target_{fact}") for fact in facts
    }
