"""What a method is: a way from two wikis' arrays to candidates and their features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secalign.arrays import Columns, take
from secalign.store.tables import Table
from secalign.store.wiki import Wiki

Ids = Sequence[int] | np.ndarray


@dataclass(frozen=True)
class Feature:
    name: str
    driver: str  # one of results.schema.DRIVERS
    direction: int = 0  # 1 if more of it can only raise the score, -1 if only lower it
    stored_as: str | None = None  # its name in released models, where that differs


@dataclass(frozen=True)
class Pairwise:
    """Statistics of a pair of wikis, which are computed and stored once for both directions."""

    version: int
    table: Table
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
class Method:
    name: str
    features: tuple[Feature, ...]  # in the order in which LightGBM reads them
    features_version: int  # raise it when a feature comes, goes or changes its meaning
    parameters: Mapping[str, Any]
    # From the pair's statistics, the source, the target and the wanted source ids (or None for
    # all) to a row for each candidate: `source` and `target` ids, features and evidence.
    # A source's rows don't depend on which other sources are wanted.
    candidates: Callable[[Columns, Any, Any, Ids | None], Columns]
    pairwise: Pairwise | None = None
    wiki_type: type[Wiki] = Wiki
    reads_outlines: bool = False  # rather than level-2 sections only
    pools_spellings: bool = False  # whether it works on main spellings
    # Altered copies of a labelled pair to train on as well, and each candidate's training weight.
    augmentations: Callable[[Any, Any], Iterable[tuple[Wiki, Wiki]]] | None = None
    emphasis: Callable[[Columns], np.ndarray] | None = None

    @property
    def feature_names(self) -> list[str]:
        """As a model stores them."""
        return [feature.stored_as or feature.name for feature in self.features]

    def statistics(self, first: Wiki, second: Wiki) -> Columns:
        return self.pairwise.compute(first, second) if self.pairwise else {}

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
