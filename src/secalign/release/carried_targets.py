"""Carry the model's rows for some targets from a database of any format into a draft."""

import sqlite3
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from secalign.release.database import Database
from secalign.wikitext.numbers import number_pattern
from secalign.wikitext.spelling import search_key

# What else is stored for each target, and the column that names it.
_BY_TARGET = {"_spellings": "wiki"} | dict.fromkeys(
    ("targets", "hubs", "page_titles", "_basis", "_overwritten"), "target_language"
)


def carry(old: Database, draft: Path, targets: Sequence[str]) -> None:
    db = old.db
    db.execute("ATTACH ? AS new", [f"{draft.resolve().as_uri()}?mode=rw"])
    db.executescript("PRAGMA new.journal_mode = OFF; PRAGMA new.synchronous = OFF; BEGIN;")
    [(new_month,)] = db.execute("SELECT coalesce(max(source_snapshot), '') FROM new.targets")
    for name in targets:
        for table, column in _BY_TARGET.items():
            columns = ", ".join(
                c[0] for c in db.execute(f"SELECT * FROM {table} LIMIT 0").description
            )
            rows = f"SELECT * FROM {table} WHERE {column} = ?"
            db.execute(f"INSERT INTO new.{table}({columns}) {rows}", [name])
        if old.keeps_models_rows:
            own = "SELECT * FROM main._targets_aside WHERE target_language = ?"
            db.execute(f"REPLACE INTO new.targets {own}", [name])
    latest = max(old.targets[name]["source_snapshot"] for name in targets)
    _carry_sources(db, old.wiki, old_is_later=latest > new_month)
    db.execute("CREATE TEMP TABLE hub_ids(old INTEGER PRIMARY KEY, new INTEGER)")
    judged = "SELECT source FROM main.corrections WHERE target_language = ?1"
    for name in targets:
        db.execute(
            f"""CREATE TEMP TABLE old_rows AS
                SELECT * FROM aside WHERE target_language = ?1 UNION ALL
                SELECT * FROM shown WHERE target_language = ?1
                {f"AND source NOT IN ({judged})" * old.keeps_models_rows}""",
            [name],
        )
        _carry_hub_titles(db)
        wiki = db.execute("INSERT INTO new._wikis VALUES (NULL, ?, ?)", [name, old.wiki])
        _carry_rows(db, wiki.lastrowid)
        db.execute("DROP TABLE temp.old_rows")
    db.executescript("DROP TABLE temp.hub_ids; DETACH new;")


def _carry_sources(db: sqlite3.Connection, wiki: str, old_is_later: bool) -> None:
    """What is said of the source wiki itself serves all targets, so the later month's stands."""
    db.create_function("search_key", 1, partial(search_key, wiki=wiki))
    db.create_function("number_pattern", 1, number_pattern)
    update = "UPDATE SET count = excluded.count, level = coalesce(excluded.level, level)"
    db.execute(
        f"""INSERT INTO new._sources(title, folded, count, level, pattern)
            SELECT title, search_key(title), count, level, number_pattern(search_key(title))
            FROM _sources WHERE id >= 0 AND (? OR title NOT IN (SELECT title FROM new._sources))
            ON CONFLICT(title) DO {update}""",
        [old_is_later],
    )
    insert = f"INSERT OR {'REPLACE' if old_is_later else 'IGNORE'} INTO"
    db.execute(f"{insert} new.articles SELECT * FROM main.articles")
    if old_is_later:
        for table, where in {"_spellings": f"wiki = '{wiki}'", "_words": "1"}.items():
            rows = f"FROM {table} WHERE {where}"
            db.execute(f"DELETE FROM new.{table} WHERE {where} AND EXISTS (SELECT 1 {rows})")
            db.execute(f"{insert} new.{table} SELECT * {rows}")


def _carry_hub_titles(db: sqlite3.Connection) -> None:
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM new._hub_titles")
    db.execute(
        """INSERT INTO hub_ids SELECT id, ? + row_number() OVER (ORDER BY id)
           FROM (SELECT first_via AS id FROM old_rows UNION SELECT second_via FROM old_rows)
           WHERE id > 0 AND id NOT IN (SELECT old FROM hub_ids)""",
        [last],
    )
    db.execute(
        """INSERT INTO new._hub_titles SELECT hub_ids.new, hub, title
           FROM hub_ids JOIN _hub_titles ON id = hub_ids.old WHERE hub_ids.new > ?""",
        [last],
    )


def _carry_rows(db: sqlite3.Connection, number: int | None) -> None:
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM new._targets")
    db.execute("CREATE TEMP TABLE ids(id INTEGER PRIMARY KEY, title TEXT UNIQUE, level INTEGER)")
    db.execute("INSERT OR IGNORE INTO ids(title, level) SELECT target, level FROM old_rows")
    db.execute("INSERT INTO new._targets SELECT ? + id, title, level FROM ids", [last])
    db.execute(
        """INSERT INTO new._rows
           SELECT ?, s.id, rank, ? + t.id, round(probability, 6), co_occurrences, link_overlap,
                  similarity, oldest_item, newest_item, drivers,
                  coalesce((SELECT hub_ids.new FROM hub_ids WHERE old = first_via), 0),
                  coalesce((SELECT hub_ids.new FROM hub_ids WHERE old = second_via), 0), corrected,
                  doubts, (SELECT id FROM new._sources WHERE title = r.owner)
           FROM old_rows AS r CROSS JOIN new._sources AS s ON s.title = r.source
           CROSS JOIN ids AS t ON t.title = r.target ORDER BY 2, 3""",
        [number, last],
    )
    db.execute("DROP TABLE temp.ids")
