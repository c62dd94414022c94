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
_LEFT_OPEN = re.compile(rf'(?:^|[{_SEPARATORS}]) *"(?:[^"]|"")*+$')
_CLOSING = re.compile(rf'[^"]*"[{_SEPARATORS}]')


class _Header(NamedTuple):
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
            yield from _lines(path, file, columns)
    except UnicodeDecodeError as error:
        raise SecalignError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise SecalignError(f"{path} can't be read: {error.strerror}. Check the path.") from error


def _lines(path: Path, file: TextIO, columns: Sequence[str]) -> Iterator[Line]:
    """Each header holds until the next, so that files of different forms can be joined."""
    header = None
    for number, record in _records(file, columns):
        try:
            if found := _as_header(record, columns):
                header = found
                if twice := [name for name in columns if header.names.count(name) > 1]:
                    raise SecalignError(f"{path} has two {twice[0]} columns. Remove one.")
            elif header:
                cells = _cells(record, header.separator, header.names.index("source_language"))
                if any(cells):
                    yield _line(number, cells, header.names)
        except (ValueError, csv.Error) as error:
            raise SecalignError(f"{path}, line {number}: {error}.") from error
    if not header:
        raise SecalignError(
            f"{path} has no header with the columns {', '.join(columns)}. "
            "Add that line, with tabs, commas or semicolons between the names."
        )


def _as_header(record: str, columns: Sequence[str]) -> _Header | None:
    if len(record) > csv.field_size_limit() or "source" not in record.lower():
        return None
    for separator in _SEPARATORS:
        [cells] = csv.reader([record.lstrip("\ufeff")], delimiter=separator, skipinitialspace=True)
        if set(columns) <= set(names := list(map(_column_name, cells))):
            return _Header(separator, names)
    return None


def _records(lines: Iterable[str], columns: Sequence[str]) -> Iterator[tuple[int, str]]:
    """A quoted cell may hold line breaks, but a stray quotation mark must not swallow rows."""
    number, record = 0, ""
    for at, line in enumerate(lines, start=1):
        is_open = record.count('"') % 2 and _LEFT_OPEN.search(record) and at < number + 50
        if is_open and not _stands_alone(line, columns):
            record = f"{record.rstrip()}\v{line}"  # white space to titles, and no line end to csv
            continue
        if record:
            yield number, record
        number, record = at, line
    if record:
        yield number, record


def _stands_alone(line: str, columns: Sequence[str]) -> bool:
    cells = [cell.strip(' "') for cell in re.split(f"[{_SEPARATORS}]", line)]
    is_row = len(cells) >= len(columns) and sum(bool(database_name(cell)) for cell in cells) >= 2
    return not _CLOSING.match(line) and (is_row or _as_header(line, columns) is not None)


def _column_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip(' \t\n\v"\ufeff').lower())
    return _SYNONYMS.get(name, name)


def _cells(line: str, separator: str, plain_column: int) -> list[str]:
    """`plain_column` never needs quoting, so it shows whether every cell is quoted."""
    typed = [cell.strip() for cell in line.split(separator)]
    try:
        reader = csv.reader(
            [line.rstrip(" \n")], delimiter=separator, skipinitialspace=True, strict=True
        )
        cells = [cell.strip() for cell in next(reader, [])]
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(
                "its quotation marks don't pair up; double those inside a title"
            ) from error
        return typed  # plain TSV doesn't quote, so the marks belong to the title
    if (
        separator == "\t"
        and len(typed) == len(cells) > plain_column
        and not unquoted(typed[plain_column])
    ):
        # A spreadsheet quotes only a cell that holds one of these.
        return [c if re.search('[",;\v]', c) else t for c, t in zip(cells, typed, strict=True)]
    return cells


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
