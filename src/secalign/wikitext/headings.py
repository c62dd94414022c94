"""The text that a reader sees in a heading: all of it, or nothing."""

import re
import unicodedata
from collections.abc import Mapping
from html.entities import html5

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from secalign.wikitext import conversion
from secalign.wikitext.links import Site, article_title
from secalign.wikitext.preprocess import UNREADABLE
from secalign.wikitext.templates import Expansion

_UNREADABLE = UNREADABLE.decode()
_MARKUP = re.compile(r"[<\[{&]|''|__")
_QUOTES = re.compile(r"'{5}|'{3}(?!')|'{2}(?!')")
# MediaWiki's behaviour switches. Other words between underscores, like __FILE__, are text.
_SWITCH = re.compile(
    r"__(?:(?i:(?:NO|FORCE)?TOC|NOEDITSECTION|NOGALLERY|NOTITLECONVERT|NOCONTENTCONVERT|NO[TC]C)"
    r"|(?:NO)?(?:INDEX|NEWSECTIONLINK)|HIDDENCAT|STATICREDIRECT|DISAMBIG|NOGLOBAL"
    r"|EXPECTUNUSED(?:CATEGORY|TEMPLATE)|(?:AUCUN|FORCER)?(?:SOMMAIRE|TDM)|(?:NO|SEM|FORZAR)?TDC)__"
)
_ENTITY = re.compile(r"&([A-Za-z0-9]{2,32};)")  # the parser knows only those of HTML 4
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_BARE_TEMPLATE = re.compile(r"[\s']*\{\{([^{}|:#/\[\]<>]+)\}\}[\s']*")
_HTML_TAGS = """abbr b bdi bdo big blockquote center cite code data del dfn div em font i ins kbd
    mark p q rb ruby s samp small span strike strong sub sup time tt u var wbr""".split()
_UNSEEN_TAGS = frozenset({"ref", "rp", "rt"})
_UNPAIRED_TAG = re.compile(rf"</?(?:{'|'.join(_HTML_TAGS)})(?:\s[^<>]*)?/?>", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none|\bnoprint\b")
_MEDIA = re.compile(r"(?i)\.(?:jpe?g|png|svg|gif|tiff?|webp|xcf|og[agv]|webm|wav|mp3|midi?|pdf)$")


def heading_title(markup: str, site: Site, templates: Mapping[str, str] = {}) -> str | None:
    """Plain text in NFC with single spaces. None if a part of what it shows can't be known.

    `templates` holds the wiki's own definitions.
    """
    title = shown_text(markup, site, templates)
    # Such a template is named for its title, unless the name is a code, like USA or PAGENAME.
    bare = _BARE_TEMPLATE.fullmatch(markup) if title is None else None
    if bare and not bare[1].isupper() and bare[1].strip()[:1].isalpha():
        return _tidied(bare[1].replace("_", " "), site)
    return title


def shown_text(markup: str, site: Site, templates: Mapping[str, str] = {}) -> str | None:
    """Of any one line of wikitext, such as a caption."""
    text = conversion.set_aside(markup) if site.converts_script else markup
    if _MARKUP.search(text):
        text = _keep_apostrophe(Expansion(site.wiki, templates).of(text))
        text = _shown(mwparserfromhell.parse(text, skip_style_tags=True), site)
    return None if _UNREADABLE in text else _tidied(text, site)


def _tidied(text: str, site: Site) -> str:
    text = conversion.resolve(text, site.wiki) if site.converts_script else text
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", text).split()))


def _keep_apostrophe(markup: str) -> str:
    """With bold and italics both left open, three marks are an apostrophe and then italics."""
    runs = [len(run) for run in _QUOTES.findall(markup)]
    if (runs.count(2) + runs.count(5)) % 2 and (runs.count(3) + runs.count(5)) % 2:
        return re.sub(r"(?<!')'{3}(?!')", "&#39;''", markup, count=1)
    return markup


def _shown(code: Wikicode, site: Site) -> str:
    return "".join(_shown_node(node, site) for node in code.nodes)


def _shown_node(node: Node, site: Site) -> str:
    match node:
        case Text():
            text = _SWITCH.sub("", _UNPAIRED_TAG.sub("", _QUOTES.sub("", node.value)))
            return _ENTITY.sub(lambda entity: html5.get(entity[1], entity[0]), text)
        case HTMLEntity():
            character = node.normalize()
            return "" if unicodedata.category(character) == "Cs" else character
        case Wikilink():
            return _shown_link(node, site)
        case ExternalLink():
            return _shown(node.title or Wikicode([]), site) if node.brackets else str(node.url)
        case Tag():
            return _shown_tag(node, site)
    return _UNREADABLE


def _shown_link(link: Wikilink, site: Site) -> str:
    """Files, categories and interlanguage links show no text, unless a colon leads."""
    target = str(link.title).strip()
    prefix, colon, _ = target.partition(":")
    prefix = prefix.replace("_", " ").strip().casefold()
    if colon and prefix in site.foreign_prefixes and article_title(target, site) is None:
        if prefix in site.unshown_prefixes or (_MEDIA.search(target) and prefix != "media"):
            return ""
        if not site.knows_categories:
            return _UNREADABLE
    return _shown(link.text, site) if link.text else _shown(link.title, site).removeprefix(":")


def _shown_tag(tag: Tag, site: Site) -> str:
    name = str(tag.tag).casefold()
    if tag.wiki_markup:  # "#1 hits" is no list item inside a heading
        return str(tag)
    if name in ("br", "hr"):
        return " "
    if name in _UNSEEN_TAGS or _HIDDEN.search("".join(map(str, tag.attributes))):
        return ""
    if name not in _HTML_TAGS:
        return str(tag)
    return "" if tag.self_closing else _shown(tag.contents, site)
