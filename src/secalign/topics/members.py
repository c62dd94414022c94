"""Which cluster each of one wiki's titles belongs to, from its links to the hubs alone."""

from collections.abc import Mapping

import numpy as np

from secalign.arrays import Columns, add_up, distinct, expand, is_first, look_up, rank_within, take
from secalign.topics.title_links import JOINED, Titles, in_steps

_COMPARED = 64  # of the titles that would join one cluster; the rest are left out


def members(
    titles: Titles, links: Mapping[int, Columns], clusters: Columns, own_hub: int | None
) -> Columns:
    """`title`, `cluster` and `sureness`. `links` are by hub, and `own_hub` is the wiki's number."""
    found = _sureness(links, clusters, own_hub)
    if own_hub is not None:
        own = clusters["cluster"][clusters["hub"] == own_hub]
        ids = np.arange(len(own))
        # A title that no other hub's has joined is its cluster's anchor, and so is sure.
        is_alone = ~np.isin(own, clusters["cluster"][clusters["hub"] != own_hub])
        sureness = look_up(
            found["title"] << 32 | found["cluster"], found["sureness"], ids << 32 | own, 0
        )
        return {"title": ids, "cluster": own, "sureness": np.where(is_alone, 1, sureness)}
    ours, theirs = titles.placement["item"][found["title"]], clusters["item"][found["cluster"]]
    found = take(
        found, (found["sureness"] >= JOINED) & ((ours == theirs) | (ours == 0) | (theirs == 0))
    )
    found = take(
        found, rank_within(found["title"], -in_steps(found["sureness"]), found["cluster"]) == 1
    )
    return _without_clashes(titles, found)


def _sureness(links: Mapping[int, Columns], clusters: Columns, own_hub: int | None) -> Columns:
    """The mean, over a cluster's hubs, of a title's strongest link to its titles there."""
    batches: list[Columns] = [{"key": np.empty(0, np.int64), "strength": np.empty(0, np.float32)}]
    hubs_of = np.zeros(len(clusters["cluster"]), int)
    for hub, found in links.items():
        theirs = clusters["cluster"][clusters["hub"] == hub]
        hubs_of[distinct(theirs)] += 1
        rows = {"key": found["ours"] << 32 | theirs[found["theirs"]], "strength": found["strength"]}
        batches.append(add_up([rows], strength=np.maximum))
    total = add_up(batches)
    cluster = total["key"] & 2**32 - 1
    return {
        "title": total["key"] >> 32,
        "cluster": cluster,
        "sureness": total["strength"] / hubs_of[cluster],
    }


def _without_clashes(titles: Titles, found: Columns) -> Columns:
    """Of two titles that must stay apart, the surer one joins."""
    found = take(found, np.lexsort((found["title"], -found["sureness"], found["cluster"])))
    nth = expand(np.diff(np.r_[np.flatnonzero(is_first(found["cluster"])), len(found["cluster"])]))[
        1
    ]
    found, nth = take(found, nth < _COMPARED), nth[nth < _COMPARED]
    later, before = expand(nth)
    earlier, is_kept = later - nth[later] + before, np.ones(len(nth), bool)
    for some in np.array_split(np.arange(len(later)), 1 + len(later) // 2**14):
        clashing = some[
            titles.are_apart(*(found["title"][rows[some]] for rows in (later, earlier)))
        ]
        for one, rival in zip(later[clashing].tolist(), earlier[clashing].tolist(), strict=True):
            is_kept[one] &= not is_kept[rival]
    return take(found, is_kept)
