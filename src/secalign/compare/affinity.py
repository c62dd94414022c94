"""What speaks for a part of the target covering a section of the source.

Every section has a bounded number of candidates, so the work is linear in the articles.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from secalign.compare.candidates import Candidates, Links, TitleLink
from secalign.compare.layout import Layout, Part
from secalign.wikitext.numbers import exclude_each_other

_NEAREST = 12  # of the top-level sections, or of the parts with one title
_MAX_HOLDERS = 12  # a clue in more parts than this says nothing
_ANCHOR, _SAME_NUMBERS = 0.6, 0.9
_ESSAY, _NO_PROSE = 500, 50  # bytes of prose


class Affinity(NamedTuple):
    """Each is from 0 to about 1."""

    title: float  # in the likelier direction
    title_words: float  # what single words of the titles add to that
    subsections: float  # how surely the section's subsections have their titles in the part
    clues: float  # the log of how many marks and links they share
    clues_of_section: float  # of those that the section shares with the target, the part's share
    clues_of_part: float  # and the other way round
    part_is_taken: float  # how much better the part's title fits another section
    section_is_taken: float  # and the other way round
    is_subsection: float
    in_order: float  # whether the part lies between the matches of the section's neighbours
    position_gap: float
    both_prose: float
    prose_gap: float  # as between a list and paragraphs
    both_bare: float  # only a template each, as for footnotes
    articles_alike: float  # the share of the source's sections whose titles have a sure match
    target_length: float  # the root of its share of the source's: a stub covers little
    constant: float = 1


class Pairing(NamedTuple):
    part: Part
    link: TitleLink | None
    shared_clues: int
    affinity: Affinity

    @property
    def rests_on_content(self) -> bool:
        return self.shared_clues >= 5 or self.affinity.subsections > 0.25


def pairings(source: Layout, target: Layout, candidates: Candidates) -> list[list[Pairing]]:
    """For each top-level section of the source."""
    titled = _title_links(source, target, candidates.links(source.parts, target.parts))
    below, weights = _subsection_links(titled), _shared_clues(source, target)
    of_part: Counter[Part] = Counter()
    for found in weights.values():
        of_part.update(found)
    takers, anchors = _takers(titled), _anchors(titled)
    windows = _windows(anchors, len(source.tops), len(target.tops))
    ours, theirs = (1 + sum(top.size for top in side.tops) for side in (source, target))

    def pairing(section: Part, part: Part, of_section: float, best_title: float) -> Pairing:
        link, shared = titled[section].get(part), weights[section].get(part, 0)
        strength, i, j = link.strength if link else 0, section.number, part.number
        rivals = (rival for taker, rival in takers[part] if taker is not section)
        prose = _prose_share(section), _prose_share(part)
        words = link.of_words if link else 0
        if section.numbers and section.numbers == part.numbers:
            words = max(words, _SAME_NUMBERS)
        affinity = Affinity(
            title=strength**0.5,
            title_words=max(words - strength, 0),
            subsections=1 - math.exp(-below[section].get(part, 0)),
            clues=math.log1p(shared) / 3,
            clues_of_section=shared / (of_section + 2),
            clues_of_part=shared / (of_part[part] + 2),
            part_is_taken=max(next(rivals, 0) - strength, 0),
            section_is_taken=best_title - strength,
            is_subsection=bool(part.above),
            in_order=j in windows[i],
            position_gap=abs((i + 0.5) / len(source.tops) - (j + 0.5) / len(target.tops)),
            both_prose=min(prose),
            prose_gap=abs(prose[0] - prose[1]) * (section.has_content and part.has_content),
            both_bare=_is_bare(section) and _is_bare(part),
            articles_alike=len(anchors) / (len(source.tops) + 1),
            target_length=min(theirs / ours, 1) ** 0.5,
        )
        return Pairing(part, link, len(section.clues & part.clues) if shared else 0, affinity)

    found_all = []
    for section in source.tops:
        middle = round((section.number + 0.5) / len(source.tops) * len(target.tops))
        near = target.tops[max(middle - _NEAREST, 0) : middle + _NEAREST]
        clued = [part for part, _ in weights[section].most_common(_NEAREST)]
        parts = dict.fromkeys([*titled[section], *below[section], *clued, *near])
        of_section = sum(weight for part, weight in weights[section].items() if not part.above)
        best_title = max((link.strength for link in titled[section].values()), default=0)
        some = (pairing(section, part, of_section, best_title) for part in parts)
        found_all.append([one for one in some if not _is_ruled_out(section, one, candidates)])
    return found_all


def _is_ruled_out(section: Part, pairing: Pairing, candidates: Candidates) -> bool:
    """Cases too rare for the weights to learn: "Season 1" in "Saison 2", an essay in a list."""
    part = pairing.part
    if exclude_each_other(section.numbers, part.numbers):  # one season links to much of the next
        return True
    if section.numbers and part.numbers and set(section.numbers).isdisjoint(part.numbers):
        return not pairing.rests_on_content
    is_lopsided = section.prose >= max(_ESSAY, 3 * part.size) and part.prose < _NO_PROSE
    return (
        is_lopsided and not pairing.rests_on_content and not candidates.vouches_for(section, part)
    )


Titled = defaultdict[Part, dict[Part, TitleLink]]


def _title_links(source: Layout, target: Layout, links: Links) -> Titled:
    holders = defaultdict(list)
    for part in target.parts:
        holders[part.key].append(part)
    titled: Titled = defaultdict(dict)
    for part in source.parts:
        expected = part.number * len(target.tops) / len(source.tops)
        for key, link in links.get(part.key, {}).items():
            titled[part] |= dict.fromkeys(_nearest(holders[key], expected), link)
    return titled


def _nearest(parts: Sequence[Part], number: float) -> Sequence[Part]:
    at = bisect_left(parts, number, key=lambda part: part.number)
    return parts[max(at - _NEAREST // 2, 0) : at + _NEAREST // 2]


def _strengths(titled: Titled) -> Iterator[tuple[Part, Part, float]]:
    for ours, found in list(titled.items()):
        for theirs, link in found.items():
            yield ours, theirs, link.strength


def _subsection_links(titled: Titled) -> defaultdict[Part, Counter[Part]]:
    best: dict[tuple[Part, Part], float] = {}
    for ours, theirs, strength in _strengths(titled):
        for holder in (theirs, *theirs.above) if ours.above else ():
            best[ours, holder] = max(best.get((ours, holder), 0), strength)
    found: defaultdict[Part, Counter[Part]] = defaultdict(Counter)
    for (ours, holder), strength in best.items():
        found[ours.top].update({holder: strength})
    return found


def _takers(titled: Titled) -> defaultdict[Part, list[tuple[Part, float]]]:
    """For each part, the source's sections that have a title for it, the likeliest first."""
    takers = defaultdict(list)
    for ours, theirs, strength in sorted(_strengths(titled), key=lambda entry: -entry[2]):
        takers[theirs].append((ours.top, strength))
    return takers


def _anchors(titled: Titled) -> dict[int, set[int]]:
    """The numbers of the target's sections that each section's title surely matches."""
    anchors = defaultdict(set)
    for ours, theirs, strength in _strengths(titled):
        if strength >= _ANCHOR and not ours.above:
            anchors[ours.number].add(theirs.number)
    return anchors


def _windows(anchors: dict[int, set[int]], sections: int, tops: int) -> list[range]:
    """For each section, the target's numbers from the anchor before it to the one after."""
    starts, ends = [0], [tops]
    for number in range(sections - 1):
        starts.append(min(anchors.get(number, [starts[-1]])))
        ends.append(max(anchors.get(sections - 1 - number, [ends[-1]])))
    return [range(start, end + 1) for start, end in zip(starts, reversed(ends), strict=False)]


def _shared_clues(source: Layout, target: Layout) -> defaultdict[Part, Counter[Part]]:
    """A clue is split among the pairs of top-level sections that share it."""
    ours, theirs = _holders(source.tops), _holders(target.parts)
    weights: defaultdict[Part, Counter[Part]] = defaultdict(Counter)
    for section in source.tops:
        found = weights[section]
        for clue in section.clues & theirs.keys():
            if max(len(ours[clue]), len(theirs[clue])) <= _MAX_HOLDERS:
                # Whole numbers add up alike in any order.
                share = 5040 // (len(ours[clue]) * sum(not part.above for part in theirs[clue]))
                found.update(dict.fromkeys(theirs[clue], share))
        order = sorted(found, key=target.order.__getitem__)
        weights[section] = Counter({part: found[part] / 5040 for part in order})
    return weights


def _holders(parts: Sequence[Part]) -> dict[Hashable, list[Part]]:
    holders = defaultdict(list)
    for part in parts:
        for clue in part.clues:
            holders[clue].append(part)
    return holders


def _prose_share(part: Part) -> float:
    return min(part.prose / max(part.size, 1), 1)


def _is_bare(part: Part) -> bool:
    return part.has_content and part.size < 300 and part.prose < 20 and len(part.clues) < 2
