"""Link targets, normalised to article titles by MediaWiki's rules."""

import html
import re
import unicodedata
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

MAX_TITLE_BYTES = 255

_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,8}|#[xX][0-9A-Fa-f]{1,7});")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_SPACES = re.compile("[ _\xa0\u1680\u180e\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+")
_ILLEGAL = re.compile(r"[<>\[\]{}|\x00-\x1f\x7f\ufffd]|%[0-9A-Fa-f]{2}|&[A-Za-z0-9]+;")
# Most targets hold none of these, and need only their first letter changed.
_NEEDS_CARE = re.compile(r"[%&_:#<>\[\]{}|\ufffd]|  ")
_ADDRESS = re.compile(r"https?://[^/]+/wiki/([^?#]+)")
_URL = re.compile(r"(?:(?:https?|ftps?):)?//", re.IGNORECASE)


@dataclass(frozen=True)
class Site:
    """What one wiki's configuration adds to the rules. Prefixes are case-folded."""

    wiki: str
    foreign_prefixes: frozenset[str] = frozenset()  # namespaces and other wikis
    own_prefixes: frozenset[str] = frozenset()
    capitalises: bool = True
    dotted_capital_i: bool = False
    converts_script: bool = False
    unshown_prefixes: frozenset[str] = frozenset()  # files, categories and other languages
    knows_categories: bool = True  # whether the wiki's own word for those is among them

    def as_json(self) -> dict[str, Any]:
        return {k: sorted(v) if isinstance(v, frozenset) else v for k, v in vars(self).items()}

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Site":
        values: Any = {k: frozenset(v) if isinstance(v, list) else v for k, v in fields.items()}
        return cls(**values)


def decode_entities(text: str) -> str:
    """Unlike a browser, MediaWiki decodes an entity only if it ends in a semicolon."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def pasted_article(typed: str) -> str:
    """A title, which may have been copied from an address or a link, or be a whole one."""
    typed = typed.strip().removeprefix("[[").removesuffix("]]").partition("|")[0]
    address = _ADDRESS.match(typed)
    return " ".join(unquote(address[1] if address else typed).replace("_", " ").split())


def article_title(target: str, site: Site) -> str | None:
    """The article that a link names, or None if it names anything else."""
    if target.isprintable() and not _NEEDS_CARE.search(target):
        title = unicodedata.normalize("NFC", target).strip(" ")
    elif _is_plainly_foreign(target, site):
        return None
    else:
        title = _untangle(target, site)
    if not title or (len(title) > MAX_TITLE_BYTES // 4 and len(title.encode()) > MAX_TITLE_BYTES):
        return None
    if title[0] == "/" and _URL.match(title):
        return None
    return _capitalise(title[0], site) + title[1:] if site.capitalises else title


def _is_plainly_foreign(target: str, site: Site) -> bool:
    """As files, categories and other languages are, which are most of what needs care."""
    prefix, colon, _ = target.partition(":")
    prefix = prefix.casefold()
    return bool(colon) and prefix in site.foreign_prefixes and prefix not in site.own_prefixes


def _untangle(target: str, site: Site) -> str:
    title = unicodedata.normalize("NFC", decode_entities(unquote(target)))
    title = _SPACES.sub(" ", _DIRECTION_MARKS.sub("", title)).strip(" ")
    if _URL.match(title):
        return ""
    title = title.removeprefix(":").lstrip(" ")
    for _ in range(MAX_TITLE_BYTES):
        prefix, colon, rest = title.partition(":")
        prefix = prefix.rstrip(" ").casefold()
        if colon and prefix in site.own_prefixes:
            title = rest.lstrip(" ")
        elif colon and prefix in site.foreign_prefixes:
            return ""
        else:
            break
    title = title.partition("#")[0].rstrip(" ")
    return "" if title.startswith(":") or _ILLEGAL.search(title) else title


def _capitalise(letter: str, site: Site) -> str:
    if letter == "i" and site.dotted_capital_i:
        return "İ"
    capital = letter.title()  # not upper(), which would turn Georgian into Mtavruli
    return capital if len(capital) == 1 else letter
