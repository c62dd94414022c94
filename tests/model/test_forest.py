import lightgbm
import numpy as np
import pytest

from secalign.methods import METHODS
from secalign.model.forest import Forest
from secalign.model.model import shipped_model


@pytest.mark.parametrize("method", METHODS)
def test_scores_are_lightgbms_own_even_at_the_thresholds(method):
    model, chance = shipped_model(method), np.random.default_rng(0)
    splits = model.booster.trees_to_dataframe().groupby("split_feature")["threshold"]
    thresholds = {name: values.to_numpy() for name, values in splits}
    columns = [
        chance.choice(thresholds.get(name, [0]), 2000) for name in model.method.feature_names
    ]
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
    scores = Forest(booster.model_to_string(), [0], 1).scores(np.zeros((1, 1)))
    assert scores == pytest.approx([np.log(10 / 40)])
