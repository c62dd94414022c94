"""Read an article's wikitext."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from secalign.compare.layout import Heading, Layout, Part
from secalign.compare.token_vectors import Tokens
from secalign.errors import SecalignError
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.marks import find_marks
from secalign.wikitext.prose import images, passages
from secalign.wikitext.scanner import LINK, PastLimitError, Scanner, placed_pieces, prose_bytes
from secalign.wikitext.spelling import spelling_key

# The magic word differs from wiki to wiki. An item of a numbered list has more on its line.
_REDIRECT = re.compile(r"\s*[#＃][^\s\[]{2,40}(?: [^\s\[]{2,20})?\s*:?\s*\[\[([^\]|\n]{1,255})")
_PREFIXED_LINK = re.compile(rb"\[\[[^\]|:\n]{1,40}:[^\[\]\n]{0,300}\]\]")
_PLACEHOLDER = re.compile(rb"\s*(?:\{\{[^{}]{0,80}\}\}\s*){1,2}")

Items = Callable[[Collection[str]], Mapping[str, int]]  # of those article titles that are known


class Article(NamedTuple):
    layout: Layout
    wikitext: str
    bodies: list[str]  # for each of the layout's headings, without comments
    redirect: str | None = None

    def images(self, part: Part) -> dict[str, str]:
        return images("\n".join(self.bodies[part.headings.start : part.headings.stop]))


class Reader:
    """Of one wiki. Without `tokens` the text's meaning is not read."""

    def __init__(self, wiki: str, items: Items, tokens: Tokens | None = None) -> None:
        self._wiki, self._items, self._tokens = wiki, items, tokens
        scanner, cached = Scanner(bundled_site(wiki)), lru_cache(maxsize=2**16)
        self._title, self._linked = cached(scanner.read_title), cached(scanner.linked_title)
        self._key = cached(partial(spelling_key, wiki=wiki))

    def read(self, wikitext: str) -> Article:
        wikitext = wikitext.removeprefix("\ufeff")
        typed = wikitext.encode(errors="replace")
        try:
            found, starts = placed_pieces(typed)
        except PastLimitError as limit:
            raise SecalignError(
                f"The {self._wiki} article has {limit}. Give one article at a time."
            ) from limit
        bodies = [found[0].text, *(piece.text[1:].partition(b"\n")[2] for piece in found[1:])]
        texts, headings = [body.decode(errors="replace") for body in bodies], []
        for piece, body, text, clues, span in zip(
            found, bodies, texts, self._clues(bodies), pairwise(starts),
            strict=True,
        ):  # fmt: skip
            shown = _PREFIXED_LINK.sub(b"", body).strip()
            headings.append(
                Heading(
                    self._title(piece.markup)[0],
                    piece.level,
                    len(body.strip()),
                    prose_bytes(piece.text),
                    clues,
                    bool(shown or images(text)),
                    bool(_PLACEHOLDER.fullmatch(shown)),
                    passages(text),
                    span,
                )
            )
        layout = Layout(headings[0], headings[1:], self._key)
        layout.text = self._tokens.text_of(headings) if self._tokens else None
        redirect = None if found[1:] else _REDIRECT.match(wikitext)
        return Article(layout, wikitext, texts, redirect[1] if redirect else None)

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
