"""The title that a row of gaps offers, and how a saved list follows corrections."""

from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from secalign.database.answering import Answerer
from secalign.database.gap_lists import Gap, read_gaps, save_gaps, saved_pairs
from secalign.database.reader import Database
from secalign.database.schema import CONFIDENT
from secalign.errors import SecalignError


class Offer(NamedTuple):
    suggestion: str | None = None
    probability: float | None = None
    corrected: bool = False
    suggested_by: str | None = None


def offers(answerer: Answerer, title: str, target: str) -> Iterator[Offer]:
    """The best first: confident answers, and then the target's page on the subject."""
    for one in answerer.answers(title, target):
        if one.probability > CONFIDENT:
            origin = "topic" if one.topic else "hubs" if one.through_hubs else "pair"
            yield Offer(one.target, one.probability, one.corrected, origin)
    for page in answerer.page_titles(title, target):
        yield Offer(page.target, suggested_by="page title")


def follow_corrections(folder: Path) -> None:
    """A list that can't be read is left as it is."""
    for sources, target in saved_pairs(folder):
        with suppress(SecalignError, OSError):
            saved, gaps = read_gaps(folder, sources, target), {}
            for wiki in {gap.source_language for gap in saved.gaps}:
                with (
                    closing(Database(folder / f"{wiki}.sqlite").select(wiki)) as database,
                    Answerer(folder, database) as answerer,
                ):
                    for at, gap in enumerate(saved.gaps):
                        if gap.source_language == wiki:
                            gaps[at] = _followed(gap, list(offers(answerer, gap.section, target)))
            if (followed := [gaps[at] for at in sorted(gaps)]) != saved.gaps:
                save_gaps(folder, replace(saved, gaps=followed))


def _followed(gap: Gap, standing: list[Offer]) -> Gap:
    best = standing[0] if standing else Offer()
    is_withdrawn = gap.suggestion and gap.suggestion not in (one.suggestion for one in standing)
    return (
        replace(gap, **best._asdict()) if best.corrected or gap.corrected or is_withdrawn else gap
    )
