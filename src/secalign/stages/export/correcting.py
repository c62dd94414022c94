"""Apply corrections to one target's rows, before they enter a database."""

import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from secalign.arrays import Columns, concatenate, take
from secalign.corrections.verdicts import RIGHT, Correction
from secalign.database.schema import DRIVERS
from secalign.sheets import readings, unquoted
from secalign.wikitext.spelling import spelling_key

_UNDOUBTED = {"probability": 1, "doubts": 0, "owner": -1}
_WITHOUT_EVIDENCE = {"drivers": bytes(len(DRIVERS)), "first_via": -1, "second_via": -1}


class Outcome(NamedTuple):
    correction: Correction
    sources: list[int]  # the ids of its source's spellings
    applied: bool


class Spellings:
    """A wiki's titles, by what a person might type for them."""

    def __init__(self, wiki: str, titles: np.ndarray) -> None:
        self.wiki, self.titles = wiki, titles

    @cached_property
    def _ids(self) -> Mapping[str, list[int]]:
        ids = defaultdict(list)
        for number, title in enumerate(self.titles):
            ids[spelling_key(title, self.wiki)].append(number)
        return ids

    def ids(self, typed: str) -> list[int]:
        """The most used first."""
        keys = (spelling_key(text, self.wiki) for text in readings(typed))
        return next(filter(None, map(self._ids.get, keys)), [])


def correct(
    rows: Columns,
    titles: Columns,
    target_wiki: str,
    sources: Spellings,
    corrections: Sequence[Correction],
) -> tuple[Columns, Columns, list[Outcome]]:
    """The rows, the target's titles with any new ones, and what each correction did.

    A new title that only respells one of the wiki's has that one's id in `respells`; others, -1.
    """
    targets, texts = Spellings(target_wiki, titles["title"]), list(titles["title"])
    by_source: dict[int, list[Correction]] = defaultdict(list)
    matched = [(one, sources.ids(one.source)) for one in corrections]
    for one, ids in matched:
        for number in ids:
            by_source[number].append(one)
    longest, changed, idle = rows["rank"].max(initial=1), [], set(corrections)
    for source, own in by_source.items():
        span = range(*np.searchsorted(rows["source"], [source, source + 1]))
        old = [{name: column[at] for name, column in rows.items()} for at in span]
        first = []
        for one in own:
            same = set(targets.ids(one.target))
            meant = [row for row in old if row["target"] in same or not one.target]
            old = [row for row in old if row["target"] not in same and one.target]
            if one.verdict == RIGHT:
                evidence = meant[0] if meant else dict.fromkeys(rows, 0) | _WITHOUT_EVIDENCE
                typed = _as_meant(one.target, sources.titles[source], targets)
                number = _title_id(typed, targets, texts)
                first.append(evidence | {"source": source, "target": number} | _UNDOUBTED)
            if meant or one.verdict == RIGHT or not one.target:
                idle.discard(one)
        for rank, row in enumerate((first + old)[: max(longest, len(first))], 1):
            changed.append(row | {"rank": rank, "corrected": rank <= len(first)})
    rows = rows | {"corrected": np.zeros(len(rows["rank"]), bool)}
    kept = take(rows, np.flatnonzero(~np.isin(rows["source"], list(by_source))))
    rows = concatenate([kept, {n: np.array([r[n] for r in changed], rows[n].dtype) for n in rows}])
    respells = [[*targets.ids(text), -1][0] for text in texts[len(targets.titles) :]]
    longer = {"title": np.array(texts, object), "count": titles["count"]}
    longer["respells"] = np.array([-1] * len(targets.titles) + respells, int)
    if "level" in titles:
        longer["level"] = np.r_[titles["level"], [None] * len(respells)]
    rows = take(rows, np.lexsort((rows["rank"], rows["source"])))
    return rows, longer, [Outcome(one, ids, one not in idle) for one, ids in matched]


def _as_meant(typed: str, source: str, targets: Spellings) -> str:
    """Quotation marks around a new title are a spreadsheet's, unless its source has them too."""
    return typed if targets.ids(typed) or unquoted(source) else unquoted(typed) or typed


def _title_id(typed: str, targets: Spellings, texts: list[str]) -> int:
    """The wiki's own spelling, unless the person's differs in more than case and quotes."""
    typed = unicodedata.normalize("NFC", typed)
    alike = [text.casefold() for text in readings(typed)]
    ids = sorted(targets.ids(typed), key=lambda number: texts[number] != typed)
    for number in (number for number in ids if texts[number].casefold() in alike):
        return number
    texts.append(typed)
    return len(texts) - 1
