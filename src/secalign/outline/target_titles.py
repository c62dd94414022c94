"""What the target wiki calls a sibling's heading: by that pair's answers, and by its topics."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import cache, cached_property
from typing import NamedTuple

from secalign.release import curves
from secalign.release.database import Database
from secalign.release.results import Results
from secalign.release.topic_file import TopicFile
from secalign.wikitext.numbers import all_numbers, exclude_each_other
from secalign.wikitext.spelling import spelling_key

BY_TOPIC = 0  # in place of an answer's rank


class Title(NamedTuple):
    """One of the target wiki's."""

    text: str
    level: int = 2
    uses: int = 1
    topic: int | None = None
    is_appendix: bool = False
    place: float | None = None  # where that wiki has it, from 0 to 1


class Titles(ExitStack):
    def __init__(self, results: Results, topics: TopicFile, wiki: str) -> None:
        super().__init__()
        self._results, self._topics, self.wiki = results, topics, wiki
        self.of_topic, self._described = cache(self._of_topic), cache(self._describe)
        self._database, self.by_pair = cache(self._open), cache(self._by_pair)

    def key(self, title: str) -> str:
        return spelling_key(title, self.wiki)

    def has_pair(self, source: str) -> bool:
        return f"{source}.sqlite" in self._stored

    @cached_property
    def _stored(self) -> set[str]:
        """The databases that have rows into this wiki."""
        files = self._results.folder.manifest.files
        return {name for name, entry in files.items() if self.wiki in entry.get("targets", ())}

    def _open(self, wiki: str) -> Database | None:
        if not self._results.folder.has(f"{wiki}.sqlite"):
            return None
        (database := self.enter_context(self._results.database(wiki))).hold()
        return database if database.has_evidence else None

    def _by_pair(self, source: str, heading: str) -> list[tuple[Title, float, int]]:
        """Each with its probability and rank."""
        answers = (
            database.answers(heading, self.wiki) if (database := self._database(source)) else ()
        )
        return [(self._described(a.target, a.level), a.probability, a.rank) for a in answers]

    def by_topic(
        self, source: str, heading: str, topics: Sequence[int]
    ) -> Iterator[tuple[Title, float, int]]:
        member = self._topics.membership(source, heading) if topics else None
        for title, sureness in filter(None, map(self.of_topic, topics[:1])):
            if member and not exclude_each_other(all_numbers(heading), all_numbers(title.text)):
                terms = curves.topic_terms(member[1], sureness)
                yield title, curves.probability(self._topics.weights, terms), BY_TOPIC

    def _of_topic(self, topic: int) -> tuple[Title, float] | None:
        """Its name, and how sure that is."""
        sql = "SELECT title, level, sureness FROM names WHERE topic = ? AND wiki = ?"
        for text, level, sureness in list(self._topics.query(sql, topic, self.wiki)):
            return self._described(text, level), sureness
        return None

    def _describe(self, text: str, level: int | None) -> Title:
        found, member = Title(text, level or 2), self._topics.member(self.wiki, text)
        if member:
            found = found._replace(uses=member["uses"], place=member["place"])
        elif own := self._database(self.wiki):
            found = found._replace(
                uses=own.one("SELECT count FROM sources WHERE title = ?", text) or 1
            )
        if appendix := self._topics.appendix_topic(self.wiki, text):
            return found._replace(topic=appendix, is_appendix=True)
        topic = self._topics.membership(self.wiki, text)
        return found._replace(topic=topic[0]) if topic else found

    def is_appendix(self, topics: Sequence[int]) -> bool:
        """Of a heading with these topics."""
        return bool(topics) and self._topics.traits(topics[0])[0]

    def usual_appendices(self) -> list[Title]:
        """The most used first."""
        sql = """SELECT topic FROM titles AS t CROSS JOIN topics ON id = topic
                 WHERE wiki = ? AND appendix GROUP BY 1 ORDER BY sum(t.uses) DESC, 1 LIMIT 8"""
        named = filter(None, map(self.of_topic, self._topics.column(sql, self.wiki)))
        return [title for title, _ in named if title.is_appendix]
