"""What changed between two exports. Both are read once, in order, and never held."""

import heapq
from collections.abc import Collection, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import astuple, dataclass, field
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from secalign.convert.topic_changes import topic_changes
from secalign.progress import log
from secalign.release.database import Database
from secalign.release.results import Results
from secalign.release.schema import CONFIDENT

EXAMPLES = 100
_COUNTED = ("answered", "changed", "lost", "corrected", "gained", "rose", "fell")


@dataclass
class Change:
    uses: int
    source_language: str
    target_language: str
    source: str
    old_target: str | None
    new_target: str | None
    old_probability: float | None  # None if there is no such row
    new_probability: float | None
    corrected: bool  # whether the title has a new verdict, which explains the change

    def __lt__(self, other: "Change") -> bool:
        return self.uses < other.uses


class _Answers(NamedTuple):
    """Of one title in one target wiki."""

    key: tuple[str, str]  # target wiki, title
    uses: int
    probabilities: dict[str, float]  # by target, best first


@dataclass
class PairDifference:
    source_language: str
    target_language: str
    old_coverage: float | None
    new_coverage: float | None
    counts: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTED, 0))
    uses: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_COUNTED, 0))

    def count(self, kind: str, uses: int) -> None:
        self.counts[kind] += 1
        self.uses[kind] += uses


@dataclass
class Difference:
    pairs: list[PairDifference] = field(default_factory=list)
    changed: list[Change] = field(default_factory=list)  # heaps of the most used
    crossed: list[Change] = field(default_factory=list)
    examples: float = EXAMPLES  # of each of those

    def add(
        self, old: Database | None, new: Database | None, ignored: Collection[str] = ()
    ) -> None:
        """One source wiki's, but for some targets."""
        wiki = next(side.wiki for side in (old, new) if side)
        targets = sorted(
            {target for side in (old, new) if side for target in side.targets} - {*ignored}
        )
        pairs = {t: PairDifference(wiki, t, _coverage(old, t), _coverage(new, t)) for t in targets}
        self.pairs += pairs.values()
        judged = {verdict[:2] for verdict in _verdicts(new) - _verdicts(old)}
        for was, now in _side_by_side(_answers(old, new), _answers(new, old)):
            target, title = (was if was.uses else now).key
            if target in pairs:
                self._compare(pairs[target], title, was, now, (target, title) in judged)

    def _compare(
        self, pair: PairDifference, title: str, was: _Answers, now: _Answers, is_judged: bool
    ) -> None:
        uses, before, after = was.uses or now.uses, was.probabilities, now.probabilities

        def note(kind: str, examples: list[Change], old: Any, new: Any) -> None:
            pair.count(kind, uses)
            has_room = len(examples) < self.examples
            if has_room or uses > examples[0].uses:
                wikis = pair.source_language, pair.target_language
                probabilities = before.get(old), after.get(new)
                change = Change(uses, *wikis, title, old, new, *probabilities, is_judged)
                (heapq.heappush if has_room else heapq.heapreplace)(examples, change)

        first, second = next(iter(before), None), next(iter(after), None)
        pair.count("answered" if before else "gained", uses)
        if before and first != second:
            note("changed" if after else "lost", self.changed, first, second)
            if is_judged:
                pair.count("corrected", uses)
        for target in before | after:
            is_sure = after.get(target, 0) > CONFIDENT
            if is_sure != (before.get(target, 0) > CONFIDENT):
                note("rose" if is_sure else "fell", self.crossed, target, target)

    def as_json(self) -> dict[str, Any]:
        def examples(changes: list[Change]) -> list[dict[str, Any]]:
            return [vars(one) for one in sorted(changes, key=lambda c: (-c.uses, *astuple(c)[1:4]))]

        totals = {
            name: {kind: sum(getattr(pair, name)[kind] for pair in self.pairs) for kind in _COUNTED}
            for name in ("counts", "uses")
        }
        pairs: list[dict[str, Any]] = [vars(pair) | _shares(pair.uses) for pair in self.pairs]
        pairs.sort(key=lambda p: (-p["drift_share"], -p["changed_share"], -p["uses"]["answered"]))
        return {
            **_shares(totals["uses"]),
            **totals,
            "changed": examples(self.changed),
            "crossed": examples(self.crossed),
            "pairs": pairs,
        }


def _shares(uses: dict[str, int]) -> dict[str, float]:
    """Of the uses that had an answer, those whose first is another or gone; and unexplained."""
    changed, answered = uses["changed"] + uses["lost"], max(uses["answered"], 1)
    drift = changed - uses["corrected"]
    return {"changed_share": changed / answered, "drift_share": drift / answered}


def past_the_limit(found: dict[str, Any], limit: float) -> str | None:
    """Each pair is held to it alone, or one that broke would hide among hundreds."""
    past = [pair for pair in found["pairs"] if not pair["drift_share"] <= limit]
    shown = [
        f"{p['drift_share']:.1%} in {p['source_language']}-{p['target_language']}" for p in past
    ]
    more = f" and {len(past) - 5} more pairs" * (len(past) > 5)
    told = f"Apart from corrections, the share of uses that changed is {', '.join(shown[:5])}{more}"
    return f"{told}; --max-changed allows {limit:.1%}." if past else None


def diff(old: Path, new: Path, examples: float = EXAMPLES) -> dict[str, Any]:
    """A single file is compared with its own wikis in a folder."""
    found = Difference(examples=examples)
    with Results(old) as before, Results(new) as after:
        sides = {side: side.files() for side in (before, after)}
        named = [files for side, files in sides.items() if side.is_one_file]
        wikis = sorted({wiki for files in named or sides.values() for wiki in files})
        for number, wiki in enumerate(wikis, 1):
            log.info("%s (%d of %d)", wiki, number, len(wikis))
            with ExitStack() as stack:
                opened = (s.database(wiki) if wiki in sides[s] else nullcontext() for s in sides)
                was, now = map(stack.enter_context, opened)
                found.add(was, now)
            for side in sides:
                side.close()
        if not (before.has_topics and after.has_topics):
            return found.as_json() | {"topics": None}
        with before.topics() as earlier, after.topics() as later:
            return found.as_json() | {"topics": topic_changes(earlier, later, examples)}


def _coverage(database: Database | None, target: str) -> float | None:
    return database.targets.get(target, {}).get("coverage") if database else None


def _verdicts(database: Database | None) -> set[tuple[str, ...]]:
    if database is None:
        return set()
    sql = "SELECT target_language, source, target, verdict FROM corrections WHERE applied"
    return set(map(tuple, database.query(sql)))


def _answers(database: Database | None, other: Database | None) -> Iterator[_Answers]:
    """SQLite sorts on disk if it has to. Its order of UTF-8 bytes is Python's of characters."""
    if database is None:
        return
    rows, uses = "shown", "1"
    if database.has_evidence:
        rows, uses = "alignments JOIN sources ON title = source", "max(count, 1)"
    sql = f"""SELECT target_language, CAST(source AS TEXT), {uses}, CAST(target AS TEXT),
                     probability
              FROM {rows} WHERE source IS NOT NULL AND target IS NOT NULL ORDER BY 1, 2, rank"""
    for key, group in groupby(database.query(sql), itemgetter(0, 1)):
        found = list(group)
        count = found[0][2]
        if (
            not database.has_evidence and other and other.has_evidence
        ):  # the form of 2022 has no counts
            count = other.one("SELECT count FROM sources WHERE title = ?", key[1]) or 1
        yield _Answers(key, count, {row[3]: row[4] for row in found})


def _side_by_side(
    old: Iterator[_Answers], new: Iterator[_Answers]
) -> Iterator[tuple[_Answers, _Answers]]:
    nothing = _Answers(("", ""), 0, {})
    was, now = next(old, nothing), next(new, nothing)
    while was.uses or now.uses:
        takes_old = was.uses and (not now.uses or was.key <= now.key)
        takes_new = now.uses and (not was.uses or now.key <= was.key)
        yield was if takes_old else nothing, now if takes_new else nothing
        was, now = (
            next(old, nothing) if takes_old else was,
            next(new, nothing) if takes_new else now,
        )
