"""LightGBM's scores for many rows at once, and the share that each group of features has in them.

In a small tree a row's answers to all the tests fit in one integer, and a table gives the leaf for
each such integer. That is several times faster than LightGBM's `predict`, which does the rest.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

_MAX_TESTS = 11
_ROWS_AT_ONCE = 2**8  # their answers stay in the processor's cache
_ALMOST_ZERO = np.float32(1e-35)  # LightGBM reads anything this small as 0
_PLAIN_TESTS = {0, 2, 8, 10}  # decision types: numeric, and with only NaN for a missing value


class Forest:
    """`groups` has a group's number for each feature."""

    def __init__(self, text: str, groups: Sequence[int], group_count: int) -> None:
        self._text = text
        head, *blocks = text.partition("end of trees")[0].split("\nTree=")
        credit = np.eye(group_count)[list(groups)]
        trees = [_Tree(block, credit) for block in blocks]
        self._leaf_shares = [tree.leaf_shares for tree in trees]
        tests = max(len(tree.features) for tree in trees)
        self._has_tables = (
            tests <= _MAX_TESTS and "\naverage_output" not in head and all(t.plain for t in trees)
        )
        if self._has_tables:
            parts = zip(*(tree.tables(tests) for tree in trees), strict=True)
            features, thresholds, self._values, self._shares = map(np.stack, parts)
            # Many trees make the same test, which is answered once.
            both, self._tests = np.unique(
                np.c_[features.ravel(), thresholds.ravel()], axis=0, return_inverse=True
            )
            self._features, self._thresholds = both[:, 0].astype(int), both[:, 1:].astype("f4")

    @cached_property
    def booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self._text)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        total = self._add_up(self._values, matrix) if self._has_tables else np.zeros(len(matrix))
        if (rows := self._left_to_lightgbm(matrix)).any():
            total[rows] = self.booster.predict(matrix[rows], raw_score=True)
        return total

    def shares(self, matrix: np.ndarray) -> np.ndarray:
        """What each group of features adds along each row's paths."""
        shape = len(matrix), self._leaf_shares[0].shape[1]
        total = self._add_up(self._shares, matrix) if self._has_tables else np.zeros(shape)
        if (rows := self._left_to_lightgbm(matrix)).any():
            leaves = self.booster.predict(matrix[rows], pred_leaf=True).reshape(rows.sum(), -1).T
            total[rows] = sum(own[at] for own, at in zip(self._leaf_shares, leaves, strict=True))
        return total

    def _left_to_lightgbm(self, matrix: np.ndarray) -> np.ndarray:
        if not self._has_tables or matrix.dtype != np.float32:
            return np.ones(len(matrix), bool)
        is_plain = np.ones(len(matrix), bool)
        for column in matrix.T:
            is_plain &= (np.abs(column) > _ALMOST_ZERO) | (column == 0)
        return ~is_plain

    def _add_up(self, table: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        trees, width, *rest = table.shape
        flat, starts = table.reshape(-1, *rest), width * np.arange(trees)[:, None]
        total = np.empty((len(matrix), *rest), table.dtype)
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = np.ascontiguousarray(matrix[rows].T, np.float32)
            answers = np.zeros((trees, columns.shape[1]), np.min_scalar_type(width - 1))
            passed = (columns[self._features] <= self._thresholds).view(np.uint8)
            for tests in self._tests.reshape(trees, -1).T:
                answers += answers
                answers += passed[tests]
            total[rows] = flat.take(starts + answers, axis=0, mode="wrap").sum(axis=0)
        return total


class _Tree:
    """Tests are numbered from 0, a parent below its children; leaves are -1, -2 and so on."""

    def __init__(self, block: str, credit: np.ndarray) -> None:
        fields = dict(line.split("=") for line in block.splitlines() if "=" in line)
        self.features, self.left, self.right, kinds = (
            np.array(fields[name].split(), int)
            for name in ("split_feature", "left_child", "right_child", "decision_type")
        )
        self.thresholds, inner, self.leaves = (
            np.array(fields[name].split(), float)
            for name in ("threshold", "internal_value", "leaf_value")
        )
        self.plain = set(kinds.tolist()) <= _PLAIN_TESTS and fields["is_linear"] == "0"
        worth = np.r_[inner[: len(kinds)], self.leaves[::-1]]
        shares = np.zeros((len(worth), credit.shape[1]))
        for test, feature in enumerate(self.features):
            for child in (self.left[test], self.right[test]):
                shares[child] = shares[test] + (worth[child] - worth[test]) * credit[feature]
        self.leaf_shares = shares[::-1][: len(self.leaves)].astype(np.float32)

    def tables(self, tests: int) -> tuple[np.ndarray, ...]:
        """Each test's feature and threshold; then by answers, the leaf's value and its shares."""
        answers = np.arange(2**tests)
        node = np.full(len(answers), 0 if len(self.features) else -1)
        for test, (left, right) in enumerate(zip(self.left, self.right, strict=True)):
            here = node == test
            node[here] = np.where(answers[here] >> (tests - 1 - test) & 1, left, right)
        with np.errstate(over="ignore"):
            nearest = self.thresholds.astype(np.float32)
        floors = np.where(nearest > self.thresholds, np.nextafter(nearest, -np.inf), nearest)
        padded = (np.pad(values, (0, tests - len(floors))) for values in (self.features, floors))
        return *padded, self.leaves[~node], self.leaf_shares[~node]
