"""What users meet most, answered by models that were fitted without the wiki in question.

That wiki is the target; or the source, if the target is enwiki.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import log_loss

from benchmarks.accuracy import ablation, data
from secalign.arrays import rank_within
from secalign.learning import report_estimate
from secalign.learning.labels import judged
from secalign.learning.labels.translations import Labels
from secalign.learning.probability import calibration
from secalign.learning.ranker import boosting
from secalign.learning.ranker.examples import Examples, Joiner, labelled_directions
from secalign.learning.ranker.pseudo_labels import without_answers
from secalign.methods.hub import HUB, doubts
from secalign.methods.hub.jobs import shows_links
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.stages.score import IF_BARRED


def _wikis(codes: str) -> list[str]:
    return [f"{code}wiki" for code in codes.split()]


LARGE, WHOLE = (
    _wikis("en fr de es it ru ja pl ca sv"),
    _wikis("gd ka kk gan rue mwl ext frp min ig sat"),
)
FOLDS = [
    _wikis("fr it ja ca nl bn gd gan ext ig"),
    _wikis("de ru sv af el ka rue frp min"),
    _wikis("es pl hy uk kk mwl sat"),
]
JOBS = {
    f"{row.pop('language')}wiki": {job: cell.split("/") for job, cell in row.items() if cell}
    for row in data.read_table("jobs.tsv")
}
COMMON, BANDS = "common", (0.1, 0.3, 0.6, 0.8, 0.95, 1)
Question = tuple[str, str, str]  # both wikis, and a title
Row = dict[str, Any]


class Answer(NamedTuple):
    target: str = ""
    probability: float = 0
    is_exported: bool = False


def left_out(question: Question) -> str:
    return question[question[1] != "enwiki"]


def without(wikis: Sequence[str], examples: Examples) -> np.ndarray:
    return np.array([not {*query[:2]} & {*wikis} for query in examples.queries])


class UnseenWikis:
    def __init__(self, context: Context, ways: Sequence[Direction], labels: Labels) -> None:
        self._context, self._ways = context, ways
        self.titles = {wiki.name: wiki.titles for way in ways for wiki in way.unread}
        placed = {wiki.name: wiki.placement for way in ways for wiki in way.unread}
        self.encoder_fits = {wiki: float(one["encoder_fit"][0]) for wiki, one in placed.items()}
        self._linking = {wiki for wiki, one in placed.items() if shows_links(one)}
        crowd, taught = data.tested(ways, labels), data.taught(context, ways, labels)
        sample, joiner = judged.join(context, ways, judged.judgements(judged.FIT)), Joiner(labels)
        removed = Examples.join(
            [without_answers(w, joiner) for w in labelled_directions(ways, labels)]
        )
        raw = boosting.cross_validate(HUB, crowd, taught, removed, sample.examples)
        self._slope, self._intercept = boosting.calibrate(crowd, raw[0])
        own, rest, scores = (self._slope * some + self._intercept for some in raw)
        whole = calibration.with_labels(HUB, sample, scores, (crowd, own), (removed, rest))
        self.threshold = calibration.fit_safe_threshold(HUB, *whole, len(sample.rows))
        self.fitted_to, self.sampled = whole, len(sample.rows)
        self._models = [
            (
                boosting.fit(HUB, taught, without(fold, taught)),
                calibration.fit_confidence(HUB, *whole, without(fold, whole[0].examples)),
            )
            for fold in FOLDS
        ]

    def most_used(self, wiki: str, count: int) -> list[str]:
        titles = self.titles[wiki]
        uses = np.bincount(titles["main_spelling"], titles["count"])
        return list(titles["title"][np.argsort(-uses, kind="stable")[:count]])

    def firsts(self, questions: Sequence[Question]) -> list[Answer]:
        every = judged.ask(self._context, self._ways, [(*one, []) for one in questions])
        wikis = list(map(left_out, questions))
        found = [Answer()] * len(questions)
        both_link = np.array([self._linking.issuperset(one[:2]) for one in questions])
        for fold, (ranker, confidence) in zip(FOLDS, self._models, strict=True):
            some = every.only(np.isin(wikis, fold)[every.query])
            rows, read = np.arange(len(some.query)), some.reader(HUB)
            if not len(rows):
                continue
            scores = self._slope * ranker.scores(HUB, some, rows) + self._intercept
            chance = confidence.probabilities(scores, some.query, read)
            known = dict(zip(HUB.feature_names, some.matrix.T, strict=True))
            known["shows_links"] = both_link[some.query]
            chance = np.where(doubts.is_barred(known), np.minimum(chance, IF_BARRED), chance)
            for row in np.flatnonzero(rank_within(some.query, -chance, -scores, some.target) == 1):
                number = some.query[row]
                title = self.titles[questions[number][1]]["title"][some.target[row]]
                found[number] = Answer(title, chance[row], chance[row] >= self.threshold)
        return found

    def common_questions(self, wikis: Sequence[str]) -> list[Question]:
        pairs = (
            way for wiki in wikis if wiki != "enwiki" for way in permutations(["enwiki", wiki])
        )
        return [(a, b, title) for a, b in pairs for title in self.most_used(a, 30)]


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.1%} of {whole:.0f}"


def commonest(unseen: UnseenWikis) -> Iterator[Row]:
    parts = judged.FIT, judged.TEST, COMMON
    said = {one[:4]: one.acceptable for part in parts for one in judged.judgements(part)}
    for name, wikis in {"Ten large": LARGE, "Eleven whole": WHOLE}.items():
        asked = [
            ((a, b, JOBS[a][job][0]), JOBS[b][job])
            for a, b in permutations(wikis, 2)
            for job in JOBS[a].keys() & JOBS[b]
        ]
        answers = zip(unseen.firsts([question for question, _ in asked]), asked, strict=True)
        is_usual = Counter(one.target in usual for one, (_, usual) in answers if one.is_exported)
        questions = unseen.common_questions(wikis)
        answered = zip(questions, unseen.firsts(questions), strict=True)
        verdicts = Counter(said.get((*q, one.target)) for q, one in answered if one.is_exported)
        yield {
            "Wikis": name,
            "Usual title exported first": _share(is_usual[True], len(asked)),
            "Another title": f"{is_usual[False] / len(asked):.1%}",
            "30 most used titles: acceptable": _share(
                verdicts[True], verdicts[True] + verdicts[False]
            ),
            "Not judged": verdicts[None],
        }


def unanswered(unseen: UnseenWikis) -> Iterator[Row]:
    titles, cells = unseen.most_used("enwiki", 60), {}
    for wiki in LARGE[1:7]:
        found = unseen.firsts([("enwiki", wiki, title) for title in titles])
        cells[wiki] = sum(not one.is_exported for one in found)
    yield cells | {"All": f"{sum(cells.values())} of {len(titles) * len(cells)}"}


def by_title(unseen: UnseenWikis) -> list[tuple[judged.Judgement, Answer]]:
    """Those of the test part that are still the first answer."""
    sample = judged.judgements(judged.TEST)
    both = zip(sample, unseen.firsts([one[:3] for one in sample]), strict=True)
    return [(one, answer) for one, answer in both if answer.target == one.target]


def bands(unseen: UnseenWikis) -> Iterator[Row]:
    columns = ((a.probability, one.acceptable, one.stands_for) for one, a in by_title(unseen))
    chance, is_right, weight = map(np.array, zip(*columns, strict=True))
    groups = {f"{a} to {b}": (chance > a) & (chance <= b) for a, b in pairwise(BANDS)}
    groups[f"**Exported: from {unseen.threshold}**"] = chance >= unseen.threshold
    for name, inside in groups.items():
        yield {
            "Probability": name,
            "Answers judged": int(inside.sum()),
            "Mean probability": f"{np.average(chance[inside], weights=weight[inside]):.3f}",
            "Acceptable": f"{np.average(is_right[inside], weights=weight[inside]):.3f}",
        }


def estimates(unseen: UnseenWikis) -> Iterator[Row]:
    """The report's, by weights that did not see the wiki. By use, of enwiki's 30 commonest."""
    parts, sample = (judged.FIT, judged.TEST, COMMON), by_title(unseen)
    said = {one[:4]: one.acceptable for part in parts for one in judged.judgements(part)}
    titles, fitted = unseen.titles["enwiki"], judged.rows_of(judged.OF_WIKIS, judged.FIT)
    uses = dict(zip(titles["title"], titles["uses"], strict=True))
    for wiki in WHOLE:
        asked = [("enwiki", wiki, title) for title in unseen.most_used("enwiki", 30)]
        common = ((q, a) for q, a in zip(asked, unseen.firsts(asked), strict=True) if a.is_exported)
        groups = {
            "By title": [
                (a.probability, one.acceptable, one.stands_for)
                for one, a in sample
                if a.is_exported and one.target_wiki == wiki
            ],
            "By use": [
                (a.probability, said[key], uses[q[2]])
                for q, a in common
                if (key := (*q, a.target)) in said
            ],
        }
        weights = report_estimate.fit_weights([row for row in fitted if row["wiki"] != wiki])
        row = {"Wiki": wiki}
        for name, rows in groups.items():
            chance, is_right, weight = np.array(rows).T
            mean = np.average(chance, weights=weight)
            estimate = report_estimate.estimate(weights, mean, unseen.encoder_fits[wiki])
            row[f"{name}: estimate"] = f"{estimate:.0%}"
            row[f"{name}: judged"] = f"{np.average(is_right, weights=weight):.0%} of {len(rows)}"
        yield row


def evidence(unseen: UnseenWikis) -> Iterator[Row]:
    whole, scores = unseen.fitted_to
    rows, verdicts = whole.rows[: unseen.sampled], whole.acceptable[: unseen.sampled]
    wikis = np.array([left_out(query[:3]) for query in whole.examples.queries])[
        whole.examples.query[rows]
    ]
    for name, sample in ablation.of_confidence(whole):
        found, examples = np.zeros(len(rows)), sample.examples
        for fold in FOLDS:
            fitted = calibration.fit_confidence(HUB, sample, scores, without(fold, examples))
            every = fitted.probabilities(scores, examples.query, examples.reader(HUB))
            found = np.where(np.isin(wikis, fold), every[rows], found)
        yield {"Left out": name, "Log loss": f"{log_loss(verdicts, found):.4f}"}
