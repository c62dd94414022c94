"""The titles of one pair that a speaker's verdicts would help most."""

from dataclasses import dataclass

from secalign.database.answering import Answerer
from secalign.database.records import Alignment
from secalign.errors import SecalignError

MAX_TITLES, _TRIED_THROUGH_HUBS = 500, 3_000


@dataclass(frozen=True)
class Doubt:
    title: str
    uses: int  # in all its spellings
    answers: list[Alignment]


@dataclass(frozen=True)
class Review:
    uses: int  # of all the source wiki's titles
    settled_uses: int  # of those that are corrected, or have an answer above the threshold
    titles: list[Doubt]  # the most used of the others
    through_hubs: bool = False


def review(answerer: Answerer, target: str, threshold: float, first: str | None) -> Review:
    """`first` is a title to ask for before the others."""
    database, is_stored = answerer.database, target in answerer.database.targets
    if not database.is_ours:
        raise SecalignError(f"{database.path} holds no counts. Use one that secalign exported.")
    settled = """SELECT source FROM alignments
                 WHERE target_language = ?1 AND (probability > ?2 OR probability = 1)"""
    if "corrections" in database.tables:
        settled += (
            " UNION SELECT source FROM corrections WHERE target_language = ?1 AND target = ''"
        )
    # With max(), SQLite takes the title from the row that has it: the most used spelling.
    rows = database.query(
        f"""SELECT title, sum(count), max(count) FROM sources WHERE title NOT IN ({settled})
            GROUP BY folded ORDER BY 2 DESC, 1""",
        target,
        threshold,
    )
    doubts = {title: uses for title, uses, _ in rows}
    for title in [] if is_stored else list(doubts)[:_TRIED_THROUGH_HUBS]:
        if any(a.corrected or a.probability > threshold for a in answerer.answers(title, target)):
            del doubts[title]
    uses = database.one("SELECT sum(count) FROM sources") or 0
    asked = list(dict.fromkeys(filter(None, [first, *doubts])))[:MAX_TITLES]
    answers = database.answers if is_stored else answerer.answers
    titles = [Doubt(title, doubts.get(title, 0), answers(title, target)) for title in asked]
    return Review(uses, uses - sum(doubts.values()), titles, not is_stored)
