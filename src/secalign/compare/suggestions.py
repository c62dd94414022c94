"""Titles for the sections that may be missing: only likely ones, and none twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout, Part
from secalign.compare.matches import SURE, Join
from secalign.release.records import Alignment, Comparison, GeneratedTitle, SectionMatch
from secalign.release.schema import CONFIDENT
from secalign.wikitext.spelling import fold

MAX_GENERATED = 100


def suggest(joins: Iterable[Join], target: Layout, candidates: Candidates) -> dict[Part, Alignment]:
    """The likeliest first. None where the article has the best answer: another would repeat it.

    A subsection's title need only be new in its own section.
    """
    places = {one.part: one.place for one in joins}
    chosen: dict[Part, Alignment] = {}
    used: dict[Part | None, set[str]] = {None: {part.key for part in target.parts}}
    wanted = []
    for one in (one for one in joins if not one.place or one.probability < SURE):
        parent = one.part.above[-1] if one.part.above else None
        if parent not in used:
            beside = parent and places[parent]
            used[parent] = {p.key for p in target.parts if p is beside or beside in p.above}
        found = candidates.of(one.part.title)
        if found and found[0].key not in used[parent]:
            wanted += [(c, one.part, parent) for c in found if c.probability > CONFIDENT]
    titles = set()
    for candidate, part, parent in sorted(
        wanted, key=lambda entry: (entry[0].answer.rank, -entry[0].probability)
    ):
        if candidate.key not in used[parent] and (part.key, parent) not in titles:
            chosen[part] = candidate.answer
            used[parent].add(candidate.key)
            titles.add((part.key, parent))
    return chosen


def with_guesses(
    compared: Comparison, guesses: Callable[[str], Iterable[tuple[str, str]]]
) -> Comparison:
    """For missing sections without a suggestion: the first guess that nothing else is called."""
    every = [*compared.sections, *compared.subsections]
    named = (t for s in every for t in (s.target, s.subsection, s.suggestion, *s.also_in))
    used = {fold(title) for title in (*named, *compared.only_in_target) if title}

    def guessed(one: SectionMatch) -> SectionMatch:
        found = () if one.suggestion or one.state != "missing" else guesses(one.source)
        if best := next((both for both in found if fold(both[0]) not in used), None):
            used.add(fold(best[0]))
            one = replace(one, guess=best[0], guessed_by=best[1])
        return replace(one, subsections=tuple(map(guessed, one.subsections)))

    return replace(compared, sections=tuple(map(guessed, compared.sections)))


def with_generated(
    compared: Comparison,
    translate: Callable[[Sequence[str]], list[list[GeneratedTitle]]],
    threshold: float,
) -> Comparison:
    """Generated titles in place of the suggestions that don't pass the threshold."""
    every = [*compared.sections, *compared.subsections]
    weak = [s for s in every if s.state == "missing" and (s.probability or 0) <= threshold]
    weak, better = weak[:MAX_GENERATED], {}
    named = (t for s in every for t in (s.target, s.subsection, s.suggestion, *s.also_in))
    used = {fold(title) for title in (*named, *compared.only_in_target) if title}
    for section, found in zip(weak, translate([s.source for s in weak]), strict=True):
        if found and (key := fold(found[0].target)) not in used - {fold(section.suggestion or "")}:
            used.add(key)
            better[section.source_span] = found[0].target

    def renamed(one: SectionMatch) -> SectionMatch:
        if title := better.get(one.source_span):
            one = replace(one, suggestion=title, probability=None, pattern=None, generated=True)
            one = replace(one, guess=None, guessed_by=None)
        return replace(one, subsections=tuple(map(renamed, one.subsections)))

    return replace(compared, sections=tuple(map(renamed, compared.sections)))
