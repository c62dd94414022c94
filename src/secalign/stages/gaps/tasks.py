"""The gaps in one article, and those of them that are worth a person's time."""

from collections.abc import Iterable
from typing import NamedTuple

from secalign.compare.layout import Layout, Part
from secalign.compare.matches import join
from secalign.release.gap_lists import BYTES_A_WORD, LONG_WORDS, Offer, Standing, offer, standing
from secalign.release.title_topics import TitleTopics
from secalign.stages.gaps.paired_articles import Articles
from secalign.stages.gaps.prospects import Prospects, Subject
from secalign.wikitext.prose import word_count

_LEAST_CONFIDENCE, _LEAST_WORDS = 0.8, 50


class Task(NamedTuple):
    item: int
    subject: Subject
    source: str
    part: Part
    words: int
    references: int | None
    offer: Offer
    confidence: float
    having: list[str]  # the other wikis
    taken: list[str]  # the keys of the target article's headings

    @property
    def is_long(self) -> bool:
        return self.words >= LONG_WORDS

    @property
    def standing(self) -> Standing:
        facts = self.words, self.references, self.offer.suggested_by, self.confidence
        return standing(*facts, len(self.having))

    def repeats(self, other: "Task") -> bool:
        """Sections of two wikis may overlap under any titles, so an article has only one source."""
        return (
            self.source != other.source
            or self.subject == other.subject
            or self.part in other.part.above
            or other.part in self.part.above
            or bool(self.offer.suggestion and self.offer.suggestion == other.offer.suggestion)
        )


def tasks_in(
    item: int, articles: Articles, prospects: Prospects, topics: TitleTopics, target: str
) -> list[Task]:
    """The best first. A topic that any source finds in the target's article is none."""
    found, doubted = [], set()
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
                words, references = _measures(ours, one.part)
                known = offered, one.probability, prospects.having(item, subject, source), taken
                found.append(Task(item, subject, source, one.part, words, references, *known))
    kept = (task for task in found if task.subject not in doubted and task.words >= _LEAST_WORDS)
    return sorted(kept, key=lambda task: task.standing, reverse=True)


def _measures(layout: Layout, part: Part) -> tuple[int, int | None]:
    """Its words and references, with its subsections'. Without its text, a guess and None."""
    headings = layout.headings[part.headings.start : part.headings.stop]
    if headings[0].references is None:
        return part.prose // BYTES_A_WORD, None
    words = sum(word_count(passage) for heading in headings for passage in heading.passages)
    return words, sum(heading.references or 0 for heading in headings)


def distinct(tasks: Iterable[Task], limit: int) -> list[Task]:
    """Of one article's."""
    chosen: list[Task] = []
    for task in tasks:
        if len(chosen) < limit and not any(map(task.repeats, chosen)):
            chosen.append(task)
    return chosen
