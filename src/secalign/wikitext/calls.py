"""A text's links and templates with their arguments, in time linear in the text.

mwparserfromhell reads a heading or a caption, but it is too slow for whole articles.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

_SIGN = re.compile(
    r"(?:[^\[\]{}|]++|\[\[[^\[\]{}.]*+\]\])*+(\[\[(?!\[)|\{\{|\]\]|\}\}|.)", re.DOTALL
)
_CLOSERS = {"[[": "]]", "{{": "}}"}
_DEEPEST = 16


class Call(NamedTuple):
    is_link: bool
    start: int
    end: int
    parts: list[str]  # the target or the name, and then the arguments


def calls(text: str) -> Iterator[Call]:
    """Inner ones come before those that hold them. An unclosed one is text.

    Most links hold no dot and no other call, and those are passed over.
    """
    unclosed: list[tuple[str, list[int]]] = []  # what closes it, and where its parts start
    position = 0
    while sign := _SIGN.match(text, position):
        position = sign.end()
        if sign[1] in _CLOSERS:
            unclosed = [*unclosed[-_DEEPEST:], (_CLOSERS[sign[1]], [position])]
        elif sign[1] == "|":
            for _, starts in unclosed[-1:]:
                starts.append(position)
        elif any(closer == sign[1] for closer, _ in unclosed):
            closer, starts = unclosed.pop()
            while closer != sign[1]:
                closer, starts = unclosed.pop()
            position += closer == "]]" and _ends_in_a_bracket(text, starts[-1], sign.start(1))
            parts = [text[start : end - 1] for start, end in pairwise([*starts, position - 1])]
            yield Call(closer == "]]", starts[0] - 2, position, parts)


def _ends_in_a_bracket(text: str, start: int, end: int) -> bool:
    """As a caption does that ends with a link to an address."""
    return text.startswith("]]]", end) and text.count("[", start, end) > text.count("]", start, end)
