"""Decide which place of the target, if any, covers each section and subsection of the source.

A part chooses among the places and "nothing", with the odds that a fitted network gives.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from secalign.compare.candidates import NO_LINK, SETTLED, Candidates, Links, TitleLink
from secalign.compare.layout import Layout, Part
from secalign.compare.network import Network, Networks, stacked
from secalign.compare.outline_evidence import Evidence, Side, affinity, other_numbers, windows
from secalign.compare.rivals import rivalry
from secalign.compare.text_evidence import Likeness
from secalign.release.schema import CONFIDENT

SURE = 0.8  # the probability from which a match is no longer unsure
MISSING = 0.6  # and that from which a part is missing
_DOUBTED = 0.7  # at most, for a match that nothing but a lesser title, or its place, speaks for
_FAINT = 0.25  # odds, below which the text ties two sections together no more
_TRANSLATED = 0.5  # the likeness of two passages
ALIKE = 0.3  # and that from which it is worth telling
_SHORT = 500  # bytes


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


Judged = list[tuple[Window, np.ndarray]]  # each with its odds


@dataclass
class Join:
    part: Part
    place: Part | None  # None if the part is missing
    probability: float  # that the place's top-level section covers it, or that nothing does
    link: TitleLink = NO_LINK
    evidence: dict[str, float] = field(default_factory=dict)
    also_in: list[Part] = field(default_factory=list)


def evidence_for(source: Layout, target: Layout, links: Links) -> Iterator[Window]:
    likeness = source.text and target.text and Likeness(source.text, target.text)
    for ours, theirs in windows(source, target, links):
        found = affinity(ours, theirs, links) | (
            likeness.evidence(ours, theirs) if likeness else {}
        )
        is_possible = ~other_numbers(ours, theirs, links)
        is_possible[:, 0] &= target.lead.prose > 0
        yield Window(ours, theirs, found, is_possible & _has_grounds(found, theirs))


def _has_grounds(found: Evidence, theirs: Side) -> np.ndarray:
    """Order and size alone make no match of two sections, if one of them has no text.

    A translation is the exception: it keeps even its empty headings in their places.
    """
    names = "title", "title_words", "subsections", "clues", "both_bare", "whole"
    grounds = np.any([found[name] != 0 for name in names if name in found], axis=0)
    is_translation = np.max(found.get("best_mutual", 0)) > _TRANSLATED
    return grounds | (is_translation & (found["part_is_empty"] | theirs.has_content))


def join(source: Layout, target: Layout, candidates: Candidates, networks: Networks) -> list[Join]:
    """In the order of the source's parts.

    Sections that nothing ties to the other article are set aside, and the rest compared again. So
    they change nothing, though the network goes by each article's length, order and usual words.
    """
    links = candidates.links(source.parts, target.parts)
    judged = _judged(source, target, links, networks)
    unrelated = _unrelated(source, target, links, judged)
    joins = [one for some in judged for one in _Choosing(*some, candidates, links).joins()]
    if not any(unrelated):
        return _agreeing(joins)
    (ours, parts), (theirs, places) = map(Layout.without, (source, target), unrelated)
    again = {
        parts[one.part]: replace(
            one,
            part=parts[one.part],
            place=one.place and places[one.place],
            also_in=[places[top] for top in one.also_in],
        )
        for some in _judged(ours, theirs, links, networks)
        for one in _Choosing(*some, candidates, links).joins()
    }
    return _agreeing([again.get(one.part, one) for one in joins])


def _unrelated(source: Layout, target: Layout, links: Links, judged: Judged) -> list[list[Part]]:
    """Of each side, the top-level sections without a chance, a title's link or a shared clue."""
    matched = set()
    for window, odds in judged:
        for row, column in np.argwhere(odds >= _FAINT).tolist():
            matched |= {window.ours.parts[row].top, window.theirs.parts[column].top}
    keys = (
        {part.key for part in source.parts if links.get(part.key)},
        {key for part in source.parts for key in links.get(part.key, ())},
    )
    found = []
    for side, other, linked in zip((source, target), (target, source), keys, strict=True):
        clues = other.lead.clues.union(*(top.clues for top in other.tops))
        tied = {p.top for p in side.parts if p.key in linked or not clues.isdisjoint(p.clues)}
        found.append([top for top in side.tops if top not in matched and top not in tied])
    return found


def _judged(source: Layout, target: Layout, links: Links, networks: Networks) -> Judged:
    has_text = all(side.text and side.text.lengths.any() for side in (source, target))
    first, second = networks.with_text if has_text else networks.without_text
    return [(one, one.after(first).odds(second)) for one in evidence_for(source, target, links)]


class _Choosing:
    def __init__(
        self, window: Window, odds: np.ndarray, candidates: Candidates, links: Links
    ) -> None:
        self._ours, self._theirs, evidence = window[:3]
        self._odds, self._candidates, self._links = odds, candidates, links
        names = "title", "title_words", "subsections", "both_bare", "in_order"
        self._evidence = {name: evidence[name] for name in names}
        self._evidence["text"] = evidence.get("whole", 0 * odds)
        self._evidence["shared_text"] = evidence.get("best_mutual", 0 * odds)

    def joins(self) -> list[Join]:
        """The surest choose first, and the empty ones in their order."""
        chosen, takers = {}, set()
        for row in np.argsort(-self._odds.max(axis=1) * self._ours.has_content, kind="stable"):
            part = self._ours.parts[row]
            name = part.key, part.above[-1:]
            one = self._choose(row)
            # A repeated heading is a further section, so it can't share with its namesake.
            while one.place and (one.place, name) in takers:
                self._odds[row, self._theirs.parts.index(one.place)] = 0
                one = self._choose(row)
            takers.add((one.place, name))
            chosen[row] = one
        joins = [chosen[row] for row in sorted(chosen)]
        self._share_out(joins)
        _doubt_those_side_by_side(joins)
        return joins

    def _choose(self, row: int) -> Join:
        part, odds, theirs = self._ours.parts[row], self._odds[row], self._theirs
        linked, absence = self._links.get(part.key, {}), float(1 / (1 + odds.sum()))
        # Nobody should be told to add a section under a title that the target has already.
        has_title = (self._evidence["title"][row] >= np.sqrt(SETTLED)) & (odds > 0)
        vouched = {key for key, link in linked.items() if link.corrected}
        is_vouched = np.array([p.key in vouched for p in theirs.parts] if vouched else False)
        has_title &= (~theirs.is_sub | is_vouched) & (not part.above)
        if absence >= MISSING and not has_title.any():
            return Join(part, None, absence)
        of_top = np.bincount(theirs.number + 1, odds)[theirs.number + 1]
        # The place with its title is its match, unless its text is surely in another instead.
        is_elsewhere = (odds < 1) & (of_top.max() >= SURE / (1 - SURE)) & ~is_vouched
        column = int(np.lexsort((odds, of_top, has_title & ~is_elsewhere))[-1])
        place = theirs.parts[column]
        link = linked.get(place.key, NO_LINK)
        # A rival that covers another piece of the part casts no doubt on this one.
        one = Join(part, place, float(of_top[column] / (1 + of_top[column])), link)
        one.evidence = {name: float(matrix[row, column]) for name, matrix in self._evidence.items()}
        one.evidence["clues"] = len(part.clues & place.clues)
        if has_title[column]:
            one.probability = max(one.probability, link.strength if link.corrected else SURE)
        elif _rests_on_titles(one) and self._candidates.is_second_best(part, place, link):
            if link.strength <= CONFIDENT and not (part.has_content or place.has_content):
                return Join(part, None, MISSING)  # only titles speak, and they speak against it
            one.probability = min(one.probability, _DOUBTED)
        elif _rests_on_place(one):
            one.probability = min(one.probability, _DOUBTED)
        return one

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


def _are_footnotes(one: Join) -> bool:
    """Their lists go by many names, and one may hold notes and references alike."""
    assert one.place
    return bool(one.evidence["both_bare"]) and not (one.part.has_words or one.place.has_words)


def _rests_on_titles(one: Join) -> bool:
    found = one.evidence
    is_alike = found["text"] > 0.6 and one.part.prose > 0
    has_content = found["clues"] >= 5 or found["subsections"] > 0.25 or is_alike
    return not (has_content or _are_footnotes(one))


def _rests_on_place(one: Join) -> bool:
    """Two unrelated sections often share one year or one link."""
    found = one.evidence
    is_tied = found["title"] or found["title_words"] or found["subsections"] or found["clues"] > 1
    return not (is_tied or max(found["text"], found["shared_text"]) > ALIKE or _are_footnotes(one))


def _doubt_those_side_by_side(joins: list[Join]) -> None:
    """One short section is surely about one subject only: that whose title fits it best."""
    sharing = defaultdict(list)
    for one in joins:
        if one.place and one.place.size < _SHORT and one.probability >= SURE:
            sharing[one.place, one.part.above].append(one)
    for rivals in sharing.values():
        for one in sorted(rivals, key=lambda one: (one.link.strength, one.probability))[:-1]:
            if not one.link.is_settled and not _are_footnotes(one):
                one.probability = _DOUBTED


def _agreeing(joins: list[Join]) -> list[Join]:
    """A section is not missing if one of its subsections is surely there."""
    by_part = {one.part: one for one in joins}
    for one in joins:
        for holder in map(by_part.__getitem__, one.part.above):
            if one.place and one.probability >= SURE and not holder.place:
                holder.place, holder.probability = one.place, 1 - holder.probability
                holder.evidence = dict.fromkeys(one.evidence, 0.0) | {"subsections": 1}
    return joins
