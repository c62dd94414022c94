"""What the databases say of the titles in two articles. A heading is never taken for a typo."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from secalign.compare.layout import Part
from secalign.release.records import Alignment
from secalign.release.schema import CONFIDENT
from secalign.wikitext.spelling import spelling_key

# The older methods estimate the rarer event that labels list an answer: their 0.05 is hub's 0.3.
_LISTED_ODDS = 8
_SAME_TITLE = 0.7
SETTLED = 0.9  # the probability from which two titles name one subject
_FAR_LIKELIER = 5  # times less doubt
_WORD, _MAX_TITLES_WITH_A_WORD = re.compile(r"\w{4,}"), 6


class Candidate(NamedTuple):
    key: str  # of its target
    probability: float  # on the hub method's scale
    answer: Alignment


class TitleLink(NamedTuple):
    strength: float  # the probability in the likelier direction
    probability: float | None  # as its database has it; None if the titles are only the same
    corrected: bool = False
    of_words: float = (
        0  # the probability between a word of one title and the other, or a word of it
    )
    of_whole: float = 0  # and that between one whole title and a word of the other

    @property
    def is_settled(self) -> bool:
        """Whether the titles mean the same, or one holds the other, as in "Short history"."""
        return max(self.strength, self.of_whole) >= SETTLED


NO_LINK = TitleLink(0, None)
Links = dict[str, dict[str, TitleLink]]  # by the keys of the source title and the target title


class Answering(NamedTuple):
    """One direction's answers."""

    answers: Callable[[str], Sequence[Alignment]]
    method: str = "hub"
    rejected: Callable[[str], Sequence[str]] = lambda title: ()  # an empty one stands for all


class Candidates:
    def __init__(
        self, wikis: tuple[str, str], forwards: Answering, backwards: Answering | None
    ) -> None:
        self._wikis, self._rejected = wikis, lru_cache(maxsize=2**16)(forwards.rejected)
        self.of = _candidates(forwards)
        self._back = _candidates(backwards) if backwards else lambda _: []

    def links(self, sources: Iterable[Part], targets: Sequence[Part]) -> Links:
        """A further answer for a pair of titles can only make their link stronger."""
        ours = {part.title: part.key for part in sources}
        theirs = {part.title: part.key for part in targets}
        theirs |= {t: spelling_key(t, self._wikis[1]) for part in targets for t in part.holds}
        our_keys, their_keys = set(ours.values()), set(theirs.values())
        found: Links = defaultdict(dict)
        pairs = [(key, o.key, o) for title, key in ours.items() for o in self.of(title)]
        pairs += [(o.key, key, o) for title, key in theirs.items() for o in self._back(title)]
        # Names and dates are often alike in both languages, and too rare to have been aligned.
        for key in our_keys & their_keys:
            found[key][key] = TitleLink(_SAME_TITLE, None)
        for source, target, (_, probability, answer) in pairs:
            known = found[source].get(target, NO_LINK)
            is_stronger = (answer.corrected, probability) > (known.corrected, known.strength)
            if source in our_keys and target in their_keys and is_stronger:
                found[source][target] = TitleLink(probability, answer.probability, answer.corrected)
        for source, target, probability, is_whole in self._word_pairs(ours, theirs):
            known = found[source].get(target, NO_LINK)
            found[source][target] = known._replace(
                of_words=max(probability, known.of_words),
                of_whole=max(probability * is_whole, known.of_whole),
            )
        for key in _false_friends(pairs):
            found[key].pop(key, None)
        for title, key in ours.items():
            for wrong in self._rejected(title):
                if wrong:
                    found[key].pop(spelling_key(wrong, self._wikis[1]), None)
                else:
                    found[key].clear()
        for box, linked in product((part for part in targets if part.holds), found.values()):
            held = (linked[key] for key in map(theirs.__getitem__, box.holds) if key in linked)
            if link := max(held, key=lambda link: link.strength, default=None):
                linked[box.key] = link
        return found

    def is_second_best(self, section: Part, part: Part, link: TitleLink) -> bool:
        """Whether either title has a far likelier answer than the other."""
        rivals = [o.probability for o in self.of(section.title) if o.key != part.key]
        rivals += [o.probability for o in self._back(part.title) if o.key != section.key]
        is_beaten = 1 - link.strength > _FAR_LIKELIER * (1 - max(rivals, default=0))
        return is_beaten and not link.is_settled

    def _word_pairs(
        self, ours: dict[str, str], theirs: dict[str, str]
    ) -> Iterator[tuple[str, str, float, bool]]:
        """ "History of the town" has no answer, but "History" has. Last: whether one is whole."""
        sources, targets = map(_words, (ours, theirs), self._wikis)
        for candidates, asked, others in (
            (self.of, sources, targets),
            (self._back, targets, sources),
        ):
            for key, (word, owners) in asked.items():
                for candidate in candidates(word):
                    for both in product(owners, others.get(candidate.key, ("", []))[1]):
                        source, target = both if asked is sources else both[::-1]
                        is_whole = key == both[0] or candidate.key == both[1]
                        yield source, target, candidate.probability, is_whole


def _false_friends(pairs: Sequence[tuple[str, str, Candidate]]) -> set[str]:
    """Titles of both articles that more likely mean something else in each than each other."""
    itself, in_source, in_target = (defaultdict[str, float](float) for _ in range(3))
    for source, target, (_, probability, _) in pairs:
        sides = (
            [(itself, source)] if source == target else [(in_source, source), (in_target, target)]
        )
        for best, key in sides:
            best[key] = max(best[key], probability)
    return {
        key
        for key in in_source.keys() & in_target
        if itself[key] < SETTLED
        and min(in_source[key], in_target[key]) > max(itself[key], CONFIDENT)
    }


def _words(titles: dict[str, str], wiki: str) -> dict[str, tuple[str, list[str]]]:
    """By its key: each title and each of its words, with the keys of the titles that hold it."""
    found: dict[str, tuple[str, list[str]]] = {}
    for title, key in titles.items():
        for word, own in _keyed_words(title, wiki):
            found.setdefault(own, (word, []))[1].append(key)
    return {key: entry for key, entry in found.items() if len(entry[1]) <= _MAX_TITLES_WITH_A_WORD}


@lru_cache(maxsize=2**16)
def _keyed_words(title: str, wiki: str) -> list[tuple[str, str]]:
    return [(w, spelling_key(w, wiki)) for w in dict.fromkeys([title, *_WORD.findall(title)])]


def _candidates(direction: Answering) -> Callable[[str], list[Candidate]]:
    odds = 1 if direction.method == "hub" else _LISTED_ODDS

    def candidate(answer: Alignment) -> Candidate:
        probability = answer.probability * odds / (1 + answer.probability * (odds - 1))
        return Candidate(spelling_key(answer.target, answer.target_language), probability, answer)

    return lru_cache(maxsize=2**16)(lambda title: list(map(candidate, direction.answers(title))))
