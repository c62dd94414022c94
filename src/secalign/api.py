"""The Python API for reading alignments."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol, Self

from secalign.errors import NotFoundError, SecalignError
from secalign.outline.recommending import outline
from secalign.release import title_search
from secalign.release.answers import Answerer
from secalign.release.coverage import coverage
from secalign.release.evidence import evidence_for
from secalign.release.pasted import meant
from secalign.release.records import (
    Alignment,
    Comparison,
    Coverage,
    Evidence,
    GeneratedTitle,
    Outline,
    PageTitle,
    Topic,
)
from secalign.release.results import Results, known_wiki
from secalign.release.schema import CONFIDENT
from secalign.release.sqlite_file import DamagedDatabaseError
from secalign.wikimedia.wikis import parse_wiki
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
        self._results, self._translator, self._threshold = (
            Results(Path(path)),
            translator,
            threshold,
        )

    def sources(self) -> list[str]:
        return sorted(self._results.files())

    def targets(self, source: str) -> list[str]:
        return list(self.summary(source))

    def summary(self, source: str) -> dict[str, dict[str, Any]]:
        """For each target wiki, its row of the table `targets`: snapshots, model and coverage."""
        with Answerer(self._results, source) as answerer:
            return {wiki: dict(row) for wiki, row in answerer.targets.items()}

    def lookup(self, title: str, source: str, target: str | None = None) -> list[Alignment]:
        """The ranked targets in one wiki, or in all. Forgives case, spacing and small typos."""
        with Answerer(self._results, source) as answerer:
            title = meant(answerer.database, checked_title(title))
            return answerer.answers(title, target and answerer.known(target), True)

    def topics(
        self, title: str | None = None, source: str | None = None, limit: int = 20
    ) -> list[Topic]:
        """The most used topics, of all wikis or of one; or the topic of a title in that wiki."""
        with self._results.topics() as topics:
            wiki = source and known_wiki(source, topics.wikis, topics.path)
            if title is None:
                return topics.described(topics.largest(limit, wiki))
            with suppress(SecalignError), self._results.database(wiki or "") as database:
                title = meant(database, checked_title(title))
                if not topics.membership(database.wiki, title):
                    title = [
                        *(
                            title_search.spellings(database, title)
                            or title_search.corrections(database, title)
                        ),
                        title,
                    ][0]
            asked = [(one, checked_title(title)) for one in ([wiki] if wiki else topics.wikis)]
            found = [own[0] for one in asked if (own := topics.membership(*one))]
            found = found or [own.topic for one in asked for own in topics.senses(*one)]
            return topics.described(dict.fromkeys(found))[:limit]

    def coverage(
        self, article: str, source: str, languages: Sequence[str] = (), top_only: bool = False
    ) -> Coverage:
        """Which wikis cover which topics of an article, given by its title or its item.

        Topics are named in the first of `languages` that can. With `top_only`, a subtopic counts
        for its parent.
        """
        with self._results.topics() as topics:
            wiki = known_wiki(source, topics.wikis, topics.path)
            read = [known_wiki(one, topics.wikis, topics.path) for one in languages]
            return coverage(
                self._results.folder, topics, checked_title(article), wiki, read, top_only
            )

    def outline(
        self,
        article: str,
        target: str,
        source: str | None = None,
        languages: Sequence[str] = (),
        limit: int | None = None,
    ) -> Outline:
        """The sections that an article should have in the target wiki, whether it exists or not.

        `article` is an item, or a title in the `source` wiki; by default in any, the target first.
        Each section says where to read it in `languages`. `limit` is on those that are no appendix.
        """
        with self._results.topics() as topics:
            target, *read = (known_wiki(w, topics.wikis, topics.path) for w in (target, *languages))
            wikis = known_wiki(source, topics.wikis, topics.path) if source else None, target
            return outline(self._results, topics, checked_title(article), wikis, read, limit)

    def page_titles(self, title: str, source: str, target: str | None = None) -> list[PageTitle]:
        """For wikis that have no heading for this title's subject, their page's title for it."""
        with Answerer(self._results, source) as answerer:
            title = meant(answerer.database, checked_title(title))
            return answerer.page_titles(title, target and answerer.known(target))

    def fallback(self, title: str, source: str, target: str) -> GeneratedTitle | None:
        """The translator's title, if there is a translator and no alignment passes `threshold`."""
        found = self.lookup(title, source, target)
        if self._translator is None or (found and found[0].probability > self._threshold):
            return None
        [generated] = self._translator.translate([title], source, target)
        return next(iter(generated), None)

    def nearest(self, title: str, source: str, limit: int = 5) -> list[str]:
        """Source titles that begin like this one, or look like it."""
        with self._results.database(source) as database:
            return title_search.nearest(
                database, title and meant(database, checked_title(title)), limit
            )

    def explain(self, title: str, source: str, target: str) -> list[Evidence]:
        found = self.lookup(title, source, target)
        with self._results.database(source) as database:
            if not database.has_evidence:
                raise SecalignError(
                    f"{database.path} holds no evidence. Use one that secalign exported."
                )
            return [evidence_for(database, alignment) for alignment in found]

    def compare(
        self, source_wikitext: str, target_wikitext: str, source: str, target: str
    ) -> Comparison:
        """Which of the source's sections the target has, and titles for the missing ones."""
        from secalign.compare.comparer import Comparer
        from secalign.compare.suggestions import with_generated

        try:
            with Comparer(self._results, source, target) as comparer:
                compared = comparer.compare(source_wikitext, target_wikitext)
        except DamagedDatabaseError as error:
            with Answerer(self._results, source, alone=True) as answerer:
                if parse_wiki(target) not in answerer.targets:
                    raise
            with Comparer(self._results, source, target, alone=True) as comparer:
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
        self._results.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def checked_title(title: str) -> str:
    if len(title) > MAX_QUERY_CHARACTERS:
        raise SecalignError(
            f"A title has at most {MAX_QUERY_CHARACTERS} characters. Give one at a time."
        )
    return title.encode(errors="replace").decode()


def no_alignment(location: Path, title: str, source: str) -> str:
    with Results(location) as results, Answerer(results, source) as answerer:
        database, wiki = answerer.database, answerer.wiki
        titles = title_search.nearest(database, title and meant(database, title), 5)
        for known in (text for text in titles if search_key(text, wiki) == search_key(title, wiki)):
            corrected = " Answers to it were corrected away." * bool(answerer.rejected(known))
            uses = database.one("SELECT count FROM sources WHERE title = ?", known)
            often = (
                "" if not database.has_evidence else " once" if uses == 1 else f" {uses:,} times"
            )
            cause = f"{wiki} uses it{often}, but no counterpart was found."
            return f"No alignment for {title!r}: {cause}{corrected}"
    near = ", ".join(map(repr, titles))
    return f"No alignment for {title!r}: it is not a known title of {wiki}." + (
        f" Nearest titles: {near}." if near else ""
    )
