"""Read an article that a user gave as wikitext."""

import re
from collections.abc import Callable, Collection, Hashable, Mapping
from functools import partial
from typing import NamedTuple

from secalign.compare.layout import Heading, Layout
from secalign.errors import SecalignError
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.marks import find_marks
from secalign.wikitext.scanner import LINK, PastLimitError, Scanner, pieces, prose_bytes
from secalign.wikitext.spelling import spelling_key

# The magic word differs from wiki to wiki. An item of a numbered list has more on its line.
_REDIRECT = re.compile(r"\s*[#＃][^\s\[]{2,40}(?: [^\s\[]{2,20})?\s*:?\s*\[\[([^\]|\n]{1,255})")
_IMAGE = re.compile(
    r"[:=|\n>]([^:=|\n\[\]{}<>]{1,240}?\.(?:jpe?g|png|svg|gif|tiff?|webp))[ \t]*(?=[|\]}\n<]|\Z)",
    re.IGNORECASE,
)
_FOOTNOTES = re.compile(r"<references\b", re.IGNORECASE)
_PREFIXED_LINK = re.compile(rb"\[\[[^\]|:\n]{1,40}:[^\[\]\n]{0,300}\]\]")
_PLACEHOLDER = re.compile(rb"\s*(?:\{\{[^{}]{0,80}\}\}\s*){1,2}")

Items = Callable[[Collection[str]], Mapping[str, int]]  # of those article titles that are known


class Article(NamedTuple):
    layout: Layout
    images: set[str]  # those of the lead too
    redirect: str | None


def read_article(wikitext: str, wiki: str, items: Items) -> Article:
    # Preprocessing drops this tag, which would make a list of footnotes look empty.
    wikitext = _FOOTNOTES.sub(r"{{references}}\g<0>", wikitext.removeprefix("\ufeff"))
    try:
        found = pieces(wikitext.encode(errors="replace"))
    except PastLimitError as limit:
        raise SecalignError(
            f"The {wiki} article has {limit}. Give one article at a time."
        ) from limit
    scanner = Scanner(bundled_site(wiki))
    bodies = [piece.text[1:].partition(b"\n")[2] for piece in found]
    links = [set(filter(None, map(scanner.linked_title, set(LINK.findall(b))))) for b in bodies]
    known = items(set().union(*links))
    # Many names are spelled alike in two languages, so a link counts even without its item.
    clues: list[set[Hashable]] = [{*own, *(-known[n] for n in own if n in known)} for own in links]
    for owner, mark in zip(*(column.tolist() for column in find_marks(bodies)), strict=True):
        clues[owner].add(mark)
    headings = []
    for piece, body, own in zip(found, bodies, clues, strict=True):
        images = _images(body.decode(errors="replace"))
        title, size = scanner.read_title(piece.markup)[0], len(body.strip())
        shown = _PREFIXED_LINK.sub(b"", body).strip()
        has_content, is_notice = bool(images or shown), bool(_PLACEHOLDER.fullmatch(shown))
        prose = prose_bytes(piece.text)
        headings.append(
            Heading(title, piece.level, size, prose, own, images, has_content, is_notice)
        )
    redirect = None if found else _REDIRECT.match(wikitext)
    layout = Layout(headings, partial(spelling_key, wiki=wiki))
    return Article(layout, set(_images(wikitext)), redirect[1] if redirect else None)


def _images(text: str) -> tuple[str, ...]:
    """As Commons names them. An address's last part is no image of the article."""
    typed = (name for name in _IMAGE.findall(f"\n{text}") if "/" not in name)
    names = (" ".join(name.replace("_", " ").split()) for name in typed)
    return tuple(dict.fromkeys(name[0].upper() + name[1:] for name in names))
