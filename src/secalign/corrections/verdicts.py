"""People's verdicts on rows, and the file that holds them."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from secalign.errors import SecalignError
from secalign.sheets import COLUMNS, Line, read_sheet, unquoted
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS, spelling_key

RIGHT, WRONG, WITHDRAWN = "right", "wrong", "withdrawn"
PAIR, TOPIC = SCOPES = "pair", "topic"
_SHOWN_CONFLICTS = 10
# They come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


class Correction(NamedTuple):
    source: str
    target: str  # empty if the source has no counterpart
    verdict: str
    line: int = 0  # in the file that the run was given; 0 for one that was kept
    scope: str = PAIR


Corrections = dict[tuple[str, str], list[Correction]]  # by source and target wiki, in file order


def read_corrections(path: Path, scope: str = PAIR) -> Corrections:
    """Those of one scope. Rows of different scopes never disagree, since a pair's verdict wins."""
    found: Corrections = defaultdict(list)
    said: dict[tuple[str, ...], dict[str, Correction]] = defaultdict(dict)
    conflicts = []
    for line in read_sheet(path, [*COLUMNS, "verdict"]):
        new, wikis = _correction(path, line), (line.source_wiki, line.target_wiki)
        source, target = map(spelling_key, new[:2], wikis)
        if new.scope != scope:
            continue
        if new.verdict == WITHDRAWN:
            found[wikis].append(new)
            continue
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


def verdicts_in(corrections: Corrections) -> Corrections:
    return {
        wikis: [one for one in rows if one.verdict != WITHDRAWN]
        for wikis, rows in corrections.items()
    }


def overriding(
    new: Sequence[Correction], kept: Sequence[Correction], wikis: tuple[str, str]
) -> list[Correction]:
    """The new verdicts, and after them those of the kept ones that they leave standing."""
    by_source = defaultdict(list)
    for one in new:
        by_source[_key(one.source, wikis[0])].append(one)
    standing = [one for one in new if one.verdict != WITHDRAWN]
    for old in kept:
        rivals = by_source[_key(old.source, wikis[0])]
        if not any(overrules(one, old, wikis) for one in rivals):
            standing.append(old)
            rivals.append(old)  # a database lists it under each spelling of its source
    return sorted(standing, key=lambda one: _key(one.source, wikis[0]))


def overrules(new: Correction, old: Correction, wikis: tuple[str, str]) -> bool:
    if _key(new.source, wikis[0]) != _key(old.source, wikis[0]):
        return False
    if (new.target and old.target) or (new.verdict == WITHDRAWN and new.target):
        return _key(new.target, wikis[1]) == _key(old.target, wikis[1])
    # "No counterpart" contradicts a right answer, and leaves a wrong one wrong.
    return new.target == old.target or new.verdict != old.verdict


def _key(title: str, wiki: str) -> str:
    return spelling_key(unquoted(title) or title, wiki)


def _is_respelling(old: Correction, new: Correction) -> bool:
    """One spelling of a title is called wrong, and another right."""
    first, second = (unicodedata.normalize("NFC", one.target).casefold() for one in (old, new))
    return bool(first and second) and first != second


def _correction(path: Path, line: Line) -> Correction:
    typed = (line.cells[name].translate(_INVISIBLE) for name in ("source", "target"))
    source, target = (" ".join(text.split()) for text in typed)
    verdict, scope = line.cells["verdict"].lower(), line.cells.get("scope", "").lower() or PAIR
    faults = {
        f"the verdict is {line.cells['verdict']!r}; write right, wrong or withdrawn": verdict
        not in (RIGHT, WRONG, WITHDRAWN),
        f"the scope is {scope!r}; write pair or topic, or leave it empty": scope not in SCOPES,
        "the source title is empty; fill it in": not source,
        "a right row needs a target; if there is none, write wrong": verdict == RIGHT
        and not target,
        "both wikis are the same; change one": line.source_wiki == line.target_wiki,
        f"a title has at most {MAX_QUERY_CHARACTERS} characters": max(len(source), len(target))
        > MAX_QUERY_CHARACTERS,
    }
    for fault in filter(faults.__getitem__, faults):
        raise SecalignError(f"{path}, line {line.number}: {fault}.")
    return Correction(source, target, verdict, line.number, scope)


class TopicVerdict(NamedTuple):
    """Of the topic to which the source belongs."""

    source_wiki: str
    target_wiki: str
    source: str
    target: str
    verdict: str


def newest_first(new: Corrections, kept: Sequence[TopicVerdict]) -> list[TopicVerdict]:
    """A file's verdicts on topics, and then the kept ones that they leave standing."""
    rows = sorted((one.line, wikis, one) for wikis, own in new.items() for one in own)
    standing = [
        TopicVerdict(*wikis, *one[:3]) for _, wikis, one in rows if one.verdict != WITHDRAWN
    ]
    for old in kept:
        wikis = old.source_wiki, old.target_wiki
        if not any(overrules(one, Correction(*old[2:]), wikis) for one in new.get(wikis, ())):
            standing.append(old)
    return standing
