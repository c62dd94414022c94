"""A trained model: LightGBM text, and a card that says what it may be applied to."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from secalign.compare.network import WEIGHTS
from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.learning.probability.confidence import EVERY_ROW, Confidence, Wanted
from secalign.learning.ranker.forest import Forest
from secalign.methods import METHODS
from secalign.methods.method import Method, Reader
from secalign.release.schema import DRIVERS
from secalign.shipped_models import shipped_folder

FORMAT_VERSION = 2
BOOSTER, CONFIDENCE, CARD, LABELS = "model.txt", "confidence.txt", "model.json", "labels.tsv"
PROJECTION, TAIL = "projection.npy", "tail.txt"
_LATER_PARTS = "comparing", "tail", "tail_sha256"


def source_hash(wiki: str, folded: str) -> str:
    """Stands for a training source in a card, which thereby republishes no labels."""
    return fingerprint([wiki, folded])[:12]


def label_hash(source_wiki: str, source: str, target_wiki: str, target: str) -> str:
    """The same for a label and for its reverse."""
    return fingerprint(sorted([[source_wiki, source], [target_wiki, target]]))[:12]


def _migrated(card: dict[str, Any]) -> dict[str, Any]:
    """A hub model of format 1 keeps its own curve, and loses its penalty for false friends."""
    if "runner_up" not in card or card["method"] != "hub":
        return card
    card["adjustments"].pop("false_friend", None)
    # No tree tests that column, so any feature can fill it.
    features = ["near" if name == "false_friend" else name for name in card["features"]]
    curve = {"intercept": 0, "curve": {"score": 1, "behind": -card.pop("runner_up")}}
    return card | {"features": features, "confidence": curve}


@dataclass(frozen=True)
class Model:
    folder: Path
    version: str  # how exports name it

    @cached_property
    def card(self) -> dict[str, Any]:
        try:
            card = json.loads((self.folder / CARD).read_bytes())
            newer = card["format"] > FORMAT_VERSION
            if not newer and card["method"] not in METHODS:
                raise SecalignError(
                    f"{self.folder} is for the {card['method']} method, which was removed. "
                    "Use --model shipped, or train a new one."
                )
            card = card if newer else _migrated(card)
            sums = {BOOSTER: card["booster_sha256"], CONFIDENCE: card.get("confidence_sha256")}
            sums[TAIL] = card.get("tail_sha256")
            damaged = [name for name in sums if sums[name] and sums[name] not in self._sums(name)]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SecalignError(
                f"{self.folder} is not a model ({error}). Copy its whole folder."
            ) from error
        if newer:
            raise SecalignError(f"{self.folder} was made by a newer secalign. Upgrade to use it.")
        if damaged:
            raise SecalignError(f"{self.folder / damaged[0]} is damaged. Copy or train it again.")
        return card

    def _sums(self, name: str) -> list[str]:
        text = (self.folder / name).read_bytes()
        forms = text, text.replace(b"\r\n", b"\n")  # git may have changed the line ends
        return [sha256(form).hexdigest() for form in forms]

    @cached_property
    def key(self) -> str:
        """Names the model. What is made with it goes by the key of the part that it needs."""
        return fingerprint([*self._scoring, *filter(None, map(self.card.get, _LATER_PARTS))])

    @cached_property
    def scores_key(self) -> str:
        """Of the ranker and the probabilities."""
        return fingerprint(self._scoring)

    @cached_property
    def tail_key(self) -> str:
        return fingerprint([self.of_tail.card[name] for name in ("tail", "tail_sha256")])

    @property
    def _scoring(self) -> list[Any]:
        later = [self.card.get(name) for name in ("confidence", "confidence_sha256")]
        parts = [self.card["booster_sha256"], self.card["calibration"], *self.adjustments.items()]
        return [*parts, *filter(None, later)]

    @property
    def safe_threshold(self) -> float:
        """From which cxserver's export takes an answer."""
        return self.card.get("safe_threshold") or shipped_model("hub").card["safe_threshold"]

    def weights(self, part: str) -> dict[str, float]:
        """Those for `topics`, `through_hubs` or the report's `estimate`."""
        return self.card.get(part) or shipped_model("hub").card[part]

    @cached_property
    def confidence(self) -> Confidence | None:
        """Without one, a score is the log-odds that labels would list the row."""
        if "confidence" not in self.card:
            return None
        has_trees = "confidence_sha256" in self.card
        trees = (self.folder / CONFIDENCE).read_text("utf-8") if has_trees else ""
        fitted = self.of_tail
        tail = Confidence(**fitted.card["tail"], trees=(fitted.folder / TAIL).read_text("utf-8"))
        return Confidence(**self.card["confidence"], trees=trees, tail=tail)

    @cached_property
    def of_tail(self) -> "Model":
        """The model that has fitted its probabilities for titles past --max-titles."""
        return self if "tail" in self.card else shipped_model("hub")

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
        """The names of its ranker's columns."""
        return self.card["features"]

    @property
    def all_features(self) -> list[str]:
        more = self.confidence.names if self.confidence else []
        return list(dict.fromkeys([*self.features, *more]))

    @property
    def features_version(self) -> int:
        return self.card.get("features_version", 1)

    @property
    def reads_todays_features(self) -> bool:
        is_known = set(self.all_features) <= set(self.method.feature_names)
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

    @property
    def files(self) -> list[Path]:
        names = BOOSTER, *[CONFIDENCE] * ("confidence_sha256" in self.card), CARD
        names += (TAIL,) * ("tail" in self.card)
        own = [path for path in self.comparing_files if path.parent == self.folder]
        return [self.folder / name for name in names] + own

    @property
    def comparing_files(self) -> list[Path]:
        """A model that met no labelled articles compares as the shipped one does."""
        folder = self.folder if self.card.get("comparing") else shipped_folder("hub")
        return [folder / WEIGHTS, folder / PROJECTION]

    @property
    def labels(self) -> Path:
        """Those that it was trained on, which only the registry keeps."""
        if not (self.folder / LABELS).exists():
            raise SecalignError(
                f"Model {self.version} has no labels with it. Use `secalign train`."
            )
        return self.folder / LABELS

    def copy_to(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for path in self.files:
            shutil.copyfile(path, folder / path.name)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        """By which a source's rows are ranked."""
        slope, intercept = self.card["calibration"]
        trees = slope * self.forest.scores(matrix) + intercept
        return trees + sum((term for _, term in self._blend(matrix)), np.zeros(len(matrix)))

    def probabilities(
        self, scores: np.ndarray, sources: np.ndarray, read: Reader, wanted: Wanted = EVERY_ROW
    ) -> np.ndarray:
        if not self.confidence:
            return expit(scores)
        return self.confidence.probabilities(scores, sources, read, wanted)

    def drivers(self, matrix: np.ndarray) -> np.ndarray:
        """What each of DRIVERS adds to each row's score, along its paths through the trees."""
        shares = self.forest.shares(matrix) * self.card["calibration"][0]
        for name, term in self._blend(matrix):
            shares[:, DRIVERS.index(self.method.feature(name).driver)] += term
        return shares

    def _blend(self, matrix: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
        scaled_by = self.card.get("adjustments_scale")
        scale = matrix[:, self.features.index(scaled_by)] if scaled_by else 1
        for name, weight in self.adjustments.items():
            yield name, weight * scale * matrix[:, self.features.index(name)]


def shipped_model(method: str) -> Model:
    folder = shipped_folder(method)
    return Model(folder, f"shipped-{method}-{Model(folder, '').key[:8]}")
