"""The Python API for reading alignments."""

import difflib
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self

from secalign.database import title_search
from secalign.database.answering import Answerer
from secalign.database.coverage import coverage
from secalign.database.evidence import evidence_for
from secalign.database.pasted import meant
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
from secalign.database.topic_file import TopicFile, require_topics
from secalign.errors import NotFoundError, SecalignError
from secalign.wikimedia.wikis import database_name, parse_wiki
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS, search_key

if TYPE_CHECKING:
    from secalign.compare.comparer import Comparer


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
        with self._answering(source) as answerer:
            return {wiki: dict(row) for wiki, row in answerer.targets.items()}

    def lookup(self, title: str, source: str, target: str | None = None) -> list[Alignment]:
        """The ranked targets in one wiki, or in all. Forgives case, spacing and small typos."""
        with self._answering(source) as answerer:
            title = meant(answerer.database, checked_title(title))
            return answerer.answers(title, known_target(answerer, target), True)

    def topics(
        self, title: str | None = None, source: str | None = None, limit: int = 20
    ) -> list[Topic]:
        """The most used topics, of all wikis or of one; or the topic of a title in that wiki."""
        with closing(self._topic_file()) as topics:
            wiki = source and known_wiki(source, topics.wikis, topics.path)
            if title is None:
                return topics.described(topics.largest(limit, wiki))
            with suppress(SecalignError), self._opened(wiki or "") as database:
                title = meant(database, checked_title(title))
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
        with self._answering(source) as answerer:
            title = meant(answerer.database, checked_title(title))
            return answerer.page_titles(title, known_target(answerer, target))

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
            return title_search.nearest(
                database, title and meant(database, checked_title(title)), limit
            )

    def explain(self, title: str, source: str, target: str) -> list[Evidence]:
        found = self.lookup(title, source, target)
        with self._opened(source) as database:
            if not database.is_ours:
                raise SecalignError(
                    f"{database.path} holds no evidence. Use one that secalign exported."
                )
            return [evidence_for(database, alignment) for alignment in found]

    def compare(
        self, source_wikitext: str, target_wikitext: str, source: str, target: str
    ) -> Comparison:
        """Which of the source's sections the target has, and titles for the missing ones."""
        from secalign.compare.suggestions import with_generated

        try:
            with self._comparing(source, target) as comparer:
                compared = comparer.compare(source_wikitext, target_wikitext)
        except DamagedDatabaseError as error:
            with self._comparing(source, target, alone=True) as comparer:
                compared = comparer.compare(source_wikitext, target_wikitext)
            compared = replace(compared, warnings=(*compared.warnings, str(error)))
        source, target = parse_wiki(source), parse_wiki(target)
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

    @contextmanager
    def _comparing(self, source: str, target: str, alone: bool = False) -> Iterator["Comparer"]:
        """`alone` leaves out every other database than the source's."""
        from secalign.compare.comparer import Comparer

        with self._answering(source, alone) as forwards, ExitStack() as stack:
            wiki, backwards = str(known_target(forwards, target)), None
            with suppress(SecalignError):
                other = None if alone else stack.enter_context(self._answering(wiki))
                backwards = other if other and other.has(forwards.database.wiki) else None
            folder = self._path.parent if self._path.is_file() else self._path
            yield stack.enter_context(Comparer(folder, forwards, backwards, wiki))

    @contextmanager
    def _answering(self, source: str, alone: bool = False) -> Iterator[Answerer]:
        with (
            self._opened(source) as database,
            Answerer(database.path if alone else self._path, database) as answerer,
        ):
            yield answerer

    def _topic_file(self) -> TopicFile:
        return TopicFile(require_topics(self._path))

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


def known_target(answerer: Answerer, name: str | None) -> str | None:
    if name is None or answerer.has(wiki := database_name(name)):
        return name and wiki
    return known_wiki(name, answerer.targets, answerer.database.path)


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
