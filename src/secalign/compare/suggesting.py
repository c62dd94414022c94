"""Titles for the missing sections: only likely ones, and none twice."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout, Part
from secalign.database.records import Alignment, Comparison, GeneratedTitle
from secalign.database.schema import CONFIDENT
from secalign.wikitext.spelling import fold

MAX_GENERATED = 100


def suggest(
    missing: Iterable[Part], target: Layout, candidates: Candidates
) -> dict[Part, Alignment]:
    """The likeliest first. None where the article has the best answer: another would repeat it."""
    used = {part.key for part in target.parts}
    wanted = [
        (candidate, section)
        for section in missing
        for found in [candidates.of(section.title)]
        if found and found[0].key not in used
        for candidate in found
        if candidate.probability > CONFIDENT
    ]
    chosen: dict[Part, Alignment] = {}
    titles: set[str] = set()
    for candidate, section in sorted(
        wanted, key=lambda entry: (entry[0].answer.rank, -entry[0].probability)
    ):
        if candidate.key not in used and section.key not in titles:
            chosen[section] = candidate.answer
            used.add(candidate.key)
            titles.add(section.key)
    return chosen


def with_generated(
    compared: Comparison,
    translate: Callable[[Sequence[str]], list[list[GeneratedTitle]]],
    threshold: float,
) -> Comparison:
    """Generated titles in place of the suggestions that don't pass the threshold."""
    weak = [s for s in compared.missing if s.probability is None or s.probability <= threshold]
    weak, better = weak[:MAX_GENERATED], {}
    named = (
        t for s in compared.sections for t in (s.target, s.subsection, s.suggestion, *s.also_in)
    )
    used = {fold(title) for title in (*named, *compared.only_in_target) if title}
    for section, found in zip(weak, translate([s.source for s in weak]), strict=True):
        if found and (key := fold(found[0].target)) not in used - {fold(section.suggestion or "")}:
            used.add(key)
            better[section] = replace(
                section, suggestion=found[0].target, probability=None, pattern=None, generated=True
            )
    return replace(compared, sections=tuple(better.get(s, s) for s in compared.sections))
