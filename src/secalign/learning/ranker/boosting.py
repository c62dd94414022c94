"""Fit LightGBM to examples, cross-validate it by source title, and calibrate it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from secalign.arrays import group_max, group_sum
from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.learning.ranker.examples import Examples, Query
from secalign.methods.method import Method

FOLDS = 5
MIN_SOURCES = 20
_GROUP_TITLES = 40
_BLEND_PENALTY = 30

COMMON_PARAMETERS = {
    "objective": "binary",
    "min_data_in_leaf": 20,
    "lambda_l2": 10.0,
    "feature_fraction": 0.7,
    "seed": 0,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class Ranker(NamedTuple):
    booster: Any
    blend: dict[str, float]

    def scores(self, method: Method, examples: Examples, rows: np.ndarray) -> np.ndarray:
        read = examples.reader(method)
        scores = self.booster.predict(read(method.ranking_names, rows), raw_score=True)
        scores += _blended(method, examples, rows) @ np.array(list(self.blend.values()))
        return method.in_precedence(
            scores, examples.query[rows], lambda names, at: read(names, rows[at])
        )


def parameters(method: Method) -> dict[str, Any]:
    directions = [feature.direction for feature in method.features if feature.ranks]
    monotone = {"monotone_constraints": directions} if any(directions) else {}
    return COMMON_PARAMETERS | dict(method.parameters) | monotone


def boost(settings: dict[str, Any], matrix: np.ndarray, labels: np.ndarray, **data: Any) -> Any:
    import lightgbm

    rounds = settings.pop("num_iterations")
    return lightgbm.train(settings, lightgbm.Dataset(matrix, labels, **data), rounds)


def fit(method: Method, examples: Examples, allowed: np.ndarray | None = None) -> Ranker:
    """`allowed` says which queries to learn from."""
    taught = examples if allowed is None else examples.only(allowed[examples.query])
    if taught.is_right.all() or not taught.is_right.any():
        raise SecalignError(
            "The labels leave only right or only wrong candidates. Add more labels."
        )
    names = method.ranking_names
    matrix = taught.reader(method)(names, np.arange(len(taught.query)))
    booster = boost(
        parameters(method), matrix, taught.is_right, weight=taught.weight, feature_name=names
    )
    return Ranker(booster, _fit_blend(method, taught) if method.blend else {})


def _blended(method: Method, examples: Examples, rows: np.ndarray) -> np.ndarray:
    read = examples.reader(method)
    return read(method.blend, rows) * (read([method.blend_scale], rows) if method.blend else 1)


def _fit_blend(method: Method, examples: Examples) -> dict[str, float]:
    """A conditional logit: a softmax over each query's rows should fall on its right ones."""
    from scipy.optimize import minimize

    rows = np.flatnonzero(group_sum(examples.query, examples.is_right) > 0)
    query = np.unique(examples.query[rows], return_inverse=True)[1]
    is_right, matrix = examples.is_right[rows], examples.reader(method)(method.blend, rows)
    spread = np.maximum(matrix.std(axis=0), 1e-3)
    matrix = (matrix / spread).astype(float)
    weight = np.bincount(query, examples.weight[rows] * is_right) / np.bincount(query, is_right)
    copies = examples.weight[rows] / weight[query]  # a wrong row may stand for several

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = matrix @ weights
        odds = np.exp(scores - group_max(query, scores)) * copies
        total, right = np.bincount(query, odds), np.bincount(query, odds * is_right) + 1e-30
        surplus = weight[query] * odds * (1 / total[query] - is_right / right[query])
        penalty = _BLEND_PENALTY * weights
        return weight @ np.log(total / right) + penalty @ weights, matrix.T @ surplus + 2 * penalty

    found = minimize(loss, np.zeros(len(spread)), jac=True, method="L-BFGS-B").x
    return dict(zip(method.blend, np.round(found / spread, 4).tolist(), strict=True))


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
    method: Method, tested: Examples, taught: Examples, *others: Examples, split: Any = None
) -> list[np.ndarray]:
    """A raw score for each row of `tested`, from a model that never saw its source; then likewise
    for `others`, which shape no fold: each takes the model that saw its source least."""
    split = split or (folds_by_meaning if method.self_training else folds)
    parts = list(split(tested.queries, taught.queries))
    seen = [Counter(q.title for q in compress(taught.queries, allowed)) for _, allowed in parts]
    chosen = [np.argmax([held_out for held_out, _ in parts], axis=0)] + [
        np.array(
            [
                min(range(FOLDS), key=lambda f: (seen[f][q.title], f != fold_of(q)))
                for q in some.queries
            ]
        )
        for some in others
    ]
    scores = [np.zeros(len(some.query)) for some in (tested, *others)]
    for fold, (_, allowed) in enumerate(parts):
        ranker = fit(method, taught, allowed)
        for some, own_folds, found in zip((tested, *others), chosen, scores, strict=True):
            if len(rows := np.flatnonzero(own_folds[some.query] == fold)):
                found[rows] = ranker.scores(method, some, rows)
    return scores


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
