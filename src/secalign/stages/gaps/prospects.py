"""What outlines alone tell of a list of gaps: which sections might be in it, and who has them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cache, partial

import numpy as np

from secalign.compare.layout import Heading, Layout, Part
from secalign.progress import progress_bar
from secalign.release.gap_lists import LONG_WORDS
from secalign.release.results import Results
from secalign.release.title_topics import TitleTopics
from secalign.stages.gaps.shortlist import LEAST_PROSE
from secalign.store.extraction import Extraction, Outlines
from secalign.wikitext.spelling import spelling_key

_LEAST_PROSE_SHARE = 0.35  # below it, a section is a list or a pointer
_HAS_TITLE = 0.3
_BYTES_OF_A_WORD = 5, 25  # in wikitext of any script, at least and at most

Subject = int | str  # a topic; or for a section without one, its title


def layout_of(outlines: Outlines, item: int, wiki: str, lead: int = 0) -> Layout:
    def heading(row: dict) -> Heading:
        size = max(row["size"] - len(row["title"].encode()) - 2 * row["level"] - 4, 0)
        clues = [*row.get("marks", ()), *(-linked for linked in row.get("links", ()))]
        return Heading(row["title"], row["level"], size, min(row["prose"], size), clues, size > 2)

    headings = map(heading, outlines.of(item))
    return Layout(Heading("", 0, lead, lead), headings, partial(spelling_key, wiki=wiki))


class Prospects:
    """`richest` has each item's sources. Sections without a topic can't be told apart across
    wikis, so only the first source gives those."""

    def __init__(
        self, richest: Mapping[int, list[str]], topics: TitleTopics, max_size: int | None
    ) -> None:
        self._richest, self._topics, self._max_size = richest, topics, max_size
        self._prose: dict[int, dict[Subject, list[int]]] = defaultdict(dict)  # in each source
        self._having: dict[tuple[int, Subject], list[str]] = defaultdict(list)

    def subject(self, item: int, source: str, part: Part) -> Subject | None:
        """None unless the section is worth translating."""
        is_prose = part.prose >= max(LEAST_PROSE, _LEAST_PROSE_SHARE * part.size)
        fits = self._max_size is None or part.size <= self._max_size
        is_appendix = any(
            self._topics.is_appendix(source, one.title) for one in (part, *part.above)
        )
        if is_appendix or not (is_prose and fits):
            return None
        topic = self._topics.of(source, part.title)
        return topic or (part.title if source == self._richest[item][0] else None)

    def having(self, item: int, subject: Subject, source: str) -> list[str]:
        """The other wikis whose article has a heading for it, at any level."""
        return [wiki for wiki in self._having.get((item, subject), ()) if wiki != source]

    def best_first(self, are_long: bool) -> list[tuple[int, int]]:
        """The items that may have a gap of that length, each with the most other wikis that
        have one of those."""
        least, most = (LONG_WORDS * each for each in _BYTES_OF_A_WORD)
        bounds: dict[int, int] = {}
        for item, subjects in self._prose.items():
            for subject, prose in subjects.items():
                if max(prose) >= least if are_long else min(prose) <= most:
                    wikis = len(self._having[item, subject]) - isinstance(subject, int)
                    bounds[item] = max(bounds.get(item, 0), wikis)
        return sorted(((wikis, item) for item, wikis in bounds.items()), reverse=True)

    def read(self, results: Results, extractions: Mapping[str, Extraction], target: str) -> None:
        sources = sorted({source for some in self._richest.values() for source in some})
        with progress_bar("outlines", len(sources) + len(extractions), " wikis") as bar:
            for source in sources:
                self._read_source(source, extractions[source])
                bar.update()
            for item, titles in self._titles(extractions[target]):
                for title in titles:
                    self._prose[item].pop(self._topics.of(target, title) or 0, None)
            answers = self._answers(results)
            for wiki in sorted(extractions.keys() - {target}):
                self._read_other(wiki, extractions[wiki], answers[wiki])
                bar.update()

    def _read_source(self, source: str, extraction: Extraction) -> None:
        items = sorted(item for item, some in self._richest.items() if source in some)
        outlines = extraction.outlines(np.array(items, int), "level", "size", "prose")
        for item in items:
            for part in layout_of(outlines, item, source).parts:
                if subject := self.subject(item, source, part):
                    self._prose[item].setdefault(subject, []).append(part.prose)

    def _titles(self, extraction: Extraction) -> Iterator[tuple[int, Sequence[str]]]:
        items = sorted(item for item, subjects in self._prose.items() if subjects)
        outlines = extraction.outlines(np.array(items, int))
        return ((item, outlines.titles_of(item)) for item in items)

    def _answers(self, results: Results) -> dict[str, dict[tuple[int, str], set[str]]]:
        """By wiki and item, and the key of a title there: the sections without a topic that it
        answers."""
        found: dict[str, dict[tuple[int, str], set[str]]] = defaultdict(lambda: defaultdict(set))
        with ExitStack() as stack:
            database = cache(lambda wiki: stack.enter_context(results.database(wiki)))
            for item, subjects in self._prose.items():
                for title in (one for one in subjects if isinstance(one, str)):
                    for one in database(self._richest[item][0]).answers(title, None):
                        if one.probability >= _HAS_TITLE:
                            key = spelling_key(one.target, one.target_language)
                            found[one.target_language][item, key].add(title)
        return found

    def _read_other(
        self, wiki: str, extraction: Extraction, answers: Mapping[tuple[int, str], set[str]]
    ) -> None:
        key = cache(partial(spelling_key, wiki=wiki))
        for item, titles in self._titles(extraction):
            topics = {self._topics.of(wiki, title) for title in titles}
            answered = (one for title in titles for one in answers.get((item, key(title)), ()))
            for subject in self._prose[item].keys() & {*topics, *answered}:
                self._having[item, subject].append(wiki)
