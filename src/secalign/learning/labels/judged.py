"""The judged sample: answers from real wikis, and whether an editor would accept each."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.learning.ranker.examples import Asked, Examples, asked_for
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.large_results import gather

OF_PAIRS, OF_TOPICS, OF_WIKIS = "judged.tsv", "judged_topics.tsv", "judged_wikis.tsv"
OF_HUBS, HUB_EVIDENCE = "judged_hubs.tsv", ("best", "support")
OF_TAIL = "judged_tail.tsv"
TOPIC_EVIDENCE = "source_sureness", "target_sureness"
FIT, TEST = "fit", "test"


class Judgement(NamedTuple):
    source_wiki: str
    target_wiki: str
    source: str
    target: str
    acceptable: bool
    stands_for: float  # how many answers; only the test part is weighted


class Judged(NamedTuple):
    """A query for each judgement, with all of its source's candidates."""

    examples: Examples
    rows: np.ndarray  # those that were judged
    acceptable: np.ndarray
    stands_for: np.ndarray


@cache
def rows_of(name: str, part: str) -> list[dict[str, str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        next(file)  # its title
        return [row for row in csv.DictReader(file, delimiter="\t") if row["part"] == part]


def judgements(part: str) -> list[Judgement]:
    return [
        Judgement(
            f"{row['source_language']}wiki",
            f"{row['target_language']}wiki",
            row["source"],
            row["target"],
            row["acceptable"] == "1",
            float(row["stands_for"] or 1),
        )
        for row in rows_of(OF_PAIRS, part)
    ]


def among(directions: Sequence[Direction], part: str) -> list[Judgement]:
    pairs = {frozenset((way.source.wiki, way.target.wiki)) for way in directions}
    return [one for one in judgements(part) if frozenset(one[:2]) in pairs]


def ask(context: Context, directions: Sequence[Direction], wanted: Sequence[Asked]) -> Examples:
    """A query for each, in order. Its title may be of any level."""
    ways = {frozenset((way.source.wiki, way.target.wiki)): way.in_order() for way in directions}
    by_pair = defaultdict(list)
    for number, row in enumerate(wanted):
        by_pair[frozenset(row[:2])].append(number)
    tasks = [
        (partial(asked_for, ways[pair], [wanted[n] for n in numbers]), ways[pair].weight)
        for pair, numbers in by_pair.items()
    ]
    parts = gather(context, tasks)
    order = np.array(
        [some[n] for some, (_, own) in zip(by_pair.values(), parts, strict=True) for n in own]
    )
    joined = Examples.join([examples for examples, _ in parts])
    queries = [joined.queries[at] for at in np.argsort(order)]
    return replace(joined, queries=queries, query=order[joined.query])


def join(context: Context, directions: Sequence[Direction], sample: Sequence[Judgement]) -> Judged:
    """A judgement counts only if its answer is a candidate in these wikis too."""
    examples = ask(context, directions, [(*one[:3], [one.target]) for one in sample])
    rows = np.flatnonzero(examples.is_right)
    found = [sample[number] for number in examples.query[rows]]
    verdicts = np.array([one.acceptable for one in found], bool)
    return Judged(examples, rows, verdicts, np.array([one.stands_for for one in found]))
