"""How often `missing` is right, on pairs of real articles; and the fit of its weights.

In articles.tsv, `covered_by` has an entry for each top-level section of the source: the numbers
of the target's top-level sections that cover it, with - where "missing" is right, or right too.
"""

import csv
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from benchmarks.mirrors import dump_of, read_pages
from secalign.compare import joining
from secalign.compare.affinity import Affinity, pairings
from secalign.compare.candidates import Candidates
from secalign.compare.layout import Layout
from secalign.compare.reading import read_article
from secalign.database.reader import Database

NOTHING = "-"
_PENALTY, _TITLES_MATCH = 0.15, 0.3


class Case(NamedTuple):
    half: str
    source: Layout
    target: Layout
    candidates: Candidates
    right: list[set[str]]


def read_cases(dumps: Path, out: Path) -> Iterator[Case]:
    pages = cache(lambda wiki: {p.item: p for p in read_pages(dump_of(dumps, wiki)) if p.text})
    database = cache(lambda wiki: Database(out / f"{wiki}.sqlite").select(wiki))
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        next(file)  # says how it was labelled
        for row in csv.DictReader(file, delimiter="\t"):
            wikis = row["source_language"], row["target_language"]
            [item] = (
                item for item, page in pages(wikis[0]).items() if page.title == row["article"]
            )
            source, target = (
                read_article(pages(wiki)[item].text, wiki, database(wiki).items).layout
                for wiki in wikis
            )
            right = [set(entry.split(",")) for entry in row["covered_by"].split()]
            yield Case(
                row["half"], source, target, Candidates(*map(database, wikis), wikis[1]), right
            )


def fit(cases: list[Case]) -> Affinity:
    """The weights under which the right choices are likeliest."""
    rows, is_right, lengths = [], [], []
    for case in cases:
        paired = pairings(case.source, case.target, case.candidates)
        for found, right in zip(paired, case.right, strict=True):
            rows += [*(one.affinity for one in found), [0] * len(Affinity._fields)]
            is_right += [*(str(one.part.number + 1) in right for one in found), NOTHING in right]
            lengths.append(len(found) + 1)
    matrix, section = np.array(rows, float), np.repeat(np.arange(len(lengths)), lengths)

    def loss(weights: np.ndarray) -> float:
        odds = np.exp(matrix @ weights)
        share = np.bincount(section, odds * is_right) / np.bincount(section, odds)
        return _PENALTY * (weights[:-1] ** 2).sum() - np.log(share + 1e-12).sum()

    return Affinity(*minimize(loss, np.zeros(matrix.shape[1])).x.round(1).tolist())


def _whole_articles(case: Case) -> list[tuple[str, bool]]:
    """For each section, its answer and whether that is unsure."""
    return [
        (str(one.pairing.part.number + 1), one.probability < joining.SURE)
        if one.pairing
        else (NOTHING, False)
        for one in joining.join(case.source, case.target, case.candidates)
    ]


def _titles_only(every_level: bool) -> Callable[[Case], list[tuple[str, bool]]]:
    """One to one, the likeliest pair first."""

    def method(case: Case) -> list[tuple[str, bool]]:
        parts = case.target.parts if every_level else case.target.tops
        links, answers, used = case.candidates.links(case.source.tops, parts), {}, set()
        pairs = [
            (links[ours.key][theirs.key].strength, ours, theirs)
            for ours in case.source.tops
            for theirs in parts
            if theirs.key in links[ours.key]
        ]
        for strength, ours, theirs in sorted(pairs, key=lambda pair: -pair[0]):
            if strength >= _TITLES_MATCH and ours not in answers and theirs not in used:
                answers[ours] = str(theirs.number + 1)
                used.add(theirs)
        return [(answers.get(top, NOTHING), False) for top in case.source.tops]

    return method


METHODS = {
    "Whole articles (`missing`)": _whole_articles,
    "Titles only, at any level": _titles_only(True),
    "Titles only, at the top level": _titles_only(False),
}


def measure(cases: list[Case]) -> Iterator[dict[str, Any]]:
    def share(flags: list[bool]) -> str:
        return f"{np.mean(flags):.1%} of {len(flags)}" if flags else ""

    for name, method in METHODS.items():
        judged = [
            (answer, unsure, answer in right)
            for case in cases
            for (answer, unsure), right in zip(method(case), case.right, strict=True)
        ]
        yield {
            "Method": name,
            "Sections right": share([ok for _, _, ok in judged]),
            "Called missing, but there": share([not ok for a, _, ok in judged if a == NOTHING]),
            "Sure matches right": share([ok for a, u, ok in judged if a != NOTHING and not u]),
            "Unsure ones right": share([ok for _, unsure, ok in judged if unsure]),
        }
