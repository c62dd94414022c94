"""An article as a tree of sections, whether it comes from wikitext or from an extraction."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from secalign.wikitext.numbers import all_numbers


class Heading(NamedTuple):
    """With what stands under it, up to the next heading of any level."""

    title: str  # empty if it can't be read
    level: int
    size: int = 0  # in bytes, like `prose`
    prose: int = 0
    clues: Collection[Hashable] = ()  # marks and links
    images: tuple[str, ...] = ()
    has_content: bool = True
    is_notice: bool = False  # a short template and nothing else, like {{Empty section}}


@dataclass(eq=False)
class Part:
    """A titled section, with its subsections' text."""

    title: str
    key: str
    number: int  # of the top-level section that it is, or is in, from 0
    above: tuple["Part", ...]  # the top-level section first
    size: int = 0
    prose: int = 0
    clues: set[Hashable] = field(default_factory=set)
    images: list[str] = field(default_factory=list)
    has_content: bool = False
    only_notices: bool = True

    @cached_property
    def numbers(self) -> list[int]:
        return all_numbers(self.title)

    @property
    def top(self) -> "Part":
        return self.above[0] if self.above else self


class Layout:
    """The top level is 2, or without any, the article's highest. A stray subsection joins it."""

    def __init__(self, headings: Iterable[Heading], key: Callable[[str], str]) -> None:
        headings = list(headings)
        levels = {heading.level for heading in headings}
        top_level = 2 if 2 in levels else min(levels, default=2)
        self.parts: list[Part] = []
        self.tops: list[Part] = []
        open_ones: list[tuple[int, Part]] = []
        for heading in headings:
            open_ones = [(level, part) for level, part in open_ones if level < heading.level]
            if heading.title and heading.level >= top_level:
                above = tuple(part for _, part in open_ones)
                number = above[0].number if above else len(self.tops)
                part = Part(heading.title, key(heading.title), number, above)
                self.parts.append(part)
                self.tops += [] if above else [part]
                open_ones.append((heading.level, part))
            for _, part in open_ones:
                part.size += heading.size
                part.prose += heading.prose
                part.clues.update(heading.clues)
                part.images += heading.images
                part.has_content |= heading.has_content
                part.only_notices &= heading.is_notice or not heading.has_content
        self.order = {part: at for at, part in enumerate(self.parts)}
