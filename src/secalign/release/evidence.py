"""What a database holds for and against one answer."""

from array import array

from secalign.release.database import Database
from secalign.release.records import Alignment, Evidence, Example, HubTitle
from secalign.release.schema import DRIVER_STEP, DRIVERS


def evidence_for(database: Database, alignment: Alignment) -> Evidence:
    """An answer from a pattern has the evidence of the answer that it was made from."""
    answers = database.answers(alignment.pattern or alignment.source, alignment.target_language)
    same = "probability" if alignment.pattern else "target"
    known = next((one for one in answers if getattr(one, same) == getattr(alignment, same)), None)
    if known is None:  # only its topic gives it
        return Evidence(alignment, 0, (), 0, 0, dict.fromkeys(DRIVERS, 0))
    sql = "SELECT * FROM shown WHERE target_language = ? AND source = ? AND rank = ?"
    row = next(database.query(sql, known.target_language, known.source, known.rank))
    sql = "SELECT hub, title FROM _hub_titles WHERE id IN (?, ?)"
    via = database.query(sql, row["first_via"], row["second_via"])
    items = dict.fromkeys(filter(None, (row["oldest_item"], row["newest_item"])))
    return Evidence(
        alignment,
        row["co_occurrences"],
        tuple(
            Example(f"Q{n}", database.one("SELECT title FROM articles WHERE item = ?", n))
            for n in items
        ),
        row["link_overlap"] / 100,
        row["similarity"] / 100,
        {
            name: round(steps * DRIVER_STEP, 1)
            for name, steps in zip(DRIVERS, array("b", row["drivers"]), strict=True)
        },
        tuple(HubTitle(*names) for names in via),
        known.doubts,
    )
