"""A title's answers from all that a folder holds: its wiki's database, the hubs' and the topics."""

from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

from secalign.database import title_search
from secalign.database.finding import find_answers, find_page_titles
from secalign.database.pivoting import through_hubs
from secalign.database.reader import Database
from secalign.database.records import Alignment, PageTitle
from secalign.database.schema import CONFIDENT
from secalign.database.topic_answers import with_topics
from secalign.database.topic_file import TOPICS, TopicFile
from secalign.errors import SecalignError


class Answerer(ExitStack):
    """For one source wiki. Its database stays the caller's; other files are opened when needed."""

    def __init__(self, folder: Path, database: Database) -> None:
        super().__init__()
        self._folder, self.database = folder, database
        self._onwards = lru_cache(maxsize=2**16)(self._from_hub)

    @cached_property
    def topics(self) -> TopicFile | None:
        if not (self.database.has_hubs and (self._folder / TOPICS).is_file()):
            return None
        return self.enter_context(closing(TopicFile(self._folder / TOPICS)))

    @cached_property
    def _hubs(self) -> dict[str, Database]:
        """Those that can lead to a wiki which the database lacks."""
        stored, found = self.database.targets, {}
        if not self.topics or self.topics.wikis.keys() <= {*stored, self.database.wiki}:
            return {}
        for (hub,) in self.database.query("SELECT DISTINCT hub FROM hubs ORDER BY 1"):
            with suppress(SecalignError, FileNotFoundError):
                if stored.get(hub, {}).get("method") == "hub":
                    opened = self.enter_context(closing(Database(self._folder / f"{hub}.sqlite")))
                    found[hub] = opened.select(hub) if opened.targets else opened
        return found

    @cached_property
    def indirect(self) -> list[str]:
        """The wikis that only hubs lead to."""
        targets = (row for hub in self._hubs.values() for row in hub.targets.values())
        reached = {row["target_language"] for row in targets if row.get("method") == "hub"}
        return sorted(reached - {*self.database.targets, self.database.wiki})

    @cached_property
    def targets(self) -> dict[str, dict[str, Any]]:
        """Each one's row of the table `targets`, which is nearly empty for an indirect one."""
        blank = dict.fromkeys(next(iter(self.database.targets.values()), ()))
        more = {
            wiki: blank | {"target_language": wiki, "method": "hub", "through_hubs": True}
            for wiki in self.indirect
        }
        return dict(sorted((self.database.targets | more).items()))

    def has(self, target: str | None) -> bool:
        return target in self.database.targets or target in self.indirect

    def method(self, target: str) -> str:
        return self.database.targets.get(target, {"method": "hub"}).get("method") or ""

    def answers(
        self, title: str, target: str | None, forgive_typos: bool = False
    ) -> list[Alignment]:
        """In one wiki or in all; by wiki, and then by rank."""
        database, is_stored = self.database, target in self.database.targets
        found = find_answers(database, title, target if is_stored else None, forgive_typos)
        if not self.topics:
            return found
        own, is_guess = [a.source for a in found if not a.pattern], any(a.guessed for a in found)
        # A title that a speaker gave a topic may be one that the wiki doesn't use yet.
        [known, *_] = own or title_search.spellings(database, title) or [title]
        wikis = [target] if target else list(self.targets)
        to_hubs = [one for one in found if not is_stored and one.target_language in self._hubs]
        for wiki in (wiki for wiki in wikis if wiki not in database.targets):
            found += through_hubs(to_hubs, partial(self._onwards, wiki))
        methods = {wiki: self.method(wiki) for wiki in wikis}
        return [
            replace(one, guessed=is_guess, through_hubs=one.target_language not in database.targets)
            for one in with_topics(self.topics, database, known, methods, found)
        ]

    def without_counterpart(self, title: str) -> list[str]:
        [title, *_] = title_search.spellings(self.database, title) or [title]
        found = {wiki for wiki, answer in self.database.rejected(title) if not answer}
        if self.topics and (place := self.topics.membership(self.database.wiki, title)):
            sql = """SELECT target_language FROM corrections
                     WHERE topic = ? AND target = '' AND applied"""
            found.update(wiki for (wiki,) in self.topics.query(sql, place[0]))
        return sorted(found)

    def _from_hub(self, target: str, hub: str, title: str) -> list[Alignment]:
        database = self._hubs[hub]
        return find_answers(database, title, target) if target in database.targets else []

    def page_titles(self, title: str, target: str | None) -> list[PageTitle]:
        found = find_page_titles(self.database, title, target)
        if target in self.database.targets or not self.indirect:
            return found
        for first in find_answers(self.database, title, None):
            hub = self._hubs.get(first.target_language)
            if hub and first.rank == 1 and first.probability > CONFIDENT:
                named = {page.target_language for page in found}.union(self.database.targets)
                found += [
                    replace(page, source=first.source, source_language=first.source_language)
                    for page in find_page_titles(hub, first.target, target)
                    if page.target_language not in {*named, first.source_language}
                ]
        return found
