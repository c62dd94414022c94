"""Answer a title from others that differ only in their numbers."""

from collections import defaultdict
from dataclasses import replace

from secalign.release.database import Database
from secalign.release.records import Alignment
from secalign.release.schema import CONFIDENT
from secalign.wikitext.numbers import number_pattern, renumbered

_KNOWN_TITLES, _LEAST_AGREEING = 30, 2


def from_patterns(database: Database, title: str, target: str | None) -> list[Alignment]:
    """For each target wiki of the hub method, the answer on which most known titles agree."""
    pattern = number_pattern(database.key(title))
    if not pattern or not database.has_evidence:
        return []
    sql = f"""SELECT title, max(count) FROM _sources WHERE pattern = ? AND folded != ?
              GROUP BY folded ORDER BY 2 DESC LIMIT {_KNOWN_TITLES}"""
    votes: dict[str, dict[str | None, list[Alignment]]] = defaultdict(lambda: defaultdict(list))
    for other, _ in list(database.query(sql, pattern, database.key(title))):
        for known in database.answers(other, target):
            is_hubs = database.targets[known.target_language]["method"] == "hub"
            if is_hubs and known.rank == 1 and known.probability > CONFIDENT:
                votes[known.target_language][renumbered(other, known.target, title)].append(known)
    found = []
    for _, by_text in sorted(votes.items()):
        by_text.pop(None, None)
        text, agreeing = max(by_text.items(), key=lambda vote: len(vote[1]), default=("", []))
        has_most = 2 * len(agreeing) > sum(map(len, by_text.values()))
        if text and len(agreeing) >= _LEAST_AGREEING and has_most:
            known = sorted(agreeing, key=lambda one: one.probability)[(len(agreeing) - 1) // 2]
            found.append(
                replace(known, source=title, target=text, pattern=known.source, corrected=False)
            )
    return found
