"""The text that a reader sees in a heading."""

import re
import unicodedata

import mwparserfromhell
from mwparserfromhell.nodes import ExternalLink, HTMLEntity, Node, Tag, Template, Text, Wikilink
from mwparserfromhell.wikicode import Wikicode

from secalign.wikitext.links import Site, article_title

_MARKUP = re.compile(r"[<\[{&]|''|__")
_QUOTES = re.compile(r"'{5}|'{3}(?!')|'{2}(?!')")
_SWITCH = re.compile(r"__[A-Z]+__")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u202a-\u202e\ufeff]")
_CONVERSION = re.compile(r"-\{([^{}]*)\}-")
_VARIANT = re.compile(r"\s*[a-z]{2,3}(?:-[A-Za-z]+)*\s*:([^;]*)")
# Templates can't be expanded without the wiki. These only wrap their text; others are left out.
_WRAPPER = re.compile(r"lang(?:ue|x|-[a-z-]+)?|nowrap|nobr|small|visible anchor|vanchor")
_HTML_TAGS = """abbr b bdi bdo big blockquote center cite code data del dfn div em font i ins kbd
    mark p q rb ruby s samp small span strike strong sub sup time tt u var wbr""".split()
_UNSEEN_TAGS = frozenset({"ref", "rp", "rt"})
_UNPAIRED_TAG = re.compile(rf"</?(?:{'|'.join(_HTML_TAGS)})(?:\s[^<>]*)?/?>", re.IGNORECASE)


def heading_title(markup: str, site: Site) -> str:
    """Plain text in NFC with single spaces; empty if the heading shows no text."""
    if site.converts_script:
        markup = _CONVERSION.sub(_first_variant, markup)
    if _MARKUP.search(markup):
        markup = _keep_apostrophe(markup)
        markup = _shown(mwparserfromhell.parse(markup, skip_style_tags=True), site)
    return unicodedata.normalize("NFC", " ".join(_INVISIBLE.sub("", markup).split()))


def _keep_apostrophe(markup: str) -> str:
    """With bold and italics both left open, three marks are an apostrophe and then italics."""
    runs = [len(run) for run in _QUOTES.findall(markup)]
    if (runs.count(2) + runs.count(5)) % 2 and (runs.count(3) + runs.count(5)) % 2:
        return re.sub(r"(?<!')'{3}(?!')", "&#39;''", markup, count=1)
    return markup


def _first_variant(conversion: re.Match[str]) -> str:
    flags, bar, rules = conversion[1].partition("|")
    if not bar:
        rules = flags
    elif flags.strip() in {"H", "T", "-"}:
        return ""
    variant = _VARIANT.match(rules)
    return variant[1].strip() if variant else rules


def _shown(code: Wikicode, site: Site) -> str:
    return "".join(_shown_node(node, site) for node in code.nodes)


def _shown_node(node: Node, site: Site) -> str:
    match node:
        case Text():
            return _SWITCH.sub("", _UNPAIRED_TAG.sub("", _QUOTES.sub("", node.value)))
        case HTMLEntity():
            character = node.normalize()
            return "" if unicodedata.category(character) == "Cs" else character
        case Wikilink():
            return _shown_link(node, site)
        case ExternalLink():
            return _shown(node.title or Wikicode([]), site) if node.brackets else str(node.url)
        case Template():
            return _shown_template(node, site)
        case Tag():
            return _shown_tag(node, site)
    return ""


def _shown_link(link: Wikilink, site: Site) -> str:
    target = str(link.title).strip()
    prefix, colon, _ = target.partition(":")
    is_image_or_category = (
        colon
        and prefix.strip().casefold() in site.foreign_prefixes
        and article_title(target, site) is None
        and (link.text is None or re.search(r"\.\w{3,4}$", target))
    )
    if is_image_or_category:
        return ""
    return _shown(link.text, site) if link.text else _shown(link.title, site).removeprefix(":")


def _shown_template(template: Template, site: Site) -> str:
    name = str(template.name).strip().casefold()
    texts = [param.value for param in template.params if str(param.name).strip().isdigit()]
    if not texts or not _WRAPPER.fullmatch(name):
        return ""
    return _shown(texts[-1 if name in {"lang", "langue", "langx"} else 0], site)


def _shown_tag(tag: Tag, site: Site) -> str:
    name = str(tag.tag).casefold()
    if tag.wiki_markup:  # "#1 hits" is no list item inside a heading
        return str(tag)
    if name == "br":
        return " "
    if name in _UNSEEN_TAGS or tag.self_closing:
        return ""
    return _shown(tag.contents, site) if name in _HTML_TAGS else str(tag)
