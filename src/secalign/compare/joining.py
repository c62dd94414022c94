"""Decide which place of the target, if any, covers each section and subsection of the source.

A part chooses among the places and "nothing", with the odds that a fitted network gives.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from secalign.compare.affinity import Evidence, Side, affinity, other_numbers, windows
from secalign.compare.candidates import Candidates, Links, TitleLink
from secalign.compare.layout import Layout, Part
from secalign.compare.likeness import Likeness
from secalign.compare.network import Network, Networks, stacked
from secalign.compare.rivalry import rivalry
from secalign.database.schema import CONFIDENT

SURE = 0.8  # the probability from which a match is no longer unsure
MISSING = 0.6  # and that from which a part is missing
_SECOND_BEST = 0.7  # at most, for a match on nothing but titles that mean something else
_ALIKE_PASSAGES, _SAME_SUBJECT = 0.5, 0.9
_ESSAY, _NO_PROSE = 500, 50  # bytes of prose


class Window(NamedTuple):
    ours: Side
    theirs: Side
    evidence: Evidence
    is_possible: np.ndarray

    def odds(self, network: Network) -> np.ndarray:
        log_odds = network.log_odds(stacked(self.evidence, network.features))
        return np.exp(log_odds.clip(max=30), dtype=float) * self.is_possible

    def after(self, first_round: Network) -> "Window":
        more = rivalry(self.ours, self.theirs, self.odds(first_round))
        return self._replace(evidence=self.evidence | more)


@dataclass
class Join:
    part: Part
    place: Part | None  # None if the part is missing
    probability: float  # that the place's top-level section covers it, or that nothing does
    link: TitleLink | None = None
    evidence: dict[str, float] = field(default_factory=dict)
    also_in: list[Part] = field(default_factory=list)


def evidence_for(source: Layout, target: Layout, links: Links) -> Iterator[Window]:
    likeness = source.text and target.text and Likeness(source.text, target.text)
    for ours, theirs in windows(source, target):
        found = affinity(ours, theirs, links) | (
            likeness.evidence(ours, theirs) if likeness else {}
        )
        is_possible = ~other_numbers(ours, theirs)
        is_possible[:, 0] &= target.lead.prose > 0
        yield Window(ours, theirs, found, is_possible & _has_grounds(found))


def _has_grounds(found: Evidence) -> np.ndarray:
    """Order and size alone make no match, unless the text has shown the articles to be alike."""
    names = "title", "title_words", "subsections", "clues", "both_bare"
    grounds = np.any([found[name] > 0 for name in names], axis=0)
    if "whole" not in found:
        return grounds
    return grounds | (found["whole"] != 0) | (found["best_mutual"].max() > _ALIKE_PASSAGES)


def join(source: Layout, target: Layout, candidates: Candidates, networks: Networks) -> list[Join]:
    """In the order of the source's parts."""
    has_text = all(side.text and side.text.lengths.any() for side in (source, target))
    first, second = networks.with_text if has_text else networks.without_text
    links, joins = candidates.links(source.parts, target.parts), []
    for window in evidence_for(source, target, links):
        joins += _Choosing(window, window.after(first).odds(second), candidates, links).joins()
    _agree_with_subsections(joins)
    return joins


class _Choosing:
    def __init__(
        self, window: Window, odds: np.ndarray, candidates: Candidates, links: Links
    ) -> None:
        self._ours, self._theirs, evidence = window[:3]
        self._odds, self._candidates, self._links = odds, candidates, links
        names = "title", "title_words", "subsections", "both_bare", "in_order", "position_gap"
        self._evidence = {name: evidence[name] for name in names}
        self._evidence["text"] = evidence.get("whole", 0 * odds)
        self._evidence["shared_text"] = evidence.get("best_mutual", 0 * odds)

    def joins(self) -> list[Join]:
        """The surest choose first."""
        chosen, takers = {}, set()
        for row in np.argsort(-self._odds.max(axis=1), kind="stable").tolist():
            part = self._ours.parts[row]
            name = part.key, part.above[-1:]
            one = self._choose(row)
            # A repeated heading is a further section, so it can't share with its namesake.
            while one.place and ((one.place, name) in takers or self._is_lopsided(one)):
                self._odds[row, self._theirs.parts.index(one.place)] = 0
                one = self._choose(row)
            takers.add((one.place, name))
            chosen[row] = one
        joins = [chosen[row] for row in sorted(chosen)]
        self._share_out(joins)
        return joins

    def _choose(self, row: int) -> Join:
        part, odds, theirs = self._ours.parts[row], self._odds[row], self._theirs
        titles, is_absent = self._evidence["title"][row] ** 2, 1 / (1 + odds.sum()) >= MISSING
        # Nobody should be told to add a section under a title that the target has already.
        has_title = (titles > _SAME_SUBJECT) & (odds > 0) & ~theirs.is_sub & (not part.above)
        if is_absent and not has_title.any():
            return Join(part, None, float(1 / (1 + odds.sum())))
        of_top = np.bincount(theirs.number + 1, odds)[theirs.number + 1]
        # Of the places that cover it, the one with its title is what a reader calls its match.
        is_named = has_title if is_absent else (titles > CONFIDENT) & (odds >= 1)
        column = int(np.lexsort((odds, of_top, is_named))[-1])
        place = theirs.parts[column]
        # A rival that covers another piece of the part casts no doubt on this one.
        one = Join(part, place, float(of_top[column] / (1 + of_top[column])))
        one.link = self._links.get(part.key, {}).get(place.key)
        one.evidence = {name: float(matrix[row, column]) for name, matrix in self._evidence.items()}
        one.evidence["clues"] = len(part.clues & place.clues)
        if _rests_on_titles(one) and self._candidates.is_second_best(part, place):
            one.probability = min(one.probability, _SECOND_BEST)
        return one

    def _is_lopsided(self, one: Join) -> bool:
        """An essay is not in a short list of another name. That is too rare to be learnt."""
        part, place = one.part, one.place
        assert place
        is_list = part.prose >= max(_ESSAY, 3 * place.size) and place.prose < _NO_PROSE
        is_named = _holds_the_title(one) or self._candidates.vouches_for(part, place)
        return is_list and not (is_named or _rests_on_content(one))

    def _share_out(self, joins: list[Join]) -> None:
        """A top-level section that none chose goes to the one that it surely covers a part of."""
        used = {one.place.top for one in joins if one.place and not one.part.above}
        has_place = np.array([bool(one.place) for one in joins]) & ~self._ours.is_sub
        claims = (
            self._odds * has_place[:, None] * (~self._theirs.is_sub & (self._theirs.number >= 0))
        )
        for column in np.flatnonzero(claims.max(axis=0) >= SURE / (1 - SURE)).tolist():
            if (place := self._theirs.parts[column]) not in used:
                joins[claims[:, column].argmax()].also_in.append(place)


def _rests_on_content(one: Join) -> bool:
    found = one.evidence
    return found["clues"] >= 5 or found["subsections"] > 0.25 or found["text"] > 0.6


def _rests_on_titles(one: Join) -> bool:
    """Not if one title holds the other, nor for lists of sources, which go by many names."""
    is_list = one.part.has_content and not one.part.prose
    return not (_rests_on_content(one) or is_list or _holds_the_title(one))


def _holds_the_title(one: Join) -> bool:
    """As "Short history" holds "History"."""
    return one.link is not None and one.link.of_words > _SAME_SUBJECT


def _agree_with_subsections(joins: list[Join]) -> None:
    """A section is not missing if one of its subsections is surely there."""
    by_part = {one.part: one for one in joins}
    for one in joins:
        for holder in map(by_part.__getitem__, one.part.above):
            if one.place and one.probability >= SURE and not holder.place:
                holder.place, holder.probability = one.place, 1 - holder.probability
                holder.evidence = dict.fromkeys(one.evidence, 0.0) | {"subsections": 1}
