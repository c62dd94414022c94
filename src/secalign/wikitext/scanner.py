"""Find a page's level-2 sections and their links, in time linear in the page."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from secalign.errors import SecalignError
from secalign.wikitext.headings import heading_title
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.preprocess import preprocess

MAX_PAGE_BYTES = 8 * 2**20
MAX_SECTIONS = 2_000
MAX_HEADING_BYTES = 4_000
MAX_TITLE_CHARACTERS = 500
MAX_HEADING_BRACKETS = 64  # the title parser backtracks on each unclosed one

_HEADING_LINE = re.compile(rb"\n(=[^\n]*)")
# The bound on a target keeps Unicode normalisation, which is quadratic in marks, in check.
_LINK = re.compile(
    rb"\[\[(?<!\[{3})([^\[\]|\n]{1,2000}+)(?:\]\]|\|(?:[^\[\]]++|\[(?!\[)|\](?!\]))*+\]\])"
)


class Section(NamedTuple):
    title: str
    targets: list[bytes]  # as typed; `Scanner.linked_title` normalises them
    size: int  # bytes of wikitext, subsections included


class PastLimitError(SecalignError):
    """The page is past a limit, which the message names."""


class Scanner:
    """Scans the pages of one wiki, and counts the headings that it drops."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.dropped: Counter[str] = Counter()
        self._title = lru_cache(maxsize=2**16)(self._read_title)

    def sections(self, wikitext: bytes) -> list[Section]:
        if len(wikitext) > MAX_PAGE_BYTES:
            raise PastLimitError(f"more than {MAX_PAGE_BYTES // 2**20} MiB of wikitext")
        text = b"\n" + preprocess(wikitext)
        sections = []
        for number, (markup, start, end) in enumerate(_level_two_spans(text)):
            if number == MAX_SECTIONS:
                raise PastLimitError(f"more than {MAX_SECTIONS} sections")
            title = self._title(markup) if len(markup) <= MAX_HEADING_BYTES else None
            if title:
                sections.append(Section(title, _LINK.findall(text, start, end), end - start))
            else:
                self.dropped["heading past a limit" if title is None else "empty heading"] += 1
        return sections

    def article_sections(self, wikitext: str, name: str) -> list[Section]:
        """For an article that a user gave, which is refused by `name` if it is past a limit."""
        try:
            return self.sections(wikitext.encode(errors="replace"))
        except PastLimitError as limit:
            raise SecalignError(f"{name} has {limit}. Give one article at a time.") from limit

    def linked_title(self, target: bytes) -> str | None:
        return article_title(target.decode(errors="replace"), self.site)

    def linked_titles(self, section: Section) -> list[str]:
        """The distinct articles that a section links to, in order of appearance."""
        return list(dict.fromkeys(filter(None, map(self.linked_title, section.targets))))

    def _read_title(self, markup: bytes) -> str | None:
        brackets = sum(map(markup.count, (b"[", b"{", b"<")))
        if brackets > MAX_HEADING_BRACKETS:
            return None
        title = heading_title(markup.decode(errors="replace"), self.site)
        return title if len(title) <= MAX_TITLE_CHARACTERS else None


def _level_two_spans(text: bytes) -> Iterator[tuple[bytes, int, int]]:
    """Each level-2 heading's markup and extent, up to the next heading of level 1 or 2."""
    markup, start = None, 0
    for match in _HEADING_LINE.finditer(text):
        line = match[1].rstrip(b" \t\r")
        opening = len(line) - len(line.lstrip(b"="))
        closing = len(line) - len(line.rstrip(b"="))
        level = min(opening, closing, (len(line) - 1) // 2)
        if level in (1, 2):
            if markup is not None:
                yield markup, start, match.start()
            markup, start = line[2:-2] if level == 2 else None, match.start()
    if markup is not None:
        yield markup, start, len(text)
