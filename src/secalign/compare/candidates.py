"""What the databases say of the titles in two articles. A heading is never taken for a typo."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from statistics import fmean
from typing import NamedTuple

from secalign.compare.layout import Part
from secalign.database.records import Alignment
from secalign.database.schema import CONFIDENT
from secalign.wikitext.spelling import spelling_key

# The older methods estimate the rarer event that labels list an answer: their 0.05 is hub's 0.3.
_LISTED_ODDS = 8
_SAME_TITLE = 0.7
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

    def links(self, sources: Iterable[Part], targets: Iterable[Part]) -> Links:
        ours, theirs = ({part.title: part.key for part in side} for side in (sources, targets))
        our_keys, their_keys = set(ours.values()), set(theirs.values())
        found: Links = defaultdict(dict)
        pairs = [(key, o.key, o) for title, key in ours.items() for o in self.of(title)]
        pairs += [(o.key, key, o) for title, key in theirs.items() for o in self._back(title)]
        # Names and dates are often alike in both languages, and too rare to have been aligned.
        for key in our_keys & their_keys:
            found[key][key] = TitleLink(_SAME_TITLE, None)
        for source, target, (_, probability, answer) in pairs:
            known = found[source].get(target, TitleLink(0, None))
            if source in our_keys and target in their_keys and probability > known.strength:
                found[source][target] = TitleLink(probability, answer.probability, answer.corrected)
        for source, target, probability in self._word_pairs(ours, theirs):
            known = found[source].get(target, TitleLink(0, None))
            found[source][target] = known._replace(of_words=max(probability, known.of_words))
        for key in _false_friends(pairs):
            found[key].pop(key, None)
        for title, key in ours.items():
            for wrong in self._rejected(title):
                if wrong:
                    found[key].pop(spelling_key(wrong, self._wikis[1]), None)
                else:
                    found[key].clear()
        return found

    def vouches_for(self, section: Part, part: Part) -> bool:
        """Whether the part's title is the section's own, its first answer, or a confident one."""
        answers = (
            o.key for o in self.of(section.title) if o.probability > CONFIDENT or o.answer.rank == 1
        )
        return part.key in (section.key, *answers)

    def is_second_best(self, section: Part, part: Part) -> bool:
        """Whether each title has a far likelier answer, as World War I and II have."""
        sides = (self.of(section.title), part.key), (self._back(part.title), section.key)
        doubts = [
            (
                1 - max((o.probability for o in found if o.key == key), default=0),
                1 - found[0].probability,
            )
            for found, key in sides
            if found
        ]
        is_offered = any(own < 1 for own, _ in doubts)
        return is_offered and all(own > _FAR_LIKELIER * least for own, least in doubts)

    def _word_pairs(
        self, ours: dict[str, str], theirs: dict[str, str]
    ) -> Iterator[tuple[str, str, float]]:
        """ "History of the town" has no answer, but "History" has."""
        sources, targets = map(_words, (ours, theirs), self._wikis)
        for candidates, asked, others in (
            (self.of, sources, targets),
            (self._back, targets, sources),
        ):
            for word, owners in asked.values():
                for candidate in candidates(word):
                    for both in product(owners, others.get(candidate.key, ("", []))[1]):
                        source, target = both if asked is sources else both[::-1]
                        yield source, target, candidate.probability


def _false_friends(pairs: Sequence[tuple[str, str, Candidate]]) -> set[str]:
    """Titles of both articles that are known to mean something else in each."""
    sure = {(source, target) for source, target, one in pairs if one.probability > CONFIDENT}
    sources, targets = ({pair[side] for pair in sure} for side in (0, 1))
    itself = defaultdict(list)  # a probability for each direction that offers it
    for source, target, one in pairs:
        if source == target:
            itself[source].append(one.probability)
    return {key for key in sources & targets if fmean(itself[key] or [0]) <= CONFIDENT}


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
