"""Answer a title from others that differ only in their numbers."""

from dataclasses import replace
from itertools import groupby

from secalign.results.reader import Database
from secalign.results.records import Alignment
from secalign.results.schema import CONFIDENT
from secalign.wikitext.numbers import number_pattern, renumbered

_KNOWN_TITLES = 30


def from_patterns(database: Database, title: str, target: str | None) -> list[Alignment]:
    """One answer for each target wiki of the hub method: the best that a known title gives."""
    pattern = number_pattern(database.key(title))
    if not pattern or not database.has_hubs:
        return []
    sql = f"SELECT title FROM _sources WHERE pattern = ? ORDER BY count DESC LIMIT {_KNOWN_TITLES}"
    rejected = set(database.rejected(title))
    found = [
        replace(known, source=title, target=text, rank=1, pattern=known.source)
        for (other,) in list(database.query(sql, pattern))
        for known in database.answers(other, target)
        if known.probability > CONFIDENT
        and not known.corrected
        and database.targets[known.target_language]["method"] == "hub"
        and (text := renumbered(other, known.target, title))
        and rejected.isdisjoint((known.target_language, wrong) for wrong in ("", text))
    ]
    found.sort(key=lambda answer: (answer.target_language, -answer.probability))
    return [next(answers) for _, answers in groupby(found, lambda answer: answer.target_language)]
