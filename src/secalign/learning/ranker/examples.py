"""Labels joined to candidates."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from secalign.arrays import Columns, expand, group_sum, pair_key, rank_within
from secalign.learning.labels.translations import Answers, Labels
from secalign.learning.model import Model
from secalign.methods.method import Method, Reader
from secalign.runtime.direction import Direction
from secalign.sheets import readings
from secalign.store.tables import TITLES
from secalign.store.vocabulary import OutlinedWiki
from secalign.store.wiki import Wiki
from secalign.wikitext.spelling import fold

_WRONG_WEIGHT = 30
_ABSENT = 2**31 - 1  # the id of a title that takes no part

Asked = tuple[str, str, str, Sequence[str]]  # both wikis, a title as it is spelled, and its answers


class Query(NamedTuple):
    """A labelled source title that occurs in its wiki, asked of one target wiki."""

    source_wiki: str
    target_wiki: str
    title: str  # folded, as are the answers
    answers: frozenset[str]
    answerable: bool  # whether an answer occurs anywhere in the target wiki
    uses: int = 0  # of the title at level 2, if it is from labels


class QuerySet(NamedTuple):
    queries: list[Query]
    asked: np.ndarray  # each query's source id
    right: np.ndarray  # rows of (a query's number, the id of one of its answers)


@dataclass
class Examples:
    """A row for each candidate of each query."""

    queries: list[Query]
    query: np.ndarray
    target: np.ndarray
    matrix: np.ndarray
    is_right: np.ndarray
    weight: np.ndarray
    kind: np.ndarray  # how the row came about, for the ablation

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> "Examples":
        offsets = np.cumsum([0] + [len(part.queries) for part in parts])
        return cls(
            [query for part in parts for query in part.queries],
            np.concatenate([p.query + at for p, at in zip(parts, offsets, strict=False)]),
            *(
                np.concatenate([getattr(part, name) for part in parts])
                for name in ("target", "matrix", "is_right", "weight", "kind")
            ),
        )

    def only(self, rows: np.ndarray) -> "Examples":
        """All queries stay."""
        return replace(self, **{n: v[rows] for n, v in vars(self).items() if n != "queries"})

    def reader(self, method: Method) -> Reader:
        """The matrix has all of the method's features, and a model may read only some."""
        at = {name: column for column, name in enumerate(method.feature_names)}
        return lambda names, rows: self.matrix[rows[:, None], [at[name] for name in names]]

    def scored_by(self, model: Model) -> np.ndarray:
        read = self.reader(model.method)
        scores = model.scores(read(model.features, np.arange(len(self.query))))
        return model.method.in_precedence(scores, self.query, read)

    def probabilities(self, model: Model) -> np.ndarray:
        return model.probabilities(self.scored_by(model), self.query, self.reader(model.method))

    def ranks(self, scores: np.ndarray) -> np.ndarray:
        """Each row's rank. As in an export, a tie goes to the target that is used more."""
        return rank_within(self.query, -scores, self.target)

    def answer_ranks(self, scores: np.ndarray) -> np.ndarray:
        """For each query, the rank of its best-placed right answer; infinity if it has none."""
        best = np.full(len(self.queries), np.inf)
        np.minimum.at(best, self.query[self.is_right], self.ranks(scores)[self.is_right])
        return best


def as_exported(probabilities: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Scores that give the order of an export: by probability, and then by the ranker's."""
    return np.unique(probabilities + 1j * scores, return_inverse=True)[1].astype(float)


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
        # Every method is asked the same queries: those of level-2 titles.
        self._at_level_two: dict[str, dict[str, int]] = {}  # with their uses
        self._spellings: dict[str, dict[str, list[int]]] = {}

    def unmatched(self) -> Counter[str]:
        reasons = sum(self._unmatched.values(), self.labels.skipped)
        for wikis, answers in self.labels.answers.items():
            if wikis not in self._unmatched:
                reasons["its wikis are not in this run"] += sum(map(len, answers.values()))
        return +reasons

    def examples(self, direction: Direction) -> Examples:
        wikis = direction.wikis()
        return self.join(direction.method, direction.statistics(*wikis), *wikis)

    def join(self, method: Method, statistics: Columns, source: Wiki, target: Wiki) -> Examples:
        return examples_of(
            method, statistics, source, target, self.query_set(method, source, target)
        )

    def query_set(self, method: Method, source: Wiki, target: Wiki) -> QuerySet:
        """A source is asked once, in its most used spelling; any spelling of an answer is right."""
        source_ids, target_ids = self._ids(source), self._ids(target)
        unmatched: Counter[str] = Counter()
        queries: list[Query] = []
        asked, right = [], []
        for title, answers in sorted(self.labels.answers[source.name, target.name].items()):
            if title not in self._at_level_two[source.name]:
                unmatched["the source title is not in its wiki"] += len(answers)
                continue
            present = answers & self._at_level_two[target.name].keys()
            unmatched["the target title is not in its wiki"] += len(answers - present)
            for answer in answers & target_ids.keys():
                right += [
                    (len(queries), self._offered(method, target, n)) for n in target_ids[answer]
                ]
            known = frozenset(answers), bool(present), self._at_level_two[source.name][title]
            queries.append(Query(source.name, target.name, title, *known))
            asked.append(self._offered(method, source, source_ids[title][0]))
        self._unmatched[source.name, target.name] = unmatched
        return QuerySet(queries, np.array(asked, int), np.array(right, int).reshape(-1, 2))

    @staticmethod
    def _offered(method: Method, wiki: Wiki, number: int) -> int:
        """The id under which a title appears among the candidates."""
        pooled = method.pools_spellings and number != _ABSENT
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
            level_two = TITLES.lazy_columns(wiki.extraction)
            ids = _numbers_of(level_two["title"], labelled)
            uses = {title: int(level_two["count"][own].sum()) for title, own in ids.items()}
            self._at_level_two[wiki.name] = uses
            if isinstance(wiki, OutlinedWiki):
                ids = {title: [_ABSENT] for title in ids} | _numbers_of(
                    wiki.titles["title"], labelled
                )
            self._spellings[wiki.name] = ids
        return self._spellings[wiki.name]


def _numbers_of(titles: Iterable[str], wanted: set[str]) -> dict[str, list[int]]:
    numbers, sought = defaultdict(list), {text for title in wanted for text in readings(title)}
    for number, folded in enumerate(map(fold, titles)):
        if folded in sought:
            numbers[folded].append(number)
    return {t: numbers[text] for t in wanted for text in reversed(readings(t)) if text in numbers}


def asked_for(way: Direction, wanted: Sequence[Asked]) -> tuple[Examples, list[int]]:
    """A query for each of those that are of this pair of wikis, and their numbers in `wanted`."""
    wikis, parts, numbers = way.wikis(), [], []
    statistics = way.statistics(*wikis)
    for source, target in (wikis, wikis[::-1]):
        own = [n for n, row in enumerate(wanted) if row[:2] == (source.name, target.name)]
        ours, theirs = (
            dict(zip(w.titles["title"], w.titles["main_spelling"], strict=True))
            for w in (source, target)
        )
        rows = [wanted[number] for number in own]
        queries = [Query(*r[:2], fold(r[2]), frozenset(map(fold, r[3])), True) for r in rows]
        right = [(at, theirs[a]) for at, row in enumerate(rows) for a in row[3] if a in theirs]
        sources = np.array([ours.get(row[2], -1) for row in rows], int)
        query_set = QuerySet(queries, sources, np.array(right, int).reshape(-1, 2))
        parts.append(examples_of(way.method, statistics, source, target, query_set))
        numbers += own
    return Examples.join(parts), numbers


def examples_of(
    method: Method, statistics: Columns, source: Wiki, target: Wiki, query_set: QuerySet
) -> Examples:
    queries, asked, right = query_set
    candidates = method.candidates(statistics, source, target, asked)
    order = np.argsort(candidates["source"], kind="stable")
    low, high = (np.searchsorted(candidates["source"][order], asked, s) for s in ("left", "right"))
    query, nth = expand(high - low)
    rows = order[low[query] + nth]
    chosen = {name: column[rows] for name, column in candidates.items()}
    right_keys = pair_key(*right.T)
    is_right = np.isin(pair_key(query, chosen["target"]), right_keys)
    # A common title has thousands of wrong candidates. Capping their total weight evens out
    # the sources and the classes; calibration later restores the true odds.
    wrong = np.maximum(group_sum(query, ~is_right), _WRONG_WEIGHT)
    weight = np.where(is_right, 1, _WRONG_WEIGHT / wrong) * (
        method.emphasis(chosen) if method.emphasis else 1
    )
    kind = np.full(len(rows), "labelled", object)
    return Examples(
        queries,
        query,
        chosen["target"],
        method.matrix(chosen, source, target),
        is_right,
        weight,
        kind,
    )
