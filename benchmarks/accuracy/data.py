"""Examples for the study, and scores from models that never saw their sources."""

import csv
from collections.abc import Mapping, Sequence
from itertools import pairwise, permutations
from pathlib import Path

import numpy as np

from secalign.learning import trainer
from secalign.learning.labels.translations import Labels, read_labels
from secalign.learning.ranker import boosting, pseudo_labels
from secalign.learning.ranker.examples import (
    Examples,
    Joiner,
    labelled_directions,
)
from secalign.methods.method import Method
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction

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


def unseen_scores(
    method: Method, taught: Examples, tests: Mapping[str, Examples]
) -> dict[str, np.ndarray]:
    """Raw scores for each test's rows, by models that saw their sources in no language."""
    every = Examples.join(list(tests.values()))
    [scores] = boosting.cross_validate(method, every, taught, split=boosting.folds_by_meaning)
    ends = np.cumsum([0, *(len(test.query) for test in tests.values())])
    return {
        name: scores[start:stop] for name, (start, stop) in zip(tests, pairwise(ends), strict=True)
    }
