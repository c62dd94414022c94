"""People's verdicts on rows, and the file that holds them."""

import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from secalign.errors import SecalignError
from secalign.results.schema import MAX_QUERY_CHARACTERS
from secalign.results.sheets import COLUMNS, Line, read_sheet
from secalign.wikitext.spelling import spelling_key

RIGHT, WRONG = "right", "wrong"
_SHOWN_CONFLICTS = 10
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff"))  # they come along with pasted text


class Correction(NamedTuple):
    source: str
    target: str  # empty if the source has no counterpart
    verdict: str
    line: int


Corrections = dict[tuple[str, str], list[Correction]]  # by source and target wiki, in file order


def read_corrections(path: Path) -> Corrections:
    found: Corrections = defaultdict(list)
    said: dict[tuple[str, ...], dict[str, Correction]] = defaultdict(dict)
    conflicts = []
    for line in read_sheet(path, [*COLUMNS, "verdict"]):
        new, wikis = _correction(path, line), (line.source_wiki, line.target_wiki)
        source, target = map(spelling_key, new[:2], wikis)
        earlier = said[*wikis, source]
        rivals = [earlier.get(target), earlier.get("")] if target else earlier.values()
        rival = next((old for old in rivals if old and old.verdict != new.verdict), None)
        if rival and _is_respelling(rival, new):
            if new.verdict == RIGHT:  # it replaces the title in all its spellings
                found[wikis][found[wikis].index(rival)] = earlier[target] = new
        elif rival:
            conflicts.append(f"lines {rival.line} and {new.line} disagree about {new.source!r}")
        elif target not in earlier:
            earlier[target] = new
            found[wikis].append(new)
    if conflicts:
        more = f"; and {len(conflicts) - _SHOWN_CONFLICTS} more" * (
            len(conflicts) > _SHOWN_CONFLICTS
        )
        raise SecalignError(
            f"{path}: {'; '.join(conflicts[:_SHOWN_CONFLICTS])}{more}. Keep one of each."
        )
    return dict(found)


def _is_respelling(old: Correction, new: Correction) -> bool:
    """One spelling of a title is called wrong, and another right."""
    first, second = (unicodedata.normalize("NFC", one.target).casefold() for one in (old, new))
    return bool(first and second) and first != second


def _correction(path: Path, line: Line) -> Correction:
    typed = (line.cells[name].translate(_INVISIBLE) for name in ("source", "target"))
    source, target = (" ".join(text.split()) for text in typed)
    verdict = line.cells["verdict"].lower()
    faults = {
        f"the verdict is {line.cells['verdict']!r}; write right or wrong": verdict
        not in (RIGHT, WRONG),
        "the source title is empty; fill it in": not source,
        "a right row needs a target; if there is none, write wrong": verdict == RIGHT
        and not target,
        "both wikis are the same; change one": line.source_wiki == line.target_wiki,
        f"a title has at most {MAX_QUERY_CHARACTERS} characters": max(len(source), len(target))
        > MAX_QUERY_CHARACTERS,
    }
    for fault in filter(faults.__getitem__, faults):
        raise SecalignError(f"{path}, line {line.number}: {fault}.")
    return Correction(source, target, verdict, line.number)
