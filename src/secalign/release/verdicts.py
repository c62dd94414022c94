"""Speakers' verdicts: which entries of a log stand, and how those change a title's answers."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from secalign.release.records import Alignment
from secalign.sheets import readings, unquoted
from secalign.wikitext.spelling import spelling_key

RIGHT, WRONG, WITHDRAWN = VERDICTS = "right", "wrong", "withdrawn"
PAIR, TOPIC, MEANING = SCOPES = "pair", "topic", "meaning"
_MARKUP = re.compile(r"\[\[|''|<\w[^>]*>|\{\{|&#?\w+;|^=.*=$")
_HEADING = re.compile(r"={1,6}(.+?)={1,6}")


class Verdict(NamedTuple):
    """An entry of the log, and a row of a corrections file."""

    source_language: str
    target_language: str
    source: str
    target: str  # empty if the source has no counterpart
    verdict: str
    scope: str = PAIR
    time: str = ""  # in UTC, like 2026-11-30T12:00:00.000Z; empty for an earlier release's


class Ruling(NamedTuple):
    """What verdicts mean for one title of a source wiki. It is a row of `corrections`."""

    target_language: str
    source: str
    target: str
    verdict: str
    scope: str = PAIR


TopicOf = Callable[[Verdict], int | None]  # the topic that its source title names


def no_topic(one: Verdict) -> None:
    return None


def plain(typed: str, wiki: str) -> str:
    """The title that a heading with this markup would have."""
    if not _MARKUP.search(typed):
        return unicodedata.normalize("NFC", typed)
    from secalign.wikimedia.siteinfo import bundled_site
    from secalign.wikitext.scanner import Scanner

    inner = heading[1] if (heading := _HEADING.fullmatch(typed)) else typed
    return Scanner(bundled_site(wiki)).read_title(inner.encode())[0] or typed


@lru_cache(maxsize=2**16)
def key_of(typed: str, wiki: str) -> str:
    return spelling_key(plain(unquoted(typed) or typed, wiki), wiki)


def spelled(typed: str, wiki: str, own: str | None) -> str:
    """The wiki's `own` spelling, unless the person's differs in more than case and quotes."""
    forms = {text.casefold() for form in (typed, plain(typed, wiki)) for text in readings(form)}
    return own if own and own.casefold() in forms else plain(typed, wiki)


def source_of(one: Verdict) -> tuple[str, str]:
    return one.source_language, key_of(one.source, one.source_language)


def target_of(one: Verdict) -> tuple[str, str]:
    return one.target_language, key_of(one.target, one.target_language)


def subject(one: Verdict, topic_of: TopicOf) -> Hashable:
    """The same for verdicts that answer one question, whichever title they name a topic by."""
    topic = one.scope != PAIR and topic_of(one)
    own = one.scope == PAIR, source_of(one)
    return one.target_language, topic or own


def contradicts(one: Verdict | Ruling, other: Verdict | Ruling) -> bool:
    """Of two about one subject. "No counterpart" leaves a wrong answer wrong."""
    wiki = one.target_language
    is_same = key_of(one.target, wiki) == key_of(other.target, wiki)
    return one.verdict != other.verdict and (is_same or not one.target or not other.target)


def overrules(new: Verdict, old: Verdict) -> bool:
    """Of two about one subject."""
    is_same = key_of(new.target, new.target_language) == key_of(old.target, new.target_language)
    if new.verdict == WITHDRAWN:
        return new.scope == old.scope and (is_same or not new.target)
    return contradicts(new, old) or (is_same and new.scope == old.scope)


class Standing:
    """The entries of a log, oldest first, that no newer one overrules."""

    def __init__(self, log: Iterable[Verdict], topic_of: TopicOf = no_topic) -> None:
        self._topic_of, self._count = topic_of, 0
        self._by_subject: dict[Hashable, dict[Verdict, int]] = defaultdict(dict)
        self._subjects: dict[Hashable, dict[Hashable, None]] = defaultdict(dict)  # by source
        self._meanings: dict[tuple[str, str], Verdict] = {}
        for one in log:
            self.add(one)

    def add(self, new: Verdict) -> list[Verdict]:
        """As the newest. Returns those that it overrules."""
        beaten = [old for old in self.about(new) if overrules(new, old)]
        earlier = self._subjects[source_of(new), new.target_language]
        earlier[subject(new, self._topic_of)] = None
        if new.verdict == WITHDRAWN:  # also those given before its title moved to another topic
            own = (old for key in earlier for old in self._by_subject[key] if old not in beaten)
            beaten += [o for o in own if source_of(o) == source_of(new) and overrules(new, o)]
        if (new.scope, new.verdict) == (MEANING, RIGHT):  # a title has one meaning
            beaten += filter(None, [self._meanings.get(target_of(new))])
            self._meanings[target_of(new)] = new
        for old in beaten:
            self._by_subject[subject(old, self._topic_of)].pop(old, None)
        if new.verdict != WITHDRAWN:
            self._count += 1
            self._by_subject[subject(new, self._topic_of)][new] = self._count
        return beaten

    def about(self, one: Verdict) -> list[Verdict]:
        """Those of its subject, the newest first."""
        return list(reversed(self._by_subject[subject(one, self._topic_of)]))

    def __iter__(self) -> Iterator[Verdict]:
        """The newest first."""
        order = {one: n for some in self._by_subject.values() for one, n in some.items()}
        return iter(sorted(order, key=order.__getitem__, reverse=True))


def laid_over(
    answers: Sequence[Alignment], rulings: Sequence[Ruling], blank: Alignment
) -> list[Alignment]:
    """One title's answers in one wiki. Doing it twice changes nothing.

    `blank` is what an answer that only a speaker gives is made from.
    """
    wiki, first, rest = blank.target_language, [], list(answers)
    for one in rulings:
        key = key_of(one.target, wiki)
        meant = [a for a in rest if not one.target or key_of(a.target, wiki) == key]
        rest = [a for a in rest if a not in meant]
        if one.verdict == RIGHT:
            known = meant[0] if meant else blank
            typed = one.target if unquoted(one.source) else unquoted(one.target) or one.target
            title = spelled(typed, wiki, known.target)
            topic = blank.topic if one.scope == TOPIC else None
            sure = {"probability": 1.0, "corrected": True, "doubts": (), "pattern": None}
            first.append(replace(known, target=title, topic=topic, **sure))  # type: ignore[arg-type]
    found = enumerate(first + [a for a in rest if not a.corrected], 1)
    return [a if a.rank == rank else replace(a, rank=rank) for rank, a in found]
