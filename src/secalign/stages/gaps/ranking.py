"""The sections most worth translating into one wiki: one row for each article and topic."""

import heapq
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.compare.layout import Part
from secalign.compare.matches import join
from secalign.progress import progress_bar
from secalign.release.gap_lists import Gap, GapList, Offer, offer
from secalign.release.results import Results
from secalign.release.title_topics import TitleTopics
from secalign.stages.gaps.articles import Articles
from secalign.stages.gaps.prospects import Prospects, Subject, worth
from secalign.stages.gaps.shortlist import chosen_articles
from secalign.store.extraction import Extraction
from secalign.store.workdir import WikiRef, Workdir
from secalign.wikitext.rendering import rendered_line

_LEAST_CONFIDENCE = 0.8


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
    subject: Subject
    source: str
    part: Part
    offer: Offer
    confidence: float
    having: list[str]
    taken: list[str]  # the keys of the target article's headings

    @property
    def score(self) -> float:
        return self.confidence * worth(self.part.prose, len(self.having))


def find_gaps(workdir: Workdir, given: Inputs) -> GapList:
    """Articles are compared only until none of the rest can have a gap that makes the list."""
    extractions = {w: Extraction(workdir.extraction(ref).path) for w, ref in given.refs.items()}
    richest, siblings = chosen_articles(extractions, given.sources, given.target, given.items)
    with Results(given.out) as results, ExitStack() as stack:
        if file := stack.enter_context(results.topics()) if results.has_topics else None:
            file.hold()
        prospects = Prospects(richest, topics := TitleTopics(file), given.max_size)
        prospects.read(results, extractions, given.target)
        ordered, best = prospects.best_first(), list[_Found]()
        articles = stack.enter_context(
            Articles(results, extractions, given.texts, given.target, richest)
        )
        with progress_bar("gaps", len(ordered), " articles") as bar:
            for bound, item in ordered:
                if len(best) == given.limit and best[-1].score >= bound:
                    break
                found = _gaps_in(item, articles, prospects, topics, given.target)
                best = heapq.nlargest(given.limit, [*best, *found], lambda one: one.score)
                bar.update()
    items, used = np.unique([one.item for one in best]), {given.target, *(o.source for o in best)}
    names = {wiki: extractions[wiki].page_titles(items) for wiki in used}
    gaps = [
        Gap(
            article=names[one.source][one.item],
            target_article=names[given.target][one.item],
            item=f"Q{one.item}",
            section=one.part.title,
            size=one.part.size,
            prose=one.part.prose,
            wikis=len(one.having),
            wikis_with_article=siblings[one.item] - 1,
            confidence=round(one.confidence, 2),
            score=round(one.score, 3),
            source_language=one.source,
            sources=[one.source, *(wiki for wiki in given.sources if wiki in one.having)],
            topic=one.subject if isinstance(one.subject, int) else None,
            rendered_section=rendered_line(one.part.markup) or None,
            **one.offer._asdict(),
        )
        for one in best
    ]
    snapshots = {wiki: given.refs[wiki].snapshot for wiki in (*given.sources, given.target)}
    headings = {f"Q{one.item}": one.taken for one in best}
    return GapList(given.name, given.target, snapshots, gaps, headings)


def _gaps_in(
    item: int, articles: Articles, prospects: Prospects, topics: TitleTopics, target: str
) -> list[_Found]:
    """One for each subject, unless any source finds its topic in the target's article."""
    best, doubted = dict[Subject, _Found](), set()
    for source, comparer, ours, theirs in articles.pairs(item):
        doubted |= {topics.of(target, part.title) for part in theirs.parts}
        taken = [part.key for part in theirs.parts]
        for one in join(ours, theirs, comparer.candidates, comparer.weights.networks):
            if one.place:
                doubted.add(topics.of(source, one.part.title))
            elif one.probability >= _LEAST_CONFIDENCE and (
                subject := prospects.subject(item, source, one.part)
            ):
                offered = offer(comparer.forwards, one.part.title, target, taken)
                known = offered, one.probability, prospects.having(item, subject, source), taken
                found = _Found(item, subject, source, one.part, *known)
                best[subject] = max(best.get(subject, found), found, key=lambda one: one.score)
    return [found for subject, found in best.items() if subject not in doubted]
