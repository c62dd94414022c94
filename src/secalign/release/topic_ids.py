"""Give clusters the ids of the topics that they continue."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

MERGED, SPLIT = "merged", "split"
_IDS = 2**31 - 1


class Change(NamedTuple):
    kind: str
    topic: int  # an earlier one
    other: int  # the one that it went into, or that came out of it


def lasting_ids(
    anchors: Mapping[int, str], overlaps: Iterable[tuple[int, int, int]], taken: Collection[int]
) -> tuple[dict[int, int], list[Change]]:
    """Each cluster's id, and what became of earlier topics.

    `overlaps` are (uses, earlier topic, cluster). The largest part of a topic keeps its id. A new
    id follows from the cluster's anchor, its leading title, so other folders mostly agree.
    """
    ids: dict[int, int] = {}
    heir: dict[int, int] = {}  # for each earlier topic, the cluster with most of its uses
    origin: dict[int, int] = {}  # and the reverse
    continued: set[int] = set()
    for _, topic, cluster in sorted(overlaps, key=lambda row: (-row[0], *row[1:])):
        heir.setdefault(topic, cluster)
        origin.setdefault(cluster, topic)
        if cluster not in ids and topic not in continued:
            ids[cluster] = topic
            continued.add(topic)
    changes, used = [], {*taken, *continued}
    for cluster in sorted(anchors.keys() - ids.keys(), key=anchors.__getitem__):
        number = 1 + xxh3_64_intdigest(anchors[cluster].encode()) % _IDS
        while number in used:
            number = 1 + number % _IDS
        used.add(ids.setdefault(cluster, number))
        changes += [Change(SPLIT, origin[cluster], number)] if cluster in origin else []
    changes += [
        Change(MERGED, topic, ids[heir[topic]]) for topic in sorted(heir.keys() - continued)
    ]
    return ids, changes
