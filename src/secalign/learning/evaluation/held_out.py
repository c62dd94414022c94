"""Measure models on labelled sources that none of them was trained on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from secalign.errors import NotFoundError, SecalignError
from secalign.learning.evaluation.metrics import Scores, by_use, in_brief, summarise
from secalign.learning.labels.translations import Labels
from secalign.learning.model import Model, label_hash, source_hash
from secalign.learning.ranker.examples import Examples, Joiner, Query, as_exported
from secalign.learning.trainer import data_fingerprints, describe_unmatched, require_labelled
from secalign.release.schema import CONFIDENT
from secalign.runtime.direction import Direction

CONFIDENCES = CONFIDENT, 0.9


@dataclass(frozen=True)
class Evaluation:
    model_version: str
    method: str
    labels: str
    data: dict[str, object]
    left_out: int  # sources that a model was trained on
    unmatched: dict[str, int]
    scores: Scores
    confident_errors: dict[str, int]  # wrong first answers above each of CONFIDENCES
    brier_score: float  # of first answers: the mean squared gap from probability to label
    by_use: list[dict[str, Any]]  # precision by how often a source is used

    def heading(self) -> str:
        return (
            f"Model {self.model_version} against {self.labels}, with 95% intervals. "
            f"{self.left_out:,} sources were left out because they were trained on or corrected. "
            + describe_unmatched(Counter(self.unmatched))
        )

    def in_brief(self) -> str:
        errors = " and ".join(f"{n} above {above}" for above, n in self.confident_errors.items())
        return (
            f"{self.model_version}: {in_brief(self.scores)}; wrong first answers: {errors}; "
            f"Brier score {self.brier_score:.3f}."
        )


def evaluate(
    directions: Sequence[Direction],
    labels: Labels,
    models: Sequence[Model],
    unseen_by: Sequence[Model] = (),
) -> list[Evaluation]:
    """One evaluation per model, all on the same sources: by default, those that none has seen."""
    labelled = require_labelled(directions, labels)
    joiner = Joiner(labels)
    examples = Examples.join([joiner.examples(direction) for direction in labelled])
    unseen = np.array(
        [
            q[:3] not in labels.unscored and not any(_was_taught(m, q) for m in unseen_by or models)
            for q in examples.queries
        ],
        bool,
    )
    queries = list(compress(examples.queries, unseen))
    left_out = int((~unseen).sum())
    if not any(query.answerable for query in queries):
        raise _nothing_to_test(labels, left_out, joiner.unmatched())
    tested, found = examples.only(unseen[examples.query]), []
    is_asked = np.bincount(examples.query, minlength=len(unseen))[unseen] > 0
    for model in models:
        probabilities = tested.probabilities(model)
        order = as_exported(probabilities, tested.scored_by(model))
        ranks, is_first = tested.answer_ranks(order)[unseen], tested.ranks(order) == 1
        found.append(
            Evaluation(
                model.version,
                model.method.name,
                labels.origin,
                data_fingerprints(labelled, labels),
                left_out,
                dict(joiner.unmatched()),
                summarise(queries, ranks, labels.from_cx),
                *_calibration(probabilities[is_first], tested.is_right[is_first]),
                by_use(queries, ranks, is_asked),
            )
        )
    return found


def _calibration(probability: np.ndarray, is_right: np.ndarray) -> tuple[dict[str, int], float]:
    errors = {str(above): int((probability[~is_right] > above).sum()) for above in CONFIDENCES}
    return errors, round(float(np.square(probability - is_right).sum() / max(len(is_right), 1)), 4)


def _was_taught(model: Model, query: Query) -> bool:
    """As a source, for any target; or as the answer of the same label read backwards."""
    source_wiki, target_wiki, title, answers, *_ = query
    hashes = [label_hash(source_wiki, title, target_wiki, answer) for answer in answers]
    return not model.trained_on.isdisjoint([source_hash(source_wiki, title), *hashes])


def _nothing_to_test(labels: Labels, left_out: int, unmatched: Counter[str]) -> SecalignError:
    return NotFoundError(
        f"{labels.origin} leaves nothing to test: {left_out:,} sources were trained on "
        "or corrected. "
        f"{describe_unmatched(unmatched)} Give other labels; for the training labels, "
        "`secalign train` prints cross-validated figures."
    )
