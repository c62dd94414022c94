"""Cluster the hubs' titles. Every other wiki's titles then join those clusters on their own."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from secalign.arrays import Columns, add_up, look_up, pair_key, rank_within, split_key, take
from secalign.topics.title_links import JOINED, Titles, in_steps

Cluster = dict[int, list[int]]  # by hub: its titles' ids, the most used first


class _Clustering:
    """A node is a hub's title, numbered after those of the hubs before it."""

    def __init__(self, hubs: Sequence[Titles], links: Mapping[tuple[int, int], Columns]) -> None:
        self.hubs, self.starts = hubs, np.cumsum([0, *map(len, hubs)]).tolist()
        keys = [
            pair_key(self.starts[a] + found["ours"], self.starts[b] + found["theirs"])
            for (a, b), found in links.items()
        ]
        self.keys = np.concatenate([np.empty(0, np.int64), *keys])
        order = np.argsort(self.keys)
        strengths = np.concatenate(
            [np.empty(0, np.float32), *(found["strength"] for found in links.values())]
        )
        self.keys, self.strengths = self.keys[order], strengths[order]
        self.root = np.arange(self.starts[-1])
        self._clusters: dict[int, Cluster] = {}

    def cluster(self, root: int) -> Cluster:
        if root in self._clusters:
            return self._clusters[root]
        hub = int(np.searchsorted(self.starts, root, "right")) - 1
        return {hub: [root - self.starts[hub]]}

    def try_to_join(self, one: int, other: int) -> bool:
        ours, theirs = self.cluster(one), self.cluster(other)
        if self._strength(ours, theirs) < JOINED or self._clash(ours, theirs):
            return False
        kept, gone = sorted((one, other))
        self._clusters.pop(gone, None)
        joined = self._clusters[kept] = {
            h: sorted(ours.get(h, []) + theirs.get(h, [])) for h in ours | theirs
        }
        self.root[[self.starts[h] + title for h in joined for title in joined[h]]] = kept
        return True

    def _strength(self, ours: Cluster, theirs: Cluster) -> float:
        """The mean between their hubs' most used titles."""
        usual = ([(h, self.starts[h] + side[h][0]) for h in side] for side in (ours, theirs))
        pairs = np.sort([(a, b) for (g, a), (h, b) in product(*usual) if g != h])
        return float(look_up(self.keys, self.strengths, pair_key(*pairs.T), 0).mean())

    def _clash(self, ours: Cluster, theirs: Cluster) -> bool:
        """Whether half of the hubs that have both keep their most used titles apart. One wiki's
        habit, such as "Références" under "Notes et références", parts no others."""
        both = [
            (self.hubs[hub], np.array(ours[hub][:1]), np.array(theirs[hub][:1]))
            for hub in ours.keys() & theirs.keys()
        ]
        if any(hub.differ_in_numbers(one, other)[0] for hub, one, other in both):
            return True
        apart = sum(hub.are_apart(one, other)[0] for hub, one, other in both)
        return bool(apart) and 2 * apart >= len(both)


def cluster(hubs: Sequence[Titles], links: Mapping[tuple[int, int], Columns]) -> Columns:
    """For each of the hubs' titles in turn: its `hub`, `uses` and `cluster`, and that one's `item`.

    `links` are by two hubs' numbers, the lower first. The strongest links are tried first, and
    of about equal ones, those of the best hub's commonest titles.
    """
    state = _Clustering(hubs, links)
    strong = np.flatnonzero(state.strengths >= JOINED)
    order = np.argsort(-in_steps(state.strengths[strong]), kind="stable")
    for first, second in zip(*split_key(state.keys[strong[order]]), strict=True):
        one, other = int(state.root[first]), int(state.root[second])
        if one != other:
            state.try_to_join(one, other)
    hub = np.repeat(np.arange(len(hubs)), list(map(len, hubs)))
    uses = np.concatenate([one.uses for one in hubs])
    return with_items(hubs, {"hub": hub, "uses": uses, "cluster": state.root})


def with_items(hubs: Sequence[Titles], clusters: Columns) -> Columns:
    """A cluster's item is the one that most of its titles name, and then the most used."""
    own = np.concatenate([hub.placement["item"] for hub in hubs])
    items, which = np.unique(own, return_inverse=True)
    votes = {
        "key": pair_key(clusters["cluster"], which),
        "titles": np.ones(len(own)),
        "uses": clusters["uses"],
    }
    found = add_up([take(votes, own > 0)])
    voting, named = split_key(found["key"])
    wins = rank_within(voting, -found["titles"], -found["uses"]) == 1
    item = look_up(voting[wins], items[named[wins]], clusters["cluster"], 0)
    return clusters | {"item": item}
