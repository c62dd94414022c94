"""Find a page's headings and the links under them, in time linear in the page."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from secalign.errors import SecalignError
from secalign.wikitext.headings import heading_title
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.preprocess import preprocess, replaced
from secalign.wikitext.templates import Expansion, has_too_many_brackets

MAX_PAGE_BYTES = 8 * 2**20
MAX_SECTIONS, MAX_HEADINGS = 2_000, 20_000  # of level 2, and of any level
MAX_HEADING_BYTES = 4_000
MAX_TITLE_CHARACTERS = 500
TEMPLATE_LINE = 0  # in place of a level: a line that is one template, which may write a heading

_HEADING_LINE = re.compile(rb"\n(=[^\n]*)")
_HEADING_OR_TEMPLATE_LINE = re.compile(
    rb"\n(=[^\n]*|\{\{[^{}\n]{1,100}+\}\}(?=[ \t\r]*+(?:\n|\Z)))"
)
# The bound on a target keeps Unicode normalisation, which is quadratic in marks, in check.
LINK = re.compile(
    rb"\[\[(?<!\[{3})([^\[\]|\n]{1,2000}+)(?:\]\]|\|(?:[^\[\]]++|\[(?!\[)|\](?!\]))*+\]\])"
)
_FILE = rb"\[\[[^\]|:\n]{1,40}:(?:[^\[\]\n]++|\[\[[^\[\]\n]*+\]\])*+\]\]"
_TEMPLATE = rb"\{\{(?:[^{}\n]++|\{\{(?:[^{}\n]++|\{\{[^{}\n]*+\}\})*+\}\})*+\}\}"
# The words of a line that is no list item, table row, tag or category. Files, templates, the end
# of an infobox and inline tags may come before them.
_PROSE_LINE = re.compile(
    rb"\n(?:(?:%b|%b|\}\}|</?(?:p|br|b|i|span)\b[^<>\n]*+>) *+[,.:;]?+ *+)*+" % (_FILE, _TEMPLATE)
    + rb"(?![\s*#:;|!{}<=]|\[\[[^\]|:\n]{1,40}:|\[http|__[A-Z])([^\n]++)"
)
_HEADING_WITH_TAG = re.compile(rb"\n(==[^\n<]*+<[^\n]*==)")


class Piece(NamedTuple):
    """A heading and the text up to the next one, of whatever level."""

    level: int
    markup: bytes
    text: bytes


@dataclass
class Section:
    title: str  # empty if it was left out
    level: int
    targets: list[bytes]  # as typed, those of subsections included; see `Scanner.linked_title`
    subsections: list["Section"] = field(default_factory=list)


class PastLimitError(SecalignError):
    """The page is past a limit, which the message names."""


def pieces(wikitext: bytes, template_lines: bool = False) -> list[Piece]:
    return _split(b"\n" + preprocess(_bounded(wikitext)), template_lines)


def placed_pieces(wikitext: bytes) -> tuple[list[Piece], list[int]]:
    """The lead and then the others; and where each starts in the wikitext, and the last ends."""
    chunks, origins = replaced(_bounded(wikitext))
    text, ends = b"\n" + b"".join(chunks), list(accumulate(map(len, chunks)))
    found = _split(text, False)
    lead = len(text) - sum(len(piece.text) for piece in found)
    starts = [0]
    for start in accumulate((len(piece.text) for piece in found[:-1]), initial=lead):
        at = min(bisect_right(ends, start), len(chunks) - 1)
        is_copied = at % 2 == 0
        starts.append(origins[at] + is_copied * (start - ends[at] + len(chunks[at])))
    return [Piece(0, b"", text[:lead]), *found], [*starts[: len(found) + 1], len(wikitext)]


def _bounded(wikitext: bytes) -> bytes:
    if len(wikitext) > MAX_PAGE_BYTES:
        raise PastLimitError(f"more than {MAX_PAGE_BYTES // 2**20} MiB of wikitext")
    return wikitext


def _split(text: bytes, template_lines: bool) -> list[Piece]:
    found: list[tuple[int, bytes, int]] = []
    for head in _heads(text, _HEADING_OR_TEMPLATE_LINE if template_lines else _HEADING_LINE):
        if len(found) == MAX_HEADINGS:
            raise PastLimitError(f"more than {MAX_HEADINGS} headings")
        found.append(head)
    if len(found) > MAX_SECTIONS and sum(level == 2 for level, _, _ in found) > MAX_SECTIONS:
        raise PastLimitError(f"more than {MAX_SECTIONS} sections")
    ends = [start for _, _, start in found[1:]] + [len(text)]
    return [
        Piece(level, markup, text[start:end])
        for (level, markup, start), end in zip(found, ends, strict=False)
    ]


def prose_bytes(text: bytes) -> int:
    """How much of a piece's text is paragraphs, with their footnotes."""
    return sum(map(len, map(bytes.rstrip, _PROSE_LINE.findall(text))))


def prose_lines(text: bytes) -> list[bytes]:
    return _PROSE_LINE.findall(b"\n" + text)


def typed_markups(wikitext: bytes) -> dict[bytes, bytes]:
    """Level-2 headings with comments or tags: as `pieces` gives them, and as they were typed."""
    lines = _HEADING_WITH_TAG.findall(wikitext)[:MAX_SECTIONS]
    return {preprocess(line)[2:-2]: line[2:-2] for line in lines if len(line) <= MAX_HEADING_BYTES}


def _heads(text: bytes, pattern: re.Pattern[bytes]) -> Iterator[tuple[int, bytes, int]]:
    for match in pattern.finditer(text):
        line = match[1].rstrip(b" \t\r")
        if line[0] == 123:  # a brace
            yield TEMPLATE_LINE, line, match.start()
            continue
        opening = len(line) - len(line.lstrip(b"="))
        closing = len(line) - len(line.rstrip(b"="))
        if level := min(opening, closing, (len(line) - 1) // 2, 6):
            yield level, line[level:-level], match.start()


class Scanner:
    """Reads the headings of one wiki, and counts those that it leaves out."""

    def __init__(self, site: Site, templates: Mapping[str, str] = {}) -> None:
        self.site, self._templates = site, templates
        self.dropped: Counter[str] = Counter()

    def sections(self, wikitext: bytes) -> list[Section]:
        """Those of levels 1 and 2, and those above which no heading has a higher level."""
        found = pieces(wikitext)
        sections: list[Section] = []
        open_ones: list[Section] = []
        for piece in found:
            title, reason = self.read_title(piece.markup)
            self.dropped.update([reason] if reason else [])
            section = Section(title, piece.level, LINK.findall(piece.text))
            open_ones = [above for above in open_ones if above.level < piece.level > 2]
            for above in open_ones:
                above.targets += section.targets
            titled = [above for above in open_ones if above.title]
            if title and not open_ones:
                sections.append(section)
            elif title and titled:
                titled[-1].subsections.append(section)
            open_ones.append(section)
        return sections

    def article_sections(self, wikitext: str, name: str) -> list[Section]:
        """For an article that a user gave, which is refused by `name` if it is past a limit."""
        try:
            return self.sections(wikitext.encode(errors="replace"))
        except PastLimitError as limit:
            raise SecalignError(f"{name} has {limit}. Give one article at a time.") from limit

    def read_title(self, markup: bytes) -> tuple[str, str]:
        """A title and nothing, or nothing and the reason why it is left out."""
        text = markup.decode(errors="replace")
        if len(markup) > MAX_HEADING_BYTES or has_too_many_brackets(text):
            return "", "heading past a limit"
        title = heading_title(text, self.site, self._templates)
        if title is None:
            return "", "heading with a template or formula that can't be read"
        if len(title) > MAX_TITLE_CHARACTERS:
            return "", "heading past a limit"
        return title, "" if title else "empty heading"

    def written_heading(self, call: str) -> Piece | None:
        """The heading that a template writes, if any."""
        written = Expansion(self.site.wiki, self._templates).of(call)
        return next(iter(pieces(written.encode())), None)

    def linked_title(self, target: bytes) -> str | None:
        return article_title(target.decode(errors="replace"), self.site)

    def linked_titles(self, section: Section) -> list[str]:
        """The distinct articles that a section links to, in order of appearance."""
        return list(dict.fromkeys(filter(None, map(self.linked_title, section.targets))))
