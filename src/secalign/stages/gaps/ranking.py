"""The sections most worth translating into one wiki, as tasks of every size."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from secalign.progress import progress_bar
from secalign.release.gap_lists import LONG_WORDS, WORDS_A_MINUTE, Gap, GapList, standing
from secalign.release.results import Results
from secalign.release.title_topics import TitleTopics
from secalign.stages.gaps.paired_articles import Articles
from secalign.stages.gaps.prospects import Prospects
from secalign.stages.gaps.shortlist import HALF_SUBSTANCE, chosen_articles, usual_sources
from secalign.stages.gaps.tasks import Task, distinct, tasks_in
from secalign.store.extraction import Extraction
from secalign.store.workdir import WikiRef, Workdir
from secalign.wikitext.rendering import rendered_line

_ONLY_SHORT, _LONG_SHARE = 50, 0.2  # a list has long tasks only past this row, and this share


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
    per_article: int
    hubs: list[str]  # among which to choose the languages to translate from; none if they are named


def find_gaps(workdir: Workdir, given: Inputs) -> GapList:
    extractions = {w: Extraction(workdir.extraction(ref).path) for w, ref in given.refs.items()}
    read = usual_sources(extractions, given.hubs, given.target) or given.sources
    richest, siblings = chosen_articles(extractions, read, given.target, given.items)
    with Results(given.out) as results, ExitStack() as stack:
        if file := stack.enter_context(results.topics()) if results.has_topics else None:
            file.hold()
        prospects = Prospects(richest, topics := TitleTopics(file), given.max_size)
        prospects.read(results, extractions, given.target)
        articles = Articles(results, extractions, given.texts, given.target, richest)
        of_item = partial(
            tasks_in,
            articles=stack.enter_context(articles),
            prospects=prospects,
            topics=topics,
            target=given.target,
        )
        best = _chosen(prospects, cache(of_item), given)
        subjects = {one.subject for one in best}
        named = {str(n): file.names(n) for n in subjects if file and isinstance(n, int)}
    items, used = np.unique([one.item for one in best]), {given.target, *(o.source for o in best)}
    pages = {wiki: extractions[wiki].page_titles(items) for wiki in used}
    gaps = [_as_gap(one, given, pages, siblings[one.item]) for one in best]
    snapshots = {wiki: given.refs[wiki].snapshot for wiki in (*given.sources, given.target)}
    headings = {f"Q{one.item}": one.taken for one in best}
    return GapList(
        given.name, given.target, snapshots, gaps, headings, topic_names=dict(sorted(named.items()))
    )


def _chosen(prospects: Prospects, tasks: Callable[[int], list[Task]], given: Inputs) -> list[Task]:
    """Short tasks, and in a long list some long ones too, in other articles."""
    long_ones = max(0, min(given.limit - _ONLY_SHORT, int(_LONG_SHARE * given.limit)))
    first = _best(
        prospects.best_first(False),
        lambda item: distinct(tasks(item), given.per_article),
        given.limit,
        0,
    )
    kept = first[: given.limit - long_ones]

    def long_tasks(item: int) -> list[Task]:
        own = [one for one in kept if one.item == item]
        return distinct([*own, *(one for one in tasks(item) if one.is_long)], given.per_article)[
            len(own) :
        ]

    kept += _best(prospects.best_first(True), long_tasks, given.limit - len(kept), LONG_WORDS)
    for one in first:
        own = [other for other in kept if other.item == one.item]
        if len(kept) < given.limit and len(distinct([*own, one], given.per_article)) > len(own):
            kept.append(one)
    return sorted(kept, key=lambda one: one.standing, reverse=True)


def _best(
    ordered: Sequence[tuple[int, int]], tasks: Callable[[int], list[Task]], limit: int, words: int
) -> list[Task]:
    """Articles are compared only until none of the rest can have a task that makes the list."""
    best: list[Task] = []
    with progress_bar("gaps", len(ordered), " articles") as bar:
        for wikis, item in ordered if limit else ():
            if len(best) == limit and best[-1].standing >= standing(words, 1, "pair", 1, wikis):
                break
            best = heapq.nlargest(limit, [*best, *tasks(item)], lambda one: one.standing)
            bar.update()
    return best


def _as_gap(one: Task, given: Inputs, pages: Mapping[str, Mapping[int, str]], siblings: int) -> Gap:
    part, wikis = one.part, len(one.having)
    substance = part.prose / (part.prose + HALF_SUBSTANCE)
    return Gap(
        article=pages[one.source][one.item],
        target_article=pages[given.target][one.item],
        item=f"Q{one.item}",
        section=part.title,
        size=part.size,
        prose=part.prose,
        wikis=wikis,
        wikis_with_article=siblings - 1,
        confidence=round(one.confidence, 2),
        score=round(one.confidence * substance * (1 + wikis) ** 0.5, 3),
        source_language=one.source,
        sources=[one.source, *(wiki for wiki in given.sources if wiki in one.having)],
        topic=one.subject if isinstance(one.subject, int) else None,
        rendered_section=rendered_line(part.top.markup) or None,
        level=part.level,
        parent=part.top.title if part.above else None,
        words=one.words,
        minutes=5 * round(one.words / WORDS_A_MINUTE / 5),
        references=one.references,
        **one.offer._asdict(),
    )
