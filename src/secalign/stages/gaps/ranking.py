"""The sections most worth translating from one wiki into another, from their extractions."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.compare.candidates import Candidates
from secalign.compare.joining import join
from secalign.compare.layout import Heading, Layout, Part
from secalign.compare.suggesting import suggest
from secalign.database.gap_lists import Gap, GapList
from secalign.database.reader import Database
from secalign.database.records import Alignment
from secalign.progress import progress_bar
from secalign.store.extraction import Extraction, Outlines, is_among
from secalign.store.tables import STUBS
from secalign.store.workdir import WikiRef, Workdir
from secalign.wikitext.spelling import spelling_key

COMPARED_ARTICLES = 10_000  # the most promising; this bounds the time and the memory
_LEAST_PROSE, _LEAST_PROSE_SHARE = 500, 0.35  # below either, a section is a list or a pointer
_HALF_SUBSTANCE = 2_000  # bytes of prose
_LEAST_CONFIDENCE, _HAS_TITLE = 0.7, 0.3
_SHORTLIST = 20  # times the limit: the gaps that are looked for in the other wikis
_COLUMNS = "level", "size", "prose", "links", "marks"


class _Found(NamedTuple):
    item: int
    title: str
    size: int
    prose: int
    suggestion: Alignment | None
    confidence: float

    def score(self, wikis: float) -> float:
        return self.confidence * self.prose / (self.prose + _HALF_SUBSTANCE) * (1 + wikis) ** 0.5


class Inputs(NamedTuple):
    """All that a list depends on."""

    source: WikiRef
    target: WikiRef
    others: list[WikiRef]
    databases: dict[str, Path]  # the source's, and the target's if there is one
    limit: int


def find_gaps(workdir: Workdir, given: Inputs) -> GapList:
    refs, limit = (given.source, given.target), given.limit
    source, target = given.source.wiki, given.target.wiki
    ours, theirs = (Extraction(workdir.extraction(ref).path) for ref in refs)
    others = {ref.wiki: Extraction(workdir.extraction(ref).path) for ref in given.others}
    with ExitStack() as stack:
        opened = {
            wiki: stack.enter_context(closing(Database(path).select(wiki)))
            for wiki, path in given.databases.items()
        }
        forwards, backwards = opened[source], opened.get(target)
        siblings = _most_promising(ours, theirs, others)
        candidates = Candidates(
            forwards, backwards if backwards and source in backwards.targets else None, target
        )
        found = _missing(
            ours, theirs, (source, target), candidates, np.array(sorted(siblings), int)
        )
        shortlist = heapq.nlargest(_SHORTLIST * limit, found, lambda f: f.score(siblings[f.item]))
        having = _wikis_having(shortlist, forwards, others)
    best = heapq.nlargest(limit, shortlist, lambda one: one.score(having[one]))
    names = [side.page_titles(np.unique([one.item for one in best])) for side in (ours, theirs)]
    gaps = [
        Gap(
            names[0][one.item],
            names[1][one.item],
            f"Q{one.item}",
            one.title,
            one.suggestion.target if one.suggestion else None,
            one.suggestion.probability if one.suggestion else None,
            bool(one.suggestion and one.suggestion.corrected),
            one.size,
            one.prose,
            having[one],
            siblings[one.item],
            round(one.confidence, 2),
            round(one.score(having[one]), 3),
        )
        for one in best
    ]
    return GapList(source, target, {ref.wiki: ref.snapshot for ref in refs}, gaps)


def _most_promising(
    ours: Extraction, theirs: Extraction, others: Mapping[str, Extraction]
) -> dict[int, int]:
    """Shared articles with much prose, each with the number of other wikis that have it."""
    items = np.intersect1d(ours.items(), theirs.items(), assume_unique=True)
    siblings = np.zeros(len(items), int)
    for other in others.values():
        siblings += is_among(items, other.items())
    prose = ours.prose(items)
    promise = prose / (prose + 5 * _HALF_SUBSTANCE) * (1 + siblings) ** 0.5
    best = np.argsort(-promise, kind="stable")[:COMPARED_ARTICLES]
    best = best[prose[best] >= _LEAST_PROSE]
    return dict(zip(items[best].tolist(), siblings[best].tolist(), strict=True))


def _missing(
    ours: Extraction,
    theirs: Extraction,
    wikis: tuple[str, str],
    candidates: Candidates,
    items: np.ndarray,
) -> Iterator[_Found]:
    sides = [
        (side.outlines(items, *_COLUMNS), wiki)
        for side, wiki in zip((ours, theirs), wikis, strict=True)
    ]
    stubs = dict(zip(*theirs.rows(STUBS, items, "item", "size").to_pydict().values(), strict=True))
    with progress_bar("gaps", len(items), " articles") as bar:
        for item in items.tolist():
            source, target = (_layout(outlines, item, wiki) for outlines, wiki in sides)
            missing = [one for one in join(source, target, candidates) if not one.pairing]
            titles = suggest((one.section for one in missing), target, candidates)
            for one in missing:
                section = one.section
                # The longer an article without headings is, the likelier it tells this too.
                sure = one.probability * (
                    1 - min(stubs.get(item, 0) / (10 * section.size + 1), 0.5)
                )
                if _is_prose(section) and sure >= _LEAST_CONFIDENCE:
                    sizes = section.size, section.prose
                    yield _Found(item, section.title, *sizes, titles.get(section), sure)
            bar.update()


def _is_prose(section: Part) -> bool:
    return section.prose >= max(_LEAST_PROSE, _LEAST_PROSE_SHARE * section.size)


def _layout(outlines: Outlines, item: int, wiki: str) -> Layout:
    def heading(row: dict) -> Heading:
        size = max(row["size"] - len(row["title"].encode()) - 2 * row["level"] - 4, 0)
        clues = [*row["marks"], *(-linked for linked in row["links"])]
        return Heading(row["title"], row["level"], size, row["prose"], clues, (), size > 2)

    return Layout(map(heading, outlines.of(item)), partial(spelling_key, wiki=wiki))


def _wikis_having(
    found: list[_Found], database: Database, others: Mapping[str, Extraction]
) -> Counter[_Found]:
    """By titles alone, at any level."""
    by_item, having = defaultdict(list), Counter[_Found]()
    for one in found:
        by_item[one.item].append(one)
    with progress_bar("other wikis", len(others), " wikis") as bar:
        for wiki, other in others.items():
            outlines, candidates = (
                other.outlines(np.array(sorted(by_item), int)),
                Candidates(database, None, wiki),
            )
            key = lru_cache(maxsize=None)(partial(spelling_key, wiki=wiki))
            for item, wanted in by_item.items():
                keys = {key(row["title"]) for row in outlines.of(item)}
                for one in wanted if keys else ():
                    offered = (
                        candidate.key
                        for candidate in candidates.of(one.title)
                        if candidate.probability >= _HAS_TITLE
                    )
                    having[one] += not keys.isdisjoint(offered)
            bar.update()
    return having
