import lightgbm
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from secalign.learning.model import shipped_model
from secalign.learning.ranker.forest import Forest
from secalign.methods import METHODS


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_lightgbms_own_even_at_the_thresholds(method):
    model, rng = shipped_model(method), np.random.default_rng(0)
    splits = model.booster.trees_to_dataframe().groupby("split_feature")["threshold"]
    thresholds = {name: values.to_numpy() for name, values in splits}
    columns = [rng.choice(thresholds.get(name, [0]), 2000) for name in model.features]
    matrix = np.column_stack(columns).astype(np.float32)
    matrix[np.abs(matrix) < 1e-30] = 0
    expected = model.booster.predict(matrix, raw_score=True)
    assert model.forest.scores(matrix) == pytest.approx(expected, abs=1e-12)
    assert np.ptp(expected - model.forest.shares(matrix).sum(axis=1)) < 1e-3


def test_a_feature_that_decides_alone_gets_all_the_credit():
    matrix = np.column_stack([np.zeros(200), np.arange(200)])
    data = lightgbm.Dataset(matrix, np.arange(200) >= 100)
    booster = lightgbm.train({"objective": "binary", "num_leaves": 2, "verbosity": -1}, data, 5)
    shares = Forest(booster.model_to_string(), [1, 0], 2).shares(matrix)
    assert shares[0, 0] < 0 < shares[-1, 0]
    assert not shares[:, 1].any()


def test_a_tree_without_a_split():
    data = lightgbm.Dataset(np.zeros((50, 1)), np.arange(50) < 10)
    booster = lightgbm.train({"objective": "binary", "verbosity": -1}, data, 1)
    scores = Forest(booster.model_to_string(), [0], 1).scores(np.zeros((1, 1), np.float32))
    assert scores == pytest.approx([np.log(10 / 40)])


KINDS = [
    {},
    {"num_leaves": 63, "min_data_in_leaf": 2},
    {"zero_as_missing": True},
    {"use_missing": False},
    {"linear_tree": True},
    {"categorical_column": [2]},
    {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1},
]
ODD = st.sampled_from(
    [np.nan, np.inf, -np.inf, 0, *np.float32([1e-35, -1e-35, 1e-37]).tolist(), 1, 2]
)


@pytest.mark.parametrize("kind", KINDS, ids=str)
@settings(max_examples=15)
@given(
    rows=arrays(np.float32, (40, 3), elements=ODD | st.floats(-3, 3, width=32)),
    missing=st.sampled_from([0, 0.3]),
)
def test_any_model_scores_any_rows_as_lightgbm_does(kind, rows, missing):
    rng = np.random.default_rng(0)
    known = np.column_stack([rng.normal(size=(400, 2)).round(1), rng.integers(0, 5, 400)])
    is_right = known[:, 0] * known[:, 1] + known[:, 2] % 2 > 0.5
    known[is_right & (rng.random(400) < missing), 0] = np.nan
    parameters = {"objective": "binary", "num_leaves": 6, "verbosity": -1, "num_threads": 1} | kind
    categories = parameters.pop("categorical_column", "auto")
    booster = lightgbm.train(
        parameters, lightgbm.Dataset(known, is_right, categorical_feature=categories), 8
    )
    forest = Forest(booster.model_to_string(), [0, 1, 1], 2)
    expected = booster.predict(rows, raw_score=True)
    assert forest.scores(rows) == pytest.approx(expected, abs=1e-9, nan_ok=True)
    if not {"linear_tree", "boosting"} & kind.keys():
        assert np.ptp(expected - forest.shares(rows).sum(axis=1)) < 1e-3
