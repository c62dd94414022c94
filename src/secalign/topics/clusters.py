"""Cluster the hubs' titles. Every other wiki's titles then join those clusters on their own."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from secalign.arrays import Columns, look_up
from secalign.topics.title_links import JOINED, Titles, in_steps

Cluster = dict[int, list[int]]  # by hub: its titles' ids, the most used first


class _Clustering:
    """A node is a hub's title, numbered after those of the hubs before it."""

    def __init__(self, hubs: Sequence[Titles], links: Mapping[tuple[int, int], Columns]) -> None:
        self.hubs, self.starts = hubs, np.cumsum([0, *map(len, hubs)]).tolist()
        keys = [
            (self.starts[a] + found["ours"]) << 32 | self.starts[b] + found["theirs"]
            for (a, b), found in links.items()
        ]
        self.keys = np.concatenate([np.empty(0, np.int64), *keys])
        order = np.argsort(self.keys)
        strengths = np.concatenate(
            [np.empty(0, np.float32), *(found["strength"] for found in links.values())]
        )
        self.keys, self.strengths = self.keys[order], strengths[order]
        self.root = np.arange(self.starts[-1])
        self.item = np.concatenate([hub.placement["item"] for hub in hubs])
        self._clusters: dict[int, Cluster] = {}

    def cluster(self, root: int) -> Cluster:
        if root in self._clusters:
            return self._clusters[root]
        hub = int(np.searchsorted(self.starts, root, "right")) - 1
        return {hub: [root - self.starts[hub]]}

    def try_to_join(self, one: int, other: int) -> bool:
        items, ours, theirs = self.item[[one, other]], self.cluster(one), self.cluster(other)
        if items.all() and items[0] != items[1]:
            return False
        if self._strength(ours, theirs) < JOINED or self._clash(ours, theirs):
            return False
        kept, gone = sorted((one, other))
        self._clusters.pop(gone, None)
        joined = self._clusters[kept] = {
            h: sorted(ours.get(h, []) + theirs.get(h, [])) for h in ours | theirs
        }
        self.root[[self.starts[h] + title for h in joined for title in joined[h]]] = kept
        self.item[kept] = items.max()
        return True

    def _strength(self, ours: Cluster, theirs: Cluster) -> float:
        """The mean between their hubs' most used titles."""
        usual = ([(h, self.starts[h] + side[h][0]) for h in side] for side in (ours, theirs))
        keys = [min(a, b) << 32 | max(a, b) for (g, a), (h, b) in product(*usual) if g != h]
        return float(look_up(self.keys, self.strengths, np.array(keys), 0).mean())

    def _clash(self, ours: Cluster, theirs: Cluster) -> bool:
        return any(
            self.hubs[hub].are_apart(*np.array(list(product(ours[hub], theirs[hub]))).T).any()
            for hub in ours.keys() & theirs.keys()
        )


def cluster(hubs: Sequence[Titles], links: Mapping[tuple[int, int], Columns]) -> Columns:
    """For each of the hubs' titles in turn: its `hub`, its `cluster`, and the cluster's `item`.

    `links` are by two hubs' numbers, the lower first. The strongest links are tried first, and
    of about equal ones, those of the best hub's commonest titles.
    """
    state = _Clustering(hubs, links)
    strong = np.flatnonzero(state.strengths >= JOINED)
    order = np.argsort(-in_steps(state.strengths[strong]), kind="stable")
    for key in state.keys[strong[order]].tolist():
        one, other = int(state.root[key >> 32]), int(state.root[key & 2**32 - 1])
        if one != other:
            state.try_to_join(one, other)
    hub = np.repeat(np.arange(len(hubs)), list(map(len, hubs)))
    return {"hub": hub, "cluster": state.root, "item": state.item[state.root]}
