"""An outline as a list to read, or as wikitext to paste."""

import re
from collections.abc import Iterator

from secalign.release.records import Outline, Reading
from secalign.wikimedia.wikis import cx_code, language_name

_MARKUP = re.compile(r"[<>\[\]{}]|&(?=#?\w+;)|'(?=')|~(?=~~)|_(?=_)|^=|=$")
_MARKS = {"present": "✓", "missing": "+", "unsure": "?"}


def _where(place: Reading) -> str:
    return f"{cx_code(place.wiki)}: {place.heading}"


def as_list(outline: Outline) -> Iterator[str]:
    language = language_name(outline.target_language)
    yield (
        f"{outline.article} ({outline.item})"
        if outline.article
        else f"{outline.item} has no {language} article yet"
    )
    for one in outline.sections:
        mark = f"{_MARKS[one.state]} " * bool(outline.article)
        # A section that no sibling is known to have may still be common, under unsure titles.
        notes = [f"{one.wikis} of {outline.wikis} wikis"] * bool(one.wikis)
        notes += map(_where, one.read_in)
        having = f"  ({'; '.join(notes)})" if notes else ""
        yield f"{mark}{'  ' * (one.level - 2)}{one.title}{having}"
    if outline.untitled:
        headings = "; ".join(map(_where, outline.untitled))
        yield f"Most other wikis also have these, but no {language} title is sure ({headings})"
    if outline.article:
        yield "✓ there   + to add   ? may be there under another title"


def as_wikitext(outline: Outline) -> str:
    """In an article that exists, a comment stands for each section that is there."""
    lines = []
    for one in outline.sections:
        title = _MARKUP.sub(lambda sign: f"&#{ord(sign[0])};", one.title)
        heading = f"{'=' * one.level} {title} {'=' * one.level}"
        heading += "\n<!-- This may be there under another title. -->" * (one.state == "unsure")
        lines.append(f"<!-- {heading} -->" if one.state == "present" else heading)
    return "".join(f"{line}\n\n" for line in lines).removesuffix("\n")
