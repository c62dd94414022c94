"""From a wiki's figures to ship, check or hold, with the reasons."""

from collections.abc import Iterator, Sequence
from typing import Any

from secalign.intervals import wilson_interval
from secalign.release.verdicts import PAIR, RIGHT, Ruling
from secalign.wikitext.spelling import fold

RATINGS = SHIP, CHECK, HOLD = "ship", "check", "hold"
SHIP_FROM, HOLD_BELOW = 0.85, 0.7  # precision
SHARED_ITEMS = "items shared with the hub"
_SHOWN_DOUBTFUL = 20
_LEAST_ANSWERS, _LEAST_VERDICTS, LEAST_SIBLINGS = 30, 20, 15
_BY_CHANCE = 0.1  # of articles that point to their sibling
_ODD_CHANGE, _BAD_LOSS, _ODD_ANSWERS = 0.1, 0.3, 0.1  # from one month to the next


Entry = dict[str, Any]  # docs/report.md describes it


def judged(facts: dict[str, Any], verdicts: Sequence[Ruling]) -> Entry:
    """Its `before` has an earlier month's snapshot, counts and first answers."""
    said: dict[str, list[Ruling]] = {}
    for one in verdicts:
        said.setdefault(fold(one.source), []).append(one)
    sample, most_used = (
        [row | {"right": _verdict(row, said.get(fold(row["source"]), []))} for row in rows]
        for rows in (facts["sample"], facts.get("most_used", ()))
    )
    marks = [row["right"] for row in sample if row["right"] is not None]
    still_open = (row for row in facts["doubtful"] if fold(row["source"]) not in said)
    entry = facts | {
        "sample": sample,
        "most_used": most_used,
        "speaker": {
            "right": sum(marks),
            "judged": len(marks),
            "interval": [round(end, 3) for end in wilson_interval(sum(marks), len(marks))],
        },
        "doubtful": list(still_open)[:_SHOWN_DOUBTFUL],
        "changed_answers": _changed(facts, facts["before"]),
    }
    reasons = list(_reasons(entry))
    worst = next((kind for kind in (HOLD, CHECK) if kind in dict(reasons)), SHIP)
    told = [text for kind, text in reasons if (kind == SHIP) == (worst == SHIP)]
    return {"verdict": worst, "reasons": told} | entry


def _verdict(row: dict[str, Any], said: list[Ruling]) -> bool | None:
    """Another right title counts against an answer. Topics are judged by use, and not at random."""
    said = [one for one in said if one.scope == PAIR]
    for one in said:
        if fold(one.target) == fold(row["target"]):
            return one.verdict == RIGHT
    return False if any(one.verdict == RIGHT or not one.target for one in said) else None


def _changed(facts: dict[str, Any], before: dict[str, Any] | None) -> list[int] | None:
    if not before:
        return None
    now, then = facts["first_answers"], before["first_answers"]
    return [
        sum(fold(now[title]) != fold(then[title]) for title in now.keys() & then),
        len(now.keys() & then),
    ]


def _reasons(entry: Entry) -> Iterator[tuple[str, str]]:
    agree, pointing = entry["siblings"]
    if pointing >= LEAST_SIBLINGS and agree < _BY_CHANCE * pointing:
        yield HOLD, (
            "Its articles share no more with their siblings than with other articles, so its "
            "Wikidata items seem to be wrong."
        )  # fmt: skip
    yield _on_precision(entry)
    if entry["confident_answers"] < _LEAST_ANSWERS:
        yield CHECK, f"It has only {entry['confident_answers']} exported answers to go by."
    if not (before := entry["before"]):
        return
    for name, now in entry["counts"].items():
        change = now / max(before["counts"].get(name, now), 1) - 1
        if name == SHARED_ITEMS and change < 0 and before.get("hub_items"):
            # What the hub has lost is not this wiki's fault.
            change = min(change - min(entry["hub_items"] / before["hub_items"] - 1, 0), 0)
        if abs(change) > _ODD_CHANGE:
            kind = HOLD if change < -_BAD_LOSS else CHECK
            yield kind, f"Its {name} changed by {change:+.0%} since {before['snapshot']}."
    changed, watched = entry["changed_answers"]
    if changed > _ODD_ANSWERS * watched:
        yield (
            CHECK,
            f"{changed} of its {watched} most used answers changed since {before['snapshot']}.",
        )


def _on_precision(entry: Entry) -> tuple[str, str]:
    """A speaker's verdicts count before the estimate."""
    speaker, share = entry["speaker"], entry["estimate"]
    told = f"An estimated {share:.0%} of its exported answers are right"
    if by_use := entry.get("estimate_by_use"):
        told, share = f"{told}, and {by_use:.0%} by use", min(share, by_use)
    told += "."
    if speaker["judged"] >= _LEAST_VERDICTS:
        (low, high), share = speaker["interval"], speaker["right"] / speaker["judged"]
        told = f"A speaker found {share:.0%} of {speaker['judged']} answers right"
        told += f" ({low:.0%} to {high:.0%})."
    return SHIP if share >= SHIP_FROM else CHECK if share >= HOLD_BELOW else HOLD, told
