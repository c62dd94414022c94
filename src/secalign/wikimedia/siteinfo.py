"""A wiki's title rules, from the bundled table and from what its dumps say."""

import gzip
import json
import re
import zlib
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from secalign.errors import DumpError
from secalign.wikimedia.wikis import bundled, cx_code, subdomain, wikis_in
from secalign.wikitext.links import Site

_CASE_SENSITIVE = {"jbo", "pwn", "szy", "tay", "tok"}
_DOTTED_CAPITAL_I = {"az", "kaa", "kk", "tr"}
_CONVERTS_SCRIPT = set("ban crh gan iu kk ku mni sh shi sr tg tly uz wuu zgh zh".split())
# The bundled table doesn't say which namespace is which. A dump's header does.
_CATEGORY = re.compile(
    r"(?:[kc]at[eéèiaė]+[gkq]|кат[еэ]г|κατηγ)\S*|"
    + "|".join(bundled("categories")["names"].casefold().split("|"))
)


@lru_cache(maxsize=2**9)
def bundled_site(wiki: str) -> Site:
    table = bundled("prefixes")
    names = "|".join([table["everywhere"], table["namespaces"].get(wiki, "")]).split("|")
    languages = [name(other) for other in wikis_in("all") for name in (subdomain, cx_code)]
    language = subdomain(wiki)
    own_names = _prefixes(table["namespaces"].get(wiki, "").split("|"))
    categories = {name for name in own_names if _CATEGORY.fullmatch(name)}
    return Site(
        wiki,
        unshown_prefixes=_prefixes(["category", "file", "image", *categories, *languages]),
        knows_categories=bool(categories) or not own_names or wiki == "enwiki",
        foreign_prefixes=_prefixes([*names, *languages]),
        own_prefixes=_prefixes([language, cx_code(wiki), "w" if wiki == "enwiki" else ""]),
        capitalises=language not in _CASE_SENSITIVE,
        dotted_capital_i=language in _DOTTED_CAPITAL_I,
        converts_script=language in _CONVERTS_SCRIPT,
    )


def configured_site(
    wiki: str, prefixes: Iterable[str], case: str | None, category: str | None
) -> Site:
    """The bundled rules, with the prefixes and the `case` setting that the wiki itself gives."""
    site = bundled_site(wiki)
    return replace(
        site,
        foreign_prefixes=site.foreign_prefixes | _prefixes(prefixes),
        unshown_prefixes=site.unshown_prefixes | _prefixes([category or ""]),
        knows_categories=site.knows_categories or bool(category),
        capitalises=site.capitalises if case is None else case == "first-letter",
    )


def read_siteinfo(path: Path, wiki: str) -> Site:
    """From a dump's `siteinfo-namespaces.json.gz`, or an API reply in format 1 or 2."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            content = file.read()
        if content.lstrip().startswith(b"<"):
            raise ValueError("it holds an HTML page")
        query = json.loads(content)["query"]
        namespaces = list(query["namespaces"].values())
    except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise DumpError(f"{path} is not siteinfo JSON ({error}). Download it again.") from error
    described = query.get("general", {}).get("wikiid", wiki)
    if described != wiki:
        raise DumpError(f"{path} describes {described}, not {wiki}. Use {wiki}'s own siteinfo.")
    entries = [*namespaces, *query.get("namespacealiases", []), *query.get("interwikimap", [])]
    fields = ("*", "name", "canonical", "alias", "prefix")
    prefixes = [entry.get(field, "") for entry in entries for field in fields]
    articles, categories = (query["namespaces"].get(number, {}) for number in ("0", "14"))
    category = categories.get("name") or categories.get("*")
    return configured_site(wiki, prefixes, articles.get("case"), category)


def _prefixes(names: Iterable[str]) -> frozenset[str]:
    return frozenset(name.replace("_", " ").casefold() for name in names if name)
