"""What a probability is worth: on the judged sample, on the commonest subjects, and in exports."""

import sqlite3
from contextlib import closing
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy.data import read_table
from secalign.database.schema import CONFIDENT
from secalign.learning.examples import Examples
from secalign.methods.hub import HUB
from secalign.stages.stage import Run
from secalign.store.tables import TITLES
from secalign.wikitext.spelling import fold

Rows = list[dict[str, Any]]
BANDS = (0, 0.1, 0.3, CONFIDENT, 0.8, 0.95, 1)
JUDGED, SUBJECTS = read_table("judged.tsv"), read_table("subjects.tsv")


def judged_queries() -> list[tuple[str, str, str, list[str]]]:
    return [
        (f"{r['source_language']}wiki", f"{r['target_language']}wiki", r["source"], [r["target"]])
        for r in JUDGED
    ]


def _judged(examples: Examples, part: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The judged pairs' rows, their verdicts, and how many first answers each stands for."""
    in_part = np.array([row["part"] == part for row in JUDGED])
    rows = np.flatnonzero(examples.is_right & in_part[examples.query])
    columns = (
        np.array([int(row[name]) for row in JUDGED]) for name in ("acceptable", "stands_for")
    )
    return rows, *(column[examples.query[rows]] for column in columns)


def fit_recalibration(examples: Examples, listed: np.ndarray) -> dict[str, float]:
    """What `HUB.recalibration` should be, from the log-odds that labels would list each row."""
    rows, verdicts, _ = _judged(examples, "calibrate")
    names = list(HUB.recalibration.adjustments)
    columns = examples.matrix[rows][:, [HUB.feature_names.index(name) for name in names]]
    curve = LogisticRegression(C=10).fit(np.column_stack([listed[rows], columns]), verdicts)
    values = [*curve.coef_[0], curve.intercept_[0]]
    return dict(zip(["scale", *names, "shift"], np.round(values, 2).tolist(), strict=True))


def separation(examples: Examples, scores: np.ndarray) -> float:
    """How well scores tell acceptable answers from others, in the part that calibrates."""
    rows, verdicts, _ = _judged(examples, "calibrate")
    return roc_auc_score(verdicts, scores[rows])


def bands(examples: Examples, probability: np.ndarray, part: str = "report") -> Rows:
    rows, verdicts, weights = _judged(examples, part)
    probabilities, table = probability[rows], []
    for low, high in [*pairwise(BANDS), (CONFIDENT, 1)]:
        inside = (probabilities > low) & (probabilities <= high)
        table.append(
            {
                "Probability": f"{low} to {high}" if high - low < 0.35 else f"**Above {low}**",
                "Answers": int(inside.sum()),
                "Mean probability": f"{probabilities[inside].mean():.3f}",
                "Acceptable": f"{verdicts[inside].mean():.3f}",
                "Weighted": f"{np.average(verdicts[inside], weights=weights[inside]):.3f}",
            }
        )
    return table


def first_answers(examples: Examples, probability: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first = examples.ranks(probability) == 1
    return probability[first], examples.is_right[first]


def thresholds(answers: dict[str, tuple[np.ndarray, np.ndarray]], sources: int) -> Rows:
    rows = []
    for threshold in (0.3, CONFIDENT, 0.8, 0.95):
        row: dict[str, Any] = {"Above": threshold}
        for method, (probability, is_right) in answers.items():
            kept = is_right[probability > threshold]
            listed = f"{kept.mean():.2f}" if len(kept) else "-"
            row[f"{method}: answered, listed"] = f"{len(kept) / sources:.2f}, {listed}"
        rows.append(row)
    return rows


def _subject_pairs() -> list[tuple[str, str, str, dict[str, str]]]:
    """From English, and back from the wiki's first usual title; with the target's row."""
    english = {row["subject"]: row for row in SUBJECTS if row["language"] == "en"}
    pairs = []
    for row in SUBJECTS:
        if (wiki := f"{row['language']}wiki") != "enwiki":
            title = row["usual"].split("/")[0]
            # One title may serve two subjects, as "Note" does in Italian.
            served = [
                english[other["subject"]]
                for other in SUBJECTS
                if other["language"] == row["language"] and title in other["usual"].split("/")
            ]
            back = {name: "/".join(one[name] for one in served) for name in ("usual", "acceptable")}
            pairs += [("enwiki", wiki, row["subject"], row), (wiki, "enwiki", title, back)]
    return pairs


def subject_queries() -> list[tuple[str, str, str, list[str]]]:
    return [(*pair[:3], pair[3]["usual"].split("/")) for pair in _subject_pairs()]


def subjects(examples: Examples, probability: np.ndarray, titles_of: Any) -> tuple[dict, list[str]]:
    """The table's cells, and the misses. `titles_of` gives a wiki's titles by id."""
    pairs, misses, usual, wrong = _subject_pairs(), [], 0, 0
    for row in np.flatnonzero(examples.ranks(probability) == 1):
        source, target, title, expected = pairs[examples.query[row]]
        answer, is_sure = titles_of(target)[examples.target[row]], probability[row] > CONFIDENT
        acceptable = fold(answer) in map(fold, expected["acceptable"].split("/"))
        usual += is_sure and examples.is_right[row]
        wrong += is_sure and not examples.is_right[row] and not acceptable
        if not (is_sure and examples.is_right[row]):
            misses.append(f"{source} {title} → {target} {answer} {probability[row]:.2f}")
    cells = {
        "Questions": len(pairs),
        f"Usual title above {CONFIDENT}": f"{usual / len(pairs):.1%}",
        f"Wrong title above {CONFIDENT}": f"{wrong / len(pairs):.1%}",
    }
    return cells, misses


def coverage(run: Run) -> str:
    """Of all level-2 sections, for every target: the share whose title gets a confident answer."""
    answered = total = 0
    for wiki in run.wikis:
        titles = TITLES.columns(run.extraction(wiki).path)
        uses = dict(zip(titles["title"], titles["count"].tolist(), strict=True))
        with closing(sqlite3.connect(run.settings.out / f"{wiki}.sqlite")) as db:
            sql = "SELECT source FROM alignments WHERE rank = 1 AND probability > ?"
            answered += sum(uses.get(title, 0) for (title,) in db.execute(sql, [CONFIDENT]))
        total += sum(uses.values()) * (len(run.wikis) - 1)
    return f"{answered / total:.1%}"


def calibration_plot(
    examples: Examples, probability: np.ndarray, listed: tuple[np.ndarray, np.ndarray]
) -> Figure:
    rows, verdicts, _ = _judged(examples, "report")
    figure = Figure(figsize=(5.5, 4.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    curves = {
        "Judged acceptable (model-labelled)": (probability[rows], verdicts),
        "Listed by the volunteers": listed,
    }
    for name, (probabilities, is_right) in curves.items():
        tenths = np.array_split(np.argsort(probabilities), 10)
        axes.plot(
            *([values[some].mean() for some in tenths] for values in (probabilities, is_right)),
            "o-",
            label=name,
        )
    axes.set(title="The hub method's first answers", xlabel="Probability", ylabel="Share")
    axes.legend()
    return figure
