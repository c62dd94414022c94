"""The fitted weights that turn evidence into the log-odds that a place covers a part."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from secalign.compare.outline_evidence import Evidence
from secalign.shipped_models import shipped_folder

WEIGHTS = "comparing.json"


def stacked(evidence: Evidence, names: Sequence[str]) -> np.ndarray:
    """By part, place and name; with a constant last."""
    matrix = np.ones((len(names) + 1, *evidence["title"].shape), np.float32)
    for at, name in enumerate(names):
        matrix[at] = evidence[name]
    return matrix.transpose(1, 2, 0)


@dataclass(frozen=True)
class Network:
    """A linear term, and one hidden layer for what only holds in combination."""

    features: list[str]
    linear: np.ndarray
    hidden: np.ndarray
    output: np.ndarray

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        return matrix @ self.linear + np.maximum(matrix @ self.hidden, 0) @ self.output

    def as_json(self) -> dict[str, Any]:
        arrays = {name: getattr(self, name) for name in ("linear", "hidden", "output")}
        return {"features": self.features} | {
            name: array.astype(float).round(4).tolist() for name, array in arrays.items()
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Network":
        arrays = (np.array(stored[name], np.float32) for name in ("linear", "hidden", "output"))
        return cls(stored["features"], *arrays)


class Networks(NamedTuple):
    """Each has one for the first round, and one for the second."""

    with_text: Sequence[Network]
    without_text: Sequence[Network]

    def as_json(self) -> dict[str, Any]:
        return {name: [one.as_json() for one in some] for name, some in self._asdict().items()}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Networks":
        return cls(*(list(map(Network.from_json, stored[name])) for name in cls._fields))


@cache
def shipped_networks() -> Networks:
    return Networks.from_json(json.loads((shipped_folder("hub") / WEIGHTS).read_bytes()))
