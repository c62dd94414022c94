"""What a reader sees under a heading: its words, as passages."""

import re

PASSAGE_CHARACTERS = 120  # shorter lines are joined up to this
_NESTING, _CHARACTERS_OF_A_LONG_WORD = 4, 9
_REFERENCE = re.compile(r"<ref[\s>]|\{\{\s*[Ss]fn")
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_FOOTNOTE = re.compile(r"<ref\b[^<>]*+(?:(?<=/)>|>(?:[^<]++|<(?!/?ref\b))*+</ref>)")
_TEMPLATE = re.compile(r"\{\{[^{}]*+\}\}")
_LINK = re.compile(r"\[\[(?:[^\[\]|:]*+\|)?+([^\[\]:]*+)\]\]")
_OTHER_LINK = re.compile(r"\[\[[^\[\]]*+\]\]")  # files, categories and other wikis
_ADDRESS = re.compile(r"://[^\s\]|]++")
_TAG = re.compile(r"<[^<>]*+>")
_ATTRIBUTE = re.compile(r"""\b[a-z-]{3,12}+ ?= ?(?:"[^"\n]*+"|[\w#%]++)""")
_SIGNS = re.compile(r"\[https?|''++|&[#\w]{2,8};|[\[\]{}|!*#\x7f\x1a]++")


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


def word_count(passage: str) -> int:
    """Scripts without spaces count by their length, so that a word is about the same work."""
    return max(len(passage.split()), reading_length(passage) // _CHARACTERS_OF_A_LONG_WORD)


def reference_count(body: str) -> int:
    return len(_REFERENCE.findall(body))


def _shown(text: str) -> str:
    text = _without_templates(_FOOTNOTE.sub("", text))
    text = _OTHER_LINK.sub("", _OTHER_LINK.sub("", "".join(_LINK.split(text))))
    text = _TAG.sub(" ", _ADDRESS.sub("", text))
    return _SIGNS.sub(" ", _ATTRIBUTE.sub("", text) if "{|" in text else text)


def _without_templates(text: str) -> str:
    for _ in range(_NESTING):
        text, count = _TEMPLATE.subn("", text)
        if not count:
            break
    return text
