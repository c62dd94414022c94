"""The sections most worth translating into one wiki: one row for each article and topic."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.compare.comparer import Comparer
from secalign.compare.layout import Heading, Layout
from secalign.compare.matches import Join, join
from secalign.errors import SecalignError
from secalign.progress import progress_bar
from secalign.release.gap_lists import Gap, GapList, Offer, offer
from secalign.release.results import Results
from secalign.stages.gaps.shortlist import HALF_SUBSTANCE, LEAST_PROSE, chosen_articles
from secalign.store.extraction import Extraction, Outlines
from secalign.store.tables import STUBS
from secalign.store.wikitexts import Wikitexts
from secalign.store.workdir import WikiRef, Workdir
from secalign.wikitext.rendering import rendered_line
from secalign.wikitext.spelling import spelling_key

_LEAST_PROSE_SHARE = 0.35  # below it, a section is a list or a pointer
_LEAST_CONFIDENCE, _HAS_TITLE = 0.8, 0.3
_SHORTLIST = 20  # times the limit: the gaps that are looked for in the other wikis


class Inputs(NamedTuple):
    """All that a list depends on."""

    out: Path
    name: str  # of its sources together
    sources: list[str]
    target: str
    refs: dict[str, WikiRef]  # of those, and of the other wikis
    texts: dict[str, Path]  # where they were kept
    limit: int
    items: Sequence[int] | None
    max_size: int | None


class _Found(NamedTuple):
    item: int
    topic: int | None
    source: str
    title: str
    size: int
    prose: int
    offer: Offer
    confidence: float
    markup: str
    taken: tuple[str, ...]  # the keys of the target article's headings

    def score(self, wikis: float) -> float:
        return self.confidence * self.prose / (self.prose + HALF_SUBSTANCE) * (1 + wikis) ** 0.5


def find_gaps(workdir: Workdir, given: Inputs) -> GapList:
    extractions = {w: Extraction(workdir.extraction(ref).path) for w, ref in given.refs.items()}
    richest, siblings = chosen_articles(extractions, given.sources, given.target, given.items)
    with Results(given.out) as results:
        found = _one_for_each_topic(_judged(results, given, extractions, richest), richest)
        shortlist = heapq.nlargest(
            _SHORTLIST * given.limit, found, lambda f: f.score(siblings[f.item])
        )
        having = _wikis_having(shortlist, results, given, extractions)
    best = heapq.nlargest(given.limit, shortlist, lambda one: one.score(len(having[one])))
    items, used = np.unique([one.item for one in best]), {given.target, *(o.source for o in best)}
    names = {wiki: extractions[wiki].page_titles(items) for wiki in used}
    gaps = [
        Gap(
            article=names[one.source][one.item],
            target_article=names[given.target][one.item],
            item=f"Q{one.item}",
            section=one.title,
            size=one.size,
            prose=one.prose,
            wikis=len(having[one]),
            wikis_with_article=siblings[one.item] - 1,
            confidence=round(one.confidence, 2),
            score=round(one.score(len(having[one])), 3),
            source_language=one.source,
            sources=[one.source, *(wiki for wiki in given.sources if wiki in having[one])],
            topic=one.topic,
            rendered_section=rendered_line(one.markup) or None,
            **one.offer._asdict(),
        )
        for one in best
    ]
    snapshots = {wiki: given.refs[wiki].snapshot for wiki in (*given.sources, given.target)}
    return GapList(
        given.name, given.target, snapshots, gaps, {f"Q{one.item}": list(one.taken) for one in best}
    )


def _judged(
    results: Results,
    given: Inputs,
    extractions: Mapping[str, Extraction],
    richest: Mapping[int, list[str]],
) -> Iterator[tuple[int, int | None, _Found | None]]:
    """A gap; or without one, a topic that the target article may have."""
    with progress_bar("gaps", sum(map(len, richest.values())), " articles") as bar:
        for source in given.sources:
            items = np.array([item for item, some in richest.items() if source in some], int)
            with Comparer(results, source, given.target) as comparer:
                for item, ours, theirs in _layouts(comparer, given, extractions, source, items):
                    yield from (
                        (item, comparer.topic(given.target, p.title), None) for p in theirs.parts
                    )
                    for one in join(ours, theirs, comparer.candidates, comparer.weights.networks):
                        topic = comparer.topic(source, one.part.title)
                        if one.place:
                            yield item, topic, None
                        elif _is_worth_it(one, given) and not comparer.is_appendix(
                            source, one.part.title
                        ):
                            yield item, topic, _found(comparer, given.target, item, one, theirs)
                    bar.update()


def _is_worth_it(one: Join, given: Inputs) -> bool:
    part = one.part
    is_prose = part.prose >= max(LEAST_PROSE, _LEAST_PROSE_SHARE * part.size)
    fits = given.max_size is None or part.size <= given.max_size
    return not part.above and is_prose and fits and one.probability >= _LEAST_CONFIDENCE


def _found(comparer: Comparer, target: str, item: int, one: Join, theirs: Layout) -> _Found:
    part, source = one.part, comparer.forwards.database.wiki
    taken = tuple(other.key for other in theirs.parts)
    best = offer(comparer.forwards, part.title, target, taken)
    facts = part.title, part.size, part.prose, best, one.probability
    return _Found(item, comparer.topic(source, part.title), source, *facts, part.markup, taken)


def _one_for_each_topic(
    judged: Iterator[tuple[int, int | None, _Found | None]],
    richest: Mapping[int, list[str]],
) -> list[_Found]:
    """Sections without a topic can't be told apart across wikis, so only one source gives those."""
    best: dict[tuple[int, Hashable], _Found] = {}
    doubted = set()
    for item, topic, found in judged:
        if not found:
            doubted.add((item, topic))
        elif topic or found.source == richest[item][0]:
            key = item, topic or found.title
            best[key] = max(best.get(key, found), found, key=lambda one: one.score(0))
    return [found for key, found in best.items() if key not in doubted]


def _layouts(
    comparer: Comparer,
    given: Inputs,
    extractions: Mapping[str, Extraction],
    source: str,
    items: np.ndarray,
) -> Iterator[tuple[int, Layout, Layout]]:
    wikis = source, given.target
    if not given.texts.keys() >= set(wikis):
        columns = "level", "size", "prose", "links", "marks"
        ours, theirs = (extractions[wiki].outlines(items, *columns) for wiki in wikis)
        stubs = STUBS.rows_of(extractions[given.target].path, items, "item", "size").to_pydict()
        leads = dict(zip(*stubs.values(), strict=True))
        for item in items.tolist():
            target = _outline(theirs, item, given.target, leads.get(item, 0))
            yield item, _outline(ours, item, source, 0), target
        return
    with ExitStack() as stack:
        texts = [stack.enter_context(closing(Wikitexts(given.texts[wiki]))) for wiki in wikis]
        for item in items.tolist():
            with suppress(SecalignError):  # an article past a limit
                first, second = (
                    reader.read(kept.article(item)[1]).layout
                    for reader, kept in zip(comparer.readers, texts, strict=True)
                )
                yield item, first, second


def _outline(outlines: Outlines, item: int, wiki: str, lead: int) -> Layout:
    def heading(row: dict) -> Heading:
        size = max(row["size"] - len(row["title"].encode()) - 2 * row["level"] - 4, 0)
        clues = [*row["marks"], *(-linked for linked in row["links"])]
        return Heading(row["title"], row["level"], size, min(row["prose"], size), clues, size > 2)

    headings = map(heading, outlines.of(item))
    return Layout(Heading("", 0, lead, lead), headings, partial(spelling_key, wiki=wiki))


def _wikis_having(
    found: list[_Found],
    results: Results,
    given: Inputs,
    extractions: Mapping[str, Extraction],
) -> dict[_Found, set[str]]:
    """The others whose article has a heading, at any level, of that topic or with that title."""
    by_item, having = defaultdict(list), {one: set[str]() for one in found}
    for one in found:
        by_item[one.item].append(one)
    others = sorted(extractions.keys() - {given.target})
    with ExitStack() as stack, progress_bar("other wikis", len(others), " wikis") as bar:
        comparers = {
            source: stack.enter_context(Comparer(results, source, given.target))
            for source in {one.source for one in found}
        }
        for wiki in others:
            outlines = extractions[wiki].outlines(np.array(sorted(by_item), int))
            for item, wanted in by_item.items():
                titles = [row["title"] for row in outlines.of(item)]
                for one in (one for one in wanted if titles and one.source != wiki):
                    if _has_it(comparers[one.source], one, wiki, titles):
                        having[one].add(wiki)
            bar.update()
    return having


def _has_it(comparer: Comparer, one: _Found, wiki: str, titles: list[str]) -> bool:
    if one.topic:
        return any(comparer.topic(wiki, title) == one.topic for title in titles)
    answers = comparer.forwards.database.answers(one.title, wiki)
    offered = {spelling_key(a.target, wiki) for a in answers if a.probability >= _HAS_TITLE}
    return any(spelling_key(title, wiki) in offered for title in titles) if offered else False
