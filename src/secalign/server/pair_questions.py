"""The titles of one pair that a speaker's verdicts would help most."""

from dataclasses import dataclass

from secalign.errors import SecalignError
from secalign.release.answers import Answerer
from secalign.release.records import Alignment
from secalign.release.verdicts import RIGHT

MAX_TITLES, _TRIED_THROUGH_HUBS = 500, 3_000


@dataclass(frozen=True)
class Doubt:
    title: str
    uses: int  # in all its spellings
    answers: list[Alignment]
    topic: int | None = None


@dataclass(frozen=True)
class Review:
    uses: int  # of all the source wiki's titles
    settled_uses: int  # of those that are corrected, or have an answer above the threshold
    titles: list[Doubt]  # the most used of the others
    through_hubs: bool = False


def review(answerer: Answerer, target: str, threshold: float, first: str | None) -> Review:
    """`first` is a title to ask for before the others."""
    database, is_stored = answerer.database, target in answerer.database.targets
    if not database.has_evidence:
        raise SecalignError(f"{database.path} holds no counts. Use one that secalign exported.")
    rulings = answerer.rulings("target_language = ?", target)
    settled = {one.source for one in rulings if one.verdict == RIGHT or not one.target}
    sql = "SELECT source FROM shown WHERE target_language = ? AND probability > ?"
    settled.update(database.column(sql, target, threshold))
    # With max(), SQLite takes the title from the row that has it: the most used spelling.
    sql = "SELECT title, sum(count), max(count) FROM sources GROUP BY folded ORDER BY 2 DESC, 1"
    doubts = {title: uses for title, uses, _ in database.query(sql) if title not in settled}
    for title in [] if is_stored else list(doubts)[:_TRIED_THROUGH_HUBS]:
        if any(one.probability > threshold for one in answerer.answers(title, target)):
            del doubts[title]

    def doubt(title: str) -> Doubt:
        place = answerer.topics and answerer.topics.membership(answerer.wiki, title)
        topic = place[0] if place else None
        return Doubt(title, doubts.get(title, 0), answerer.answers(title, target), topic)

    uses = database.one("SELECT sum(count) FROM sources") or 0
    asked = list(dict.fromkeys(filter(None, [first, *doubts])))[:MAX_TITLES]
    return Review(uses, uses - sum(doubts.values()), list(map(doubt, asked)), not is_stored)
