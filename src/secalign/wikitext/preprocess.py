"""Remove comments and set extension tags aside, as MediaWiki does before it seeks headings."""

import re
from functools import cache

# Their links render, but a heading inside them starts no section of the article.
_LINKING = b"ref references gallery poem imagemap indicator".split()
# Shown as typed, which matters when they stand in a heading.
_LITERAL = b"nowiki pre math chem ce source syntaxhighlight".split()
_UNSHOWN = b"includeonly section templatedata templatestyles".split()
_OPAQUE = b"""categorytree charinsert graph hiero inputbox langconvert mapframe maplink phonos quiz
    score timeline""".split()
_HEADINGS = b"h1 h2 h3 h4 h5 h6".split()
_OTHER_NAMES = b"|".join([*_LINKING[1:], *_LITERAL, *_UNSHOWN, *_OPAQUE, *_HEADINGS])

# A one-line <ref> with no tag inside hides nothing, and most refs are such, so they stay put.
_START = re.compile(
    rb"<(?:!--|(?i:/?(?:noinclude|onlyinclude)\s*+/?>"
    rb"|(ref(?![^<>\n]*+>[^<\n]*+</ref>|[^<>\n]*/>)|" + _OTHER_NAMES + rb")(?=[\s>]|/>)))"
)
_ACTIVE = re.compile(rb"[\[\]{}<>'=|_-]")
_PLACEHOLDER = b"\x7f"  # keeps "<nowiki/>==A==" from starting its line with "="
_FOOTNOTES = b"<references/>"  # stays, or a list of footnotes would look empty
UNREADABLE = b"\x1a"  # stands for something that a reader sees, and that can't be given as text
_TYPESET = re.compile(rb"[\\{^_\n]")


def preprocess(text: bytes, nested: bool = False) -> bytes:
    return b"".join(replaced(text, nested)[0])


def replaced(text: bytes, nested: bool = False) -> tuple[list[bytes], list[int]]:
    """The result in pieces, and where in the text each comes from.

    Linear in the text: a failed search for a closing tag is never repeated.
    """
    origins: list[int] = []
    pieces: list[bytes] = []
    copied = cursor = 0
    never_closed: set[bytes] = set()
    last_bracket = text.rfind(b">")
    while start := _START.search(text, cursor):
        name = (start[1] or b"").lower()
        cursor, replacement = start.end(), b""
        if start[0] == b"<!--":
            end = text.find(b"-->", cursor)
            cursor = len(text) if end < 0 else end + 3
        elif name:
            if cursor > last_bracket or (nested and name in _LINKING):
                continue
            cursor = text.index(b">", cursor) + 1
            if text.endswith(b"/>", 0, cursor):
                replacement = _FOOTNOTES if name == b"references" else _PLACEHOLDER
            elif name not in never_closed and (close := _closing_tag(name).search(text, cursor)):
                replacement = _set_aside(name, text[cursor : close.start()], nested)
                cursor = close.end()
            elif name == b"includeonly":
                cursor = len(text)
            else:
                never_closed.add(name)
                continue
        pieces += (text[copied : start.start()], replacement)
        origins += (copied, start.start())
        copied = cursor
    return [*pieces, text[copied:]], [*origins, copied]


@cache
def _closing_tag(name: bytes) -> re.Pattern[bytes]:
    return re.compile(b"</(?i:" + name + rb")\s*+>")


def _set_aside(name: bytes, content: bytes, nested: bool) -> bytes:
    if name == b"includeonly":
        return b""
    if name in _LINKING:
        shown = preprocess(content, nested=True).replace(b"\n", _PLACEHOLDER)
        return _FOOTNOTES * (name == b"references") + b"<ref>%b</ref>" % shown
    if name in _HEADINGS and not nested:
        signs, title = b"=" * int(name[1:]), preprocess(content, nested=True).replace(b"\n", b" ")
        return b"\n%b %b %b\n" % (signs, title, signs)
    if name in _UNSHOWN or name in _HEADINGS:
        return _PLACEHOLDER
    if name in _OPAQUE or (name != b"nowiki" and _TYPESET.search(content)):
        return UNREADABLE
    literal = _ACTIVE.sub(lambda sign: b"&#x%x;" % sign[0][0], content.replace(b"\n", b" "))
    return _PLACEHOLDER + literal + _PLACEHOLDER
