"""Carry the targets that a run doesn't include from the old database into the new one."""

import sqlite3
from functools import partial

from secalign.wikitext.numbers import number_pattern
from secalign.wikitext.spelling import search_key

# By format: one target's rows as `_rows` has them, but with titles in place of ids.
_OLD_ROWS = {
    1: """SELECT a.source, a.rank, a.target, NULL AS level,
                 CAST(round(a.probability * 1e6) AS INTEGER) AS millionths,
                 e.co_occurrences, e.link_overlap, e.similarity,
                 coalesce(e.oldest_item, 0) AS oldest_item,
                 coalesce(e.newest_item - e.oldest_item, 0) AS items_apart, e.drivers,
                 0 AS first_via, 0 AS second_via, 0 AS corrected
          FROM old.evidence AS e CROSS JOIN old.alignments AS a
          USING (source, target_language, rank)
          WHERE e.target_language = ?""",
    2: """SELECT s.title AS source, r.rank, t.title AS target, t.level, r.millionths,
                 r.co_occurrences, r.link_overlap, r.similarity, r.oldest_item, r.items_apart,
                 r.drivers, r.first_via, r.second_via, {corrected} AS corrected
          FROM old._wikis AS w CROSS JOIN old._rows AS r ON r.wiki = w.id
          CROSS JOIN old._sources AS s ON s.id = r.source
          CROSS JOIN old._targets AS t ON t.id = r.target
          WHERE w.target_language = ?""",
}


def keep_other_targets(db: sqlite3.Connection, wiki: str) -> None:
    """From the attached database `old`, of either format."""
    others = "SELECT target_language FROM old.targets EXCEPT SELECT target_language FROM targets"
    kept = [name for (name,) in db.execute(f"{others} ORDER BY 1")]
    if not kept:
        return
    [(version,)] = db.execute("PRAGMA old.user_version")
    db.create_function("search_key", 1, partial(search_key, wiki=wiki))
    db.create_function("number_pattern", 1, number_pattern)
    sources, level = ("old.sources", "NULL") if version == 1 else ("old._sources", "level")
    db.execute(
        f"""INSERT OR IGNORE INTO _sources(title, folded, count, level, pattern)
            SELECT title, search_key(title), count, {level}, number_pattern(search_key(title))
            FROM {sources} WHERE title NOT IN (SELECT title FROM main._sources)"""
    )
    db.execute("INSERT OR IGNORE INTO articles SELECT * FROM old.articles")
    db.execute("CREATE TEMP TABLE hub_ids(old INTEGER PRIMARY KEY, new INTEGER)")
    [(has_corrections,)] = db.execute(
        "SELECT count(*) FROM old.sqlite_master WHERE name = 'corrections'"
    )
    old_rows = _OLD_ROWS[version].format(corrected="r.corrected" if has_corrections else 0)
    for name in kept:
        db.execute(
            "INSERT INTO targets SELECT * FROM old.targets WHERE target_language = ?", [name]
        )
        db.execute(f"CREATE TEMP TABLE old_rows AS {old_rows}", [name])
        if has_corrections:
            for table, column in (("corrections", "target_language"), ("_spellings", "wiki")):
                db.execute(
                    f"INSERT INTO main.{table} SELECT * FROM old.{table} WHERE {column} = ?", [name]
                )
        if version > 1:
            db.execute("INSERT INTO hubs SELECT * FROM old.hubs WHERE target_language = ?", [name])
            _keep_hub_titles(db)
        _keep_rows(db, db.execute("INSERT INTO _wikis VALUES (NULL, ?, ?)", [name, wiki]).lastrowid)
        db.execute("DROP TABLE temp.old_rows")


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
           SELECT ?, s.id, rank, ? + t.id, millionths, co_occurrences, link_overlap, similarity,
                  oldest_item, items_apart, drivers,
                  coalesce((SELECT new FROM hub_ids WHERE old = first_via), 0),
                  coalesce((SELECT new FROM hub_ids WHERE old = second_via), 0), corrected
           FROM old_rows AS r CROSS JOIN main._sources AS s ON s.title = r.source
           CROSS JOIN ids AS t ON t.title = r.target ORDER BY 2, 3""",
        [number, last],
    )
    db.execute("DROP TABLE temp.ids")
