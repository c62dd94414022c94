"""What a template shows: by the wiki's own definition if that is simple, else by a bundled one."""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import mwparserfromhell
from mwparserfromhell.nodes import Argument, Node, Tag, Template
from mwparserfromhell.wikicode import Wikicode

from secalign.wikitext.preprocess import UNREADABLE

MAX_BRACKETS = 64  # in a heading or a definition; the parser backtracks on each unclosed one
_MAX_STEPS, _MAX_DEPTH, _MAX_CHARACTERS = 100, 8, 8_000
_UNREADABLE = UNREADABLE.decode()
_UNSHOWN = re.compile(r"(?is)<noinclude\s*>.*?(?:</noinclude\s*>|\Z)|</?includeonly\s*>")
_ONLY = re.compile(r"(?s)<onlyinclude>(.*?)(?:</onlyinclude>|\Z)")
_COMMENT = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_CALL = re.compile(r"\{\{(?!\{)([^{}|]{1,255})[|}]")
# frwiki has a template named for each numeral, ordinal and century, which shows its own name.
_FRENCH_NUMERAL = re.compile(r"(?:[IVX]+|\d+(?=\D))(?:e|er|re|nd|nde)?(?: (siècle|s))?")


def template_key(name: str) -> str:
    name = " ".join(name.replace("_", " ").split())
    return name[:1].upper() + name[1:]


def called_names(wikitext: str) -> set[str]:
    return set(map(template_key, _CALL.findall(wikitext)))


def transcluded(page_text: str) -> str:
    """The part of a template's page that other pages get."""
    text = _COMMENT.sub("", page_text)
    return _UNSHOWN.sub("", "".join(_ONLY.findall(text)) or text).strip()


def has_too_many_brackets(markup: str) -> bool:
    return sum(map(markup.count, "[{<")) > MAX_BRACKETS


class Expansion:
    """Expands one heading, in a bounded number of steps. What can't be known is UNREADABLE."""

    def __init__(self, wiki: str, definitions: Mapping[str, str]) -> None:
        self._wiki, self._definitions, self._steps = wiki, definitions, 0

    def of(self, wikitext: str, arguments: Mapping[str, str] | None = None, depth: int = 0) -> str:
        if "{{" not in wikitext:
            return wikitext
        if depth > _MAX_DEPTH or has_too_many_brackets(wikitext):
            return _UNREADABLE
        code = mwparserfromhell.parse(wikitext, skip_style_tags=True)
        return self._code(code, arguments or {}, depth)

    def _code(self, code: Wikicode, arguments: Mapping[str, str], depth: int) -> str:
        text = "".join(self._node(node, arguments, depth) for node in code.nodes)
        return text if len(text) <= _MAX_CHARACTERS else _UNREADABLE

    def _node(self, node: Node, arguments: Mapping[str, str], depth: int) -> str:
        if isinstance(node, Argument):
            if (given := arguments.get(str(node.name).strip())) is not None:
                return given
            return (
                _UNREADABLE if node.default is None else self._code(node.default, arguments, depth)
            )
        if isinstance(node, Template):
            self._steps += 1
            return self._call(node, arguments, depth) if self._steps <= _MAX_STEPS else _UNREADABLE
        if isinstance(node, Tag) and str(node.tag).lower() == "ref":
            return ""
        for child in list(node.__children__()):
            if "{{" in str(child):
                child.nodes = [mwparserfromhell.nodes.Text(self._code(child, arguments, depth))]
        return str(node)

    def _call(self, call: Template, outer: Mapping[str, str], depth: int) -> str:
        name = self._code(call.name, outer, depth).strip()
        if name.startswith("#") or name.lower().startswith("formatnum:"):
            return self._function(name, call, outer, depth)
        name = template_key(re.sub(r"(?i)^(?:template|(?:safe)?subst):", "", name))
        if name.lower() in bundled_templates()["silent"]:
            return ""
        arguments = {}
        for given in call.params:
            value = self._code(given.value, outer, depth)
            arguments[str(given.name).strip()] = value.strip() if given.showkey else value
        own = self.of(self._definitions.get(name, _UNREADABLE), arguments, depth + 1)
        known = self._by_bundled(name, arguments, depth) if _UNREADABLE in own else None
        return own if known is None else known

    def _by_bundled(self, name: str, arguments: Mapping[str, str], depth: int) -> str | None:
        table, key = bundled_templates(), re.sub(r"^lang-[a-z-]+$", "lang-*", name.lower())
        if self._wiki == "frwiki" and (numeral := _FRENCH_NUMERAL.fullmatch(name)):
            return name + "iècle" * (numeral[1] == "s")
        if (
            text := table["wikis"].get(self._wiki, {}).get(key, table["texts"].get(key))
        ) is not None:
            return self.of(text, arguments, depth + 1)
        return next(
            (arguments[n] for n in table["wrappers"].get(key, ()) if arguments.get(n)), None
        )

    def _function(self, head: str, call: Template, outer: Mapping[str, str], depth: int) -> str:
        function, _, first = (part.strip() for part in head.partition(":"))

        def part(number: int) -> str:
            text = str(call.params[number]) if number < len(call.params) else ""
            return self.of(text, outer, depth + 1).strip()

        if _UNREADABLE in first:
            return _UNREADABLE
        match function.lower():
            case "#if":
                return part(0 if first else 1)
            case "#ifeq" if _UNREADABLE not in (other := part(0)):
                return part(1 if first == other else 2)
            case "formatnum":
                return first
        return _UNREADABLE


@cache
def bundled_templates() -> dict[str, Any]:
    def by_name(group: dict[str, Any]) -> dict[str, Any]:
        return {name: value for names, value in group.items() for name in names.split("|")}

    table = tomllib.loads(files(__package__).joinpath("data/templates.toml").read_text("utf-8"))
    return {
        "silent": frozenset(table["silent"].split("|")),
        "galleries": frozenset(table["galleries"].split("|")),
        "transclusions": frozenset(table["transclusions"].split("|")),
        "arguments": table["arguments"],
        "captions": by_name(table["captions"]),
        "boxes": {wiki: by_name(boxes) for wiki, boxes in table["boxes"].items()},
        "wrappers": by_name(table["wrappers"]),
        "texts": by_name(table["texts"]),
        "wikis": {wiki: by_name(texts) for wiki, texts in table["wikis"].items()},
    }
