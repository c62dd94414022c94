"""Checks around an export: how much it changes, and which corrections found nothing to correct."""

import json
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.results.corrections import RIGHT
from secalign.results.difference import Difference, compare_files
from secalign.results.reader import Database
from secalign.results.sheets import readings
from secalign.stages.stage import Run
from secalign.wikitext.spelling import spelling_key

_SHOWN = 20


def reviewer(run: Run, wiki: str) -> Callable[[Path, Path], None]:
    """What a worker calls with the present database and its successor."""
    saved = run.diffs and run.diffs / f"{wiki}.json"
    return partial(_review, wiki, saved, run.max_changed)


def _review(wiki: str, saved: Path | None, limit: float | None, old: Path, new: Path) -> None:
    if saved is None:
        return
    compare_files(wiki, old, new, difference := Difference())
    found = difference.as_json()
    saved.write_text(json.dumps(found))
    if limit is not None and found["changed_share"] > limit:
        raise SecalignError(
            f"It was held back, and {old} is as it was: the first answer changed for "
            f"{found['changed_share']:.1%} of its uses, and --max-changed allows {limit:.1%}. "
            "Read the diff in the export task's Output. To release it, trigger this month again "
            "with --max-changed empty or higher; only the export is repeated."
        )


def unmatched_corrections(run: Run) -> Iterator[str]:
    """Read from the databases, so that a cached export reports them too."""
    path, found = run.settings.corrections, []
    directions = set(run.selection.directions(run.wikis))
    for (source, target), corrections in run.corrections.items():
        database = run.settings.out / f"{source}.sqlite"
        if (source, target) not in directions:
            more = f", so nor did {len(corrections) - 1} more" * (len(corrections) > 1)
            found.append((corrections[0].line, f"{source} to {target} is not in this run{more}"))
        elif database in run.outputs and database not in run.left_newer:
            applied, known = _applied(database, source, target)
            for one in corrections:
                keys = {spelling_key(text, source) for text in readings(one.source)}
                if not any((key, one.target) in applied for key in keys):
                    is_known = one.verdict != RIGHT and not keys.isdisjoint(known)
                    cause = (
                        f"has no answer {one.target!r}"
                        if is_known
                        else f"is not a known title of {source}"
                    )
                    found.append((one.line, f"{one.source!r} {cause}"))
    for line, cause in sorted(found)[:_SHOWN]:
        yield f"{path}, line {line} matched nothing: {cause}."
    if len(found) > _SHOWN:
        yield f"Also unmatched: lines {', '.join(str(line) for line, _ in sorted(found)[_SHOWN:])}."


def _applied(path: Path, source: str, target: str) -> tuple[set[tuple[str, str]], set[str]]:
    """(key of the source, target) of those that were applied, and the keys that the wiki has."""
    sql = """SELECT source, target, applied, source IN (SELECT title FROM sources)
             FROM corrections WHERE target_language = ?"""
    with closing(Database(path)) as database:
        rows = [(spelling_key(row[0], source), *row[1:]) for row in database.query(sql, target)]
    return {(row[0], row[1]) for row in rows if row[2]}, {row[0] for row in rows if row[3]}
