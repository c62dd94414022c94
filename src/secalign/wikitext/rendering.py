"""A heading as MediaWiki's API renders it: the `line` of a section, which cxserver matches."""

import html
import re

_BOLD, _ITALIC = re.compile(r"'''(.+?)'''"), re.compile(r"''(.+?)''")
_LINK = re.compile(r"\[\[:?(?:[^\[\]|]*\|)?([^\[\]]*)\]\]")
_UNSHOWN = re.compile(r"<!--.*?-->|<span\b[^<>]*>\s*</span>")
_KEPT_TAG = re.compile(r"(</?(?:i|b|sup|sub|s|strike|q|bdi)>)")
# The parser glues French punctuation to its word, in every language.
_GLUED = re.compile(r" (?=[?:;!%»›](?!\w))|(?<=[«‹]) ")
_NOT_RENDERED = re.compile(r"&lt;|\[|-\{|''|__")
_NO_BREAK_SPACES = "&#160;", "&nbsp;", "\xa0"  # by MediaWiki's version and parser


def rendered_lines(typed: str) -> list[str]:
    """Each form that it may take. None is given for a template, whose output isn't known here."""
    text = _LINK.sub(r"\1", _UNSHOWN.sub("", typed)).strip()
    if "{{" in text or "<ref" in text:
        return []
    text = _ITALIC.sub(r"<i>\1</i>", _BOLD.sub(r"<b>\1</b>", text))
    pieces = _KEPT_TAG.split(text)
    pieces[::2] = (html.escape(_GLUED.sub("\xa0", html.unescape(p)), False) for p in pieces[::2])
    return list(dict.fromkeys("".join(pieces).replace("\xa0", sign) for sign in _NO_BREAK_SPACES))


def rendered_line(typed: str) -> str | None:
    """Its form, if it has only one, and holds nothing but what is rendered here."""
    lines = rendered_lines(typed)
    is_known = len(lines) == 1 and lines[0].isprintable() and not _NOT_RENDERED.search(lines[0])
    return lines[0] if is_known else None
