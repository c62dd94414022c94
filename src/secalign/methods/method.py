"""What a method is: a way from two wikis' arrays to candidates and their features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from secalign.arrays import Columns, group_max, take
from secalign.store.tables import Table
from secalign.store.wiki import Wiki

Ids = Sequence[int] | np.ndarray
Reader = Callable[[Sequence[str], np.ndarray], np.ndarray]  # these features of these rows
IN_TAIL = "in_tail"  # the feature that says which of a row's titles were not placed
TARGET_IN_TAIL, SOURCE_IN_TAIL = 1, 2  # its bits
_JUST_AHEAD = 0.01


@dataclass(frozen=True)
class Feature:
    name: str
    driver: str  # its kind of evidence; if it ranks, one of release.schema.DRIVERS
    direction: int = 0  # 1 if more of it can only raise the score, -1 if only lower it
    ranks: bool = True  # if not, it only bears on the probability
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
    limited: Callable[[Any, float], Wiki]  # a copy in which only this share of the titles is placed


@dataclass(frozen=True)
class Doubting:
    """What a method needs to tell whether an editor would accept a row."""

    evidence: Callable[[Columns, Any, Any], Columns]  # the features that don't rank, of some rows
    reasons: Callable[[Columns], Columns]  # from those, what to tell a reader
    untranslated: Callable[[Columns], np.ndarray]  # of a wiki's placement: which titles are
    of_source: tuple[str, ...]  # features that are the same for all of a source's rows
    parameters: Mapping[str, Any]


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
    # Features whose weighted sum is added to the trees' score, which small trees make coarse.
    blend: tuple[str, ...] = ()
    blend_scale: str = ""  # the feature by which that sum is multiplied
    # Two flags: a row with the first is ranked above its source's rows with the second. Labels are
    # literal translations, so they can't teach that a wiki's usual title comes before those.
    precedence: tuple[str, ...] = ()
    doubting: Doubting | None = None
    constants: Mapping[str, float] = field(default_factory=dict)  # that are not fitted
    via: Callable[[Columns, Any, Any], Columns] | None = None  # more evidence for the best rows

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def ranking_names(self) -> list[str]:
        return [feature.name for feature in self.features if feature.ranks]

    def feature(self, name: str) -> Feature:
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Feature]:
        return {feature.name: feature for feature in self.features}

    def statistics(self, first: Wiki, second: Wiki) -> Columns:
        return self.pairwise.compute(first, second)

    def in_precedence(self, scores: np.ndarray, sources: np.ndarray, read: Reader) -> np.ndarray:
        if not self.precedence:
            return scores
        goes_first, gives_way = read(self.precedence, np.arange(len(scores))).T > 0
        to_pass = group_max(sources, np.where(gives_way & ~goes_first, scores, -np.inf))
        return np.where(goes_first, np.maximum(scores, to_pass + _JUST_AHEAD), scores)

    def lacks_evidence(self, candidates: Columns, names: Sequence[str]) -> bool:
        return not all(
            self.feature(n).ranks or n in candidates for n in names or self.feature_names
        )

    def matrix(
        self, candidates: Columns, source: Wiki, target: Wiki, names: Sequence[str] = ()
    ) -> np.ndarray:
        """Of these features, or of all."""
        features = list(map(self.feature, names)) or self.features
        if self.doubting and self.lacks_evidence(candidates, names):
            candidates = candidates | self.doubting.evidence(candidates, source, target)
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
