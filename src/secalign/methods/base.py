"""What a method is: a way from two wikis' phase-1 output to candidates and their features."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from secalign.arrays import Columns
from secalign.methods.wiki import Wiki
from secalign.store.tables import Table


@dataclass(frozen=True)
class Feature:
    name: str
    driver: str  # one of results.schema.DRIVERS
    direction: int = 0  # 1 if more of it can only raise the score, -1 if only lower it


@dataclass(frozen=True)
class Method:
    name: str
    version: int
    features: tuple[Feature, ...]  # in the order in which LightGBM reads them
    # Statistics of a pair of wikis, computed once for both directions. Columns that belong to
    # one side are named `first…` and `second…`.
    table: Table
    pair: Callable[[Wiki, Wiki], Columns]
    # Adds the features of one direction to statistics renamed `source…` and `target…`.
    derive: Callable[[Columns, Wiki, Wiki], Columns]
    parameters: Mapping[str, Any]
    # Whether it works on main spellings, and so on each wiki's profiles.
    pools_spellings: bool = False
    # Altered copies of a labelled pair to train on as well, and each candidate's training weight.
    handicaps: Callable[[Wiki, Wiki], Iterable[tuple[Wiki, Wiki]]] | None = None
    emphasis: Callable[[Columns], np.ndarray] | None = None

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def candidates(
        self, statistics: Columns, source: Wiki, target: Wiki, only: Sequence[int] | None = None
    ) -> Columns:
        """One direction's `source` and `target` title ids, features and evidence.

        A source's features don't depend on which other sources are asked for in `only`.
        """
        sides = ("source", "target") if source.name < target.name else ("target", "source")
        directed = {
            name.replace("first", sides[0]).replace("second", sides[1]): column
            for name, column in statistics.items()
        }
        wanted = (
            np.ones(len(directed["source"]), bool)
            if only is None
            else np.isin(directed["source"], only)
        )
        if "source_pools" in directed:  # the other rows are candidates of the opposite direction
            wanted &= directed["source_pools"] != 0
        if not wanted.all():
            directed = {name: column[wanted] for name, column in directed.items()}
        return directed | self.derive(directed, source, target)

    def matrix(self, candidates: Columns) -> np.ndarray:
        matrix = np.empty((len(candidates["source"]), len(self.features)), np.float32, order="F")
        for at, name in enumerate(self.feature_names):
            matrix[:, at] = candidates[name]
        return matrix
