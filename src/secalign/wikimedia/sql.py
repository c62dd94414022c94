"""Rows from MediaWiki's gzipped SQL table dumps, in either line style."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from secalign.errors import DumpError

_VALUE = rb"'(?:[^'\\]++|\\.|'')*+'|[^,()']++"
_COLUMN = re.compile(rb"\s+`(\w+)`")
_INSERT = re.compile(rb"INSERT INTO `\w+` (?:\([^()]*\) )?VALUES\s*")
_ITEM = re.compile(rb"'[Qq](\d{1,12})'")


def read_items(path: Path, disambiguations: list[int] | None = None) -> Iterator[tuple[int, int]]:
    """(page id, Wikidata item number) from a `page_props` dump. The list is filled on the way."""
    for page, name, value in _literal_rows(path, ["pp_page", "pp_propname", "pp_value"]):
        if name == b"'wikibase_item'" and page.isdigit() and (item := _ITEM.fullmatch(value)):
            yield int(page), int(item[1])
        elif name == b"'disambiguation'" and page.isdigit() and disambiguations is not None:
            disambiguations.append(int(page))


def _literal_rows(path: Path, columns: Sequence[str]) -> Iterator[tuple[bytes, ...]]:
    try:
        with gzip.open(path, "rb") as lines:
            row = _row_pattern(lines, columns)
            inserting = False
            for line in lines:
                at = 0
                if insert := _INSERT.match(line):
                    inserting, at = True, insert.end()
                while inserting and (match := row.match(line, at)):
                    yield match.group("end", *columns)[1:]
                    inserting, at = match["end"] == b",", match.end()
                if inserting and line[at:].strip():
                    raise ValueError(f"a row is malformed: {line[at : at + 60]!r}")
            if inserting:
                raise ValueError("it ends inside an INSERT, so it was cut short")
    except (gzip.BadGzipFile, EOFError, ValueError, zlib.error) as error:
        raise DumpError(f"{path} can't be read: {error}. Download it again.") from error


def _row_pattern(lines: Iterator[bytes], wanted: Sequence[str]) -> re.Pattern[bytes]:
    """Reads up to the end of CREATE TABLE, which gives the order of the columns."""
    if not any(line.startswith(b"CREATE TABLE") for line in lines):
        raise ValueError("it holds no CREATE TABLE")
    names = []
    for line in lines:
        if line.startswith(b")"):
            break
        if (column := _COLUMN.match(line)) and column[1].decode() not in names:
            names.append(column[1].decode())
    if missing := [name for name in wanted if name not in names]:
        raise ValueError(f"its table has no column {', '.join(missing)}")
    groups = [f"(?P<{name}>" if name in wanted else "(?:" for name in names]
    values = b",".join(group.encode() + _VALUE + b")" for group in groups)
    return re.compile(rb"\(" + values + rb"\)(?P<end>[,;])", re.DOTALL)
