"""Lists of sections worth translating, as the folder keeps them."""

import json
from collections.abc import Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from secalign.errors import NotFoundError, SecalignError
from secalign.release.answers import Answerer
from secalign.release.folder import Folder, read_json
from secalign.release.results import Results
from secalign.release.schema import CONFIDENT
from secalign.wikitext.spelling import spelling_key

FORMAT_VERSION = 3
ALL = "all"  # in place of a list's sources
DEFAULT_GAPS, MAX_GAPS, DEFAULT_PER_ARTICLE = 100, 5_000, 2
LONG_WORDS = 600  # from which a section is no task for a newcomer
WORDS_A_MINUTE, BYTES_A_WORD = 5, 10


@dataclass(frozen=True)
class Gap:
    article: str
    target_article: str
    item: str
    section: str
    suggestion: str | None
    probability: float | None  # of the suggestion
    corrected: bool
    size: int  # bytes of wikitext, with subsections
    prose: int  # those of them in paragraphs
    wikis: int  # other wikis whose article has such a section
    wikis_with_article: int
    confidence: float  # that the target article lacks it
    score: float
    source_language: str  # of `article` and `section`
    sources: list[str]  # those of the list's whose article has the topic
    topic: int | None = None
    suggested_by: str | None = None  # pair, topic, hubs, page title or guess
    rendered_section: str | None = None  # as Section Translation takes it, where that is certain
    level: int = 2
    parent: str | None = None  # the top-level section that a subsection is in
    words: int | None = None  # an earlier release counted none of these three
    minutes: int | None = None
    references: int | None = None  # unknown too, where the text was not kept

    @property
    def standing(self) -> "Standing":
        words = self.prose // BYTES_A_WORD if self.words is None else self.words
        return standing(words, self.references, self.suggested_by, self.confidence, self.wikis)


Standing = tuple[bool, bool, bool, float]


def standing(
    words: int, references: int | None, suggested_by: str | None, confidence: float, wikis: int
) -> Standing:
    """The higher, the earlier in a list: sourced, short, titled, and then sure and widespread."""
    return (
        references != 0,
        words < LONG_WORDS,
        suggested_by not in (None, "guess"),
        confidence**2 * (1 + wikis) ** 0.5,
    )


@dataclass(frozen=True)
class GapList:
    source_language: str  # a wiki, several joined by +, or ALL
    target_language: str
    snapshots: dict[str, str]
    gaps: list[Gap]
    # By item: the spelling keys of the target article's headings, which are never offered.
    headings: dict[str, list[str]] = field(default_factory=dict)
    stale: str | None = None  # why it is no longer true
    topic_names: dict[str, dict[str, str]] = field(default_factory=dict)  # by topic's id and wiki

    @property
    def name(self) -> str:
        return f"gaps/{self.source_language}-{self.target_language}.json"

    def as_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION} | asdict(self), ensure_ascii=False)


class Offer(NamedTuple):
    suggestion: str | None = None
    probability: float | None = None
    corrected: bool = False
    suggested_by: str | None = None


def offer(answerer: Answerer, title: str, target: str, taken: Collection[str]) -> Offer:
    """A confident answer, or else the target's page on the subject, or else a guess."""

    def offers() -> Iterator[Offer]:
        for one in answerer.answers(title, target):
            if one.probability > CONFIDENT:
                origin = "topic" if one.topic else "hubs" if one.through_hubs else "pair"
                yield Offer(one.target, one.probability, one.corrected, origin)
        for guess, origin in answerer.guesses(title, target):
            yield Offer(guess, suggested_by=origin if origin == "page title" else "guess")

    best = next(offers(), Offer())
    return Offer() if spelling_key(best.suggestion or "", target) in taken else best


def saved_pairs(folder: Folder) -> list[list[str]]:
    return [Path(name).stem.split("-") for name in folder.names("gaps/*-*wiki.json")]


def read_gaps(folder: Folder, source: str, target: str) -> GapList:
    name = f"gaps/{source}-{target}.json"
    command = f"secalign gaps --from {source.replace('+', ',')} --to {target} --save"
    if not folder.has(name):
        raise NotFoundError(f"This pair has no list of gaps yet. Make one with: {command}")
    found = load_gaps(folder.path / name, f"Make it again with: {command}")
    return replace(found, stale=folder.entry(name).get("stale"))


def load_gaps(path: Path, remedy: str) -> GapList:
    try:
        stored = read_json(path, FORMAT_VERSION) or {}
        del stored["format"]
        wiki = stored["source_language"]  # format 1 had one for all rows
        gaps = [Gap(**{"source_language": wiki, "sources": [wiki]} | gap) for gap in stored["gaps"]]
        return replace(GapList(**stored), gaps=gaps)
    except (KeyError, TypeError) as error:
        raise SecalignError(f"{path} is damaged. {remedy}") from error


def save_gaps(folder: Folder, found: GapList, is_whole: bool = True) -> None:
    """Its rows join those saved of the same months. Only a whole list replaces another month's."""
    with folder.draft(found.name) as draft:
        saved = None
        with suppress(SecalignError):
            saved = read_gaps(folder, found.source_language, found.target_language)
        made_from = folder.fingerprint(f"{wiki}.sqlite" for wiki in found.snapshots)
        is_same = saved and saved.snapshots == found.snapshots
        if saved and not is_same and not is_whole:
            raise SecalignError(
                f"{folder.path / found.name} is of other dumps, and these few rows would "
                "replace it. First save a list without --articles, --max-size and --limit."
            )
        is_renewal = is_whole and folder.entry(found.name).get("rows_from") != made_from
        rows_from = made_from if is_whole else folder.entry(found.name).get("rows_from")
        if saved and is_same and not is_renewal:
            rows = {(one.item, one.topic or one.section): one for one in saved.gaps + found.gaps}
            best = sorted(rows.values(), key=lambda one: one.standing, reverse=True)[:MAX_GAPS]
            known = {n: getattr(saved, n) | getattr(found, n) for n in ("headings", "topic_names")}
            found = replace(found, gaps=best, **known)
        _publish(folder, draft, found, {"made_from": made_from, "rows_from": rows_from})


def renew_offers(folder: Folder, source: str, target: str) -> None:
    """With the folder's present answers."""
    with folder.draft(f"gaps/{source}-{target}.json") as draft, ExitStack() as stack:
        saved, results = (
            read_gaps(folder, source, target),
            stack.enter_context(Results(folder.path)),
        )
        entry, made_from = folder.entry(saved.name), results.fingerprint(saved.snapshots)
        if entry.get("made_from") == made_from:
            return
        answerer = cache(lambda wiki: stack.enter_context(Answerer(results, wiki)))

        # An earlier release's list lacks the headings, but had checked what it suggests.
        headings = {gap.item: list[str]() for gap in saved.gaps if gap.suggestion} | saved.headings

        def renewed(gap: Gap) -> Gap:
            own = answerer(gap.source_language)
            if not own.has(target):
                return gap
            best = offer(own, gap.section, target, saved.headings.get(gap.item, []))
            is_safe = gap.item in headings or best.corrected
            return replace(gap, **best._asdict()) if is_safe else gap

        found = replace(saved, gaps=list(map(renewed, saved.gaps)), headings=headings)
        _publish(
            folder, draft, found, {"made_from": made_from, "rows_from": entry.get("rows_from")}
        )


def _publish(folder: Folder, draft: Path, found: GapList, origin: dict[str, str | None]) -> None:
    about: dict[str, object] = {
        "format": FORMAT_VERSION,
        "rows": len(found.gaps),
        "months": found.snapshots,
    }
    about["snapshots"] = sorted(set(found.snapshots.values()))
    folder.publish_text(draft, found.name, replace(found, stale=None).as_json(), about | origin)
