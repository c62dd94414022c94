"""What a method is: a way from two wikis' arrays to candidates and their features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from secalign.arrays import Columns, group_max, take
from secalign.store.tables import Table
from secalign.store.wiki import Wiki

Ids = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Feature:
    name: str
    driver: str  # one of results.schema.DRIVERS
    direction: int = 0  # 1 if more of it can only raise the score, -1 if only lower it
    stored_as: str | None = None  # its name in released models, where that differs
    in_trees: bool = True  # if not, it counts only by its weight in the blend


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
class SelfTeaching:
    """What a method needs to learn from pairs of wikis without labels."""

    confident: Callable[[Columns, Any, Any], np.ndarray]  # which rows of a pair's statistics
    synonyms: Callable[[Any, np.ndarray, np.ndarray], np.ndarray]  # which pairs of one wiki's ids


@dataclass(frozen=True)
class Acceptance:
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
    return 1 / (1 + np.exp(runner_up * (group_max(sources, log_odds) - log_odds) - log_odds))


@dataclass(frozen=True)
class Method:
    name: str
    features: tuple[Feature, ...]  # in the order in which LightGBM reads them
    features_version: int  # raise it when a feature comes, goes or changes its meaning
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
    # Altered copies of a labelled pair to train on as well, and each candidate's training weight.
    augmentations: Callable[[Any, Any], Iterable[tuple[Wiki, Wiki]]] | None = None
    emphasis: Callable[[Columns], np.ndarray] | None = None
    self_teaching: SelfTeaching | None = None
    # Weights of features that are added to the trees' score. Small trees make it coarse, and
    # labels that favour literal translations make it undervalue a wiki's own usage.
    blend: Mapping[str, float] = field(default_factory=dict)
    acceptance: Acceptance = field(default_factory=Acceptance)
    via: Callable[[Columns, Any, Any], Columns] | None = None  # more evidence for the best rows

    @property
    def feature_names(self) -> list[str]:
        """As a model stores them."""
        return [feature.stored_as or feature.name for feature in self.features]

    def statistics(self, first: Wiki, second: Wiki) -> Columns:
        return self.pairwise.compute(first, second)

    def weighted_sum(self, matrix: np.ndarray, weights: Mapping[str, float]) -> np.ndarray:
        total = np.zeros(len(matrix))
        for name, weight in weights.items():
            total += weight * matrix[:, self.feature_names.index(name)]
        return total

    def matrix(self, candidates: Columns) -> np.ndarray:
        matrix = np.empty((len(candidates["source"]), len(self.features)), np.float32, order="F")
        for at, feature in enumerate(self.features):
            matrix[:, at] = candidates[feature.name]
        return matrix


def sided(*facts: str) -> dict[tuple[str, str], tuple[str, str]]:
    """`Pairwise.sides` for the two titles' ids, and for these facts of each title."""
    return {("first", "second"): ("source", "target")} | {
        (f"first_{fact}", f"second_{fact}"): (f"source_{fact}", f"target_{fact}") for fact in facts
    }
