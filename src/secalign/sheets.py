"""Tables of titles, as people type them and spreadsheets save and open them."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from secalign.errors import SecalignError
from secalign.wikimedia.wikis import database_name

COLUMNS = ("source_language", "target_language", "source", "target")
MAX_FILE_BYTES = 2**30
_SYNONYMS = {
    "source_wiki": "source_language",
    "target_wiki": "target_language",
    "source_title": "source",
    "target_title": "target",
}
_FORMULA_SIGNS = ("=", "+", "-", "@")
_SEPARATORS = "\t,;|"
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
# Only a spreadsheet writes these in TSV: a quoted wiki, doubled marks, or a cell of several lines.
_QUOTING_TSV = re.compile(r'^"|""|\t"[^"]*$')
# But it would have quoted this whole cell, so the file is plain TSV, which quotes none.
_PLAIN_TSV = re.compile(r'(?m)(?:^|\t)"[^"\t\n]*" *[^"\t\n ]')
_HEADER_LINES = 5  # a cell may hold line breaks


class _Header(NamedTuple):
    start: int  # its first line, from 0
    end: int
    separator: str
    names: list[str]


class Line(NamedTuple):
    number: int
    source_wiki: str
    target_wiki: str
    cells: dict[str, str]  # by column


def write_table(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """TSV. An apostrophe goes before text that a spreadsheet would run as a formula."""

    def as_text(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS)
        return f"'{cell}" if is_formula else cell

    writer = csv.writer(file, delimiter="\t", lineterminator="\n")
    writer.writerows(map(as_text, row) for row in rows)


def unquoted(text: str) -> str | None:
    """What a spreadsheet meant, if it put these quotation marks."""
    return found[1].replace('""', '"') if (found := _QUOTED.fullmatch(text)) else None


def readings(title: str) -> list[str]:
    """A file can't always say whether quotation marks belong to a title. The likelier first."""
    return [title, unquoted(title) or f'"{title}"']


def read_sheet(path: Path, columns: Sequence[str] = COLUMNS) -> Iterator[Line]:
    """A UTF-8 table with tabs, commas or semicolons; the header says which, and where."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SecalignError(f"{path} is over 1 GiB, the limit for a table. Split it.")
        with path.open(encoding="utf-8-sig") as file:
            lines = [line.lstrip("\ufeff") for line in file]
    except UnicodeDecodeError as error:
        raise SecalignError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise SecalignError(f"{path} can't be read: {error.strerror}. Check the path.") from error
    # Each header holds until the next, so that files of different forms can be joined.
    headers = list(_headers(lines, columns))
    if not headers:
        raise SecalignError(
            f"{path} has no header with the columns {', '.join(columns)}. "
            "Add that line, with tabs, commas or semicolons between the names."
        )
    for header, end in zip(headers, [*(h.start for h in headers[1:]), None], strict=True):
        if twice := [name for name in columns if header.names.count(name) > 1]:
            raise SecalignError(f"{path} has two {twice[0]} columns. Remove one.")
        yield from _rows(path, header, lines[header.end : end])


def _headers(lines: list[str], columns: Sequence[str]) -> Iterator[_Header]:
    for at in (at for at, line in enumerate(lines) if "source" in line[:10_000].lower()):
        for separator in _SEPARATORS:
            some = [line[:10_000] for line in lines[at : at + _HEADER_LINES]]
            reader = csv.reader(some, delimiter=separator, skipinitialspace=True)
            if set(columns) <= set(names := list(map(_column_name, next(reader)))):
                yield _Header(at, at + reader.line_num, separator, names)
                break


def _rows(path: Path, header: _Header, lines: list[str]) -> Iterator[Line]:
    is_quoting = any(map(_QUOTING_TSV.search, lines)) and not any(map(_PLAIN_TSV.search, lines))
    is_plain = header.separator == "\t" and not is_quoting
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in lines),
        delimiter=header.separator,
        quoting=csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    number = header.end + 1
    try:
        for cells in reader:
            if any(_holds_a_row(cell, header.separator) for cell in cells if "\n" in cell):
                raise csv.Error
            if any(cells := [cell.strip() for cell in cells]):
                yield _line(number, cells, header.names)
            number = header.end + reader.line_num + 1
    except csv.Error as error:
        remedy = "its quotation marks don't pair up; double those inside a title"
        raise SecalignError(f"{path}, line {number}: {remedy}.") from error
    except ValueError as error:
        raise SecalignError(f"{path}, line {number}: {error}.") from error


def _holds_a_row(cell: str, separator: str) -> bool:
    """An open quotation mark has swallowed it."""
    lines = (line.split(separator) for line in cell.splitlines()[1:])
    return any(sum(bool(database_name(part)) for part in parts) >= 2 for parts in lines)


def _column_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip(' \t\n\v"\ufeff').lower())
    return _SYNONYMS.get(name, name)


def _line(number: int, cells: list[str], header: list[str]) -> Line:
    if any(cells[len(header) :]):
        raise ValueError("it has more cells than the header; quote titles that hold the separator")
    shown = (c[1:] if c[:1] == "'" and c[1:].startswith(_FORMULA_SIGNS) else c for c in cells)
    row = dict.fromkeys(header, "") | dict(zip(header, shown, strict=False))
    source_wiki, target_wiki = (database_name(row[column]) for column in COLUMNS[:2])
    if not source_wiki or not target_wiki:
        unknown = row[COLUMNS[1] if source_wiki else COLUMNS[0]]
        raise ValueError(f"{unknown!r} is not a Wikipedia; write frwiki or fr, or remove the line")
    return Line(number, source_wiki, target_wiki, row)
