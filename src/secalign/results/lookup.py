"""Look a title up."""

from contextlib import closing
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError
from secalign.results.database import Database, database_paths
from secalign.wikitext.spelling import fold


def lookup(folder: Path, title: str, source: str, target: str) -> list[dict[str, Any]]:
    paths = database_paths(folder)
    if source not in paths:
        raise SecalignError(f"{folder} has no database for {source}. It has: {', '.join(paths)}.")
    with closing(Database(paths[source])) as database:
        targets = [row[0] for row in database.query("SELECT target_language FROM targets")]
        if target not in targets:
            raise SecalignError(f"{paths[source]} has no {target}. It has: {', '.join(targets)}.")
        spellings = database.query(
            "SELECT title FROM sources WHERE folded = ? ORDER BY count DESC", [fold(title)]
        )
        for spelling in [title, *(row[0] for row in spellings)]:
            rows = database.query(
                """SELECT target, probability, rank FROM alignments
                   WHERE source = ? AND target_language = ? ORDER BY rank""",
                [spelling, target],
            )
            if found := [dict(row) for row in rows]:
                return found
    return []
