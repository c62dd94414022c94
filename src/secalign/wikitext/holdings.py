"""What a section holds, which shows its job in any language: told by markup, and by no word."""

import re
from collections import Counter
from enum import IntEnum


class Holds(IntEnum):
    """Extractions store these numbers."""

    NOTHING = 0
    TEMPLATES = 1
    FOOTNOTES = 2
    RELATED_PAGES = 3
    OUTSIDE_LINKS = 4
    WORKS = 5
    LIST = 6
    GALLERY = 7
    TABLE = 8
    PROSE = 9


_SENTENCE_BYTES, _READ_ITEMS, _READ_BYTES = 60, 12, 3_000
_ITEM = re.compile(rb"\n[*#][*#:]*+ *+([^\n]++)")
# One link to a page, and at most a few words. A date or a year leads a list of events.
_PAGE = re.compile(rb"'*+\[\[(?!\d)[^\[\]]++\]\][^\[\d]{0,40}+").fullmatch
_ADDRESS = re.compile(rb"(?:\{\{[^{}]{0,40}+\}\}|[^\[{]{0,60}?)[ ']*+\[?+(?:https?:)?//").match
_YEAR = re.compile(rb"[^\d\[](?:1[5-9]|20)\d\d(?![\d\]])").search
_PICTURES = re.compile(rb"(?i:\.(?:jpe?g|png|svg|gif))\b").findall


def holds(text: bytes, prose: int) -> Holds:
    """Of a piece's text, which starts with its heading's line, and its bytes of prose."""
    if b"<references" in text:
        return Holds.FOOTNOTES
    if 2 * prose > len(text) and prose > _SENTENCE_BYTES:
        return Holds.PROSE
    start = text.find(b"\n", 1)
    body = text[start : start + _READ_BYTES] if start > 0 else b""
    items = _ITEM.findall(body)
    if prose > max(_SENTENCE_BYTES, sum(map(len, items))) and b"\n{|" not in body:
        return Holds.PROSE
    if items:
        return Counter(map(_of_item, items[:_READ_ITEMS])).most_common(1)[0][0]
    if b"\n{|" in body:
        return Holds.TABLE
    if len(_PICTURES(body)) > 1:
        return Holds.GALLERY
    if b"\n[http" in body or b"\nhttp" in body:
        return Holds.OUTSIDE_LINKS
    return Holds.PROSE if prose else Holds.TEMPLATES if b"{{" in body else Holds.NOTHING


def _of_item(item: bytes) -> Holds:
    if _PAGE(item):
        return Holds.RELATED_PAGES
    if b"ISBN" in item or b"isbn" in item:
        return Holds.WORKS
    if _ADDRESS(item):
        return Holds.OUTSIDE_LINKS
    if _YEAR(item):
        return Holds.WORKS
    # A template without a year is nearly always a site's, like {{IMDb title|0133093}}.
    is_outside = b"//" in item or (item.startswith(b"{{") and b"[[" not in item)
    return Holds.OUTSIDE_LINKS if is_outside else Holds.LIST
