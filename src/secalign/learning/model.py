"""A trained model: LightGBM text, and a card that says what it may be applied to."""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from secalign import removed
from secalign.database.schema import DRIVERS
from secalign.errors import SecalignError
from secalign.learning.forest import Forest
from secalign.methods import METHODS
from secalign.methods.method import Method
from secalign.store.artifact import fingerprint

FORMAT_VERSION = 1
BOOSTER, CARD = "model.txt", "model.json"


def source_hash(wiki: str, folded: str) -> str:
    """Stands for a training source in a card, which thereby republishes no labels."""
    return fingerprint([wiki, folded])[:12]


def label_hash(source_wiki: str, source: str, target_wiki: str, target: str) -> str:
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
            newer = card["format"] > FORMAT_VERSION or card["method"] not in METHODS
            if card["method"] == removed.METHOD:
                raise SecalignError(f"{self.folder} holds an extended model. {removed.ADVICE}")
            text = (self.folder / BOOSTER).read_bytes()
            forms = text, text.replace(b"\r\n", b"\n")  # git may have changed the line ends
            intact = card["booster_sha256"] in (sha256(form).hexdigest() for form in forms)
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
        later = [*self.adjustments.items(), *filter(None, [self.runner_up])]
        return fingerprint([self.card["booster_sha256"], self.card["calibration"], *later])

    @property
    def runner_up(self) -> float:
        return self.card.get("runner_up", 0)

    @property
    def adjustments(self) -> dict[str, float]:
        """Log-odds for each unit of some features, on top of the trees' calibrated score."""
        return self.card.get("adjustments", {})

    @property
    def method(self) -> Method:
        return METHODS[self.card["method"]]

    @cached_property
    def trained_on(self) -> frozenset[str]:
        return frozenset(self.card["trained_on"].split())

    @property
    def booster(self) -> Any:
        return self.forest.booster

    @property
    def features(self) -> list[str]:
        """The names of its matrix's columns."""
        return self.card["features"]

    @property
    def features_version(self) -> int:
        return self.card.get("features_version", 1)

    @property
    def reads_todays_features(self) -> bool:
        is_known = set(self.features) <= set(self.method.feature_names)
        return is_known and self.features_version == self.method.features_version

    def check_features(self) -> None:
        if self.reads_todays_features:
            return
        name, ours = self.method.name, self.method.features_version
        raise SecalignError(
            f"Model {self.version} reads other features (version {self.features_version}) than "
            f"the {name} method computes (version {ours}). "
            + (
                "Upgrade secalign to use it."
                if self.features_version >= ours
                else "Use --model shipped, or make a new one with `secalign train` and promote it."
            )
        )

    @cached_property
    def forest(self) -> Forest:
        self.check_features()
        groups = [DRIVERS.index(self.method.feature(name).driver) for name in self.features]
        return Forest((self.folder / BOOSTER).read_text("utf-8"), groups, len(DRIVERS))

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (BOOSTER, CARD):
            shutil.copyfile(self.folder / name, folder / name)

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        slope, intercept = self.card["calibration"]
        trees = slope * self.forest.scores(matrix) + intercept
        added = (by * matrix[:, self.features.index(name)] for name, by in self.adjustments.items())
        return trees + sum(added, np.zeros(len(matrix)))

    def drivers(self, matrix: np.ndarray) -> np.ndarray:
        """The log-odds that each of DRIVERS adds along each row's paths through the trees."""
        shares = self.forest.shares(matrix) * self.card["calibration"][0]
        for name, weight in self.adjustments.items():
            driver = DRIVERS.index(self.method.feature(name).driver)
            shares[:, driver] += weight * matrix[:, self.features.index(name)]
        return shares


def shipped_model(method: str) -> Model:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "shipped" / method, package.parents[1] / "models" / method
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return Model(folder, f"shipped-{method}-{Model(folder, '').key[:8]}")
