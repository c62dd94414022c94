"""Lay verdicts over a draft's rows, and take them off again."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from secalign.release import title_search
from secalign.release.database import Database
from secalign.release.records import Alignment
from secalign.release.rulings import Rulings
from secalign.release.schema import CONFIDENT, DRIVERS
from secalign.release.sqlite_file import UNJOURNALLED
from secalign.release.topic_file import TopicFile
from secalign.release.verdicts import RIGHT, Ruling, key_of, laid_over
from secalign.sheets import readings
from secalign.wikitext.numbers import number_pattern
from secalign.wikitext.spelling import spelling_key

# Titles that only a verdict gives have ids below zero.
_TAKE_OFF = """
DELETE FROM _rows WHERE (wiki, source) IN _judged;
INSERT INTO _rows SELECT * FROM _aside;
UPDATE targets SET (sources, coverage, mean_probability, confident_sources) = (
    SELECT sources, coverage, mean_probability, confident_sources FROM _targets_aside AS a
    WHERE a.target_language = targets.target_language
) WHERE target_language IN (SELECT target_language FROM _targets_aside);
DELETE FROM _judged; DELETE FROM _aside; DELETE FROM _targets_aside; DELETE FROM corrections;
DELETE FROM _sources WHERE id < 0; DELETE FROM _targets WHERE id < 0;
"""
_NO_EVIDENCE = 0, 0, 0, None, None, bytes(len(DRIVERS)), 0, 0


def wanted_in(database: Database, rulings: Rulings) -> list[Ruling]:
    """For the pairs that it may answer: under each spelling of the source, or else as typed."""
    reached = {
        *database.targets,
        *(rulings.topics.wikis if rulings.topics and database.hubs else ()),
    }
    found = (
        one._replace(source=title)
        for one in rulings.of(database.wiki)
        if one.target_language in reached
        for title in known_spellings(database, one.source) or [one.source]
    )
    return sorted(found, key=lambda one: one[:2])


def known_spellings(database: Database, typed: str) -> list[str]:
    wiki = database.wiki
    for text in readings(typed):
        alike = title_search.spellings(database, text)
        if same := [t for t in alike if spelling_key(t, wiki) == spelling_key(text, wiki)]:
            return same
    return []


def has_laid(database: Database, wanted: Sequence[Ruling]) -> bool:
    sql = "SELECT target_language, source, target, verdict, scope FROM corrections ORDER BY rowid"
    return sorted(map(tuple, database.query(sql)), key=lambda one: one[:2]) == wanted


def lay(draft: Database, rulings: Rulings) -> None:
    draft.db.executescript(f"{UNJOURNALLED} BEGIN; {_TAKE_OFF}")
    judged: dict[tuple[str, str], list[Ruling]] = defaultdict(list)
    for target, title in draft.query("SELECT target_language, source FROM _overwritten"):
        judged[target, title] = []
    for one in wanted_in(draft, rulings):
        judged[one[:2]].append(one)
    uses = draft.one("SELECT total(count) FROM _sources")
    for target, titles in groupby(sorted(judged), lambda key: key[0]):
        changes = [_lay_title(draft, rulings.topics, *key, judged[key]) for key in titles]
        _summarise(draft, target, [one for one in changes if one[1] != one[2]], uses)
    draft.db.execute("COMMIT")


def _lay_title(
    draft: Database, topics: TopicFile | None, target: str, title: str, own: list[Ruling]
) -> tuple[int, float | None, float | None]:
    """Its uses, and the probability of its first answer before and after."""
    db, (source, uses) = draft.db, _source(draft, topics, title)
    wiki = draft.one("SELECT id FROM _wikis WHERE target_language = ?", target)
    model = draft.answers(title, target)
    offered = {key_of(one.target, target) for one in model}
    for one in own:
        has_effect = one.verdict == RIGHT or not one.target or not wiki
        is_applied = source is not None and (has_effect or key_of(one.target, target) in offered)
        row = *one[:4], is_applied, one.scope
        db.execute("INSERT INTO corrections VALUES (?, ?, ?, ?, ?, ?)", row)
    if source is None or not wiki:
        return 0, None, None
    where, key = "WHERE wiki = ? AND source = ?", (wiki, source)
    rows = db.execute(f"SELECT * FROM _rows {where} ORDER BY rank", key).fetchall()
    evidence = {key_of(a.target, target): r for a, r in zip(model[::-1], rows[::-1], strict=True)}
    as_written = {one.target: row for one, row in zip(model, rows, strict=True)}
    db.execute("INSERT INTO _judged VALUES (?, ?)", key)
    db.execute(f"INSERT INTO _aside SELECT * FROM _rows {where}", key)
    db.execute(f"DELETE FROM _rows {where}", key)
    laid = laid_over(model, own, Alignment(title, "", draft.wiki, target, 1.0, 1))
    for answer in laid:
        was: Any = as_written.get(answer.target) or evidence.get(key_of(answer.target, target))
        number = was["target"] if answer.target in as_written else _target(draft, topics, answer)
        doubts = (1, 0, None) if answer.corrected else was[13:]
        values = (
            *key,
            answer.rank,
            number,
            answer.probability,
            *(was[5:13] if was else _NO_EVIDENCE),
        )
        db.execute(f"INSERT INTO _rows VALUES ({', '.join('?' * 16)})", (*values, *doubts))
    return uses, model[0].probability if model else None, laid[0].probability if laid else None


def _source(draft: Database, topics: TopicFile | None, title: str) -> tuple[int | None, int]:
    """Its id and uses. A title that a speaker gave a topic may be one that the wiki lacks."""
    for row in draft.query("SELECT id, count FROM _sources WHERE title = ?", title):
        return row[0], row[1]
    if not (topics and topics.membership(draft.wiki, title)):
        return None, 0
    number, key = min(draft.one("SELECT min(id) FROM _sources") or 0, 0) - 1, draft.key(title)
    values = number, title, key, number_pattern(key)
    draft.db.execute("INSERT INTO _sources VALUES (?, ?, ?, 0, NULL, ?)", values)
    return number, 0


def _target(draft: Database, topics: TopicFile | None, answer: Alignment) -> int:
    member = topics and topics.member(answer.target_language, answer.target)
    number = min(draft.one("SELECT min(id) FROM _targets") or 0, 0) - 1
    row = number, answer.target, member["level"] if member else answer.level
    draft.db.execute("INSERT INTO _targets VALUES (?, ?, ?)", row)
    return number


def _summarise(
    draft: Database, target: str, changes: list[tuple[int, float | None, float | None]], uses: float
) -> None:
    """The pair's row of `targets`, from the model's, and without reading its other titles."""
    own = "FROM targets WHERE target_language = ?"
    draft.db.execute(f"INSERT INTO _targets_aside SELECT * {own}", [target])
    sql = f"SELECT sources, coverage, mean_probability, confident_sources {own}"
    for answered, coverage, mean, counted in list(draft.query(sql, target)) if changes else ():
        total = (mean or 0) * (confident := counted or 0)
        for count, sign, probability in _signed(changes):
            answered += sign
            if probability > CONFIDENT:
                confident, total = confident + sign, total + sign * probability
                coverage += sign * count / max(uses, 1)
        if counted is not None:  # which an earlier release didn't store
            mean, counted = round(total / confident, 4) if confident else None, confident
        draft.db.execute(
            """UPDATE targets SET sources = ?, coverage = ?, mean_probability = ?,
               confident_sources = ? WHERE target_language = ?""",
            [answered, round(min(max(coverage, 0), 1), 4), mean, counted, target],
        )


def _signed(
    changes: list[tuple[int, float | None, float | None]],
) -> Iterator[tuple[int, int, float]]:
    for count, *probabilities in changes:
        signed = zip((-1, 1), probabilities, strict=True)
        yield from ((count, sign, one) for sign, one in signed if one is not None)


def still_overwritten(database: Database) -> list[tuple[str, str]]:
    """(target wiki, title) of withdrawn verdicts that an earlier release wrote over its rows."""
    standing = {
        (one.target_language, one.source, key_of(one.target, one.target_language), one.verdict)
        for one in database.rulings()
    }
    rows = database.query("SELECT * FROM _overwritten")
    lost = (row for row in rows if (*row[:2], key_of(row[2], row[0]), row[3]) not in standing)
    return sorted({(row[0], row[1]) for row in lost})
