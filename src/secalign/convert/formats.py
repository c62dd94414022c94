"""Write the databases' rows in another format."""

import bz2
import gzip
import json
import lzma
import shutil
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from io import TextIOWrapper
from itertools import compress, islice
from pathlib import Path
from typing import Any

from secalign import __version__
from secalign.api import known_wiki
from secalign.convert import cxserver
from secalign.convert.cxserver import Row
from secalign.database import manifest
from secalign.database.answering import Answerer
from secalign.database.reader import Database, file_identity, locate_databases
from secalign.database.reports import HOLD, read_report
from secalign.database.schema import CONFIDENT, DOUBTS
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import NotFoundError, SecalignError
from secalign.progress import log
from secalign.scratch import replacing
from secalign.sheets import write_table
from secalign.shipped_models import shipped_folder
from secalign.wikimedia.wikis import wikis_in

COLUMNS = ("source", "target", "source_language", "target_language", "probability", "rank")
_TOPIC_COLUMNS = "topic wiki title uses level sureness item is_name appendix corrected".split()
_TYPES = {  # in Parquet, of all but text
    **dict.fromkeys(("probability", "sureness"), "float64"),
    **dict.fromkeys(("topic", "uses"), "int64"),
    **dict.fromkeys(("rank", "level"), "int32"),
    **dict.fromkeys(("corrected", "through_hubs", "is_name", "appendix"), "bool"),
}
_FOR_CXSERVER = ("cxserver", "cxserver-mysql")
_OPENERS: dict[str, Any] = {
    ".gz": partial(gzip.GzipFile, mtime=0),  # so that the same rows have the same checksum
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def convert(
    location: Path,
    kind: str,
    destination: Path,
    threshold: float | None,
    sources: Collection[str] = (),
    targets: Collection[str] = (),
    with_held: bool = False,
) -> tuple[int, float]:
    """The number of rows and the threshold, whose default is each format's own.

    The file appears whole or not at all.
    """
    paths = locate_databases(location, {})
    read = {found for path in paths.values() for found in (path, path.with_name(manifest.NAME))}
    if destination.resolve() in map(Path.resolve, read):
        raise SecalignError(f"{destination} is one of the files being read. Change --to.")
    with ExitStack() as stack:
        # All are opened first, so that the rows and their provenance are of the same files.
        databases = [
            stack.enter_context(closing(Database(paths[wiki]).select(wiki)))
            for wiki in sorted(_among(sources, paths, location))
        ]
        answerers = [stack.enter_context(Answerer(location, database)) for database in databases]
        targets = _among(targets, {t for one in answerers for t in one.targets}, location)
        for_editors, least = kind in _FOR_CXSERVER, threshold
        held = _held(location) if for_editors and not with_held else set()
        if threshold is None:
            threshold = max(map(_safe_threshold, databases)) if for_editors else 0
            least = min(threshold, CONFIDENT)
        targets = set(targets) - held
        provenance: dict[str, Any] = {
            "secalign_version": __version__,
            "threshold": threshold,
            "targets": sorted(targets),
            "databases": {database.path.name: _entry(database) for database in databases},
        }
        has_corrections = any(e.get("corrections") for e in provenance["databases"].values())
        is_indirect = any(targets.intersection(one.indirect) for one in answerers)
        marks = {"corrected": has_corrections or for_editors, "through_hubs": is_indirect}
        count = 0

        def rows() -> Iterator[Row]:
            nonlocal count
            for number, answerer in enumerate(answerers, 1):
                database = answerer.database
                log.info("%s (%d of %d)", database.wiki, number, len(databases))
                wanted = () if database.wiki in held else targets
                found = _rows(answerer, wanted, least or 0, [True] * 6 + [*marks.values()])
                if for_editors:
                    found = cxserver.safe_rows(found, threshold, _untranslated(database))
                    found = cxserver.in_every_spelling(database, found)
                for row in found:
                    count += 1
                    yield row
            if not count:
                raise _no_rows(location, destination, threshold, held)

        columns = [*COLUMNS, *compress(marks, marks.values())]
        _write_whole(kind, destination, columns, rows(), provenance)
    return count, threshold


def _no_rows(
    location: Path, destination: Path, threshold: float, held: Collection[str] = ()
) -> SecalignError:
    """An empty table would replace a good one wherever it is imported."""
    remedy = f"see `secalign report` on {', '.join(sorted(held))}" if held else "check --wikis"
    return SecalignError(
        f"No row of {location} is left to convert at {threshold} or more, so {destination} was "
        f"not written. Lower --threshold, or {remedy}."
    )


def _held(folder: Path) -> set[str]:
    with suppress(NotFoundError):
        if held := {wiki for wiki, one in read_report(folder).items() if one["verdict"] == HOLD}:
            names = ", ".join(sorted(held))
            log.warning("Left out, since the report holds them: %s. --force takes them too.", names)
        return held
    return set()


def _safe_threshold(database: Database) -> float:
    """Its model's; for an earlier release's hub model, the shipped one's."""
    if not any(row.get("method") == "hub" for row in database.targets.values()):
        return CONFIDENT
    own = database.one("SELECT value FROM metadata WHERE key = 'safe_threshold'")
    return float(
        own or json.loads((shipped_folder("hub") / "model.json").read_bytes())["safe_threshold"]
    )


def _untranslated(database: Database) -> set[Row]:
    """The source, wiki and rank of such answers."""
    sql = """SELECT s.title, w.target_language, r.rank FROM _rows AS r, _sources AS s, _wikis AS w
             WHERE s.id = r.source AND w.id = r.wiki AND r.doubts >> ? & 1 AND NOT r.corrected"""
    bit = list(DOUBTS).index("untranslated")
    return set(map(tuple, database.query(sql, bit))) if database.format >= 3 else set()


def convert_topics(
    folder: Path, kind: str, destination: Path, threshold: float, wikis: Collection[str] = ()
) -> int:
    """A row for each title that has a topic."""
    if not (folder / TOPICS).is_file():
        raise NotFoundError(f"{folder} holds no topics. Export it again with the hub method.")
    if destination.resolve().suffix == ".sqlite" or destination.name == manifest.NAME:
        raise SecalignError(f"{destination} is named like one of the folder's files. Change --to.")
    rows = """FROM titles AS t JOIN topics ON id = t.topic LEFT JOIN names AS n USING (topic, wiki)
              WHERE t.sureness >= ? AND wiki IN (SELECT value FROM json_each(?))"""
    sql = f"""SELECT id, wiki, t.title, t.uses, t.level, t.sureness, 'Q' || item,
                     n.title IS t.title, appendix, t.corrected {rows}
              ORDER BY topics.uses DESC, id, wiki, t.uses DESC, t.title"""
    with closing(TopicFile(folder / TOPICS)) as topics:
        values = threshold, json.dumps(sorted(_among(wikis, topics.wikis, folder)))
        provenance = {
            "secalign_version": __version__,
            "topics": manifest.read_all(folder).get(TOPICS),
        }
        if not (count := topics.one(f"SELECT count(*) {rows}", *values)):
            raise _no_rows(folder, destination, threshold)
        found = ((*row[:7], *map(bool, row[7:])) for row in topics.query(sql, *values))
        _write_whole(kind, destination, list(_TOPIC_COLUMNS), found, provenance)
        return count


def _write_whole(kind: str, destination: Path, *table: Any) -> None:
    try:
        with replacing(destination) as draft:
            _write(kind, draft, *table)
    except (OSError, sqlite3.OperationalError) as error:
        raise SecalignError(
            f"{destination} can't be written: {error}. Check the disk, or change --to."
        ) from error


def _among(wanted: Collection[str], present: Collection[str], location: Path) -> set[str]:
    """A long list, such as `default`, may name wikis that are absent."""
    chosen = set(wanted) & set(present)
    for wiki in () if chosen and len(wanted) >= len(wikis_in("default")) else wanted:
        known_wiki(wiki, present, location)
    return chosen or set(present)


def _entry(database: Database) -> manifest.Entry:
    path = database.path
    listed = manifest.read_manifest(path.parent).get(path.name)
    entry = (
        listed
        if listed and manifest.is_as_listed(path.parent, path.name, listed)
        else manifest.describe(path)
    )
    if file_identity(path) != database.identity:
        raise SecalignError(f"{path} was replaced meanwhile. Run again.")
    if listed and entry is not listed:
        log.warning("%s is damaged or edited: it differs from its manifest. Export it again.", path)
        return entry | {"altered": True}
    return entry


def _rows(
    answerer: Answerer, targets: Collection[str], threshold: float, columns: list[bool]
) -> Iterator[Row]:
    """By target wiki, source and rank. `columns` says which to keep, of COLUMNS and two marks."""
    database = answerer.database
    table, flag = (
        ("answers", "corrected") if "corrections" in database.tables else ("alignments", 0)
    )
    sql = f"""SELECT {", ".join(COLUMNS)}, {flag} FROM {table} WHERE probability >= ?
              AND target_language IN (SELECT value FROM json_each(?))"""
    sql += "" if database.has_hubs else " ORDER BY target_language, source, rank"
    for row in database.query(sql, threshold, json.dumps(sorted(targets))):
        yield tuple(compress((*row[:-1], bool(row[-1]), False), columns))
    for wiki in (wiki for wiki in answerer.indirect if wiki in targets):
        for (title,) in database.query("SELECT title FROM sources"):
            for one in answerer.answers(title, wiki):
                if one.probability >= threshold and not one.pattern:
                    found = title, one.target, database.wiki, wiki, one.probability, one.rank
                    yield tuple(compress((*found, one.corrected, True), columns))


def _write(kind: str, path: Path, columns: list[str], rows: Iterable[Row], provenance: Any) -> None:
    """Compressed, if its name says so."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    if kind in ("tsv", "cxserver-mysql"):
        with TextIOWrapper(opener(path, "wb"), "utf-8", newline="") as file:
            if kind == "tsv":
                write_table(file, [columns])
                write_table(file, rows)
            else:
                cxserver.write_mysql(file, rows, provenance)
        return
    plain = path if opener is open else path.with_suffix(".plain")
    if kind == "parquet":
        _write_parquet(plain, columns, rows, provenance)
    else:
        cxserver.write_sqlite(plain, rows, provenance)
    if plain != path:
        with plain.open("rb") as source, opener(path, "wb") as file:
            shutil.copyfileobj(source, file)


def _write_parquet(path: Path, columns: list[str], rows: Iterable[Row], provenance: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = [(name, pa.type_for_alias(_TYPES.get(name, "string"))) for name in columns]
    schema = pa.schema(types, {"secalign": json.dumps(provenance)})
    remaining = iter(rows)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, 2**18)):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))
