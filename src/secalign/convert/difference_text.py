"""A difference on one screen."""

from collections.abc import Iterator
from typing import Any

from tabulate import tabulate

from secalign.release.schema import CONFIDENT

_ROWS, _TITLE_WIDTH = 7, 26


def as_text(found: dict[str, Any], everything: bool = False) -> str:
    choose = iter if everything else _varied
    counts, uses = found["counts"], found["uses"]
    changed = [
        (_pair(c), c["uses"], _cut(c["source"]), *(_answer(c, side) for side in ("old", "new")))
        for c in choose(found["changed"])
    ]
    crossed = [
        (
            _pair(c),
            c["uses"],
            _cut(c["source"]),
            _cut(c["old_target"]),
            _move(c, "probability", ".2f"),
        )
        for c in choose(found["crossed"])
    ]
    pairs = [
        (
            _pair(p),
            p["uses"]["answered"],
            f"{p['drift_share']:.1%}",
            f"{p['changed_share'] - p['drift_share']:.1%}",
            _move(p, "coverage", ".1%"),
        )
        for p in found["pairs"][: None if everything else _ROWS]
    ]
    tables: list[tuple[Any, Any]] = [
        (changed, ("Changed", "Uses", "Title", "Was", "Is")),
        (crossed, (f"Crossed {CONFIDENT}", "Uses", "Title", "Answer", "Probability")),
        (
            pairs,
            (
                f"Pairs ({len(pairs)} of {len(found['pairs']):,})",
                "Uses",
                "Drift",
                "Corrected",
                "Coverage",
            ),
        ),
    ]
    summary = (
        f"The first answer changed or went for {found['changed_share']:.1%} "
        f"of {uses['answered']:,} uses; apart from corrections, {found['drift_share']:.1%}.\n"
        f"Titles: {counts['changed']:,} changed and {counts['lost']:,} lost, "
        f"of {counts['answered']:,}; "
        f"{counts['gained']:,} newly answered.\n"
        f"Rows that crossed {CONFIDENT}: {counts['rose']:,} up, {counts['fell']:,} down."
    )
    if topics := found.get("topics"):
        summary += (
            f"\nTopics: {topics['merged']:,} merged and {topics['split']:,} split; "
            f"{topics['moved_share']:.1%} of uses left their topic."
        )
        changes = [
            (
                c["kind"],
                *(
                    f"{_cut(c[side]['name'] or '')} ({c[side]['id']})"
                    for side in ("topic", "other")
                ),
            )
            for c in topics["changes"][: None if everything else _ROWS]
        ]
        tables.append((changes, ("Topics", "Was", "Into")))
    shown = (tabulate(rows, head, disable_numparse=True) for rows, head in tables if rows)
    return "\n\n".join([summary, *shown])


def _varied(changes: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A common title changes in many wikis at once, so it is shown twice at most."""
    shown: list[str] = []
    for change in changes:
        if len(shown) < _ROWS and shown.count(change["source"]) < 2:
            shown.append(change["source"])
            yield change


def _pair(row: dict[str, Any]) -> str:
    return "→".join(row[f"{side}_language"].removesuffix("wiki") for side in ("source", "target"))


def _cut(title: str) -> str:
    return title if len(title) <= _TITLE_WIDTH else f"{title[: _TITLE_WIDTH - 1]}…"


def _answer(change: dict[str, Any], side: str) -> str:
    is_corrected = side == "new" and change["corrected"]
    if change[f"{side}_target"] is None:
        return "none" + " (corrected)" * is_corrected
    flag = "corrected" if is_corrected else f"{change[f'{side}_probability']:.2f}"
    return f"{_cut(change[f'{side}_target'])} ({flag})"


def _move(row: dict[str, Any], name: str, form: str) -> str:
    values = row[f"old_{name}"], row[f"new_{name}"]
    flag = " (corrected)" if row.get("corrected") else ""
    return " → ".join("none" if value is None else format(value, form) for value in values) + flag
