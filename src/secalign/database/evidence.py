"""What a database holds for and against one answer."""

from array import array

from secalign.database.reader import Database
from secalign.database.records import Alignment, Evidence, Example, HubTitle
from secalign.database.schema import DOUBTS, DRIVER_STEP, DRIVERS


def evidence_for(database: Database, alignment: Alignment) -> Evidence:
    """An answer from a pattern has the evidence of the answer that it was made from."""
    answers = database.answers(alignment.pattern or alignment.source, alignment.target_language)
    same = "probability" if alignment.pattern else "target"
    known = next((one for one in answers if getattr(one, same) == getattr(alignment, same)), None)
    if known is None:  # only its topic gives it
        return Evidence(alignment, 0, (), 0, 0, dict.fromkeys(DRIVERS, 0))
    where = "WHERE target_language = ? AND source = ? AND rank = ?"
    key = known.target_language, known.source, known.rank
    row = next(database.query(f"SELECT * FROM evidence {where}", *key))
    via = database.query(f"SELECT hub, title FROM via {where}", *key) if database.has_hubs else ()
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
        _doubts(database, *key) if database.format >= 3 else (),
    )


def _doubts(database: Database, target: str, source: str, rank: int) -> tuple[str, ...]:
    sql = """SELECT r.doubts, (SELECT title FROM _sources WHERE id = r.owner)
             FROM _wikis AS w CROSS JOIN _sources AS s CROSS JOIN _rows AS r
             WHERE r.wiki = w.id AND r.source = s.id
               AND w.target_language = ? AND s.title = ? AND r.rank = ?"""
    bits, owner = next(database.query(sql, target, source, rank))
    return tuple(text.format(owner) for bit, text in enumerate(DOUBTS.values()) if bits >> bit & 1)
