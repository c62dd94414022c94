"""The images of a text: their names on Commons, and their captions as a reader sees them."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import NamedTuple

from mwconstants.constants.c_languages import WIKIPEDIA_LANGUAGES
from mwconstants.constants.c_media import DEF_OPTION_TAGS, IMG_OPTION_ALIASES
from mwconstants.constants.c_namespaces import DEFAULT_NAMESPACES, NAMESPACE_ALIASES

from secalign.wikitext.calls import Call, calls
from secalign.wikitext.headings import shown_text
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.preprocess import preprocess
from secalign.wikitext.templates import bundled_templates, has_too_many_brackets, template_key

_LARGEST_ICON, _LONGEST_CAPTION = 100, 4_000  # pixels, and characters of wikitext
_COMMONS = Site("commonswiki")
_EXTENSION = re.compile(r"(?i)\.(?:jpe?g|png|svg|gif|tiff?|webp)\b")
_GALLERY = re.compile(
    r"(?i)<(gallery|imagemap)\b[^<>]*+>((?:[^<]++|<(?!/?(?:gallery|imagemap)))*+)</\1\s*>"
)
_FOOTNOTE = re.compile(r"<ref\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?ref\b))*+</ref>")
_TABLE_SIGNS = re.compile(r"(?m)^[ :]*+\{\|"), re.compile(r"(?m)^ *+\|\}(?!\})")
_IN_GALLERY = "\ue000"  # as an option of the link that a gallery's line becomes
_NAMED = re.compile(r"(?s)\s*([^=\[\]{}<>]*?)\s*=(.*)")
_SIZE = re.compile(r"(\d{0,5})\s*(?:x\s*(\d{0,5}))?\s*(\D*)")


class Image(NamedTuple):
    name: str
    caption: str = ""  # as typed
    is_icon: bool = False
    placement: str = "table"  # or a template's box; else thumbnail, gallery or inline


class _Options(NamedTuple):
    """A wiki's own words for what is no caption."""

    keywords: set[str]
    params: set[str]
    startswith: set[str]
    endswith: set[str]

    def has(self, part: str) -> bool:
        name, equals, _ = part.partition("=")
        scaled = part.rstrip("0123456789.,")
        return (
            part in self.keywords
            or (bool(equals) and name.strip() in self.params | self.keywords)
            or scaled in self.startswith
            or bool(self.pixels(part))
        )

    def pixels(self, part: str) -> list[int]:
        size = _SIZE.fullmatch(part)
        is_size = size and size[3].replace("pxpx", "px") in self.endswith
        return [int(number) for number in size.groups()[:2] if number] if size and is_size else []

    def frames(self, part: str) -> bool:
        """The words are not listed by meaning, but only a thumbnail's also take a value."""
        return part in self.keywords & self.params or part in ("frame", "framed")


def images(wikitext: str, site: Site) -> dict[str, str]:
    """Each one's caption, by its name. Icons are left out, and captions with unknown parts."""
    found: dict[str, str] = {}
    for name, typed, is_icon, _ in _images(wikitext, site):
        if not is_icon and not found.get(name):
            is_readable = len(typed) <= _LONGEST_CAPTION and not has_too_many_brackets(typed)
            found[name] = (is_readable and shown_text(typed, site, _in_captions())) or ""
    return found


def image_names(wikitext: str, site: Site) -> set[str]:
    """Icons too."""
    return {image.name for image in _images(wikitext, site)}


def placements(wikitext: str, site: Site) -> dict[str, str]:
    """By name, but for icons."""
    return {one.name: one.placement for one in reversed(_images(wikitext, site)) if not one.is_icon}


@lru_cache(maxsize=2**9)
def _images(wikitext: str, site: Site) -> list[Image]:
    """A section is asked several times: for itself, and for those that hold it."""
    if not _EXTENSION.search(wikitext):
        return []
    text = preprocess(_GALLERY.sub(_as_links, wikitext).encode(errors="replace")).decode()
    text = _FOOTNOTE.sub("", text).replace("\x7f", "")
    opened, closed = ([sign.start() for sign in one.finditer(text)] for one in _TABLE_SIGNS)
    found: list[Image] = []
    for call in sorted(calls(text), key=lambda call: call.start):
        if _EXTENSION.search(text, call.start, call.end):
            own = (_linked if call.is_link else _in_template)(call, site)
            is_in_table = bisect(opened, call.start) > bisect(closed, call.start)
            found += (one._replace(placement="table") if is_in_table else one for one in own)
    return found


def _as_links(gallery: re.Match[str]) -> str:
    """A gallery's lines may leave out the namespace."""
    lines = (line for line in gallery[2].split("\n") if line.strip())
    return "".join(
        f"[[{'File:' * (':' not in ln.partition('|')[0])}{ln} ]]\n" for ln in map(_marked, lines)
    )


def _marked(line: str) -> str:
    name, bar, rest = line.partition("|")
    return f"{name}|{_IN_GALLERY}{bar}{rest}"


def _linked(link: Call, site: Site) -> Iterator[Image]:
    """With a leading colon, a link only leads to the file's page."""
    if ":" not in link.parts[0] or not (name := _file_name(link.parts[0], site)):
        return
    options, parts = _options(site.wiki), [part.strip() for part in link.parts[1:]]
    is_framed = any(options.frames(part.lower()) for part in parts)
    placement = "gallery" if _IN_GALLERY in parts else "thumbnail" if is_framed else "inline"
    parts = [part for part in parts if part != _IN_GALLERY]
    caption = next((part for part in reversed(parts) if not options.has(part.lower())), "")
    is_small = any(n <= _LARGEST_ICON for part in parts for n in options.pixels(part.lower()))
    yield Image(name, caption, is_small and not (caption and is_framed), placement)


def _in_template(template: Call, site: Site) -> Iterator[Image]:
    """A caption's argument is named like its image's, or in a gallery comes next."""
    table, kind = bundled_templates(), template_key(template.parts[0]).lower()
    matches = [(_NAMED.fullmatch(part), part) for part in template.parts[1:]]
    named = {found[1].lower(): found[2] for found, _ in matches if found}
    plain = [part for found, part in matches if not found]
    captions = {_subject(key): text for key, text in named.items() if _words("caption").search(key)}
    for key, value in named.items():
        if name := _file_name(value, site):
            yield Image(name, captions.get(_subject(key), ""))
    for at, value in enumerate(plain):
        if name := _file_name(value, site):
            later = (t for t in plain[at + 1 : at + 3] if not _options(site.wiki).has(t.strip()))
            caption = next(later, "") if kind in table["galleries"] else ""
            caption = "" if _file_name(caption, site) else caption
            placement = "gallery" if kind in table["galleries"] else "table"
            yield Image(name, caption, kind in table["silent"], placement)


def _subject(argument: str) -> str:
    """What image_map and map_caption, or image2 and caption2, have in common."""
    return re.sub(r"[\s_-]", "", _words("image").sub("", _words("caption").sub("", argument)))


def _file_name(typed: str, site: Site) -> str | None:
    prefix, colon, rest = typed.partition("{{!}}")[0].strip().rpartition(":")
    if colon and not _is_file_namespace(prefix, site):
        return None
    name = article_title(rest.strip(), _COMMONS) if len(rest) < _LONGEST_CAPTION else None
    is_image = name and "/" not in name and _EXTENSION.fullmatch(name, max(name.rfind("."), 1))
    return name if is_image else None


def _is_file_namespace(prefix: str, site: Site) -> bool:
    """Any that is not known as another, since no list has all the aliases that stay in use."""
    prefix = prefix.replace("_", " ").strip().casefold()
    is_word = bool(prefix) and prefix.isprintable() and not set(prefix) & set(":/#[{<")
    return prefix == "file" or (is_word and prefix not in _other_prefixes(site.wiki))


@cache
def _other_prefixes(wiki: str) -> set[str]:
    """Other wikis, and namespaces like Media, whose links show no image."""
    own = NAMESPACE_ALIASES.get(_language(wiki), {})
    named = (
        [n, *one.get("aliases", ())] for n, one in own.items() if one.get("canonical", n) != "File"
    )
    others = {*chain(*named), *DEFAULT_NAMESPACES, *WIKIPEDIA_LANGUAGES, "commons", "c", "w"}
    return set(map(str.casefold, others))


@cache
def _words(kind: str) -> re.Pattern[str]:
    return re.compile(bundled_templates()["arguments"][kind])


@cache
def _in_captions() -> dict[str, str]:
    return {template_key(name): text for name, text in bundled_templates()["captions"].items()}


@cache
def _options(wiki: str) -> _Options:
    own = IMG_OPTION_ALIASES.get(_language(wiki), {})
    words = ((*DEF_OPTION_TAGS[kind], *own.get(kind, ())) for kind in _Options._fields)
    return _Options(*({word.lower() for word in some} for some in words))


def _language(wiki: str) -> str:
    return wiki.removesuffix("wiki").replace("_", "-")
