"""One subject is one topic: clusters that the hubs call by the same names are merged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from secalign.arrays import Columns, rank_within, take
from secalign.topics.clusters import with_items
from secalign.topics.names import is_shared, names
from secalign.topics.title_links import Titles

_AGREEING = 0.5  # of the hubs that name both
_RIVALS = 12  # of the clusters that share one name, the largest are compared

Names = dict[int, int]  # by hub: a title's id


def merged(
    hubs: Sequence[Titles], answers: Mapping[tuple[int, int], Columns], clusters: Columns
) -> Columns:
    """`answers` are by source and target hub."""
    root, shared = np.arange(len(clusters["cluster"])), is_shared(clusters)
    uses, starts = (
        np.bincount(clusters["cluster"], clusters["uses"]),
        np.cumsum([0, *map(len, hubs)]),
    )
    called: dict[int, Names] = defaultdict(dict)
    sharing = defaultdict(list)
    for number, hub in enumerate(hubs):
        into = {other: answers[other, number] for other in range(len(hubs)) if other != number}
        found = names(hub, into, clusters, number)
        found = take(found, shared[found["cluster"]])
        for cluster, title in zip(found["cluster"].tolist(), found["title"].tolist(), strict=True):
            called[cluster][number] = title
            sharing[number, title].append(cluster)
        # A name that no other hub's title has joined belongs to what it names best.
        found = take(found, rank_within(found["title"], -found["sureness"], found["cluster"]) == 1)
        own = clusters["cluster"][starts[number] + found["title"]]
        root[own[~shared[own]]] = found["cluster"][~shared[own]]

    def largest_first(cluster: int) -> tuple[float, int]:
        return -uses[cluster], cluster

    larger = defaultdict(set)
    for some in sharing.values():
        for one, other in combinations(sorted(some, key=largest_first)[:_RIVALS], 2):
            larger[other].add(one)
    for cluster in sorted(larger, key=largest_first):
        # Only into one that stands itself, so that no chain leads from a subject to another.
        rivals = sorted((one for one in larger[cluster] if root[one] == one), key=largest_first)
        homes = {hub: clusters["cluster"][starts[hub] + t] for hub, t in called[cluster].items()}
        shares = {
            one: _agreement(
                hubs, called[one], called[cluster], {h for h in homes if homes[h] == one}
            )
            for one in rivals
        }
        if shares and max(shares.values()):
            root[cluster] = max(shares, key=shares.__getitem__)
    return with_items(hubs, clusters | {"cluster": root[root[clusters["cluster"]]]})


def _agreement(hubs: Sequence[Titles], ours: Names, theirs: Names, members: set[int]) -> float:
    """0 unless they are one subject. In the hubs of `members`, their name is one of our titles."""
    both = ours.keys() & theirs
    differing = [hub for hub in both if ours[hub] != theirs[hub] and hub not in members]
    if (share := 1 - len(differing) / len(both)) < _AGREEING or len(both) - len(differing) < 2:
        return 0
    pairs = [(hubs[hub], np.array([ours[hub]]), np.array([theirs[hub]])) for hub in differing]
    if any(hub.differ_in_numbers(one, other)[0] for hub, one, other in pairs):
        return 0
    apart = sum(hub.are_apart(one, other)[0] for hub, one, other in pairs)
    return share if 2 * apart < len(both) else 0
