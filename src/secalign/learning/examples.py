"""Labels joined to candidates."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from secalign.arrays import Columns, expand, group_sum, rank_within
from secalign.learning.labels import Answers, Labels
from secalign.methods.method import Method
from secalign.methods.pairing import title_pair_key
from secalign.runtime.direction import Direction
from secalign.store.tables import TITLES
from secalign.store.wiki import Wiki
from secalign.wikitext.spelling import fold

AUGMENTATION_WEIGHT = 0.2
_WRONG_WEIGHT = 30


class Question(NamedTuple):
    """A labelled source title that occurs in its wiki, asked of one target wiki."""

    source_wiki: str
    target_wiki: str
    title: str  # folded, as are the answers
    answers: frozenset[str]
    answerable: bool  # whether an answer occurs anywhere in the target wiki


@dataclass
class Examples:
    """A row for each candidate of each question."""

    questions: list[Question]
    question: np.ndarray
    target: np.ndarray
    matrix: np.ndarray
    is_right: np.ndarray
    weight: np.ndarray
    pools: np.ndarray  # a bit for each pool that offered the candidate

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        offsets = np.cumsum([0] + [len(part.questions) for part in parts])
        return cls(
            [question for part in parts for question in part.questions],
            np.concatenate([p.question + at for p, at in zip(parts, offsets, strict=False)]),
            *(
                np.concatenate([getattr(part, name) for part in parts])
                for name in ("target", "matrix", "is_right", "weight", "pools")
            ),
        )

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        """Each row's rank. As in an export, a tie goes to the target that is used more."""
        return rank_within(self.question, -scores, self.target)

    def answer_ranks(self, scores: np.ndarray) -> np.ndarray:
        """For each question, the rank of its best-placed right answer; infinity if it has none."""
        best = np.full(len(self.questions), np.inf)
        np.minimum.at(best, self.question[self.is_right], self.ranks(scores)[self.is_right])
        return best


def labelled_directions(directions: Sequence[Direction], labels: Labels) -> list[Direction]:
    """A pair's features serve both its directions, so labels in either one count."""
    both = {str(way): way for direction in directions for way in (direction, direction.reversed())}
    return [way for _, way in sorted(both.items()) if answers_for(way, labels)]


def answers_for(direction: Direction, labels: Labels) -> Answers:
    return labels.answers.get((direction.source.wiki, direction.target.wiki), {})


class Joiner:
    """Joins labels to candidates, and counts the labels that match nothing, by reason."""

    def __init__(self, labels: Labels) -> None:
        self.labels = labels
        self._unmatched: dict[tuple[str, str], Counter[str]] = {}
        self._spellings: dict[str, dict[str, list[int]]] = {}

    def unmatched(self) -> Counter[str]:
        reasons = sum(self._unmatched.values(), self.labels.skipped)
        for wikis, answers in self.labels.answers.items():
            if wikis not in self._unmatched:
                reasons["its wikis are not in this run"] += sum(map(len, answers.values()))
        return +reasons

    def examples(self, direction: Direction) -> Examples:
        return self.join(direction.method, direction.statistics(), *direction.wikis())

    def augmented_examples(self, method: Method, first: Wiki, second: Wiki) -> list[Examples]:
        """Of both directions of a pair, in each of the method's augmentations."""
        found = []
        for wikis in method.augmentations(first, second) if method.augmentations else ():
            statistics = method.statistics(*wikis)
            for source, target in (wikis, wikis[::-1]):
                if (source.name, target.name) in self.labels.answers:
                    examples = self.join(method, statistics, source, target)
                    found.append(replace(examples, weight=examples.weight * AUGMENTATION_WEIGHT))
        return found

    def join(self, method: Method, statistics: Columns, source: Wiki, target: Wiki) -> Examples:
        """A source is asked once, in its most used spelling; any spelling of an answer is right."""
        source_ids, target_ids = self._ids(source), self._ids(target)
        unmatched: Counter[str] = Counter()
        questions: list[Question] = []
        asked, right = [], []
        for title, answers in sorted(self.labels.answers[source.name, target.name].items()):
            if title not in source_ids:
                unmatched["the source title is not in its wiki"] += len(answers)
                continue
            present = answers & target_ids.keys()
            unmatched["the target title is not in its wiki"] += len(answers - present)
            for answer in present:
                right += [
                    (len(questions), self._offered(method, target, n)) for n in target_ids[answer]
                ]
            questions.append(
                Question(source.name, target.name, title, frozenset(answers), bool(present))
            )
            asked.append(self._offered(method, source, source_ids[title][0]))
        self._unmatched[source.name, target.name] = unmatched

        candidates = method.candidates(statistics, source, target, asked)
        order = np.argsort(candidates["source"], kind="stable")
        low, high = (
            np.searchsorted(candidates["source"][order], asked, s) for s in ("left", "right")
        )
        question, nth = expand(high - low)
        rows = order[low[question] + nth]
        chosen = {name: column[rows] for name, column in candidates.items()}
        right_keys = title_pair_key(*np.array(right, np.int64).reshape(-1, 2).T)
        is_right = np.isin(title_pair_key(question, chosen["target"]), right_keys)
        # A common title has thousands of wrong candidates. Capping their total weight evens out
        # the sources and the classes; calibration later restores the true odds.
        wrong = np.maximum(group_sum(question, ~is_right), _WRONG_WEIGHT)
        weight = np.where(is_right, 1, _WRONG_WEIGHT / wrong) * (
            method.emphasis(chosen) if method.emphasis else 1
        )
        pools = chosen.get("source_pools", np.ones(len(rows), np.uint8))
        return Examples(
            questions, question, chosen["target"], method.matrix(chosen), is_right, weight, pools
        )

    @staticmethod
    def _offered(method: Method, wiki: Wiki, number: int) -> int:
        """The id under which a title appears among the candidates."""
        pooled = method.pools_spellings and number < wiki.title_count
        return int(wiki.titles["main_spelling"][number]) if pooled else number

    def _ids(self, wiki: Wiki) -> dict[str, list[int]]:
        """The ids of each labelled title's spellings, among all the titles of the wiki."""
        if wiki.name not in self._spellings:
            labelled: set[str] = set()
            for (source, target), answers in self.labels.answers.items():
                if source == wiki.name:
                    labelled.update(answers)
                if target == wiki.name:
                    labelled.update(*answers.values())
            ids = defaultdict(list)
            titles = TITLES.read(wiki.extraction, "title")["title"].to_pylist()
            for number, folded in enumerate(map(fold, titles)):
                if folded in labelled:
                    ids[folded].append(number)
            self._spellings[wiki.name] = dict(ids)
        return self._spellings[wiki.name]
