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
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')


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
            lines = enumerate(file, start=1)
            separator, header = _find_header(path, lines, columns)
            language = header.index("source_language")
            for number, line in _records(lines, separator, language):
                try:
                    cells = _cells(line, separator, language)
                    if any(cells) and list(map(_column_name, cells)) != header:
                        yield _line(number, cells, header)
                except (ValueError, csv.Error) as error:
                    raise SecalignError(f"{path}, line {number}: {error}.") from error
    except UnicodeDecodeError as error:
        raise SecalignError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise SecalignError(f"{path} can't be read: {error.strerror}. Check the path.") from error


def _find_header(
    path: Path, lines: Iterable[tuple[int, str]], columns: Sequence[str]
) -> tuple[str, list[str]]:
    for _, line in lines:
        for separator in "\t,;|":
            header = [_column_name(cell) for cell in line.split(separator)]
            if set(columns) <= set(header):
                if twice := [name for name in columns if header.count(name) > 1]:
                    raise SecalignError(f"{path} has two {twice[0]} columns. Remove one.")
                return separator, header
    raise SecalignError(
        f"{path} has no header with the columns {', '.join(columns)}. "
        "Add that line, with tabs, commas or semicolons between the names."
    )


def _records(
    lines: Iterable[tuple[int, str]], separator: str, language: int
) -> Iterator[tuple[int, str]]:
    """A quoted cell may hold line breaks, but a stray quotation mark must not swallow rows."""
    left_open = re.compile(rf'(?:^|[{separator}]) *"(?:[^"]|"")*+$')
    number, record = 0, ""
    for at, line in lines:
        name = "".join(line.split(separator)[language : language + 1]).strip('"')
        is_row = separator in line and '"' + separator not in line and database_name(name)
        if left_open.search(record) and record.count('"') % 2 and not is_row and at < number + 50:
            record = f"{record.rstrip()}\v{line}"  # white space to titles, and no line end to csv
            continue
        if record:
            yield number, record
        number, record = at, line
    if record:
        yield number, record


def _column_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip(' \t\n"\ufeff').lower())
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
