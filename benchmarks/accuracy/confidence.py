"""What a probability is worth: on the labels, on the commonest subjects, and in exports."""

import sqlite3
from contextlib import closing
from typing import Any

import numpy as np

from benchmarks.accuracy.data import read_table
from secalign.learning.labels.judged import Judged
from secalign.learning.probability.calibration import fit_confidence
from secalign.learning.probability.confidence import Confidence
from secalign.learning.ranker import boosting
from secalign.learning.ranker.examples import Examples
from secalign.methods.method import Method
from secalign.release.schema import CONFIDENT
from secalign.stages.stage import Run
from secalign.store.tables import TITLES
from secalign.wikitext.spelling import fold

Rows = list[dict[str, Any]]
SUBJECTS = read_table("subjects.tsv")


def _folds(examples: Examples) -> np.ndarray:
    return np.array([boosting.fold_of(query) for query in examples.queries])


def by_fold(method: Method, sample: Judged, scores: np.ndarray) -> list[Confidence]:
    folds = _folds(sample.examples)
    return [fit_confidence(method, sample, scores, folds != fold) for fold in range(boosting.FOLDS)]


def unseen(
    method: Method, confidences: list[Confidence], examples: Examples, scores: np.ndarray
) -> np.ndarray:
    """Each row's probability, by the confidence that was fitted without its source title."""
    found, folds = np.zeros(len(scores)), _folds(examples)[examples.query]
    for number, one in enumerate(confidences):
        some = examples.only(rows := folds == number)
        found[rows] = one.probabilities(scores[rows], some.query, some.reader(method))
    return found


def first_answers(
    examples: Examples, scores: np.ndarray, probability: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    first = examples.ranks(scores) == 1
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


def subject_pairs() -> list[tuple[str, str, str, dict[str, str]]]:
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
    return [(*pair[:3], pair[3]["usual"].split("/")) for pair in subject_pairs()]


def subjects(
    examples: Examples, scores: np.ndarray, probability: np.ndarray, titles_of: Any
) -> tuple[dict, list[str]]:
    """The table's cells, and the misses. `titles_of` gives a wiki's titles by id."""
    pairs, misses, usual, wrong = subject_pairs(), [], 0, 0
    for row in np.flatnonzero(examples.ranks(scores) == 1):
        source, target, title, expected = pairs[examples.query[row]]
        answer, is_sure = titles_of(target)[examples.target[row]], probability[row] > CONFIDENT
        acceptable = fold(answer) in map(fold, expected["acceptable"].split("/"))
        usual += is_sure and examples.is_right[row]
        wrong += is_sure and not examples.is_right[row] and not acceptable
        if not (is_sure and examples.is_right[row]):
            misses.append(f"{source} {title} → {target} {answer} {probability[row]:.2f}")
    offered = set(examples.query[examples.is_right & (probability > CONFIDENT)])
    cells = {
        "Questions": len(pairs),
        f"Usual title above {CONFIDENT}": f"{len(offered) / len(pairs):.1%}",
        "and first": f"{usual / len(pairs):.1%}",
        f"Wrong title first, above {CONFIDENT}": f"{wrong / len(pairs):.1%}",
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
