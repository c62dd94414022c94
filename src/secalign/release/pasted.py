"""The title that someone meant, who pasted it from elsewhere or lacks the keys to type it."""

import re
from collections.abc import Iterator
from itertools import islice, product
from urllib.parse import unquote

from secalign.release.database import Database
from secalign.release.title_search import spellings
from secalign.sheets import unquoted
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.scanner import Scanner

_INVISIBLE = re.compile("[\u00ad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_FRAGMENT = re.compile(r"(?:https?://|\[\[|/wiki/)[^#]*#([^|\]]+).*|#(\S+)")
_ESCAPED = re.compile(r"%[0-9A-Fa-f]{2}")
_OLD_ESCAPE = re.compile(r"\.(?=[0-9A-F]{2})")
_HEADING = re.compile(r"={1,6}(.+?)={1,6}")
_EDIT_LINK = re.compile(r"(?<!\[)\[(?!\[)[^\[\]]{1,80}\]$")
_NUMBER_IN_CONTENTS = re.compile(r"^\d{1,2}(?:\.\d{1,2})*\s+")
# What one types, and the letters and signs that it may stand for.
_ALIKE = ["\"«»“”„‹›「」'", "اأإآٱ", "وؤ", "یئ", "هة"]
_LIGATURES, _MOST_FORMS = {"oe": "œ", "ae": "æ"}, 8
_LIGATURE = re.compile("(oe|ae)")


def meant(database: Database, typed: str) -> str:
    """A title of the wiki if any reading is one; else the cleanest reading."""
    readings = list(dict.fromkeys(filter(None, _readings(typed, database.wiki)))) or [typed]
    for reading in readings:
        if spellings(database, reading):
            return reading
    shorter = _NUMBER_IN_CONTENTS.sub("", readings[-1])
    forms = filter(None, (*readings, shorter, unquoted(readings[-1])))
    found = (_typed_plainly(database, form) for form in forms)
    return next(filter(None, found), readings[-1])


def _readings(typed: str, wiki: str) -> Iterator[str]:
    yield typed
    yield (text := _INVISIBLE.sub("", typed).strip())
    if address := _FRAGMENT.fullmatch(text):
        fragment = (address[1] or address[2]).replace("_", " ")
        old_style = unquote(_OLD_ESCAPE.sub("%", fragment))
        yield unquote(fragment)
        yield (
            text := old_style
            if "\ufffd" not in old_style and old_style.isprintable()
            else unquote(fragment)
        )
    elif _ESCAPED.search(text):
        yield (text := unquote(text).replace("_", " "))
    yield (text := _EDIT_LINK.sub("", text).strip())
    heading = _HEADING.fullmatch(text)
    yield Scanner(bundled_site(wiki)).read_title((heading[1] if heading else text).encode())[0]


def _typed_plainly(database: Database, title: str) -> str | None:
    key = database.key(title)
    for letters, ligature in _LIGATURES.items():
        key = key.replace(ligature, letters)
    choices = [(p, _LIGATURES[p]) if p in _LIGATURES else (p,) for p in _LIGATURE.split(key)]
    sql = "SELECT title FROM sources WHERE folded GLOB ? ORDER BY count DESC, title"
    patterns = ("".join(map(_any_alike, "".join(form))) for form in product(*choices))
    return next(filter(None, (database.one(sql, p) for p in islice(patterns, _MOST_FORMS))), None)


def _any_alike(sign: str) -> str:
    alike = next((signs for signs in _ALIKE if sign in signs), sign)
    return f"[{alike}]" if len(alike) > 1 or sign in "*?[" else sign
