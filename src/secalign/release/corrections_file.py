"""The table in which speakers hand in their verdicts."""

import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path

from secalign.errors import SecalignError
from secalign.release.verdicts import (
    MEANING,
    PAIR,
    RIGHT,
    SCOPES,
    VERDICTS,
    WITHDRAWN,
    WRONG,
    TopicOf,
    Verdict,
    contradicts,
    no_topic,
    plain,
    subject,
    target_of,
)
from secalign.sheets import COLUMNS, Line, read_sheet
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS

_SHOWN_CONFLICTS = 10
_WRONG_CLOCK = timedelta(days=1)
# They come along with pasted text.
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))

Rows = dict[Verdict, int]  # each with its line


def read_corrections(path: Path, topic_of: TopicOf = no_topic) -> Rows:
    """Oldest first. Rows without a time are the newest; of two right ones, the upper is."""
    rows: Rows = {}
    for line in read_sheet(path, [*COLUMNS, "verdict"]):
        try:
            rows.setdefault(_verdict(line), line.number)
        except ValueError as error:
            raise SecalignError(f"{path}, line {line.number}: {error}.") from error
    _refuse_disagreement(path, rows, topic_of)

    def age(one: Verdict) -> tuple[object, ...]:
        return not one.time, one.time, (WITHDRAWN, WRONG, RIGHT).index(one.verdict), -rows[one]

    return {one: rows[one] for one in sorted(rows, key=age)}


def as_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _refuse_disagreement(path: Path, rows: Mapping[Verdict, int], topic_of: TopicOf) -> None:
    at_once: dict[object, list[Verdict]] = defaultdict(list)
    # Without times, a file withdraws what stood before it, and may say it anew.
    for one in (one for one in rows if one.verdict != WITHDRAWN or (one.time and one.target)):
        at_once[one.time, subject(one, topic_of)].append(one)
        if (one.scope, one.verdict) == (MEANING, RIGHT):
            at_once[one.time, MEANING, target_of(one)].append(one)
    conflicts = [
        f"lines {rows[one]} and {rows[other]} disagree about {other.source!r}"
        for some in at_once.values()
        for one, other in combinations(some, 2)
        if _disagree(one, other, topic_of)
    ]
    if conflicts:
        shown, more = conflicts[:_SHOWN_CONFLICTS], len(conflicts) - _SHOWN_CONFLICTS
        shown += [f"and {more} more"] * (more > 0)
        raise SecalignError(f"{path}: {'; '.join(shown)}. Keep one of each, or give their times.")


def _disagree(one: Verdict, other: Verdict, topic_of: TopicOf) -> bool:
    if subject(one, topic_of) != subject(other, topic_of):  # two meanings of one title
        return True
    if WITHDRAWN in (one.verdict, other.verdict):
        return one.verdict != other.verdict and (one.target, one.scope) == (
            other.target,
            other.scope,
        )
    return contradicts(one, other) and not _is_respelling(one, other)


def _is_respelling(one: Verdict, other: Verdict) -> bool:
    """One spelling of a title is called wrong, and another right."""
    first, second = (plain(v.target, v.target_language).casefold() for v in (one, other))
    return bool(first and second) and first != second


def _verdict(line: Line) -> Verdict:
    typed = (line.cells[name].translate(_INVISIBLE) for name in ("source", "target"))
    source, target = (" ".join(text.split()) for text in typed)
    verdict, scope = line.cells["verdict"].lower(), line.cells.get("scope", "").lower() or PAIR
    if verdict not in VERDICTS:
        raise ValueError(
            f"the verdict is {line.cells['verdict']!r}; write right, wrong or withdrawn"
        )
    if scope not in SCOPES:
        raise ValueError(f"the scope is {scope!r}; write pair, topic or meaning, or leave it empty")
    if not source:
        raise ValueError("the source title is empty; fill it in")
    if not target and verdict == RIGHT:
        raise ValueError("a right row needs a target; if there is none, write wrong")
    if not target and scope == MEANING:
        raise ValueError("a meaning needs a target, the title that is explained; fill it in")
    if line.source_wiki == line.target_wiki:
        raise ValueError("both wikis are the same; change one")
    if max(len(source), len(target)) > MAX_QUERY_CHARACTERS:
        raise ValueError(f"a title has at most {MAX_QUERY_CHARACTERS} characters")
    time = _time(text) if (text := line.cells.get("time")) else ""
    return Verdict(line.source_wiki, line.target_wiki, source, target, verdict, scope, time)


def _time(text: str) -> str:
    """Without a zone, it is UTC."""
    from dateutil.parser import parse

    remedy = "write it like 2026-11-30 14:05, or leave it empty"
    # Only with slashes or dashes, and the year last, may the day or the month come first.
    orders = [False] if re.match(r"\d{4}", text) else [True] if "." in text[:3] else [False, True]
    try:
        # A part that is left out would be taken from the default.
        moments = {
            parse(text, default=datetime(2000 + n, n, n, tzinfo=UTC), dayfirst=day_first)
            for day_first in orders
            for n in (1, 3)
        }
    except (ValueError, OverflowError):
        raise ValueError(f"{text!r} is no time; {remedy}") from None
    if len(moments) > 1:
        raise ValueError(f"the time {text!r} could be more than one day; {remedy}")
    if (moment := moments.pop()) > datetime.now(UTC) + _WRONG_CLOCK:
        raise ValueError(
            f"the time {text!r} is still to come, so nothing could overrule it; {remedy}"
        )
    return as_time(moment)
