"""A title's answers from all that a folder holds: direct, through hubs, by topic, corrected."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from secalign.errors import SecalignError
from secalign.release import curves, title_search
from secalign.release.database import ANSWER, Database, told
from secalign.release.patterns import from_patterns
from secalign.release.records import Alignment, PageTitle
from secalign.release.results import Results, known_wiki
from secalign.release.rulings import in_force
from secalign.release.schema import CONFIDENT
from secalign.release.topic_file import TopicFile
from secalign.release.verdicts import RIGHT, WRONG, Ruling, key_of, laid_over
from secalign.wikimedia.wikis import database_name
from secalign.wikitext.numbers import all_numbers, exclude_each_other

if TYPE_CHECKING:
    from secalign.arrays import Columns

Name = tuple[str, int | None, float]  # of a topic in one wiki: its title, level and sureness

_WORTH_A_GUESS = 0.2


class Answerer(ExitStack):
    """For one source wiki. `alone` leaves out every other file than its database."""

    def __init__(self, results: Results, source: str | Database, alone: bool = False) -> None:
        super().__init__()
        self.results, self._is_alone = results, alone or results.is_one_file
        self.database = (
            self.enter_context(results.database(source)) if isinstance(source, str) else source
        )
        self.wiki, self._hubs = self.database.wiki, dict[str, Database]()

    @cached_property
    def topics(self) -> TopicFile | None:
        if self._is_alone or not (self.results.has_topics and self.database.has_evidence):
            return None
        return self.enter_context(self.results.topics())

    def hub(self, wiki: str) -> Database:
        if wiki not in self._hubs:
            if not self.results.folder.has(f"{wiki}.sqlite"):
                raise SecalignError(
                    f"{self.results.folder.path / wiki}.sqlite is missing, and {self.wiki} is "
                    "answered through it. Export or copy it again."
                )
            self._hubs[wiki] = self.enter_context(self.results.database(wiki))
        return self._hubs[wiki]

    @cached_property
    def indirect(self) -> dict[str, list[str]]:
        """The wikis that only hubs lead to, and those hubs."""
        found, folder = defaultdict(list), self.results.folder
        for hub in () if self._is_alone else self.database.hubs:
            entry = folder.entry(f"{hub}.sqlite")
            reached = entry["targets"] if entry.get("method") == "hub" else []
            if not reached and folder.has(f"{hub}.sqlite"):
                reached = [
                    w for w, row in self.hub(hub).targets.items() if row.get("method") == "hub"
                ]
            for wiki in set(reached) - {*self.database.targets, self.wiki}:
                found[wiki].append(hub)
        return dict(sorted(found.items()))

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

    def known(self, target: str) -> str:
        if self.has(wiki := database_name(target)):
            return str(wiki)
        return known_wiki(target, self.targets, self.database.path)

    def method(self, target: str) -> str:
        return self.database.targets.get(target, {"method": "hub"}).get("method") or ""

    def rulings(self, where: str, *values: str) -> list[Ruling]:
        database = self.database
        if not database.keeps_models_rows and self.topics:
            database.follow(self.topics.identity, partial(in_force, self.wiki, topics=self.topics))
        return database.rulings(where, *values)

    def answers(
        self, title: str, target: str | None, forgive_typos: bool = False
    ) -> list[Alignment]:
        """In one wiki or in all; by wiki, and then by rank."""
        known, direct, is_guess = self._direct(title, target, forgive_typos)
        by_wiki, rulings = defaultdict(list), defaultdict(list)
        for answer in direct:
            by_wiki[answer.target_language].append(answer)
        for ruling in self.rulings("source = ?", known):
            rulings[ruling.target_language].append(ruling)
        place = self.topics.membership(self.wiki, known) if self.topics else None
        sql = "SELECT wiki, title, level, sureness FROM names WHERE topic = ?"
        rows = self.topics.query(sql, place[0]) if self.topics and place else ()
        names, found = {row[0]: tuple(row[1:]) for row in rows}, []
        for wiki in [target] if target else self.targets:
            own = by_wiki[wiki] if wiki in self.database.targets else self._through(direct, wiki)
            found += self.completed(known, wiki, own, place, names.get(wiki), rulings[wiki])
        return [replace(one, guessed=True) for one in found] if is_guess else found

    def completed(
        self,
        title: str,
        wiki: str,
        answers: list[Alignment],
        place: tuple[int, float] | None,
        name: Name | None,
        rulings: Sequence[Ruling],
    ) -> list[Alignment]:
        """With the name of the title's topic, where no answer is confident, and the verdicts."""
        is_open = not (answers and answers[0].probability > CONFIDENT)
        if not (rulings or (name and is_open) or (answers and answers[0].corrected)):
            return answers
        blank = Alignment(
            *(title, "", self.wiki, wiki, 1.0, 1, name[1] if name else None),
            topic=place[0] if place else None,
            through_hubs=wiki not in self.database.targets,
        )
        if self.topics and place and name and is_open and self.method(wiki) == "hub":
            terms = curves.topic_terms(place[1], name[2])
            chance = round(curves.probability(self.topics.weights, terms), 6)
            own = next((one.probability for one in answers if one.target == name[0]), 0)
            if chance > own and not self._contradicts(title, wiki, name[0], answers):
                answers = [one for one in answers if one.target != name[0]]
                answers.append(replace(blank, target=name[0], probability=chance))
                answers.sort(key=lambda one: -one.probability)
        return laid_over(answers, rulings, blank)

    def _contradicts(self, title: str, wiki: str, name: str, answers: list[Alignment]) -> bool:
        """Whether its numbers, a doubt or the title of the wiki's page speak against the name."""
        sql = "SELECT title FROM page_titles WHERE source = ? AND target_language = ?"
        page = wiki in self.database.targets and self.database.one(sql, title, wiki)
        return (
            bool(page and key_of(page, wiki) != key_of(name, wiki))
            or any(one.doubts for one in answers if one.target == name)
            or exclude_each_other(all_numbers(title), all_numbers(name))
        )

    def _direct(
        self, title: str, target: str | None, forgive_typos: bool
    ) -> tuple[str, list[Alignment], bool]:
        """The wiki's title that is meant, its rows or a pattern's, and whether it is a guess."""
        database = self.database
        target = target if target in database.targets else None
        found, spellings, is_guess = database.answers(title, target), [title], False
        if not found:
            spellings = title_search.spellings(database, title)
            spellings.sort(key=lambda known: known != title)
            if not spellings and forgive_typos:  # a title that the wiki has is never a typo
                is_guess = bool(spellings := title_search.corrections(database, title))
            is_judged = spellings and self.rulings("source = ?", spellings[0])
            tried = spellings[:1] if is_judged else spellings
            found = next(filter(None, (database.answers(known, target) for known in tried)), [])
        known = found[0].source if found else [*spellings, title][0]
        if not (found and target):
            answered = {answer.target_language for answer in found}
            more = [
                a
                for a in from_patterns(database, title, target)
                if a.target_language not in answered
            ]
            if is_guess and more and not found:
                return title, more, False
            found += more
        return known, found, is_guess

    def _through(self, direct: list[Alignment], wiki: str) -> list[Alignment]:
        from secalign.release import through_hubs

        legs = [
            one for one in direct if one.rank == 1 and one.target_language in self.indirect[wiki]
        ]
        legs = [one for one in legs if not one.pattern] or legs
        if not legs:
            return []
        sql = f"SELECT {ANSWER}, doubts FROM shown WHERE source = ? AND target_language = ?"
        rows = (r for a in legs for r in self.hub(a.target_language).query(sql, a.target, wiki))
        first = through_hubs.firsts(
            (tuple(vars(one).values()) for one in legs), {legs[0].source: 0}
        )
        found = through_hubs.answers(first, through_hubs.onwards(rows), self.weights)
        return self.as_indirect(legs[0].source, wiki, rows_of(found), legs[0].pattern)

    @cached_property
    def weights(self) -> dict[str, float]:
        """Of the curve for answers through hubs."""
        return curves.of_model(self.database.metadata, "through_hubs")

    def as_indirect(
        self, title: str, wiki: str, rows: Iterable[Sequence[Any]], pattern: str | None = None
    ) -> list[Alignment]:
        return [
            Alignment(
                *(title, target, self.wiki, wiki, chance, rank, level or None, pattern),
                through_hubs=True,
                doubts=told(doubts, None),
            )
            for target, chance, rank, level, doubts in rows
        ]

    def spellings(self, wiki: str) -> list[tuple[int, str, int]]:
        """Of this or a target wiki: (its title's id, spelling, uses at the top level)."""
        sql = "SELECT main, spelling, count FROM _spellings WHERE wiki = ? ORDER BY 3 DESC, 2"
        # The rows of a stored pair come with theirs, but other answers don't.
        is_enough = wiki == self.wiki or not (
            wiki in self.indirect or self.rulings("target_language = ?", wiki)
        )
        found = list(map(tuple, self.database.query(sql, wiki)))
        if not (is_enough or self._is_alone) and self.results.folder.has(f"{wiki}.sqlite"):
            with self.results.database(wiki) as own:
                known = {row[1] for row in found}
                found += [(2**32 + r[0], *r[1:]) for r in own.query(sql, wiki) if r[1] not in known]
        return found

    def in_use(self, title: str, wiki: str, corrected: str) -> str:
        """The wiki's own spelling of an answer that a speaker may have respelled."""
        models = (one.target for one in self.database.answers(title, wiki, "aside"))
        member = self.topics and self.topics.member(wiki, corrected)
        same = (text for text in models if key_of(text, wiki) == key_of(corrected, wiki))
        return next(same, member["title"] if member else corrected)

    def rejected(self, title: str) -> list[Ruling]:
        """The answers that were corrected away. An empty one stands for all."""
        [title, *_] = title_search.spellings(self.database, title) or [title]
        return self.rulings("source = ? AND verdict = ?", title, WRONG)

    def page_titles(self, title: str, target: str | None) -> list[PageTitle]:
        """But for those that a verdict rejects or replaces."""
        spellings = [title, *title_search.spellings(self.database, title)]
        found = next(filter(None, (_page_titles(self.database, t) for t in spellings)), [])
        for first in [] if target in self.database.targets else self._direct(title, None, False)[1]:
            hub, named = first.target_language, {page.target_language for page in found}
            reached = {wiki for wiki, hubs in self.indirect.items() if hub in hubs} - named
            if reached and first.rank == 1 and first.probability > CONFIDENT:
                found += [
                    replace(page, source=first.source, source_language=self.wiki)
                    for page in _page_titles(self.hub(hub), first.target)
                    if page.target_language in reached
                ]
        return [
            p for p in found if target in (None, p.target_language) and not self._is_ruled_out(p)
        ]

    def guesses(self, title: str, target: str) -> list[tuple[str, str]]:
        """For a title without a confident answer: what a person might check, and what says so."""
        first = self.answers(title, target)[:1]
        if first and first[0].probability > CONFIDENT:
            return []
        found = [(page.target, "page title") for page in self.page_titles(title, target)]
        usable = (one for one in first if one.probability > _WORTH_A_GUESS and not one.doubts)
        return found + [(one.target, "best answer") for one in usable]

    def _is_ruled_out(self, page: PageTitle) -> bool:
        wiki = page.target_language
        return any(
            one.verdict == RIGHT or key_of(one.target, wiki) in ("", key_of(page.target, wiki))
            for one in self.rulings("source = ? AND target_language = ?", page.source, wiki)
        )


def rows_of(found: "Columns") -> Iterable[Sequence[Any]]:
    """From `through_hubs.answers`, for `Answerer.as_indirect`."""
    names = "target", "probability", "rank", "level", "doubts"
    return zip(*(found[name].tolist() for name in names), strict=True)


def _page_titles(database: Database, title: str) -> list[PageTitle]:
    rows = database.query("SELECT * FROM page_titles WHERE source = ?", title)
    return [PageTitle(title, page, database.wiki, wiki, f"Q{item}") for _, wiki, page, item in rows]
