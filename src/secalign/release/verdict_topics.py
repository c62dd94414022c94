"""Which topic a verdict is about: the one that its source title had when it was given."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from secalign.release.verdicts import (
    PAIR,
    RIGHT,
    WRONG,
    Standing,
    TopicOf,
    Verdict,
    source_of,
    target_of,
)

_NOW = "~"  # sorts after every time


def topics_at_their_time(
    log: Iterable[Verdict], clustered: Callable[[str, str], int | None]
) -> TopicOf:
    """Verdicts move titles between topics, but never take older verdicts along."""
    entries = sorted((one for one in log if one.scope != PAIR), key=lambda one: one.time)
    is_logged, clustered = set(entries).__contains__, cache(clustered)
    by_target, overruled_at = defaultdict(list), dict[Verdict, str]()
    for one in reversed(entries):
        by_target[target_of(one)].append(one)

    @cache
    def topic_of(one: Verdict) -> int | None:
        time, title = one.time or ("" if is_logged(one) else _NOW), source_of(one)
        said = [*by_target[title], *by_target[one.source_language, ""]]
        stood = [old for old in said if old.time < time <= overruled_at.get(old, _NOW)]
        own = clustered(one.source_language, one.source)
        if any(old.verdict == WRONG and topic_of(old) == own for old in stood):
            own = None
        moved = (topic_of(old) for old in stood if old.verdict == RIGHT)
        at_once = (clustered(o[0], o.source) for o in said if (o.verdict, o.time) == (RIGHT, time))
        return next(filter(None, [*moved, own, *at_once]), None)

    standing = Standing((), topic_of)
    for one in entries:
        overruled_at |= {old: one.time for old in standing.add(one) if old not in overruled_at}
    return topic_of
