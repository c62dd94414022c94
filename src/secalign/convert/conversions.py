"""Choose a folder's rows for another format, and say where they come from."""

import json
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import chain
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from secalign import __version__
from secalign.convert import cxserver
from secalign.convert.cxserver import Row
from secalign.convert.file_formats import write_whole
from secalign.errors import SecalignError
from secalign.progress import log
from secalign.release import curves, provenance
from secalign.release.all_answers import AllAnswers
from secalign.release.answers import Answerer
from secalign.release.database import Database
from secalign.release.folder import TOPICS
from secalign.release.reporting import held_wikis
from secalign.release.results import Results, known_wiki
from secalign.release.schema import CONFIDENT
from secalign.wikimedia.wikis import wikis_in

COLUMNS = ("source", "target", "source_language", "target_language", "probability", "rank")
_TOPIC_COLUMNS = "topic wiki title uses level sureness item is_name appendix corrected".split()
_FOR_CXSERVER = ("cxserver", "cxserver-mysql")


def convert(
    location: Path,
    kind: str,
    destination: Path,
    threshold: float | None,
    sources: Collection[str] = (),
    targets: Collection[str] = (),
    with_held: bool = False,
) -> tuple[int, float]:
    """The number of rows and the threshold, whose default is each format's own."""
    with ExitStack() as stack:
        results = stack.enter_context(Results(location))
        provenance.refuse_to_overwrite(results, destination)
        # All are opened first, so that the rows and their provenance are of the same files.
        wikis = sorted(_among(sources, results.files(), location))
        databases = [stack.enter_context(results.database(wiki)) for wiki in wikis]
        indirect = provenance.indirect_targets(results, wikis, targets)
        reached = {*chain(*indirect.values()), *chain(*(one.targets for one in databases))}
        for_editors, least = kind in _FOR_CXSERVER, threshold
        held = _held(results) if for_editors and not with_held else set()
        if threshold is None:
            threshold = max(map(_safe_threshold, databases)) if for_editors else 0
            least = min(threshold, CONFIDENT)
        targets = _among(targets, reached, location) - held
        entries = provenance.entries(results, databases, are_all=not sources)
        origin: dict[str, Any] = {"secalign_version": __version__, "threshold": threshold}
        origin |= {"targets": sorted(targets), "databases": entries}
        marks = ["corrected"] * any(entry.get("corrections") for entry in entries.values())
        marks += ["through_hubs"] * any(targets.intersection(own) for own in indirect.values())
        scratch, count = Path(stack.enter_context(TemporaryDirectory())), 0

        def rows() -> Iterator[Row]:
            nonlocal count
            for number, database in enumerate(databases, 1):
                log.info("%s (%d of %d)", database.wiki, number, len(databases))
                with Answerer(results, database) as answerer:
                    answers, shown = AllAnswers(answerer, scratch), cxserver.Shown(answerer)
                    for target in (
                        () if database.wiki in held else sorted(targets & {*answerer.targets})
                    ):
                        found: Iterator[Row] = answers.into(target, least or 0)
                        if for_editors:
                            found = shown.rows(target, cxserver.safe_rows(found, threshold))
                        else:
                            found = _with_marks(found, marks, target in answerer.indirect)
                        for row in found:
                            count += 1
                            yield row
            if not count:
                raise _no_rows(location, destination, threshold, held)

        write_whole(kind, destination, [*COLUMNS, *marks], rows(), origin)
    return count, threshold


def _with_marks(rows: Iterator[Row], marks: list[str], is_indirect: bool) -> Iterator[Row]:
    kept = map(itemgetter(slice(len(COLUMNS) + ("corrected" in marks))), rows)
    return ((*row, is_indirect) for row in kept) if "through_hubs" in marks else kept


def _no_rows(
    location: Path, destination: Path, threshold: float, held: Collection[str] = ()
) -> SecalignError:
    """An empty table would replace a good one wherever it is imported."""
    remedy = f"see `secalign report` on {', '.join(sorted(held))}" if held else "check --wikis"
    return SecalignError(
        f"No row of {location} is left to convert at {threshold} or more, so {destination} was "
        f"not written. Lower --threshold, or {remedy}."
    )


def _held(results: Results) -> set[str]:
    try:
        held = held_wikis(results.folder)
    except SecalignError as error:
        raise SecalignError(f"{error} Without it, --force converts every wiki.") from error
    if held:
        names = ", ".join(sorted(held))
        log.warning("Left out, since the report holds them: %s. --force takes them too.", names)
    return held


def _safe_threshold(database: Database) -> float:
    is_hubs = any(row.get("method") == "hub" for row in database.targets.values())
    return curves.of_model(database.metadata, "safe_threshold") if is_hubs else CONFIDENT


def convert_topics(
    location: Path, kind: str, destination: Path, threshold: float, wikis: Collection[str] = ()
) -> int:
    """A row for each title that has a topic."""
    rows = """FROM titles AS t JOIN topics ON id = t.topic LEFT JOIN names AS n USING (topic, wiki)
              WHERE t.sureness >= ? AND wiki IN (SELECT value FROM json_each(?))"""
    sql = f"""SELECT id, wiki, t.title, t.uses, t.level, t.sureness, 'Q' || item,
                     n.title IS t.title, appendix, t.corrected {rows}
              ORDER BY topics.uses DESC, id, wiki, t.uses DESC, t.title"""
    with Results(location) as results, results.topics() as topics:
        provenance.refuse_to_overwrite(results, destination)
        provenance.require_sound(results.folder, [TOPICS])
        values = threshold, json.dumps(sorted(_among(wikis, topics.wikis, location)))
        origin: dict[str, Any] = {"secalign_version": __version__}
        origin["topics"] = results.folder.entry(TOPICS) or None
        if not (count := topics.one(f"SELECT count(*) {rows}", *values)):
            raise _no_rows(location, destination, threshold)
        found = ((*row[:7], *map(bool, row[7:])) for row in topics.query(sql, *values))
        write_whole(kind, destination, list(_TOPIC_COLUMNS), found, origin)
        return count


def _among(wanted: Collection[str], present: Collection[str], location: Path) -> set[str]:
    """A long list, such as `default`, may name wikis that are absent."""
    chosen = set(wanted) & set(present)
    for wiki in () if chosen and len(wanted) >= len(wikis_in("default")) else wanted:
        known_wiki(wiki, present, location)
    return chosen or set(present)
