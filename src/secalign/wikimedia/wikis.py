"""The open Wikipedias, and the names that people and tools give them."""

import difflib
import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from secalign.errors import SecalignError

# Content Translation's language codes, where they are not the database name's stem.
_CX_CODES = {
    "alswiki": "gsw",
    "bat_smgwiki": "sgs",
    "be_x_oldwiki": "be-tarask",
    "bhwiki": "bho",
    "fiu_vrowiki": "vro",
    "nowiki": "nb",
    "roa_rupwiki": "rup",
    "zh_classicalwiki": "lzh",
    "zh_min_nanwiki": "nan",
    "zh_yuewiki": "yue",
}
_BY_CODE = {code: wiki for wiki, code in _CX_CODES.items()} | {"en-simple": "simplewiki"}
# Country codes that people take for a language's, and that name no Wikipedia.
_COUNTRY_CODES = {
    pair[:2]: f"{pair[3:]}wiki"
    for pair in """al=sq by=be cn=zh cz=cs dk=da gb=en ge=ka gr=el il=he in=hi ir=fa jp=ja kr=ko
    kz=kk mx=es rs=sr ua=uk us=en vn=vi""".split()
}
_NAMED_MISTAKES = 20
_DATABASE_NAME = re.compile(r"[a-z][a-z0-9_]{1,30}wiki")


@cache
def bundled(name: str) -> dict[str, Any]:
    """One of the tables of facts in `data/`."""
    return tomllib.loads(files(__package__).joinpath("data", f"{name}.toml").read_text("utf-8"))


def wikis_in(group: str) -> list[str]:
    """The wikis of a size class (`large`, `medium`, `small`), the `default` 205, or `all`."""
    groups = ("large", "medium", "small") if group == "all" else (group,)
    return sorted(wiki for name in groups for wiki in bundled("wikis")[name].split())


@cache
def _known_wikis() -> frozenset[str]:
    return frozenset(wikis_in("all"))


@lru_cache(maxsize=2**10)
def database_name(name: str) -> str | None:
    """`frwiki` for `fr` or `FRWIKI`. A full name is taken on trust, since new wikis open."""
    code = name.strip().lower()
    stem = code.removesuffix("wiki").replace("_", "-")
    wiki = _BY_CODE.get(stem) or stem.replace("-", "_") + "wiki"
    return wiki if wiki in _known_wikis() or _DATABASE_NAME.fullmatch(code) else None


def parse_wiki(name: str) -> str:
    if wiki := database_name(name) or _by_language().get(name.strip().lower()):
        return wiki
    raise not_a_wiki(name)


def not_a_wiki(name: str) -> SecalignError:
    """Names the nearest, by code or by language."""
    typed = re.sub(r"wi+k+i*$", "", name.strip().lower())
    wikis = _by_language() | {cx_code(wiki): wiki for wiki in wikis_in("all")}
    near = difflib.get_close_matches(typed, wikis, cutoff=0.5)
    near = [_COUNTRY_CODES[typed]] if typed in _COUNTRY_CODES else [wikis[key] for key in near]
    listed = ", ".join(dict.fromkeys(f"{wiki} ({language_name(wiki)})" for wiki in near))
    hint = f" Nearest: {listed}." if near else ""
    return SecalignError(f"{name[:40]!r} is not a Wikipedia. Name one like frwiki or fr.{hint}")


@cache
def _by_language() -> dict[str, str]:
    return {name.lower(): wiki for wiki, name in bundled("names").items()}


def language_name(wiki: str) -> str:
    return bundled("names").get(wiki, wiki)


def parse_wikis(names: str | Iterable[str], only_known: bool = False) -> list[str]:
    """Distinct wikis, by code or language, from a list or a string; `default` and `all` expand."""
    entries = re.split(r"[,;\n]", (names if isinstance(names, str) else ",".join(names)).lower())
    words = (word for e in entries for word in ([e] if e.strip() in _by_language() else e.split()))
    wikis: list[str] = []
    wrong = []
    for name in dict.fromkeys(words):
        wiki = database_name(name) or _by_language().get(name.strip())
        if name in {"default", "all"}:
            wikis += wikis_in(name)
        elif wiki and (wiki in _known_wikis() or not only_known):
            wikis.append(wiki)
        else:
            wrong.append(name)
    if wrong:
        more = [f"Nor are {len(wrong) - _NAMED_MISTAKES} more."] * (len(wrong) > _NAMED_MISTAKES)
        raise SecalignError("\n".join([*map(str, map(not_a_wiki, wrong[:_NAMED_MISTAKES])), *more]))
    return list(dict.fromkeys(wikis))


def subdomain(wiki: str) -> str:
    return "be-tarask" if wiki == "be_x_oldwiki" else wiki.removesuffix("wiki").replace("_", "-")


def cx_code(wiki: str) -> str:
    return _CX_CODES.get(wiki) or subdomain(wiki)


def precision_in_2022(source: str, target: str) -> float | None:
    return bundled("precision_2022").get(source, {}).get(target)
