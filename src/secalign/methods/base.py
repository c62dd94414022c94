"""What a method is: a way from two wikis' phase-1 output to candidates and their features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from secalign.methods.wiki import Wiki
from secalign.store.tables import Columns, Table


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
    pools_spellings: bool = False

    @property
    def feature_names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def candidates(self, statistics: Columns, source: Wiki, target: Wiki) -> Columns:
        """One direction's `source` and `target` title ids, features and evidence."""
        sides = ("source", "target") if source.name < target.name else ("target", "source")
        directed = {
            name.replace("first", sides[0]).replace("second", sides[1]): column
            for name, column in statistics.items()
        }
        return directed | self.derive(directed, source, target)

    def matrix(self, candidates: Columns) -> np.ndarray:
        matrix = np.empty((len(candidates["source"]), len(self.features)), np.float32, order="F")
        for at, name in enumerate(self.feature_names):
            matrix[:, at] = candidates[name]
        return matrix
