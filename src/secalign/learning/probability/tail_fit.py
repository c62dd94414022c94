"""Fit the probabilities of rows whose titles were not placed, and so show less evidence.

Some pairs are scored as they are, and again with most titles in the tail; the second learns to
foretell what the first said of the same two titles. A judged sample then sets the level.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from secalign.arrays import Columns, concatenate, look_up, pair_key, split_key, take
from secalign.digests import file_digest
from secalign.learning.labels import judged
from secalign.learning.model import CARD, TAIL, Model
from secalign.learning.probability.calibration import fit_to
from secalign.learning.probability.confidence import standing
from secalign.learning.ranker.pseudo_labels import unlabelled_pairs
from secalign.methods.method import IN_TAIL
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.large_results import gather
from secalign.store.wiki import Wiki

_PLACED_SHARES = (0.07, 0.07), (0.07, 1), (0.07, 0.07), (0.25, 0.25), (0.07, 0.07), (1, 0.07)
_DIRECTIONS, _ROWS = 100, 6_000  # and of each, at most
_FAR_BEHIND, _UNMATCHED, _FAR_ROWS_AS_ONE = 1, 0.2, 8
_ON_CURVE = "matched", "similarity"
_TREES = {"num_iterations": 200, "learning_rate": 0.1, "min_data_in_leaf": 100}


def add_to_model(context: Context, folder: Path, directions: Sequence[Direction]) -> None:
    """The largest pairs have most rare titles, and small wikis the most translated articles."""
    largest = sorted(directions, key=lambda way: (-way.weight, str(way)))[:_DIRECTIONS]
    ways = (*largest, *unlabelled_pairs(directions, []))
    pairs = {way.key: way.in_order() for way in ways}.values()
    tasks = [
        (partial(_examples, way, folder, shares), way.weight)
        for way, shares in zip(pairs, cycle(_PLACED_SHARES))
    ]
    rows, model = concatenate(gather(context, tasks)), Model(folder, "draft")
    taught, weight = rows.pop("taught"), rows.pop("weight")
    # Each row counts as acceptable and as not, by the probability that it was given.
    verdicts, weights = np.repeat([True, False], len(taught)), np.r_[taught, 1 - taught]
    both = concatenate([rows, rows])
    weights *= np.tile(weight, 2)
    parts = asdict(fit_to(model.method, both, verdicts, weights, _ON_CURVE, **_TREES))
    (folder / TAIL).write_text(parts.pop("trees"), "utf-8")
    del parts["tail"]
    parts["intercept"] = round(parts["intercept"] + fit_shift(), 4)
    card = model.card | {"tail": parts, "tail_sha256": file_digest(folder / TAIL)}
    (folder / CARD).write_text(json.dumps(card, indent=1) + "\n")


def fit_shift() -> float:
    """In log-odds. A search finds synonyms, which share a probability; a sibling has only one."""
    rows = judged.rows_of(judged.OF_TAIL, judged.FIT)
    foretold = logit(np.clip([float(row["foretold"]) for row in rows], 1e-3, 1 - 1e-3))
    acceptable = sum(row["acceptable"] == "1" for row in rows)
    return float(brentq(lambda shift: expit(foretold + shift).sum() - acceptable, -5, 5))


def _examples(way: Direction, folder: Path, shares: tuple[float, float]) -> Columns:
    model, whole, found = Model(folder, "draft"), way.wikis(), []
    assert model.method.self_training
    limited = list(map(model.method.self_training.limited, whole, shares))
    statistics = model.method.statistics(*whole), model.method.statistics(*limited)
    for step in (1, -1):
        (keys, known), (asked, rows) = (
            _scored(model, some, *wikis[::step])
            for some, wikis in zip(statistics, (whole, limited), strict=True)
        )
        order = np.argsort(keys)
        rows["taught"] = look_up(keys[order], _probabilities(model, keys, known)[order], asked, 0)
        is_far, draw = (
            (rows["behind"] > _FAR_BEHIND) & (rows["matched"] < _UNMATCHED),
            np.random.default_rng(0),
        )
        rows["weight"] = np.where(is_far, _FAR_ROWS_AS_ONE, 1.0)
        is_drawn = draw.random(len(asked)) * rows["weight"] < 1
        is_drawn &= (rows[IN_TAIL] > 0) & (
            look_up(keys[order], known[IN_TAIL][order], asked, 0) == 0
        )
        found.append(take(rows, draw.permutation(np.flatnonzero(is_drawn))[:_ROWS]))
    return concatenate(found)


def _scored(
    model: Model, statistics: Columns, source: Wiki, target: Wiki
) -> tuple[np.ndarray, Columns]:
    """Each candidate's key; and its standing and features."""
    method = model.method
    candidates = method.candidates(statistics, source, target, None)
    known = dict(
        zip(method.feature_names, method.matrix(candidates, source, target).T, strict=True)
    )
    scores = model.scores(_read(known, model.features, slice(None)))
    scores = method.in_precedence(scores, candidates["source"], partial(_read, known))
    keys = pair_key(candidates["source"], candidates["target"])
    return keys, standing(scores, candidates["source"]) | known


def _read(known: Columns, names: Sequence[str], rows: np.ndarray | slice) -> np.ndarray:
    return np.column_stack([known[name][rows] for name in names])


def _probabilities(model: Model, keys: np.ndarray, known: Columns) -> np.ndarray:
    return model.probabilities(known["score"], split_key(keys)[0], partial(_read, known))
