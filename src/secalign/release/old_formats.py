"""Make a database of any format look like today's, by temporary views and tables."""

import re
from collections.abc import Collection

from secalign.errors import SecalignError
from secalign.release import schema
from secalign.release.sqlite_file import SqliteFile

_TITLE_COLUMNS = (("source", "target"), ("source_title", "target_title"))
_FROM_FORMAT_2 = """(
    SELECT *, millionths / 1e6 AS probability, 0 AS doubts, NULL AS owner FROM _rows)"""
_FROM_FORMAT_1 = """
    SELECT a.source, a.target, a.source_language, a.target_language, a.probability, a.rank,
           NULL AS level, 0 AS corrected, 0 AS doubts, NULL AS owner, co_occurrences, link_overlap,
           similarity, oldest_item, newest_item, drivers, 0 AS first_via, 0 AS second_via
    FROM alignments AS a LEFT JOIN evidence AS e USING (source, target_language, rank)"""
_ADDED_SINCE = "hubs corrections page_titles _basis _words _hub_titles _spellings".split()


def adapt(file: SqliteFile, version: int, tables: Collection[str]) -> None:
    """Gives it `shown`, its rows with their evidence, and every table that later formats added."""
    statements = [
        re.findall(rf"(?s)CREATE (TABLE {name}\(.*?);", schema.TABLES)[0]
        for name in _ADDED_SINCE
        if name not in tables
    ]
    if "evidence" in tables:
        statements.append(f"VIEW shown AS {_rows(version)}")
        statements += [
            "VIEW _sources AS SELECT 0 AS id, *, NULL AS level, NULL AS pattern FROM main.sources"
        ] * ("_sources" not in tables)
        if version == 2 and "corrections" in tables:
            statements.append(
                "TABLE corrections AS SELECT *, 'pair' AS scope FROM main.corrections"
            )
    if "_aside" in tables:
        statements.append(f"VIEW aside AS {schema.readable('_aside')}")
    else:  # verdicts were written over the model's rows
        statements.append("VIEW aside AS SELECT * FROM shown WHERE 0")
        statements.append(
            """VIEW _overwritten AS SELECT target_language, source, target, verdict
               FROM corrections WHERE applied"""
        )
    for statement in statements:
        file.one(f"CREATE TEMP {statement}")


def _rows(version: int) -> str:
    if version < 2:
        return _FROM_FORMAT_1
    if version > 2:
        return schema.readable("_rows")
    return schema.readable(_FROM_FORMAT_2).replace(
        "r.oldest_item, r.newest_item",
        """nullif(r.oldest_item, 0) AS oldest_item,
           nullif(r.oldest_item + r.items_apart, 0) AS newest_item""",
    )


def rows_of_2022(file: SqliteFile, tables: Collection[str]) -> str:
    """A query for its table of alignments, which may hold several source wikis."""
    for table in tables:
        names = {n.lower() for n in file.column("SELECT name FROM pragma_table_info(?)", table)}
        for source, target in _TITLE_COLUMNS:
            if {source, target, "source_language", "target_language", "probability"} <= names:
                window = f"""PARTITION BY wiki(source_language), {source}, target_language
                             ORDER BY probability DESC"""
                rank = "rank" if "rank" in names else f"row_number() OVER ({window})"
                quoted = table.replace('"', '""')
                return f"""SELECT {source} AS source, {target} AS target,
                                  wiki(source_language) AS source_language,
                                  wiki(target_language) AS target_language,
                                  CAST(probability AS REAL) AS probability,
                                  CAST({rank} AS INTEGER) AS rank,
                                  NULL AS level, 0 AS corrected, 0 AS doubts, NULL AS owner
                           FROM main."{quoted}" """
    raise SecalignError(f"{file.path} has no table of alignments. Move it away, or check --out.")
