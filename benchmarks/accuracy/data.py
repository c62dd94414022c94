"""Examples for the study, and scores from models that never saw their sources."""

import csv
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from secalign.learning import fitting, pseudo_labels, trainer
from secalign.learning.examples import (
    Examples,
    Joiner,
    Query,
    QuerySet,
    examples_of,
    labelled_directions,
)
from secalign.learning.labels import Labels, read_labels
from secalign.methods.method import Method
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.wikitext.spelling import fold

HERE = Path(__file__).parent


def read_table(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8") as file:
        next(file)
        return list(csv.DictReader(file, delimiter="\t"))


def small_wiki_labels() -> Labels:
    return read_labels(HERE / "small_wikis.tsv")


def through_english(labels: Labels, wikis: tuple[str, str]) -> Labels:
    """Two small wikis' titles for the same English one translate each other."""
    return Labels(labels.origin).add(
        (source, target, title, answer)
        for source, target in permutations(wikis)
        for english, titles in labels.answers["enwiki", source].items()
        for title in titles
        for answer in labels.answers["enwiki", target].get(english, ())
    )


def tested(directions: Sequence[Direction], labels: Labels) -> Examples:
    joiner = Joiner(labels)
    return Examples.join([joiner.examples(way) for way in labelled_directions(directions, labels)])


def taught(context: Context, directions: Sequence[Direction], labels: Labels) -> Examples:
    """All that `secalign train` learns from."""
    labelled = labelled_directions(directions, labels)
    others = (
        pseudo_labels.unlabelled_pairs(directions, labelled)
        if labelled[0].method.self_training
        else []
    )
    more = trainer.more_examples(context, [*labelled, *others], Joiner(labels))
    return Examples.join([tested(directions, labels), *more])


def asked(
    directions: Sequence[Direction], wanted: Sequence[tuple[str, str, str, list[str]]]
) -> Examples:
    """A query for each (source wiki, target wiki, title, answers), of any level, in order."""
    by_name, numbers = {str(way): way for way in directions}, defaultdict(list)
    for number, (source, target, *_) in enumerate(wanted):
        numbers[f"{source}-{target}"].append(number)
    parts = []
    for name, some in numbers.items():
        way = by_name[name]
        wikis = way.wikis()
        ids = [dict(zip(w.titles["title"], w.titles["main_spelling"], strict=True)) for w in wikis]
        rows = [wanted[number] for number in some]
        queries = [Query(*r[:2], fold(r[2]), frozenset(map(fold, r[3])), True) for r in rows]
        right = [(at, ids[1][a]) for at, row in enumerate(rows) for a in row[3] if a in ids[1]]
        sources = np.array([ids[0].get(row[2], -1) for row in rows])
        query_set = QuerySet(queries, sources, np.array(right, int).reshape(-1, 2))
        parts.append(examples_of(way.method, way.statistics(*wikis), *wikis, query_set))
    joined, order = Examples.join(parts), np.concatenate(list(numbers.values()))
    queries = [joined.queries[at] for at in np.argsort(order)]
    return replace(joined, queries=queries, query=order[joined.query])


def unseen_scores(
    method: Method, taught: Examples, tests: Mapping[str, Examples]
) -> dict[str, np.ndarray]:
    """Raw scores for each test's rows, by models that saw their sources in no language."""
    every = Examples.join(list(tests.values()))
    scores = fitting.cross_validate(method, every, taught, fitting.folds_by_meaning)
    ends = np.cumsum([0, *(len(test.query) for test in tests.values())])
    return {
        name: scores[start:stop] for name, (start, stop) in zip(tests, pairwise(ends), strict=True)
    }
