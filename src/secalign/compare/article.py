"""Read an article's wikitext."""

import re
from bisect import bisect_left
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from secalign.compare.layout import Heading, Layout, Part
from secalign.compare.token_vectors import Tokens
from secalign.errors import SecalignError
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.calls import calls
from secalign.wikitext.images import image_names, images, placements
from secalign.wikitext.links import Site
from secalign.wikitext.marks import find_marks
from secalign.wikitext.prose import passages, reference_count
from secalign.wikitext.scanner import (
    LINK,
    PastLimitError,
    Piece,
    Scanner,
    placed_pieces,
    prose_bytes,
)
from secalign.wikitext.spelling import spelling_key
from secalign.wikitext.templates import bundled_templates, template_key

# The magic word differs from wiki to wiki. An item of a numbered list has more on its line.
_REDIRECT = re.compile(r"\s*[#＃][^\s\[]{2,40}(?: [^\s\[]{2,20})?\s*:?\s*\[\[([^\]|\n]{1,255})")
_PREFIXED_LINK = re.compile(rb"\[\[[^\]|:\n]{1,40}:[^\[\]\n]{0,300}\]\]")
_PLACEHOLDER = re.compile(rb"\s*(?:\{\{[^{}]{0,80}\}\}\s*){1,2}")

Items = Callable[[Collection[str]], Mapping[str, int]]  # of those article titles that are known


_images_of = lru_cache(maxsize=2**8)(images)  # a subsection's are its sections' too


class Article(NamedTuple):
    layout: Layout
    site: Site
    texts: list[str]  # for each of the layout's headings, as typed
    redirect: str | None = None

    def images(self, part: Part) -> dict[str, str]:
        found: dict[str, str] = {}
        for at in part.headings:
            own = _images_of(self.texts[at], self.site)
            found |= {name: found.get(name) or caption for name, caption in own.items()}
        return found

    def image_names(self, part: Part | None = None) -> set[str]:
        """Icons too: of a part, or of the whole."""
        texts = self.texts[part.headings.start : part.headings.stop] if part else self.texts
        return {name for text in texts for name in image_names(text, self.site)}

    def placements(self) -> dict[str, str]:
        found = (placements(text, self.site) for text in reversed(self.texts))
        return {name: placement for some in found for name, placement in some.items()}

    def section_index(self, top: Part) -> int | None:
        """From 1, over the headings at level 2."""
        levels = [heading.level for heading in self.layout.headings[1 : top.headings.start + 1]]
        return levels.count(2) if top.level == 2 else None


class Reader:
    """Of one wiki. Without `tokens` the text's meaning is not read.

    `with_boxes` takes a template that stands in for a section as one, as befits a target.
    """

    def __init__(
        self, wiki: str, items: Items, tokens: Tokens | None = None, with_boxes: bool = False
    ) -> None:
        self._site, self._items, self._tokens = bundled_site(wiki), items, tokens
        scanner, cached = Scanner(self._site), lru_cache(maxsize=2**16)
        self._title, self._linked = cached(scanner.read_title), cached(scanner.linked_title)
        self._key = cached(partial(spelling_key, wiki=wiki))
        self._boxes = bundled_templates()["boxes"].get(wiki, {}) if with_boxes else {}

    def read(self, wikitext: str) -> Article:
        typed, as_given = _normalised(wikitext.encode(errors="replace"))
        try:
            found, starts = placed_pieces(typed)
        except PastLimitError as limit:
            raise SecalignError(
                f"The {self._site.wiki} article has {limit}. Give one article at a time."
            ) from limit
        texts = [typed[start:end].decode(errors="replace") for start, end in pairwise(starts)]
        bodies = [found[0].text, *(piece.text[1:].partition(b"\n")[2] for piece in found[1:])]
        spans = list(pairwise(map(as_given, starts)))
        headings = list(map(self._heading, found, bodies, texts, self._clues(bodies), spans))
        headings += self._box(headings[-1], bodies[-1].decode(errors="replace"))
        layout = Layout(headings[0], headings[1:], self._key)
        layout.text = self._tokens.text_of(headings) if self._tokens else None
        redirect = None if found[1:] else _REDIRECT.match(texts[0])
        return Article(layout, self._site, texts, redirect[1] if redirect else None)

    def _heading(
        self, piece: Piece, body: bytes, typed: str, clues: set[Hashable], span: tuple[int, int]
    ) -> Heading:
        shown, text = _PREFIXED_LINK.sub(b"", body).strip(), body.decode(errors="replace")
        is_transcluded = _transclusion().search(text) is not None
        return Heading(
            self._title(piece.markup)[0],
            piece.level,
            len(body.strip()),
            prose_bytes(piece.text),
            clues,
            bool(shown or _images_of(typed, self._site)),
            bool(_PLACEHOLDER.fullmatch(shown)) and not is_transcluded,
            passages(text),
            span,
            piece.markup.decode(errors="replace"),
            is_transcluded,
            references=reference_count(text),
        )

    def _box(self, last: Heading, text: str) -> list[Heading]:
        """Unless it is all that the last heading has, and so is that heading's."""
        for call in calls(text) if self._boxes else ():
            names = None if call.is_link else self._boxes.get(template_key(call.parts[0]).lower())
            if names and (not last.title or text[: call.start].strip()):
                size = len(text[call.start : call.end].encode())
                return [Heading(names[0], 2, size, span=last.span, holds=names[1:])]
        return []

    def _clues(self, bodies: list[bytes]) -> list[set[Hashable]]:
        links = [set(filter(None, map(self._linked, LINK.findall(body)))) for body in bodies]
        known = self._items(set().union(*links))
        # Many names are spelled alike in two languages, so a link counts even without its item.
        clues: list[set[Hashable]] = [
            {*own, *(-known[name] for name in own if name in known)} for own in links
        ]
        for owner, mark in zip(*(column.tolist() for column in find_marks(bodies)), strict=True):
            clues[owner].add(mark)
        return clues


def _normalised(given: bytes) -> tuple[bytes, Callable[[int], int]]:
    """As MediaWiki would store it; and where each of its offsets lies in what was given."""
    text = given.removeprefix(BOM_UTF8)
    ends = [found.start() - nth for nth, found in enumerate(re.finditer(b"\r\n", text))]
    skipped = len(given) - len(text)
    normal = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return normal, lambda offset: skipped + offset + bisect_left(ends, offset)


@cache
def _transclusion() -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(bundled_templates()["transclusions"])))
    return re.compile(rf"\{{\{{\s*(?::|(?i:{names})\s*[:|}}])")
