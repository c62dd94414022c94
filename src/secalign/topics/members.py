"""Which cluster each of one wiki's titles belongs to, from its links to the hubs alone."""

from collections.abc import Mapping

import numpy as np

from secalign.arrays import (
    Columns,
    add_up,
    distinct,
    expand,
    is_first,
    look_up,
    pair_key,
    rank_within,
    split_key,
    take,
)
from secalign.topics.names import is_shared
from secalign.topics.title_links import JOINED, Titles

_BEYOND_DOUBT, _SYNONYM = 0.75, 0.5
_OUTNUMBERING = 5  # times its cluster's uses in all hubs
_BY_USE = 0.02  # in sureness, for each e-fold of a cluster's uses
_COMPARED = 64  # of the titles that would join one cluster; the rest are left out


def members(
    titles: Titles, links: Mapping[int, Columns], clusters: Columns, own_hub: int | None
) -> Columns:
    """`title`, `cluster` and `sureness`. `links` are by hub, and `own_hub` is the wiki's number."""
    found = mean_links(links, clusters, "strength")
    if own_hub is not None:
        own = clusters["cluster"][clusters["hub"] == own_hub]
        ids = np.arange(len(own))
        # A title that no other hub's has joined is its cluster's anchor, and so is sure.
        is_alone = ~np.isin(own, clusters["cluster"][clusters["hub"] != own_hub])
        sureness = look_up(
            pair_key(found["title"], found["cluster"]), found["sureness"], pair_key(ids, own), 0
        )
        return {"title": ids, "cluster": own, "sureness": np.where(is_alone, 1, sureness)}
    # A title that is alone in its hub has no witness, and so needs a stronger link.
    is_alone = ~is_shared(clusters)[found["cluster"]]
    is_sure = found["sureness"] >= np.where(is_alone, _BEYOND_DOUBT, JOINED)
    is_sure &= is_plausible(titles.uses, found, clusters)
    found, is_alone = take(found, is_sure), is_alone[is_sure]
    uses = np.bincount(clusters["cluster"], clusters["uses"])[found["cluster"]]
    order = is_alone, -np.round(found["sureness"] + _BY_USE * np.log(uses), 3), found["cluster"]
    found = take(found, rank_within(found["title"], *order) == 1)
    return _without_clashes(titles, found)


def with_synonyms(
    titles: Titles, found: Columns, links: Mapping[int, Columns], clusters: Columns
) -> Columns:
    """A rare synonym is answered with a topic's titles, though none of them is answered with it."""
    more = mean_links(links, clusters, "forwards")
    uses = np.bincount(clusters["cluster"], clusters["uses"])
    own = np.zeros(len(titles))
    own[found["title"]] = uses[found["cluster"]] * is_shared(clusters)[found["cluster"]]
    is_fit = (more["sureness"] >= _SYNONYM) & is_shared(clusters)[more["cluster"]]
    is_fit &= uses[more["cluster"]] > _OUTNUMBERING * own[more["title"]]
    more = take(more, is_fit & is_plausible(titles.uses, more, clusters))
    more = take(more, rank_within(more["title"], -more["sureness"], more["cluster"]) == 1)
    lead = np.full(len(clusters["cluster"]), len(titles))
    np.minimum.at(lead, found["cluster"], found["title"])
    rivals = np.where(lead[more["cluster"]] < len(titles), lead[more["cluster"]], more["title"])
    more = take(more, ~titles.are_apart(more["title"], rivals))
    found = take(found, ~np.isin(found["title"], more["title"]))
    return {name: np.r_[found[name], more[name]] for name in found}


def is_plausible(uses: np.ndarray, found: Columns, clusters: Columns) -> np.ndarray:
    """A title far commoner than its cluster is more likely a subject that the hubs lack."""
    in_hubs = np.bincount(clusters["cluster"], clusters["uses"])[found["cluster"]]
    is_beyond_doubt = (found["sureness"] >= _BEYOND_DOUBT) & is_shared(clusters)[found["cluster"]]
    return (uses[found["title"]] <= _OUTNUMBERING * in_hubs) | is_beyond_doubt


def mean_links(links: Mapping[int, Columns], clusters: Columns, measure: str) -> Columns:
    """The mean, over a cluster's hubs, of a title's strongest link to its titles there."""
    batches: list[Columns] = [{"key": np.empty(0, np.int64), "strength": np.empty(0, np.float32)}]
    hubs_of = np.zeros(len(clusters["cluster"]), int)
    for hub, found in links.items():
        theirs = clusters["cluster"][clusters["hub"] == hub]
        hubs_of[distinct(theirs)] += 1
        rows = {"key": pair_key(found["ours"], theirs[found["theirs"]]), "strength": found[measure]}
        batches.append(add_up([rows], strength=np.maximum))
    total = add_up(batches)
    title, cluster = split_key(total["key"])
    return {"title": title, "cluster": cluster, "sureness": total["strength"] / hubs_of[cluster]}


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
