"""Fit a model's confidence to the judged sample."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from secalign.arrays import Columns
from secalign.learning.labels.judged import Judged
from secalign.learning.probability.confidence import STANDING, Confidence, Wanted, standing
from secalign.learning.ranker.boosting import COMMON_PARAMETERS, boost
from secalign.learning.ranker.examples import Examples
from secalign.methods.method import Method
from secalign.release.schema import CONFIDENT

LEAST_JUDGED = 3_000  # with fewer, the shipped model's confidence is better than a new one
_REMOVED_WEIGHT = 0.5  # about half of those rows are synonyms that were not found
_USE_WEIGHT = 3  # how much more an error weighs for the commonest titles
SAFE_PRECISION, _FOLDS, _RARE = 0.95, 4, 0.5
_STANDING_DIRECTIONS = 1, -1, 1


def parameters(method: Method, names: Sequence[str]) -> dict[str, Any]:
    assert method.doubting
    directions = [*_STANDING_DIRECTIONS, *(method.feature(name).direction for name in names)]
    return (
        COMMON_PARAMETERS | dict(method.doubting.parameters) | {"monotone_constraints": directions}
    )


Scored = tuple[Examples, np.ndarray]


def _commonness(method: Method, judged: Judged, rows: np.ndarray) -> np.ndarray:
    return judged.examples.reader(method)(["source_commonness"], rows)[:, 0]


def with_labels(
    method: Method, judged: Judged, scores: np.ndarray, labelled: Scored, removed: Scored
) -> tuple[Judged, np.ndarray]:
    """The judged sample has few common titles that lack a counterpart, so the labels add some.

    A labelled source's right first answer is acceptable, and what comes first without it is not.
    """
    (examples, own), (rest, their) = labelled, removed
    by_use = 1 + _USE_WEIGHT * _commonness(method, judged, judged.rows) ** 4
    has_answer = np.array([query.answerable for query in rest.queries])[rest.query]
    right = np.flatnonzero((examples.ranks(own) == 1) & examples.is_right)
    wrong = np.flatnonzero((rest.ranks(their) == 1) & has_answer)
    return Judged(
        Examples.join([judged.examples, examples, rest]),
        np.r_[judged.rows, len(scores) + right, len(scores) + len(own) + wrong],
        np.r_[judged.acceptable, np.ones(len(right), bool), np.zeros(len(wrong), bool)],
        np.r_[by_use, np.ones(len(right)), np.full(len(wrong), _REMOVED_WEIGHT)],
    ), np.r_[scores, own, their]


def fit_confidence(
    method: Method, judged: Judged, scores: np.ndarray, allowed: np.ndarray | None = None
) -> Confidence:
    """`scores` are of all its examples' rows. `allowed` says which queries to learn from."""
    kept = slice(None) if allowed is None else allowed[judged.examples.query[judged.rows]]
    rows, names = judged.rows[kept], [f.name for f in method.features if f.driver != "tail"]
    known = {name: column[rows] for name, column in standing(scores, judged.examples.query).items()}
    known |= zip(names, judged.examples.reader(method)(names, rows).T, strict=True)
    return fit_to(method, known, judged.acceptable[kept], judged.stands_for[kept])


def fit_to(
    method: Method,
    known: Columns,
    verdicts: np.ndarray,
    weight: np.ndarray,
    also_on_curve: Sequence[str] = (),
    **changed: Any,
) -> Confidence:
    """`known` has the columns of STANDING, and then the features. `changed` are for the trees."""
    from sklearn.linear_model import LogisticRegression

    assert method.doubting
    on_curve = ["score", "behind", *method.doubting.of_source, *also_on_curve]
    names = list(known)[len(STANDING) :]
    fitted = LogisticRegression(C=10, max_iter=500)
    fitted.fit(np.column_stack([known[name] for name in on_curve]), verdicts, weight)
    intercept, *weights = np.r_[fitted.intercept_, fitted.coef_[0]].round(4).tolist()
    curve = Confidence(intercept, dict(zip(on_curve, weights, strict=True)))
    booster = boost(
        parameters(method, names) | changed,
        np.column_stack(list(known.values())).astype(np.float32),
        verdicts,
        weight=weight,
        init_score=curve.on_the_curve(known),
        feature_name=[*STANDING, *names],
    )
    return Confidence(intercept, curve.curve, names, booster.model_to_string())


def fit_safe_threshold(method: Method, judged: Judged, scores: np.ndarray, sampled: int) -> float:
    """The lowest probability from which judged first answers are 95% acceptable.

    Those are the first `sampled` rows. Only rare titles count, since most exported rows are theirs,
    and each gets its probability from a fit without its target wiki.
    """
    examples, rows = judged.examples, judged.rows[:sampled]
    fold = np.array([zlib.crc32(query.target_wiki.encode()) % _FOLDS for query in examples.queries])
    found = np.zeros(len(rows))
    for number in range(_FOLDS):
        confidence = fit_confidence(method, judged, scores, fold != number)
        every = confidence.probabilities(scores, examples.query, examples.reader(method), Wanted(1))
        found = np.where(fold[examples.query[rows]] == number, every[rows], found)
    is_rare = _commonness(method, judged, rows) < _RARE
    firsts = np.flatnonzero((examples.ranks(scores)[rows] == 1) & (found > CONFIDENT) & is_rare)
    order = firsts[np.argsort(-found[firsts], kind="stable")]
    precision = np.cumsum(judged.acceptable[order]) / np.arange(1, len(order) + 1)
    return round(float(found[order][precision >= SAFE_PRECISION].min(initial=1)), 2)
