"""The further topics that a title counts for, without naming them or taking their verdicts."""

import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from secalign.arrays import Columns, add_up, pair_key, rank_within, split_key, take, unit
from secalign.topics.members import is_plausible, mean_links
from secalign.topics.title_links import Titles

_NARROWER = 0.3  # the mean probability with which the hubs give it a topic's titles
_ALIKE = 0.36  # the cosine between a title and one that it holds; "Life cycle" is far from "Life"
_LONGEST = 4  # words, of a title that is looked for in others
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]|[^\s,;:/()·・、，&\u3040-\u9fff]+")


def parts(
    texts: Sequence[str],
    titles: Titles,
    known: Columns,
    links: Mapping[int, Columns],
    clusters: Columns,
) -> Columns:
    """`title`, `cluster` and `sureness`. `known` are the titles that have a topic of several hubs.

    A compound counts for its parts, and a title for a larger topic that the hubs answer it with.
    """
    cluster_of = np.full(len(texts), -1)
    cluster_of[known["title"]] = known["cluster"]
    broader = mean_links(links, clusters, "forwards")
    uses, own = np.bincount(clusters["cluster"], clusters["uses"]), cluster_of[broader["title"]]
    is_wider = (own < 0) | (uses[broader["cluster"]] > uses[own])
    broader = take(broader, is_wider & (broader["sureness"] >= _NARROWER))
    broader = take(broader, is_plausible(titles.uses, broader, clusters))
    broader = take(
        broader, rank_within(broader["title"], -broader["sureness"], broader["cluster"]) == 1
    )
    whole, part = (
        np.array(list(_held(texts, cluster_of >= 0, titles.can_name)), int).reshape(-1, 2).T
    )
    likeness = np.einsum(
        "nd,nd->n", *(unit(titles.placement["own"][at].astype(np.float32)) for at in (whole, part))
    )
    held = {"title": whole, "cluster": cluster_of[part], "sureness": likeness.astype(float)}
    held = take(held, (likeness >= _ALIKE) & (cluster_of[whole] != cluster_of[part]))
    found = add_up(
        [
            {"key": pair_key(one["title"], one["cluster"]), "sureness": one["sureness"]}
            for one in (broader, held)
        ],
        sureness=np.maximum,
    )
    title, cluster = split_key(found["key"])
    return {"title": title, "cluster": cluster, "sureness": found["sureness"]}


def _held(
    texts: Sequence[str], has_topic: np.ndarray, is_usual: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Each title with those that stand in it. One with a topic must be a compound: two of them
    and a joint, or a phrase that starts with one."""
    words = [tuple(_WORD.findall(text.casefold())) for text in texts]
    known = {words[at]: at for at in np.flatnonzero(has_topic & is_usual)[::-1].tolist()}
    for whole, own in enumerate(words):
        found, others, start = [], 0, 0
        while start < len(own):
            sizes = range(min(_LONGEST, len(own) - start, len(own) - 1), 0, -1)
            size = next((size for size in sizes if own[start : start + size] in known), 0)
            found += [known[own[start : start + size]]] if size else []
            start, others = start + max(size, 1), others + (not size)
        if not has_topic[whole] or (len(found) > 1 and others == 1):
            yield from ((whole, part) for part in found)
        elif found and others > 1 and own[0] == words[found[0]][0]:
            yield whole, found[0]
