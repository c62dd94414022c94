"""Decide which part of the target, if any, covers each section of the source.

A section chooses among its candidates and "nothing", with odds that are log-linear in their
affinity. `benchmarks.accuracy articles` fits the weights.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import mul

from secalign.compare.affinity import Affinity, Pairing, pairings
from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout, Part

WEIGHTS = Affinity(
    title=5.9,
    title_words=4.0,
    subsections=5.1,
    clues=1.2,
    clues_of_section=2.6,
    clues_of_part=3.8,
    part_is_taken=-3.8,
    section_is_taken=-0.1,
    is_subsection=-0.6,
    in_order=0.9,
    position_gap=-1.7,
    both_prose=0.6,
    prose_gap=-1.8,
    both_bare=2.3,
    articles_alike=1.0,
    target_length=1.6,
    constant=-4.6,
)
SURE = 0.8  # the probability from which a match is no longer unsure
MISSING = 0.6  # and that from which a section is missing
_SECOND_BEST = 0.7  # at most, for a match on nothing but titles that mean something else


@dataclass
class Join:
    section: Part
    pairing: Pairing | None  # None if the section is missing
    probability: float  # that the pairing's top-level section covers it, or that nothing does
    also_in: list[Part] = field(default_factory=list)


def join(
    source: Layout, target: Layout, candidates: Candidates, weights: Sequence[float] = WEIGHTS
) -> list[Join]:
    """The surest sections choose first. Only a sure match may share a part with a better one."""
    paired = pairings(source, target, candidates)
    odds = [
        {one: math.exp(sum(map(mul, weights, one.affinity))) for one in found} for found in paired
    ]
    takers: dict[Part, set[str]] = {}
    joins: dict[Part, Join] = {}
    for section in sorted(source.tops, key=lambda s: -max(odds[s.number].values(), default=0)):
        # A repeated heading is a further section, so it can't share with its namesake.
        own = {
            p: o
            for p, o in odds[section.number].items()
            if section.key not in takers.get(p.part, ())
        }
        chosen = _choose(section, own)
        while chosen.pairing and chosen.pairing.part in takers and chosen.probability < SURE:
            del own[chosen.pairing]
            chosen = _choose(section, own)
        if pairing := chosen.pairing:
            takers.setdefault(pairing.part, set()).add(section.key)
            if _rests_on_titles(section, pairing) and candidates.is_second_best(
                section, pairing.part
            ):
                chosen.probability = min(chosen.probability, _SECOND_BEST)
        joins[section] = chosen
    _share_out([joins[section] for section in source.tops], odds, {part.top for part in takers})
    return [joins[section] for section in source.tops]


def _rests_on_titles(section: Part, pairing: Pairing) -> bool:
    """Not if one title holds the other, nor for lists of sources, which go by many names."""
    is_list = section.has_content and not section.prose
    holds_it = pairing.link is not None and pairing.link.of_words > 0.9
    return not (pairing.rests_on_content or is_list or holds_it)


def _choose(section: Part, odds: dict[Pairing, float]) -> Join:
    total, by_top = 1 + sum(odds.values()), Counter[Part]()
    if 1 / total >= MISSING:
        return Join(section, None, 1 / total)
    for pairing, own in odds.items():
        by_top.update({pairing.part.top: own})
    [(top, own)] = by_top.most_common(1)
    best = max((pairing for pairing in odds if pairing.part.top is top), key=odds.__getitem__)
    # A rival that covers another piece of the section casts no doubt on this one.
    return Join(section, best, own / (1 + own))


def _share_out(joins: list[Join], odds: list[dict[Pairing, float]], used: set[Part]) -> None:
    """A top-level section that none chose goes to the section that it surely covers a part of."""
    claims = [
        (own, number, pairing.part)
        for number, found in enumerate(odds)
        for pairing, own in found.items()
        if joins[number].pairing and not pairing.part.above and own / (1 + own) >= SURE
    ]
    for _, number, part in sorted(claims, key=lambda claim: -claim[0]):
        if part not in used:
            used.add(part)
            joins[number].also_in.append(part)
