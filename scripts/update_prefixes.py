"""Rebuild the table of link prefixes that `secalign sections` uses when it has no siteinfo.

    python scripts/update_prefixes.py MEDIAWIKI/languages/messages SITEINFO.json.gz...

MediaWiki's language files give the standard namespaces of every language. Siteinfo files add
their own wiki's namespaces, and the interwiki map where they hold one.
"""

import gzip
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from secalign.wikimedia.wikis import cx_code, wikis_in

TABLE = Path(__file__).parents[1] / "src/secalign/wikimedia/data/prefixes.toml"
HEADER = """\
# Link prefixes that lead out of a wiki's articles. Made by scripts/update_prefixes.py from
# MediaWiki's namespace translations (by translatewiki.net's volunteers) and Wikimedia's siteinfo.
"""
ON_MOST_WIKIS = {"Wikipedia", "Wikipedia talk", "WP", "Portal", "Draft", "Module", "TimedText"}


def language_names(messages: Path, code: str, with_fallbacks: bool = True) -> set[str]:
    path = messages / f"Messages{code.strip().replace('-', '_').capitalize()}.php"
    source = path.read_text() if path.exists() else ""
    quoted = r"""(['"])((?:\\.|(?!\1).)+)\1"""
    found = re.findall(rf"NS_\w+\s*=>\s*{quoted}", source)
    found += re.findall(rf"{quoted}\s*=>\s*NS_", source)
    names = {name.replace("\\'", "'") for _, name in found if "$1" not in name and len(name) > 1}
    if with_fallbacks and (fallbacks := re.search(r"^\$fallback = '(.+)';", source, re.M)):
        for fallback in fallbacks[1].split(","):
            names |= language_names(messages, fallback, with_fallbacks=False)
    return {name.replace("_", " ") for name in names}


def main(messages: Path, siteinfos: list[Path]) -> None:
    everywhere = language_names(messages, "en") | ON_MOST_WIKIS | {"Project", "Project talk"}
    names = defaultdict(set, {w: language_names(messages, cx_code(w)) for w in wikis_in("all")})
    for path in siteinfos:
        query = json.loads(gzip.decompress(path.read_bytes()))["query"]
        everywhere |= {entry["prefix"] for entry in query.get("interwikimap", [])}
        for entry in [*query["namespaces"].values(), *query.get("namespacealiases", [])]:
            fields = ("*", "name", "canonical", "alias")
            names[path.name.split("-")[0]] |= {entry[key] for key in fields if entry.get(key)}

    def line(key: str, values: set[str]) -> str:
        return f"{key} = {json.dumps('|'.join(sorted(values)), ensure_ascii=False)}\n"

    local = "".join(line(wiki, names[wiki] - everywhere) for wiki in sorted(names))
    TABLE.write_text(f"{HEADER}{line('everywhere', everywhere)}\n[namespaces]\n{local}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]])
