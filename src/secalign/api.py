"""The Python API for reading alignments."""

import difflib
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self

from secalign.database import title_search
from secalign.database.coverage import coverage
from secalign.database.evidence import evidence_for
from secalign.database.finding import find_answers, find_page_titles
from secalign.database.reader import DamagedDatabaseError, Database, file_identity, locate_databases
from secalign.database.records import (
    Alignment,
    Comparison,
    Coverage,
    Evidence,
    GeneratedTitle,
    PageTitle,
    Topic,
)
from secalign.database.schema import CONFIDENT
from secalign.database.topic_answers import with_topics
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import NotFoundError, SecalignError
from secalign.wikimedia.wikis import database_name, parse_wiki
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS, search_key


class Translating(Protocol):
    def translate(
        self, titles: Sequence[str], source: str, target: str
    ) -> list[list[GeneratedTitle]]: ...


class Alignments:
    """A folder of databases, or one database. Threads may share it, and files may be replaced."""

    def __init__(
        self,
        path: str | Path = "out",
        translator: Translating | None = None,
        threshold: float = CONFIDENT,
    ) -> None:
        self._path, self._translator, self._threshold = Path(path), translator, threshold
        self._idle: dict[str, list[Database]] = defaultdict(list)
        self._wikis_by_file: dict[Path, tuple[object, list[str]]] = {}
        self._lock = threading.RLock()  # never held during a query

    def sources(self) -> list[str]:
        return sorted(self._files())

    def targets(self, source: str) -> list[str]:
        return list(self.summary(source))

    def summary(self, source: str) -> dict[str, dict[str, Any]]:
        """For each target wiki, its row of the table `targets`: snapshots, model and coverage."""
        with self._opened(source) as database:
            return {wiki: dict(row) for wiki, row in database.targets.items()}

    def lookup(self, title: str, source: str, target: str | None = None) -> list[Alignment]:
        """The ranked targets in one wiki, or in all. Forgives case, spacing and small typos."""
        with self._opened(source) as database:
            return self._look_up(database, title, target)

    def topics(
        self, title: str | None = None, source: str | None = None, limit: int = 20
    ) -> list[Topic]:
        """The most used topics, of all wikis or of one; or the topic of a title in that wiki."""
        with closing(self._topic_file()) as topics:
            wiki = source and known_wiki(source, topics.wikis, topics.path)
            if title is None:
                return topics.described(topics.largest(limit, wiki))
            found = (
                topics.membership(one, checked_title(title))
                for one in ([wiki] if wiki else topics.wikis)
            )
            return topics.described(dict.fromkeys(one[0] for one in found if one))[:limit]

    def coverage(self, article: str, source: str) -> Coverage:
        """Which wikis cover which topics of an article, given by its title or its item."""
        with closing(self._topic_file()) as topics:
            wiki = known_wiki(source, topics.wikis, topics.path)
            return coverage(self._path, topics, checked_title(article), wiki)

    def page_titles(self, title: str, source: str, target: str | None = None) -> list[PageTitle]:
        """For wikis that have no heading for this title's subject, their page's title for it."""
        with self._opened(source) as database:
            target = target and known_wiki(target, database.targets, database.path)
            return find_page_titles(database, checked_title(title), target)

    def fallback(self, title: str, source: str, target: str) -> GeneratedTitle | None:
        """The translator's title, if there is a translator and no alignment passes `threshold`."""
        found = self.lookup(title, source, target)
        if self._translator is None or (found and found[0].probability > self._threshold):
            return None
        [generated] = self._translator.translate([title], source, target)
        return next(iter(generated), None)

    def nearest(self, title: str, source: str, limit: int = 5) -> list[str]:
        """Source titles that begin like this one, or look like it."""
        with self._opened(source) as database:
            return title_search.nearest(database, checked_title(title), limit)

    def explain(self, title: str, source: str, target: str) -> list[Evidence]:
        with self._opened(source) as database:
            found = self._look_up(database, title, target)
            if not database.is_ours:
                raise SecalignError(
                    f"{database.path} holds no evidence. Use one that secalign exported."
                )
            return [evidence_for(database, alignment) for alignment in found]

    def compare(
        self, source_wikitext: str, target_wikitext: str, source: str, target: str
    ) -> Comparison:
        """Which of the source's sections the target has, and titles for the missing ones."""
        from secalign.compare.comparison import compare
        from secalign.compare.suggesting import with_generated

        with self._opened(source) as forwards, ExitStack() as stack:
            source, target = parse_wiki(source), known_wiki(target, forwards.targets, self._path)
            backwards = None
            with suppress(SecalignError):  # evidence that one can do without
                other = stack.enter_context(self._opened(target))
                backwards = other if source in other.targets else None
            try:
                compared = compare(forwards, backwards, target, source_wikitext, target_wikitext)
            except DamagedDatabaseError as error:
                if error.path == forwards.path:
                    raise
                compared = compare(forwards, None, target, source_wikitext, target_wikitext)
                compared = replace(compared, warnings=(*compared.warnings, str(error)))
        if self._translator is None:
            return compared
        translate = partial(self._translator.translate, source=source, target=target)
        with suppress(NotFoundError):  # the translator lacks one of the languages
            return with_generated(compared, translate, self._threshold)
        return compared

    def close(self) -> None:
        with self._lock:
            while self._idle:
                for database in self._idle.popitem()[1]:
                    database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _look_up(self, database: Database, title: str, target: str | None) -> list[Alignment]:
        if target is not None:
            target = known_wiki(target, database.targets, database.path)
        found = find_answers(database, title := checked_title(title), target, forgive_typos=True)
        if not (database.has_hubs and (self._path / TOPICS).is_file()):
            return found
        own = [answer.source for answer in found if not answer.pattern]
        # A title that a speaker gave a topic may be one that the wiki doesn't use yet.
        [known, *_] = own or title_search.spellings(database, title) or [title]
        with closing(self._topic_file()) as topics:
            more = with_topics(topics, database, known, target, found)
        return (
            [replace(answer, guessed=True) for answer in more]
            if any(a.guessed for a in found)
            else more
        )

    def _topic_file(self) -> TopicFile:
        if not (self._path / TOPICS).is_file():
            raise NotFoundError(
                f"{self._path} holds no topics. Name a whole folder, and export into it again with "
                "the hub method."
            )
        return TopicFile(self._path / TOPICS)

    @contextmanager
    def _opened(self, source: str) -> Iterator[Database]:
        """A connection that no other thread is using, so that long work holds up no lookup."""
        database = self._take(source)
        try:
            yield database
        finally:
            with self._lock:
                self._idle[database.wiki].append(database)

    def _take(self, source: str) -> Database:
        wiki = database_name(source) or ""
        with self._lock:
            while self._idle.get(wiki):
                database = self._idle[wiki].pop()
                with suppress(FileNotFoundError):
                    if file_identity(database.path) == database.identity:
                        return database
                database.close()
        path = self._path / f"{wiki}.sqlite"
        if not path.is_file():
            files = self._files()
            path = files[known_wiki(source, sorted(files), self._path)]
        return Database(path).select(wiki)

    def _files(self) -> dict[str, Path]:
        with self._lock:
            return locate_databases(self._path, self._wikis_by_file)


def known_wiki(name: str, wikis: Collection[str], location: Path) -> str:
    if (wiki := database_name(name)) in wikis:
        return str(wiki)
    near = difflib.get_close_matches(wiki or f"{name.lower()}wiki", wikis, n=8, cutoff=0)
    raise NotFoundError(
        f"{location.name} has nothing for {wiki or repr(name[:40])}. "
        f"Nearest that it has: {', '.join(near)}."
    )


def checked_title(title: str) -> str:
    if len(title) > MAX_QUERY_CHARACTERS:
        raise SecalignError(
            f"A title has at most {MAX_QUERY_CHARACTERS} characters. Give one at a time."
        )
    return title.encode(errors="replace").decode()


def no_alignment(alignments: Alignments, title: str, source: str) -> str:
    titles = alignments.nearest(title, source)
    wiki = parse_wiki(source)
    for known in (text for text in titles if search_key(text, wiki) == search_key(title, wiki)):
        with alignments._opened(wiki) as database:
            corrected = " Answers to it were corrected away." * bool(database.rejected(known))
        cause = f"{wiki} uses it, but no answer is likely enough."
        return f"No alignment for {title!r}: {cause}{corrected}"
    near = ", ".join(map(repr, titles))
    return f"No alignment for {title!r}: it is not a known title of {wiki}." + (
        f" Nearest titles: {near}." if near else ""
    )
