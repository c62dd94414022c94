"""Precision and mean reciprocal rank, counted in two ways, with 95% intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tabulate import tabulate

from secalign.intervals import Z_95, wilson_interval
from secalign.learning.ranker.examples import Query
from secalign.wikimedia.wikis import precision_in_2022

ALL = "all"
WAYS = ("reachable", "open")
MEASURES = ("p_at_1", "p_at_3", "p_at_5", "mrr")
_USES = {"1": 1, "2 to 9": 2, "10 to 99": 10, "100 or more": 100}

# {"all" or "enwiki-frwiki": {"reachable" or "open": {"sources": n, measure: {value, low, high}}}}
Scores = dict[str, dict[str, Any]]


def summarise(queries: Sequence[Query], ranks: np.ndarray, from_cx: bool = False) -> Scores:
    """`ranks` holds each query's best right answer's rank, or infinity."""
    pairs = np.array([f"{query.source_wiki}-{query.target_wiki}" for query in queries])
    answerable = np.array([query.answerable for query in queries], bool)
    scores: Scores = {}
    for pair in [ALL, *sorted(set(pairs[answerable].tolist()))]:
        chosen = ranks[answerable & (pairs == pair)] if pair != ALL else ranks[answerable]
        scores[pair] = {
            "reachable": _measures(chosen[np.isfinite(chosen)]),
            "open": _measures(chosen),
        }
        if from_cx:
            scores[pair]["published_2022_p_at_5"] = precision_in_2022(*pair.partition("-")[::2])
    return scores


def by_use(
    queries: Sequence[Query], ranks: np.ndarray, is_asked: np.ndarray
) -> list[dict[str, Any]]:
    """Open precision. A source without any candidate was never asked, and is a miss."""
    band = np.searchsorted([*_USES.values()], [query.uses for query in queries], "right") - 1
    answerable, rows = np.array([query.answerable for query in queries], bool), []
    for number, name in enumerate(_USES):
        if (chosen := answerable & (band == number)).any():
            found = _measures(ranks[chosen])
            rows.append(
                {"uses": name, "sources": found["sources"]}
                | {"never_asked": int((~is_asked[chosen]).sum())}
                | {measure: found[measure] for measure in ("p_at_1", "p_at_5")}
            )
    return rows


def format_by_use(rows: Sequence[dict[str, Any]]) -> str:
    cells = [
        [
            row["uses"],
            row["sources"],
            row["never_asked"],
            *map(format_estimate, (row["p_at_1"], row["p_at_5"])),
        ]
        for row in rows
    ]
    headers = "source's uses", "sources", "never asked", "open P@1", "open P@5"
    return tabulate(cells, headers, disable_numparse=True)


def _measures(ranks: np.ndarray) -> dict[str, Any]:
    count = len(ranks)
    if not count:
        return {"sources": 0}
    estimates = {}
    for cutoff in (1, 3, 5):
        right = int(np.sum(ranks <= cutoff))
        estimates[f"p_at_{cutoff}"] = (right / count, *wilson_interval(right, count))
    mean = np.mean(1 / ranks)
    spread = Z_95 * np.std(1 / ranks, ddof=1) / np.sqrt(count) if count > 1 else 1
    estimates["mrr"] = (mean, mean - spread, mean + spread)
    return {"sources": count} | {
        name: dict(
            zip(("value", "low", "high"), np.clip(values, 0, 1).round(4).tolist(), strict=True)
        )
        for name, values in estimates.items()
    }


def flat_metrics(scores: Scores) -> dict[str, float]:
    """MLflow metric names, the same for every method and kind of run."""
    metrics = {}
    for pair, ways in scores.items():
        for way in WAYS:
            prefix = way if pair == ALL else f"pair/{pair}/{way}"
            metrics[f"{prefix}_sources"] = ways[way]["sources"]
            metrics |= {f"{prefix}_{m}": ways[way][m]["value"] for m in MEASURES if m in ways[way]}
    return metrics


def format_estimate(estimate: dict[str, float] | None) -> str:
    return "{value:.3f} ({low:.2f}–{high:.2f})".format(**estimate) if estimate else "-"


def in_brief(scores: Scores) -> str:
    found = scores[ALL]["open"]
    at_1, at_5 = (format_estimate(found.get(name)) for name in ("p_at_1", "p_at_5"))
    return f"open precision {at_1} at rank 1 and {at_5} at 5, on {found['sources']:,} sources"


def table_rows(scores: Scores) -> list[dict[str, Any]]:
    rows = []
    for pair, ways in scores.items():
        for way in WAYS:
            row = {"pair": pair, "counting": way, "sources": ways[way]["sources"]}
            for measure, title in zip(MEASURES, ("P@1", "P@3", "P@5", "MRR"), strict=True):
                row[title] = format_estimate(ways[way].get(measure))
            if "published_2022_p_at_5" in ways:
                figure = ways["published_2022_p_at_5"] if way == "reachable" else None
                row["P@5 in 2022"] = f"{figure:.3f}" if figure else "-"
            rows.append(row)
    return rows


def format_table(scores: Scores) -> str:
    return tabulate(table_rows(scores), headers="keys", disable_numparse=True)


def format_comparison(models: dict[str, Scores]) -> str:
    """One table, with the models' rows for each pair and way of counting next to each other."""
    tables = [[{"model": name} | row for row in table_rows(s)] for name, s in models.items()]
    rows = [row for same_pair in zip(*tables, strict=True) for row in same_pair]
    return tabulate(rows, headers="keys", disable_numparse=True)
