"""Apply verdicts on topics to their titles and names."""

import sqlite3
import unicodedata
from collections.abc import Sequence

from secalign.corrections.verdicts import RIGHT, TopicVerdict
from secalign.sheets import readings
from secalign.wikitext.spelling import spelling_key


def apply_verdicts(db: sqlite3.Connection, verdicts: Sequence[TopicVerdict]) -> None:
    """The newest comes first, and wins over any that contradicts it."""
    said: dict[tuple[int, str], dict[str, str]] = {}
    for one in verdicts:
        # By the clustering's topics first, so that one verdict doesn't move another's.
        source = _find(db, "_members", one.source_wiki, one.source) or _find(
            db, "titles", one.source_wiki, one.source
        )
        topic, wiki, is_applied = source and source[0], one.target_wiki, False
        if topic:
            earlier, key = said.setdefault((topic, wiki), {}), spelling_key(one.target, wiki)
            rivals = [earlier.get(key), earlier.get("")] if key else earlier.values()
            if is_applied := all(rival in (None, one.verdict) for rival in rivals):
                earlier[key] = one.verdict
                (_name if one.verdict == RIGHT else _take_out)(db, topic, wiki, one.target)
        db.execute(
            "INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?, ?)", [*one, topic, is_applied]
        )


def _find(db: sqlite3.Connection, table: str, wiki: str, typed: str) -> tuple | None:
    sql = f"SELECT topic, title, folded, uses, level FROM {table} WHERE wiki = ? AND folded = ?"
    rows = (
        db.execute(sql, [wiki, spelling_key(text, wiki)]).fetchone() for text in readings(typed)
    )
    return next(filter(None, rows), None)


def _name(db: sqlite3.Connection, topic: int, wiki: str, typed: str) -> None:
    """A title can name several topics, but belongs to that of its newest verdict."""
    typed = unicodedata.normalize("NFC", typed)
    _, own, key, uses, level = _find(db, "_members", wiki, typed) or (
        0,
        typed,
        spelling_key(typed, wiki),
        0,
        None,
    )
    title = own if own.casefold() in map(str.casefold, readings(typed)) else typed
    db.execute("DELETE FROM titles WHERE wiki = ? AND folded = ? AND NOT corrected", [wiki, key])
    row = topic, wiki, title, key, uses, level
    db.execute("INSERT OR IGNORE INTO titles VALUES (?, ?, ?, ?, ?, ?, 1, 1)", row)
    db.execute("INSERT OR IGNORE INTO names VALUES (?, ?, ?, ?, 1, 1)", [topic, wiki, title, level])


def _take_out(db: sqlite3.Connection, topic: int, wiki: str, typed: str) -> None:
    """Without a title, all of that wiki's."""
    found = _find(db, "titles", wiki, typed) if typed else None
    if found or not typed:
        sql = "DELETE FROM titles WHERE topic = ?1 AND wiki = ?2 AND folded = coalesce(?3, folded)"
        db.execute(sql, [topic, wiki, found and found[2]])
