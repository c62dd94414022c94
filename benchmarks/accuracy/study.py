"""One method's tests, each scored by models that saw its sources in no language."""

from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from scipy.special import expit

from benchmarks.accuracy import cipher, confidence, data
from secalign.learning.evaluation.metrics import ALL, format_estimate, summarise
from secalign.learning.labels import judged
from secalign.learning.labels.translations import Labels
from secalign.learning.probability.calibration import with_labels
from secalign.learning.probability.confidence import Confidence
from secalign.learning.ranker import boosting
from secalign.learning.ranker.examples import Examples, Joiner, Query, labelled_directions
from secalign.learning.ranker.pseudo_labels import without_answers
from secalign.pipeline.runner import featured
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.selection import Selection

CROWD, CIPHER, SMALL = "five labelled wikis", "ruwiki enciphered", "enwiki into six small wikis"
REMOVED = "answers removed"
SMALL_PAIRS = {
    "extwiki and mwlwiki": ("extwiki", "mwlwiki"),
    "gdwiki and ruewiki": ("gdwiki", "ruewiki"),
}


def precision(
    queries: list[Query], ranks: np.ndarray, chosen: Any = True, way: str = "open"
) -> dict[str, Any]:
    chosen = np.broadcast_to(chosen, len(queries))
    found = summarise(list(compress(queries, chosen)), ranks[chosen])[ALL][way]
    measures = {"P@1": "p_at_1", "P@5": "p_at_5"}
    return {"Sources": found["sources"]} | {
        t: format_estimate(found.get(m)) for t, m in measures.items()
    }


class Study:
    def __init__(self, context: Context, wikis: list[str], crowd: Labels, method: str) -> None:
        self.context, self.crowd = context.with_settings(method=method), crowd
        self.plain = featured(self.context, Selection.parse(wikis))
        self.enciphered = featured(
            cipher.enciphered_mirror(self.context), Selection.parse(cipher.WIKIS)
        )
        self.method, small = self.plain[0].method, data.small_wiki_labels()
        self.labels = {CROWD: crowd, CIPHER: cipher.enciphered_labels(crowd), SMALL: small} | {
            name: data.through_english(small, wikis) for name, wikis in SMALL_PAIRS.items()
        }

    def test(self, name: str, directions: list[Direction] | None = None) -> Examples:
        usual = self.enciphered if name == CIPHER else self.plain
        found = data.tested(directions or usual, self.labels[name])
        return (
            replace(found, queries=cipher.deciphered(found.queries, self.crowd))
            if name == CIPHER
            else found
        )

    @cached_property
    def tests(self) -> dict[str, Examples]:
        found = {name: self.test(name) for name in self.labels}
        found["subjects"] = judged.ask(self.context, self.plain, confidence.subject_queries())
        if self.method.self_training:
            ways, joiner = labelled_directions(self.plain, self.crowd), Joiner(self.crowd)
            found[REMOVED] = Examples.join([without_answers(way, joiner) for way in ways])
        return found

    @cached_property
    def taught(self) -> Examples:
        return data.taught(self.context, self.plain, self.crowd)

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """In two sets of folds, so that the second's sources don't thin the first's training."""
        first = {name: self.tests[name] for name in (CROWD, CIPHER, REMOVED) if name in self.tests}
        second = {name: test for name, test in self.tests.items() if name not in first}
        return data.unseen_scores(self.method, self.taught, first) | data.unseen_scores(
            self.method, self.taught, second
        )

    def ranks(self, name: str) -> np.ndarray:
        return self.tests[name].answer_ranks(self.scores[name])

    @cached_property
    def listed(self) -> list[float]:
        """The calibration to the human labels."""
        return boosting.calibrate(self.tests[CROWD], self.scores[CROWD])

    def calibrated(self, raw: np.ndarray) -> np.ndarray:
        return self.listed[0] * raw + self.listed[1]

    @cached_property
    def judged(self) -> tuple[judged.Judged, np.ndarray]:
        """All that a confidence is fitted to, and its scores."""
        sample = judged.join(self.context, self.plain, judged.among(self.plain, judged.FIT))
        _, raw = boosting.cross_validate(
            self.method, self.tests[CROWD], self.taught, sample.examples
        )
        labels = (
            (self.tests[name], self.calibrated(self.scores[name])) for name in (CROWD, REMOVED)
        )
        return with_labels(self.method, sample, self.calibrated(raw), *labels)

    @cached_property
    def confidences(self) -> list[Confidence]:
        return confidence.by_fold(self.method, *self.judged)

    def probability(self, name: str) -> np.ndarray:
        scores = self.calibrated(self.scores[name])
        if not self.method.doubting:
            return expit(scores)
        return confidence.unseen(self.method, self.confidences, self.tests[name], scores)
