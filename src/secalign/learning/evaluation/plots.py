"""Figures for MLflow and the docs."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from secalign.learning.evaluation.metrics import Scores


def importance_plot(booster: Any, kind: str) -> Figure:
    importance = booster.feature_importance(kind)
    order = np.argsort(importance)
    figure = Figure(figsize=(7, 1 + 0.25 * len(order)), layout="constrained")
    axes = figure.subplots()
    axes.barh(np.array(booster.feature_name())[order], importance[order] / max(importance.sum(), 1))
    axes.set_xlabel(f"Share of all {kind}" + "s" * (kind == "split"))
    return figure


def pairs_plot(scores: Scores) -> Figure:
    """Open precision of the pairs with the most sources."""
    pairs = sorted(scores, key=lambda pair: scores[pair]["open"]["sources"])[-30:]
    figure = Figure(figsize=(7, 1.2 + 0.3 * len(pairs)), layout="constrained")
    axes = figure.subplots()
    for shift, measure, label in ((0.15, "p_at_1", "at 1"), (-0.15, "p_at_5", "at 5")):
        value, low, high = np.array(
            [list(scores[pair]["open"][measure].values()) for pair in pairs]
        ).T
        errors = np.abs([value - low, high - value])
        axes.errorbar(value, np.arange(len(pairs)) + shift, xerr=errors, fmt="o", label=label)
    axes.set_yticks(range(len(pairs)), [f"{p} ({scores[p]['open']['sources']})" for p in pairs])
    axes.set(xlabel="Open precision, with 95% intervals", xlim=(0, 1.02))
    figure.legend(loc="outside upper right", ncols=2)
    return figure
