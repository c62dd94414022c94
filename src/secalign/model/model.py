"""A trained model: LightGBM text, and a card that says what it may be applied to."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from secalign.errors import SecalignError
from secalign.methods import METHODS
from secalign.methods.base import Method
from secalign.model.forest import Forest
from secalign.results.schema import DRIVERS
from secalign.store.artifact import file_digest, fingerprint

FORMAT_VERSION = 1
BOOSTER, CARD = "model.txt", "model.json"


def source_mark(wiki: str, folded: str) -> str:
    """Stands for a training source in a card, which thereby republishes no labels."""
    return fingerprint([wiki, folded])[:12]


def label_mark(source_wiki: str, source: str, target_wiki: str, target: str) -> str:
    """The same for a label and for its reverse."""
    return fingerprint(sorted([[source_wiki, source], [target_wiki, target]]))[:12]


@dataclass(frozen=True)
class Model:
    folder: Path
    version: str  # how exports name it

    @cached_property
    def card(self) -> dict[str, Any]:
        try:
            card = json.loads((self.folder / CARD).read_bytes())
            newer = card["format"] > FORMAT_VERSION
            intact = card["booster_sha256"] == file_digest(self.folder / BOOSTER)
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SecalignError(
                f"{self.folder} is not a model ({error}). It needs {BOOSTER} and {CARD}."
            ) from error
        if newer:
            raise SecalignError(f"{self.folder} was made by a newer secalign. Upgrade to use it.")
        if not intact:
            raise SecalignError(f"{self.folder / BOOSTER} is damaged. Copy or train it again.")
        return card

    @cached_property
    def key(self) -> str:
        return fingerprint([self.card["booster_sha256"], self.card["calibration"]])

    @property
    def method(self) -> Method:
        return METHODS[self.card["method"]]

    @cached_property
    def trained_on(self) -> frozenset[str]:
        return frozenset(self.card["trained_on"].split())

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=(self.folder / BOOSTER).read_text("utf-8"))

    @cached_property
    def forest(self) -> Forest:
        if self.card["features"] != self.method.feature_names:
            raise SecalignError(
                f"Model {self.version} reads other features than the {self.method.name} method "
                "computes. Train it again."
            )
        groups = [DRIVERS.index(feature.driver) for feature in self.method.features]
        return Forest((self.folder / BOOSTER).read_text("utf-8"), groups, len(DRIVERS))

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (BOOSTER, CARD):
            shutil.copyfile(self.folder / name, folder / name)

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        slope, intercept = self.card["calibration"]
        return slope * self.forest.scores(matrix) + intercept

    def drivers(self, matrix: np.ndarray) -> np.ndarray:
        """The log-odds that each of DRIVERS adds along each row's paths through the trees."""
        return self.forest.shares(matrix) * self.card["calibration"][0]


def shipped_model(method: str) -> Model:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "shipped" / method, package.parents[1] / "models" / method
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return Model(folder, f"shipped-{method}-{Model(folder, '').key[:8]}")
