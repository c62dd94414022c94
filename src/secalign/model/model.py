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

        booster = lightgbm.Booster(model_str=(self.folder / BOOSTER).read_text("utf-8"))
        if booster.feature_name() != self.method.feature_names:
            raise SecalignError(
                f"Model {self.version} reads other features than the {self.method.name} method "
                "computes. Train it again."
            )
        return booster

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (BOOSTER, CARD):
            shutil.copyfile(self.folder / name, folder / name)

    def log_odds(self, matrix: np.ndarray) -> np.ndarray:
        slope, intercept = self.card["calibration"]
        raw = self.booster.predict(matrix, raw_score=True) if len(matrix) else np.empty(0)
        return slope * raw + intercept

    def drivers(self, matrix: np.ndarray) -> np.ndarray:
        """The log-odds that each of DRIVERS adds along each row's paths through the trees."""
        added = np.zeros((len(matrix), len(DRIVERS)), np.float32)
        if len(matrix):
            leaves = self.booster.predict(matrix, pred_leaf=True).reshape(len(matrix), -1)
            for shares, reached in zip(self._leaf_shares, leaves.T, strict=True):
                added += shares.take(reached, axis=0)
        return added * self.card["calibration"][0]

    @cached_property
    def _leaf_shares(self) -> list[np.ndarray]:
        driver_of = [DRIVERS.index(feature.driver) for feature in self.method.features]

        def descend(node: dict[str, Any], added: np.ndarray, shares: np.ndarray) -> None:
            if "split_feature" not in node:
                shares[node.get("leaf_index", 0)] = added
                return
            for child in (node["left_child"], node["right_child"]):
                step = child.get("internal_value", child.get("leaf_value")) - node["internal_value"]
                credit = np.eye(len(DRIVERS))[driver_of[node["split_feature"]]]
                descend(child, added + step * credit, shares)

        tables = []
        for tree in self.booster.dump_model()["tree_info"]:
            tables.append(np.zeros((tree["num_leaves"], len(DRIVERS)), np.float32))
            descend(tree["tree_structure"], np.zeros(len(DRIVERS)), tables[-1])
        return tables


def shipped_model(method: str) -> Model:
    package = Path(__file__).parents[1]
    in_wheel, in_checkout = package / "shipped" / method, package.parents[1] / "models" / method
    folder = in_wheel if in_wheel.is_dir() else in_checkout
    return Model(folder, f"shipped-{method}-{Model(folder, '').key[:8]}")
