"""Find the source title that someone meant, using only the index on folded titles."""

import re
from collections import Counter
from collections.abc import Iterator

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from secalign.release.database import Database
from secalign.wikitext.numbers import all_numbers
from secalign.wikitext.spelling import words_in

_SCANNED = 10_000  # a range of titles this small is compared one by one
_HAN = re.compile("[\u3400-\u9fff]")
_LAST = "\U0010ffff"
_RANGE = "FROM sources WHERE folded >= ? AND folded < ?"


def spellings(database: Database, title: str) -> list[str]:
    """Titles that differ from this one only in case, spacing, script or form, most used first."""
    return _with_key(database, database.key(title))


def corrections(database: Database, title: str) -> list[str]:
    """The spellings of the nearest title within one typo, or two in a long title.

    Short titles get no allowance: "Cast" is not "Coast".
    """
    key = database.key(title)
    allowed = 0 if len(key) < 5 else 1 if len(key) < 10 else 2
    near = process.extract(
        key,
        set(_near(database, key)) if allowed else (),
        scorer=OSA.distance,
        score_cutoff=allowed,
        limit=None,
    )
    uses = "SELECT sum(count) FROM sources WHERE folded = ?"
    for _, _, found in sorted((edits, -database.one(uses, key), key) for key, edits, _ in near):
        if _is_mistyped(database, title, (meant := _with_key(database, found))[0]):
            return meant
    return []


def _is_mistyped(database: Database, typed: str, meant: str) -> bool:
    """Another number is no typo, nor is a word that the wiki uses: "Tower" is not "Power"."""
    # In capitals, so that "world war iii" has its numeral.
    if all_numbers(typed.upper()) != all_numbers(meant.upper()):
        return False
    # Each Chinese character is a word.
    if Counter(_HAN.findall(database.key(typed))) != Counter(_HAN.findall(database.key(meant))):
        return False
    changed = set(words_in(typed, database.wiki)) - set(words_in(meant, database.wiki))
    return not any(map(database.has_word, changed))


def nearest(database: Database, title: str, limit: int) -> list[str]:
    """Completions first, then look-alikes."""
    key = database.key(title.strip())
    completions = database.query(
        f"""SELECT folded FROM (SELECT folded, count {_RANGE} LIMIT {_SCANNED})
            GROUP BY folded ORDER BY sum(count) DESC LIMIT ?""",
        key,
        key + _LAST,
        limit,
    )
    keys = [row[0] for row in completions]
    if len(keys) < limit:
        alike = process.extract(
            key, sorted(set(_near(database, key))), scorer=fuzz.ratio, score_cutoff=50, limit=limit
        )
        keys += [found for found, _, _ in alike]
    return [_with_key(database, found)[0] for found in list(dict.fromkeys(keys))[:limit]]


def _with_key(database: Database, key: str) -> list[str]:
    sql = "SELECT title FROM sources WHERE folded = ? ORDER BY count DESC, title"
    return [row[0] for row in database.query(sql, key)]


def _near(database: Database, key: str) -> Iterator[str]:
    """Includes every folded title one edit away.

    The index is walked like a trie. While too many titles share the prefix so far, each edit at
    that position is tried by a direct seek; then all the remaining titles are returned.
    """
    for at in range(len(key) + 1):
        prefix, rest = key[:at], key[at:]
        if not database.one(f"SELECT 1 {_RANGE} LIMIT 1 OFFSET {_SCANNED}", prefix, prefix + _LAST):
            yield from (
                row[0] for row in database.query(f"SELECT folded {_RANGE}", prefix, prefix + _LAST)
            )
            return
        endings = [rest[1:], rest[1:2] + rest[:1] + rest[2:]]
        after = prefix + "\0"
        while following := database.one(f"SELECT min(folded) {_RANGE}", after, prefix + _LAST):
            endings += [following[at] + rest, following[at] + rest[1:]]
            after = following[: at + 1] + _LAST * 2
        for ending in endings:
            if database.one("SELECT 1 FROM sources WHERE folded = ?", prefix + ending):
                yield prefix + ending
