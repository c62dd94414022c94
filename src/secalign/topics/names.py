"""A topic's name in one wiki, by the vote of its titles in the hubs."""

from collections.abc import Mapping

import numpy as np

from secalign.arrays import (
    Columns,
    add_up,
    group_max,
    is_first,
    pair_key,
    rank_within,
    split_key,
    take,
)
from secalign.release.schema import CONFIDENT
from secalign.topics.title_links import Titles

_LEAST_VOTE, _OF_THE_BEST = 0.45, 0.7
_RUNNER_UP = 0.6  # of its probability counts for an answer that is not the first
_AGAINST_A_PAGE = 0.7  # the vote that a name needs if the wiki's page on the subject has another


def names(
    titles: Titles, answers: Mapping[int, Columns], clusters: Columns, own_hub: int | None
) -> Columns:
    """`cluster`, `title` and its share of the vote as `sureness`.

    `answers` are each other hub's into this wiki. In each hub, a cluster's most used title votes,
    with the log of its uses. The most used title wins among those that nearly lead.
    """
    weight, ballots = _weights(clusters), [_NO_BALLOTS]
    for hub in np.unique(clusters["hub"]).tolist():
        cluster, own = (column[clusters["hub"] == hub] for column in (clusters["cluster"], weight))
        rows = _itself(len(own)) if hub == own_hub else answers[hub]
        rows = take(rows, own[rows["source"]] > 0)
        share = rows["probability"] * np.where(rows["rank"] == 1, 1, _RUNNER_UP)
        ballots.append(
            {
                "key": pair_key(cluster[rows["source"]], rows["target"]),
                "vote": share * own[rows["source"]],
                "surest": rows["probability"].astype(float),
            }
        )
    found = add_up(ballots, surest=np.maximum)
    cluster, title = split_key(found["key"])
    vote = found["vote"] / np.bincount(clusters["cluster"], weight)[cluster]
    item = clusters["item"][cluster]
    has_other_page = np.isin(item, titles.placement["article_item"])
    has_other_page &= titles.placement["item"][title] != item
    is_fit = (vote >= np.where(has_other_page, _AGAINST_A_PAGE, _LEAST_VOTE)) & titles.can_name[
        title
    ]
    found = take(
        {"cluster": cluster, "title": title, "sureness": vote},
        is_fit & (found["surest"] > CONFIDENT),
    )
    found = take(
        found, found["sureness"] >= _OF_THE_BEST * group_max(found["cluster"], found["sureness"])
    )
    return take(found, rank_within(found["cluster"], found["title"]) == 1)


_NO_BALLOTS = {"key": np.empty(0, np.int64), "vote": np.empty(0), "surest": np.empty(0)}


def _itself(count: int) -> Columns:
    ids = np.arange(count)
    return {"source": ids, "target": ids, "rank": np.ones(count), "probability": np.ones(count)}


def _weights(clusters: Columns) -> np.ndarray:
    """0 for all but each cluster's most used title in each hub."""
    order = np.lexsort((clusters["cluster"], clusters["hub"]))
    leads = order[is_first(clusters["cluster"][order] << 8 | clusters["hub"][order])]
    weight = np.zeros(len(order))
    weight[leads] = np.log1p(clusters["uses"][leads])
    return weight


def is_shared(clusters: Columns) -> np.ndarray:
    """By cluster: whether two hubs have a title in it, or the only hub has."""
    hubs = np.bincount(clusters["cluster"], _weights(clusters) > 0, len(clusters["cluster"]))
    return hubs > clusters["hub"].any()
