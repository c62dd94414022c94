"""An article as a tree of sections, whether it comes from wikitext or from an extraction."""

from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from secalign.wikitext.numbers import all_numbers


class Heading(NamedTuple):
    """With what stands under it, up to the next heading of any level."""

    title: str  # empty if it can't be read
    level: int
    size: int = 0  # in bytes, like `prose` and `span`
    prose: int = 0
    clues: Collection[Hashable] = ()  # marks and links
    has_content: bool = True
    is_notice: bool = False  # a short template and nothing else, like {{Empty section}}
    passages: Sequence[str] = ()
    span: tuple[int, int] = (0, 0)  # in the wikitext, from the heading's line on
    markup: str = ""  # the title as it was typed
    is_transcluded: bool = False  # some of its text is on another page, so its length is unknown
    holds: Sequence[str] = ()  # of a template's box: the titles that it stands in for
    references: int | None = None  # footnotes; unknown without its text


@dataclass(eq=False)
class Part:
    """A titled section with its subsections' text, or the lead."""

    title: str
    key: str
    level: int
    number: int  # of the top-level section that it is, or is in, from 0; -1 for the lead
    above: tuple["Part", ...]  # the top-level section first
    headings: range  # its own and those below it, in `Layout.headings`
    size: int = 0
    prose: int = 0
    clues: set[Hashable] = field(default_factory=set)
    has_content: bool = False
    has_words: bool = False
    only_notices: bool = True
    is_transcluded: bool = False
    markup: str = ""
    holds: Sequence[str] = ()

    @cached_property
    def numbers(self) -> list[int]:
        return all_numbers(self.title)

    @property
    def top(self) -> "Part":
        return self.above[0] if self.above else self

    @property
    def is_lead(self) -> bool:
        return self.number < 0

    def _add(self, heading: Heading) -> None:
        self.headings = range(self.headings.start, self.headings.stop + 1)
        self.size += heading.size
        self.prose += heading.prose
        self.clues.update(heading.clues)
        self.has_content |= heading.has_content
        self.has_words |= bool(heading.passages)
        self.is_transcluded |= heading.is_transcluded
        self.only_notices &= heading.is_notice or not heading.has_content


class Text(NamedTuple):
    """An article's passages as vectors, in order."""

    vectors: np.ndarray  # less the article's mean, so they tell its sections apart
    plain: np.ndarray  # as they are
    lengths: np.ndarray  # in tokens
    starts: np.ndarray  # each heading's first passage, and then their number
    titles: np.ndarray  # a unit vector for each heading
    read_again: Callable[[Sequence[Heading]], "Text"]


class Layout:
    """A heading is at the top at levels 1 and 2, or if no titled one above it is higher."""

    def __init__(
        self, lead: Heading, headings: Iterable[Heading], key: Callable[[str], str]
    ) -> None:
        self.headings, self._key = [lead, *headings], key
        self.lead = Part("", "", 0, -1, (), range(0))
        self.lead._add(lead)
        self.parts: list[Part] = []
        self.tops: list[Part] = []
        self.text: Text | None = None
        open_ones: list[Part] = []
        for at, heading in enumerate(self.headings[1:], 1):
            open_ones = [part for part in open_ones if part.level < heading.level > 2]
            if heading.title:
                number = open_ones[0].number if open_ones else len(self.tops)
                named = heading.title, key(heading.title), heading.level
                part = Part(*named, number, tuple(open_ones), range(at, at))
                part.markup, part.holds = heading.markup, heading.holds
                self.parts.append(part)
                self.tops += [] if open_ones else [part]
                open_ones.append(part)
            for part in open_ones:
                part._add(heading)

    def with_headings(self, headings: Sequence[Heading]) -> "Layout":
        return Layout(headings[0], headings[1:], self._key)

    def without(self, tops: Collection[Part]) -> tuple["Layout", dict[Part, Part]]:
        """As if the article had never had these sections; and which part each of its own is."""
        gone = {at for top in tops for at in top.headings}
        rest = self.with_headings([one for at, one in enumerate(self.headings) if at not in gone])
        rest.text = self.text.read_again(rest.headings) if self.text and gone else self.text
        kept = (part for part in (self.lead, *self.parts) if part.headings.start not in gone)
        return rest, dict(zip((rest.lead, *rest.parts), kept, strict=True))

    def position(self, part: Part) -> float:
        """From 0 at the lead to 1 at the end."""
        return max(part.number + 0.5, 0) / max(len(self.tops), 1)

    def span(self, part: Part) -> tuple[int, int]:
        return self.headings[part.headings[0]].span[0], self.headings[part.headings[-1]].span[1]
