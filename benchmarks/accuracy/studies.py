"""Each study returns a table's rows."""

from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from benchmarks.accuracy.data import Dataset, keep_questions, keep_rows
from secalign.learning import fitting
from secalign.learning.examples import Examples, Question
from secalign.learning.metrics import ALL, format_estimate, summarise
from secalign.methods.extended.columns import POOLS
from secalign.results.schema import DRIVERS

Rows = list[dict[str, Any]]


def precision(
    questions: list[Question], ranks: np.ndarray, chosen: Any = None, way: str = "open"
) -> dict[str, Any]:
    chosen = np.ones(len(questions), bool) if chosen is None else np.array(chosen)
    found = summarise(list(compress(questions, chosen)), ranks[chosen])[ALL][way]
    measures = {"P@1": "p_at_1", "P@5": "p_at_5", "MRR": "mrr"}
    return {"Sources": found["sources"]} | {
        title: format_estimate(found.get(m)) for title, m in measures.items()
    }


def involves(question: Question, wiki: str) -> bool:
    return wiki in (question.source_wiki, question.target_wiki)


def comparison(questions: list[Question], ranks: dict[str, np.ndarray]) -> Rows:
    """Each method reaches other sources, so both are also counted on those that both reach."""
    common = np.all([np.isfinite(found) for found in ranks.values()], axis=0)
    ways = {
        "open": (None, "open"),
        "reachable": (None, "reachable"),
        "reachable by both": (common, "open"),
    }
    return [
        {"Counting": name, "Method": method} | precision(questions, found, *way)
        for name, way in ways.items()
        for method, found in ranks.items()
    ]


def _thinned(data: Dataset) -> Dataset:
    """Learns from a quarter of the wrong candidates, at four times the weight, to save time."""
    taught = data.taught
    kept = taught.is_right | (np.random.default_rng(0).random(len(taught.weight)) < 0.25)
    heavier = replace(taught, weight=np.where(taught.is_right, 1, 4) * taught.weight)
    return replace(data, taught=keep_rows(heavier, kept))


def ablation(data: Dataset, enciphered: Dataset) -> Rows:
    def measure(change: Any) -> dict[str, str]:
        russian = [involves(question, "ruwiki") for question in enciphered.tested.questions]
        plain = precision(data.tested.questions, _thinned(change(data)).ranks())
        blind = precision(
            enciphered.tested.questions, _thinned(change(enciphered)).ranks(), russian
        )
        return {
            f"{prefix}{measure}": found[measure].split()[0]
            for prefix, found in (("", plain), ("Enciphered ", blind))
            for measure in ("P@1", "P@5")
        }

    def both(edit: Any) -> Any:
        return lambda d: replace(d, tested=edit(d.tested), taught=edit(d.taught))

    def without_pools(*names: str) -> Any:
        kept = sum(1 << bit for bit, pool in enumerate(POOLS) if pool not in names)
        return both(lambda examples: keep_rows(examples, examples.pools & kept != 0))

    def without_features(driver: str) -> Any:
        kept = np.array([feature.driver != driver for feature in data.method.features], np.float32)
        return both(lambda examples: replace(examples, matrix=examples.matrix * kept))

    changes = {
        "nothing": lambda d: d,
        "encoder neighbours": without_pools("meaning"),
        "lent-vector neighbours": without_pools("lent", "borrowed"),
        "link-profile neighbours": without_pools("link_profile"),
        "spelling neighbours": without_pools("trigrams"),
        **{f"{driver} features": without_features(driver) for driver in DRIVERS},
        "training with augmentations": lambda d: replace(d, taught=d.tested),
    }
    return [{"Left out": name} | measure(change) for name, change in changes.items()]


def transfer(data: Dataset, ranks: np.ndarray, quarter: Dataset) -> Rows:
    questions, rows = data.tested.questions, []

    def add(name: str, taught: Examples, chosen: Any) -> None:
        usual = precision(questions, ranks, chosen)
        changed = precision(questions, replace(data, taught=taught).ranks(), chosen)
        rows.append(
            {
                "Trained": name,
                "Sources": usual["Sources"],
                "P@1": changed["P@1"],
                "P@1, trained on all": usual["P@1"],
            }
        )

    for wiki in sorted({question.source_wiki for question in questions}):
        others = keep_questions(
            data.taught, lambda question, wiki=wiki: not involves(question, wiki)
        )
        add(f"without {wiki}", others, [involves(question, wiki) for question in questions])
    add("on a quarter of the articles", quarter.taught, None)
    return rows


def first_answers(data: Dataset, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each source's top probability, calibrated on the other folds, and whether it is right."""
    examples = data.tested
    fold = np.array(list(map(fitting.fold_of, examples.questions)))[examples.question]
    probability = np.zeros(len(scores))
    for held_out in (fold == number for number in range(fitting.FOLDS)):
        slope, intercept = fitting.calibrate(keep_rows(examples, ~held_out), scores[~held_out])
        probability[held_out] = 1 / (1 + np.exp(-slope * scores[held_out] - intercept))
    first = examples.ranks(scores) == 1
    return probability[first], examples.is_right[first]


def thresholds(answers: dict[str, tuple[np.ndarray, np.ndarray]], sources: int) -> Rows:
    rows = []
    for threshold in (0, 0.2, 0.4, 0.6, 0.8):
        row: dict[str, Any] = {"Threshold": threshold}
        for method, (probability, is_right) in answers.items():
            kept = is_right[probability > threshold]
            row[f"{method}: coverage"] = f"{len(kept) / sources:.3f}"
            row[f"{method}: precision"] = f"{kept.mean():.3f}" if len(kept) else "-"
        rows.append(row)
    return rows
