"""The titles that a speaker's verdicts would help most."""

from dataclasses import dataclass

from secalign.database.reader import Database
from secalign.database.records import Alignment
from secalign.errors import SecalignError

MAX_TITLES = 500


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


def review(database: Database, target: str, threshold: float) -> Review:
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
    doubts = [(title, uses) for title, uses, _ in rows]
    uses = database.one("SELECT sum(count) FROM sources") or 0
    return Review(
        uses,
        uses - sum(count for _, count in doubts),
        [Doubt(title, n, database.answers(title, target)) for title, n in doubts[:MAX_TITLES]],
    )
