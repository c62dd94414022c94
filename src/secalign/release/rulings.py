"""From the log and the topics to what holds for each title of one wiki."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from secalign.release.topic_file import TopicFile
from secalign.release.verdicts import (
    MEANING,
    PAIR,
    Ruling,
    Standing,
    Verdict,
    contradicts,
    key_of,
    spelled,
)


class Rulings:
    """The topics must have the same log laid over them."""

    def __init__(self, log: Iterable[Verdict], topics: TopicFile | None) -> None:
        self.topics, self._by_source = topics, defaultdict[str, list[Verdict]](list)
        # Without topics, a verdict on one holds for its own pair.
        own = (one for one in log if one.scope == PAIR or (not topics and one.scope != MEANING))
        for one in sorted(Standing(own), key=lambda one: one.scope != PAIR):
            self._by_source[one.source_language].append(one)

    def of(self, wiki: str) -> list[Ruling]:
        def ruling(one: Verdict) -> Ruling:
            found = self.topics and self.topics.member(one.target_language, one.target)
            title = spelled(one.target, one.target_language, found["title"] if found else None)
            return Ruling(one.target_language, one.source, title, one.verdict, one.scope)

        return in_force(wiki, map(ruling, self._by_source[wiki]), self.topics)


def in_force(wiki: str, of_pairs: Iterable[Ruling], topics: TopicFile | None) -> list[Ruling]:
    """A verdict on a pair wins over one on its topic, and else the newer one does."""
    by_title: dict[tuple[str, str], list[Ruling]] = defaultdict(list)
    for one in chain(of_pairs, topics.rulings(wiki) if topics else ()):
        target = one.target_language
        stronger = by_title[target, key_of(one.source, wiki)]
        said = (key_of(other.target, target) for other in stronger)
        if key_of(one.target, target) not in said and not any(
            contradicts(o, one) for o in stronger
        ):
            stronger.append(one)
    return [one for title in sorted(by_title) for one in by_title[title]]
