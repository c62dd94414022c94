"""Carry the targets that a run doesn't include from the old database into the new one."""

import sqlite3
from functools import partial

from secalign.wikitext.numbers import number_pattern
from secalign.wikitext.spelling import search_key

_ENCODED_ROWS = """SELECT s.title AS source, r.rank, t.title AS target, t.level, {},
                          r.co_occurrences, r.link_overlap, r.similarity, r.drivers,
                          r.first_via, r.second_via, r.corrected
                   FROM old._wikis AS w CROSS JOIN old._rows AS r ON r.wiki = w.id
                   CROSS JOIN old._sources AS s ON s.id = r.source
                   CROSS JOIN old._targets AS t ON t.id = r.target
                   WHERE w.target_language = ?"""
# By format: one target's rows as `_rows` has them, but with titles in place of ids.
_OLD_ROWS = {
    1: """SELECT a.source, a.rank, a.target, NULL AS level, round(a.probability, 6) AS probability,
                 e.co_occurrences, e.link_overlap, e.similarity, e.oldest_item, e.newest_item,
                 e.drivers, 0 AS first_via, 0 AS second_via, 0 AS corrected,
                 0 AS doubts, NULL AS owner
          FROM old.evidence AS e CROSS JOIN old.alignments AS a
          USING (source, target_language, rank)
          WHERE e.target_language = ?""",
    2: _ENCODED_ROWS.format(
        """r.millionths / 1e6 AS probability, nullif(r.oldest_item, 0) AS oldest_item,
           nullif(r.oldest_item + r.items_apart, 0) AS newest_item, 0 AS doubts, NULL AS owner"""
    ),
    3: _ENCODED_ROWS.format(
        """r.probability, r.oldest_item, r.newest_item, r.doubts,
           (SELECT title FROM old._sources WHERE id = r.owner) AS owner"""
    ),
}
# What else is stored for each target, and the column that names it.
_BY_TARGET = {"_spellings": "wiki"} | dict.fromkeys(
    ("targets", "hubs", "corrections", "page_titles", "_basis"), "target_language"
)


def keep_other_targets(db: sqlite3.Connection, wiki: str) -> None:
    """From the attached database `old`, of any format."""
    others = "SELECT target_language FROM old.targets EXCEPT SELECT target_language FROM targets"
    kept = [name for (name,) in db.execute(f"{others} ORDER BY 1")]
    if not kept:
        return
    [(version,)] = db.execute("PRAGMA old.user_version")
    tables = {name for (name,) in db.execute("SELECT name FROM old.sqlite_master")}
    [(new_month,)] = db.execute("SELECT max(source_snapshot) FROM main.targets")
    db.execute("CREATE TEMP TABLE hub_ids(old INTEGER PRIMARY KEY, new INTEGER)")
    for name in kept:
        for table in sorted(tables & _BY_TARGET.keys()):
            columns = ", ".join(row[1] for row in db.execute(f"PRAGMA old.table_info({table})"))
            rows = f"SELECT * FROM old.{table} WHERE {_BY_TARGET[table]} = ?"
            db.execute(f"INSERT INTO main.{table}({columns}) {rows}", [name])
    [(latest_month,)] = db.execute("SELECT max(source_snapshot) FROM main.targets")
    _keep_sources(db, wiki, tables, old_is_later=latest_month > new_month)
    for name in kept:
        db.execute(f"CREATE TEMP TABLE old_rows AS {_OLD_ROWS[version]}", [name])
        if "_hub_titles" in tables:
            _keep_hub_titles(db)
        _keep_rows(db, db.execute("INSERT INTO _wikis VALUES (NULL, ?, ?)", [name, wiki]).lastrowid)
        db.execute("DROP TABLE temp.old_rows")


def _keep_sources(db: sqlite3.Connection, wiki: str, tables: set[str], old_is_later: bool) -> None:
    """What is said of the source wiki itself serves all targets, so the later month's stands."""
    db.create_function("search_key", 1, partial(search_key, wiki=wiki))
    db.create_function("number_pattern", 1, number_pattern)
    sources, level = ("_sources", "level") if "_sources" in tables else ("sources", "NULL")
    update = "UPDATE SET count = excluded.count, level = coalesce(excluded.level, level)"
    db.execute(
        f"""INSERT INTO main._sources(title, folded, count, level, pattern)
            SELECT title, search_key(title), count, {level}, number_pattern(search_key(title))
            FROM old.{sources} WHERE ? OR title NOT IN (SELECT title FROM main._sources)
            ON CONFLICT(title) DO {update}""",
        [old_is_later],
    )
    insert = f"INSERT OR {'REPLACE' if old_is_later else 'IGNORE'} INTO"
    db.execute(f"{insert} main.articles SELECT * FROM old.articles")
    if old_is_later and "_spellings" in tables:
        db.execute("DELETE FROM main._spellings WHERE wiki = ?", [wiki])
        db.execute(f"{insert} main._spellings SELECT * FROM old._spellings WHERE wiki = ?", [wiki])


def _keep_hub_titles(db: sqlite3.Connection) -> None:
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM main._hub_titles")
    db.execute(
        """INSERT INTO hub_ids SELECT id, ? + row_number() OVER (ORDER BY id)
           FROM (SELECT first_via AS id FROM old_rows UNION SELECT second_via FROM old_rows)
           WHERE id > 0 AND id NOT IN (SELECT old FROM hub_ids)""",
        [last],
    )
    db.execute(
        """INSERT INTO main._hub_titles SELECT new, hub, title
           FROM hub_ids JOIN old._hub_titles ON id = hub_ids.old WHERE new > ?""",
        [last],
    )


def _keep_rows(db: sqlite3.Connection, number: int | None) -> None:
    [(last,)] = db.execute("SELECT coalesce(max(id), 0) FROM main._targets")
    db.execute("CREATE TEMP TABLE ids(id INTEGER PRIMARY KEY, title TEXT UNIQUE, level INTEGER)")
    db.execute("INSERT OR IGNORE INTO ids(title, level) SELECT target, level FROM old_rows")
    db.execute("INSERT INTO main._targets SELECT ? + id, title, level FROM ids", [last])
    db.execute(
        """INSERT INTO main._rows
           SELECT ?, s.id, rank, ? + t.id, probability, co_occurrences, link_overlap, similarity,
                  oldest_item, newest_item, drivers,
                  coalesce((SELECT new FROM hub_ids WHERE old = first_via), 0),
                  coalesce((SELECT new FROM hub_ids WHERE old = second_via), 0), corrected,
                  doubts, (SELECT id FROM main._sources WHERE title = r.owner)
           FROM old_rows AS r CROSS JOIN main._sources AS s ON s.title = r.source
           CROSS JOIN ids AS t ON t.title = r.target ORDER BY 2, 3""",
        [number, last],
    )
    db.execute("DROP TABLE temp.ids")
