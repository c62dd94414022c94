"""Fit LightGBM to examples, cross-validate it by source title, and calibrate it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from secalign.errors import SecalignError
from secalign.learning.examples import Examples, Query
from secalign.methods.method import Method
from secalign.store.artifact import fingerprint

FOLDS = 5
MIN_SOURCES = 20
_GROUP_TITLES = 40

_PARAMETERS = {
    "objective": "binary",
    "min_data_in_leaf": 20,
    "lambda_l2": 10.0,
    "feature_fraction": 0.7,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def parameters(method: Method) -> dict[str, Any]:
    directions = [feature.direction for feature in method.features]
    monotone = {"monotone_constraints": directions} if any(directions) else {}
    return _PARAMETERS | dict(method.parameters) | monotone


def fit(method: Method, examples: Examples, allowed: np.ndarray | None = None) -> Any:
    """`allowed` says which queries to learn from."""
    import lightgbm

    rows = slice(None) if allowed is None else allowed[examples.query]
    is_right = examples.is_right[rows]
    if is_right.all() or not is_right.any():
        raise SecalignError(
            "The labels leave only right or only wrong candidates. Add more labels."
        )
    data = lightgbm.Dataset(
        examples.matrix[rows] * np.array([feature.in_trees for feature in method.features]),
        is_right,
        weight=examples.weight[rows],
        feature_name=method.feature_names,
    )
    settings = parameters(method)
    return lightgbm.train(settings, data, num_boost_round=settings.pop("num_iterations"))


def fold_of(query: Query) -> int:
    """By title alone, so a source is in one fold whatever its wiki and its target."""
    return int(fingerprint(query.title), 16) % FOLDS


def folds(
    tested: Sequence[Query], taught: Sequence[Query]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Which of `tested` each fold holds out, and which of `taught` it may learn from.

    Features are nearly symmetric, so the reverse of a held-out label is withheld as well.
    """
    tested_folds, taught_folds = (np.array(list(map(fold_of, qs))) for qs in (tested, taught))
    for fold in range(FOLDS):
        held_out = {
            (q.source_wiki, q.title) for q, f in zip(tested, tested_folds, strict=True) if f == fold
        }
        reverses = [any((q.target_wiki, a) in held_out for a in q.answers) for q in taught]
        yield tested_folds == fold, (taught_folds != fold) & ~np.array(reverses, bool)


def folds_by_meaning(
    tested: Sequence[Query], taught: Sequence[Query]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As `folds`, but a held-out source is withheld in every language, as examples link them."""
    group = _translation_groups(tested)
    tested_folds = np.array([int(fingerprint(group[q.title]), 16) % FOLDS for q in tested])
    linked = defaultdict(set)
    for query in {*tested, *taught}:
        for answer in query.answers:
            linked[query.title].add(answer)
            linked[answer].add(query.title)
    for fold in range(FOLDS):
        held_out = {q.title for q, f in zip(tested, tested_folds, strict=True) if f == fold}
        withheld = held_out.union(*(linked[title] for title in held_out))
        allowed = [q.title not in withheld and withheld.isdisjoint(q.answers) for q in taught]
        yield tested_folds == fold, np.array(allowed, bool)


def _translation_groups(queries: Sequence[Query]) -> dict[str, str]:
    """The first title of each one's group. Groups are bounded, as synonyms would chain all."""
    from scipy.cluster.hierarchy import DisjointSet

    groups = DisjointSet(title for q in queries for title in (q.title, *q.answers))
    links = Counter(tuple(sorted((q.title, answer))) for q in queries for answer in q.answers)
    for one, other in sorted(links, key=lambda link: (-links[link], link)):
        if groups.subset_size(one) + groups.subset_size(other) <= _GROUP_TITLES:
            groups.merge(one, other)
    return {title: min(group) for group in groups.subsets() for title in group}


def cross_validate(
    method: Method, tested: Examples, taught: Examples, split: Any = None
) -> np.ndarray:
    """A raw score for each row of `tested`, from a model that never saw its source."""
    scores = np.zeros(len(tested.query))
    split = split or (folds_by_meaning if method.self_training else folds)
    for held_out, allowed in split(tested.queries, taught.queries):
        rows = held_out[tested.query]
        if rows.any():
            scores[rows] = fit(method, taught, allowed).predict(tested.matrix[rows], raw_score=True)
    return scores + method.weighted_sum(tested.matrix, method.blend)


def calibrate(examples: Examples, scores: np.ndarray) -> list[float]:
    """Platt's slope and intercept, over the five best candidates of every query.

    Those are the rows that users see. Questions without a right answer take part, so that a
    title with no counterpart scores low.
    """
    from sklearn.linear_model import LogisticRegression

    seen = examples.ranks(scores) <= 5
    if len(set(examples.is_right[seen])) < 2:
        return [1.0, 0.0]
    curve = LogisticRegression().fit(scores[seen, None], examples.is_right[seen])
    slope, intercept = float(curve.coef_[0, 0]), float(curve.intercept_[0])
    return [round(slope, 6), round(intercept, 6)] if slope > 0 else [1.0, 0.0]
