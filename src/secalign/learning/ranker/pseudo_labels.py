"""What a pair of wikis can teach beyond its labels.

Confident, mutual matches serve as pseudo-labels. Those and the labels are also shown with an
augmented wiki, and without the right answer, which teaches that a title may have no counterpart.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from secalign.arrays import Columns, expand, take
from secalign.digests import fingerprint
from secalign.learning.ranker.examples import Examples, Joiner, Query, QuerySet, examples_of
from secalign.methods.method import Method
from secalign.runtime.direction import Direction
from secalign.store.wiki import Wiki
from secalign.wikitext.spelling import fold

MAX_MINED_PAIRS, MAX_MINED_TITLES = 32, 150
_WRONG_ROWS_AS_ONE = 4
WEIGHTS = {"labelled": 1.0, "mined": 0.12, "augmented": 0.2, "removed": 0.3}


def unlabelled_pairs(
    directions: Sequence[Direction], labelled: Sequence[Direction]
) -> list[Direction]:
    """A bounded number: each wiki with the largest, and then with the next in size."""
    ways = {frozenset((way.source.wiki, way.target.wiki)): way for way in directions}
    weights: dict[str, float] = {}
    for pair, way in ways.items():
        for wiki in pair:
            weights[wiki] = weights.get(wiki, 0) + way.weight
    wikis = sorted(weights, key=lambda wiki: (-round(weights[wiki]), wiki))
    taken = {frozenset((way.source.wiki, way.target.wiki)) for way in labelled}
    wanted = [(wikis[0], wiki) for wiki in wikis[1:]] + list(
        zip(wikis[1::2], wikis[2::2], strict=False)
    )
    found = [ways[pair] for pair in map(frozenset, wanted) if pair in ways and pair not in taken]
    evenly = np.unique(np.linspace(0, len(found) - 1, min(len(found), MAX_MINED_PAIRS)).astype(int))
    return [found[number] for number in evenly]


def is_reserved(folded: str) -> bool:
    """A third of all titles are never mined, so that any labels leave something to test on."""
    return int(fingerprint(["reserved", folded]), 16) % 3 == 0


def extra_examples(way: Direction, joiner: Joiner, withheld: Collection[str]) -> list[Examples]:
    """Of both directions, but for the labels as they are. `withheld` titles are never mined."""
    method, clean = way.method, way.wikis()
    assert method.self_training
    statistics = method.statistics(*clean)
    mined = list(_mined(method, statistics, *clean, withheld))
    found = list(_examples_with(method, statistics, clean, clean, joiner, mined))
    for wikis in method.self_training.augmentations(*clean):
        found += _examples_with(method, method.statistics(*wikis), wikis, clean, joiner, mined)
    return list(map(_thinned, found))


def without_answers(way: Direction, joiner: Joiner) -> Examples:
    """Its labelled sources, as if the target wiki had neither their answers nor any synonym."""
    source, target = way.wikis()
    query_set, side = joiner.query_set(way.method, source, target), int(way.source > way.target)
    rest = _without_answers(way.method, way.statistics(source, target), query_set, target, side)
    return examples_of(way.method, rest, source, target, query_set)


def _examples_with(
    method: Method,
    statistics: Columns,
    wikis: tuple[Wiki, Wiki],
    clean: tuple[Wiki, Wiki],
    joiner: Joiner,
    mined: Sequence[QuerySet],
) -> Iterator[Examples]:
    state = [] if wikis is clean else ["augmented"]
    for side, (source, target) in enumerate((wikis, wikis[::-1])):
        query_sets = {"mined": mined[side]}
        if (source.name, target.name) in joiner.labels.answers:
            query_sets["labelled"] = joiner.query_set(method, source, target)
        for origin, query_set in query_sets.items():
            if state or origin == "mined":
                yield _tagged(
                    examples_of(method, statistics, source, target, query_set), origin, *state
                )
            rest = _without_answers(method, statistics, query_set, clean[1 - side], side)
            removed = examples_of(method, rest, source, target, query_set)
            yield _tagged(removed, origin, *state, "removed")


def _tagged(examples: Examples, *tags: str) -> Examples:
    weight = examples.weight * np.prod([WEIGHTS[tag] for tag in tags])
    return replace(examples, weight=weight, kind=np.full(len(weight), " ".join(tags), object))


def _thinned(examples: Examples) -> Examples:
    """Wrong rows are so many that a share of them, made heavier, teaches as much."""
    drawn = np.random.default_rng(0).integers(_WRONG_ROWS_AS_ONE, size=len(examples.weight)) == 0
    weight = np.where(examples.is_right, 1, _WRONG_ROWS_AS_ONE) * examples.weight
    return replace(examples, weight=weight).only(examples.is_right | drawn)


def _mined(
    method: Method, statistics: Columns, first: Wiki, second: Wiki, withheld: Collection[str]
) -> Iterator[QuerySet]:
    """For each direction: the commonest matches, and an even spread of the rest."""
    assert method.self_training
    sure = take(statistics, method.self_training.confident(statistics, first, second))
    ids = sure["first"], sure["second"]
    titles = [
        list(map(fold, w.titles["title"][at])) for w, at in zip((first, second), ids, strict=True)
    ]
    free = [
        n
        for n, both in enumerate(zip(*titles, strict=True))
        if not any(is_reserved(t) or t in withheld for t in both)
    ]
    half = MAX_MINED_TITLES // 2
    free = free[:half] + free[half:][:: 1 + len(free[half:]) // half]
    for a, b in ((0, 1), (1, 0)):
        names = (first.name, second.name)[a], (first.name, second.name)[b]
        queries = [Query(*names, titles[a][n], frozenset([titles[b][n]]), True) for n in free]
        yield QuerySet(queries, ids[a][free], np.column_stack([np.arange(len(free)), ids[b][free]]))


def _without_answers(
    method: Method, statistics: Columns, query_set: QuerySet, clean_target: Wiki, source_side: int
) -> Columns:
    """As if the target wiki had neither the answers nor their synonyms."""
    assert method.self_training
    sources, targets = (statistics["first"], statistics["second"])[:: 1 - 2 * source_side]
    right = query_set.right[query_set.right[:, 1] < len(clean_target.titles["title"])]
    asked, order = query_set.asked[right[:, 0]], np.argsort(sources, kind="stable")
    low, high = (np.searchsorted(sources[order], asked, side) for side in ("left", "right"))
    answer, nth = expand(high - low)
    rows, answers, gone = order[low[answer] + nth], right[answer, 1], np.zeros(len(sources), bool)
    is_synonym = method.self_training.synonyms(clean_target, answers, targets[rows])
    gone[rows[is_synonym | (answers == targets[rows])]] = True
    return take(statistics, ~gone)
