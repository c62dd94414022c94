"""What a reader sees under a heading: its words as passages, and its images with their captions."""

import html
import re
from collections.abc import Iterator

PASSAGE_CHARACTERS = 120  # shorter lines are joined up to this
_NESTING = 4
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_FOOTNOTE = re.compile(r"<ref\b[^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?ref\b))*+</ref>)")
_TEMPLATE = re.compile(r"\{\{[^{}]*+\}\}")
_LINK = re.compile(r"\[\[(?:[^\[\]|:]*+\|)?+([^\[\]:]*+)\]\]")
_OTHER_LINK = re.compile(r"\[\[[^\[\]]*+\]\]")  # files, categories and other wikis
_ADDRESS = re.compile(r"://[^\s\]|]++")
_TAG = re.compile(r"<[^<>]*+>")
_ATTRIBUTE = re.compile(r"""\b[a-z-]{3,12}+ ?= ?(?:"[^"\n]*+"|[\w#%]++)""")
_SIGNS = re.compile(r"\[https?|''++|&[#\w]{2,8};|[\[\]{}|!*#\x7f\x1a]++")

_FILE = re.compile(r"(?i:\.(?:jpe?g|png|svg|gif|tiff?|webp))[ \t]*+(?=[|\]}\n<\x7f]|\Z)")
_NAME_BACKWARDS = re.compile(r"[^:=|\n\[\]{}<>\x7f]{1,240}+")
_ARGUMENTS = re.compile(r"(?:[^\[\]{}<\n\x7f]|\[\[[^\[\]]*+\]\]|\{\{[^{}]*+\}\}|<(?!/?ref\b))*+")
_PIXELS = re.compile(r"(\d*)\s*x?\s*(\d*)\s*(?:px|пкс|пк|ピクセル|像素|بك|پیکسل)")
_LARGEST_ICON = 100  # pixels


def passages(body: str) -> list[str]:
    """Paragraphs, and runs of list items or table cells. Footnotes and templates are left out."""
    found, lines, length = [], [], 0
    for line in _shown(body).split("\n"):
        if line := line.strip(" :;-"):
            lines.append(line)
            length += reading_length(line)
        if length >= PASSAGE_CHARACTERS:
            found.append(" ".join(lines))
            lines, length = [], 0
    return [*found, " ".join(lines)] if lines else found


def reading_length(text: str) -> int:
    """In characters, where one of Chinese, Japanese or Korean counts as three."""
    return len(text) * (3 if not text.isascii() and _DENSE.search(text, 0, 40) else 1)


def _shown(text: str) -> str:
    text = _without_templates(_FOOTNOTE.sub("", text))
    text = _OTHER_LINK.sub("", _OTHER_LINK.sub("", _LINK.sub(r"\1", text)))
    text = _TAG.sub(" ", _ADDRESS.sub("", text))
    return _SIGNS.sub(" ", _ATTRIBUTE.sub("", text) if "{|" in text else text)


def _without_templates(text: str) -> str:
    for _ in range(_NESTING):
        text, count = _TEMPLATE.subn("", text)
        if not count:
            break
    return text


def images(text: str) -> dict[str, str]:
    """Each one's name on Commons, and its caption if it has one. Icons are left out."""
    found: dict[str, str] = {}
    for name, end, is_argument in _files(text):
        typed = "" if is_argument else _ARGUMENTS.match(text, end, end + 2000)[0]  # type: ignore[index]
        options = _LINK.sub(r"\1", _without_templates(typed)).split("|")[1:]
        sizes = [size for option in options if (size := _PIXELS.fullmatch(option.strip()))]
        if not any(int(n[:5]) <= _LARGEST_ICON for size in sizes for n in size.groups() if n):
            found[name] = found.get(name) or _caption(options)
    return found


def image_names(text: str) -> set[str]:
    """Icons too."""
    return {name for name, _, _ in _files(text)}


def _files(text: str) -> Iterator[tuple[str, int, bool]]:
    """Each name, where it ends, and whether a template takes it. An address names no image."""
    for extension in _FILE.finditer(text):
        dot = extension.start()
        if (stem := _NAME_BACKWARDS.match(text[max(dot - 241, 0) : dot][::-1])) is None:
            continue
        start = dot - stem.end()
        name = " ".join(text[start : extension.end()].replace("_", " ").split())
        if "/" not in name:
            is_argument = text[start - 1 : start] in ("=", "|")
            yield name[0].upper() + name[1:], extension.end(), is_argument


def _caption(options: list[str]) -> str:
    """Every wiki has its own words for thumb and left, but those are single and in lower case."""
    for option in map(str.strip, reversed(options)):
        is_keyword = " " not in option and (option.islower() or option[:1].isdigit())
        if option and not is_keyword and not re.match(r"\w+ ?=|upright\b", option):
            return " ".join(html.unescape(_TAG.sub(" ", option.replace("''", ""))).split())
    return ""
