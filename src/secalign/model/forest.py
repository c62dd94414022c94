"""Apply LightGBM's trees to many rows at once, several times faster than its own `predict`.

The trees are small, so a row's answers to all of one tree's tests fit in one integer, and a table
gives the leaf for each such integer.
"""

from collections.abc import Sequence

import numpy as np

from secalign.errors import SecalignError

MAX_TESTS = 14
_ROWS_AT_ONCE = 2**8  # their answers stay in the processor's cache


class Forest:
    """Features must be finite. `groups` has a group's number for each feature."""

    def __init__(self, text: str, groups: Sequence[int], group_count: int) -> None:
        blocks = text.partition("end of trees")[0].split("\nTree=")[1:]
        trees = [dict(line.split("=") for line in b.splitlines() if "=" in line) for b in blocks]
        tests = max(int(tree["num_leaves"]) for tree in trees) - 1
        if tests > MAX_TESTS:
            raise SecalignError(f"A model's trees have at most {MAX_TESTS + 1} leaves. Retrain it.")
        credit = np.eye(group_count)[list(groups)]
        parts = zip(*(_read_tree(tree, tests, credit) for tree in trees), strict=True)
        self._features, self._thresholds, self._values, self._shares = map(np.stack, parts)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        return self._add_up(self._values, matrix)

    def shares(self, matrix: np.ndarray) -> np.ndarray:
        """What each group of features adds along each row's paths."""
        return self._add_up(self._shares, matrix)

    def _add_up(self, table: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        trees, width, *rest = table.shape
        flat, starts = table.reshape(-1, *rest), width * np.arange(trees)[:, None]
        total = np.empty((len(matrix), *rest), table.dtype)
        for start in range(0, len(matrix), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = np.ascontiguousarray(matrix[rows].T, np.float32)
            answers = np.zeros((trees, columns.shape[1]), np.min_scalar_type(width - 1))
            for features, thresholds in zip(self._features.T, self._thresholds.T, strict=True):
                answers += answers
                answers += (columns[features] <= thresholds[:, None]).view(np.uint8)
            total[rows] = flat.take(starts + answers, axis=0).sum(axis=0)
        return total


def _read_tree(fields: dict[str, str], tests: int, credit: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each test's feature and threshold; then by answers, the leaf's value and its shares."""
    features, left, right = (
        np.array(fields[name].split(), int)
        for name in ("split_feature", "left_child", "right_child")
    )
    thresholds, inner, leaves = (
        np.array(fields[name].split(), float)
        for name in ("threshold", "internal_value", "leaf_value")
    )
    worth = np.r_[inner, leaves[::-1]]  # LightGBM numbers the leaves -1, -2 and so on
    answers = np.arange(2**tests)
    node, shares = np.zeros(len(answers), int), np.zeros((len(answers), credit.shape[1]))
    for test, feature in enumerate(features):  # a parent's number is below its children's
        here = node == test
        node[here] = np.where(answers[here] >> (tests - 1 - test) & 1, left[test], right[test])
        shares[here] += np.outer(worth[node[here]] - worth[test], credit[feature])
    nearest = thresholds.astype(np.float32)
    floors = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)
    unused = (0, tests - len(features))
    return np.pad(features, unused), np.pad(floors, unused), worth[node], shares.astype(np.float32)
