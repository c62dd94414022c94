"""Known translations of section titles, and the files that hold them."""

import csv
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from secalign.errors import SecalignError
from secalign.wikimedia.wikis import database_name
from secalign.wikitext.spelling import fold

COLUMNS = ("source_language", "target_language", "source", "target")
MAX_FILE_BYTES = 2**30

_SYNONYMS = {
    "source_wiki": "source_language",
    "target_wiki": "target_language",
    "source_title": "source",
    "target_title": "target",
}
_VERDICTS = dict.fromkeys(("1", "1.0", "true", "yes"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no"), False
)

Translation = tuple[str, str, str, str]  # in the order of COLUMNS
Answers = dict[str, set[str]]  # a folded source title's folded translations


@dataclass
class Labels:
    origin: str
    from_cx: bool = False
    answers: dict[tuple[str, str], Answers] = field(default_factory=dict)
    translations: set[Translation] = field(default_factory=set)  # as they were spelled
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, translations: Iterable[Translation]) -> "Labels":
        for source_wiki, target_wiki, source, target in translations:
            answers = self.answers.setdefault((source_wiki, target_wiki), defaultdict(set))
            answers[fold(source)].add(fold(target))
            self.translations.add((source_wiki, target_wiki, source, target))
        return self


def read_labels(path: Path) -> Labels:
    """A UTF-8 table with tabs, commas or semicolons; the header says which, and where."""
    labels = Labels(path.name)
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SecalignError(f"{path} is over 1 GiB, the limit for labels. Split it.")
        with path.open(encoding="utf-8-sig") as file:
            lines = enumerate(file, start=1)
            separator, header = _find_header(path, lines)
            for number, line in lines:
                try:
                    labels.add(_translation(_cells(line, separator), header, labels.skipped))
                except (ValueError, csv.Error) as error:
                    raise SecalignError(f"{path}, line {number}: {error}.") from error
    except UnicodeDecodeError as error:
        raise SecalignError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from error
    except OSError as error:
        raise SecalignError(f"{path} can't be read: {error.strerror}. Check the path.") from error
    if not labels.answers:
        raise SecalignError(f"{path} has no translations below its header. Add some.")
    return labels


def write_labels(path: Path, translations: Iterable[Translation]) -> int:
    rows = sorted(set(translations))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows([COLUMNS, *rows])
    return len(rows)


def _find_header(path: Path, lines: Iterable[tuple[int, str]]) -> tuple[str, list[str]]:
    for _, line in lines:
        for separator in "\t,;|":
            header = [_column_name(cell) for cell in line.split(separator)]
            if set(COLUMNS) <= set(header):
                if twice := [name for name in COLUMNS if header.count(name) > 1]:
                    raise SecalignError(f"{path} has two {twice[0]} columns. Remove one.")
                return separator, header
    raise SecalignError(
        f"{path} has no header with the columns {', '.join(COLUMNS)}. "
        "Add that line, with tabs, commas or semicolons between the names."
    )


def _column_name(cell: str) -> str:
    name = re.sub(r"[\s_-]+", "_", cell.strip().strip('"').strip().lower())
    return _SYNONYMS.get(name, name)


def _cells(line: str, separator: str) -> list[str]:
    try:
        reader = csv.reader(
            [line.rstrip(" \n")], delimiter=separator, skipinitialspace=True, strict=True
        )
        cells = next(reader, [])
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(
                "its quotation marks don't pair up; double those inside a title"
            ) from error
        cells = line.split("\t")  # plain TSV doesn't quote, so the marks belong to the title
    return [cell.strip() for cell in cells]


def _translation(cells: list[str], header: list[str], skipped: Counter[str]) -> list[Translation]:
    if not any(cells) or [_column_name(cell) for cell in cells] == header:
        return []
    if any(cells[len(header) :]):
        raise ValueError("it has more cells than the header; quote titles that hold the separator")
    row = dict(zip(header, cells, strict=False))
    names = [row.get(column, "") for column in COLUMNS[:2]]
    source_wiki, target_wiki = map(database_name, names)
    if not source_wiki or not target_wiki:
        unknown = names[1] if source_wiki else names[0]
        raise ValueError(f"{unknown!r} is not a Wikipedia; write frwiki or fr, or remove the line")
    verdict = _VERDICTS.get(row.get("is_translation", "1").lower())
    if verdict is None:
        raise ValueError(f"is_translation is {row['is_translation']!r}; write 1 or 0")
    if verdict and row.get("source") and row.get("target"):
        return [(source_wiki, target_wiki, row["source"], row["target"])]
    skipped["a title is empty" if verdict else "marked as no translation"] += 1
    return []
