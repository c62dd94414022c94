"""A list of gaps as a table: for spreadsheets, programs, or a page of a wiki."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields
from typing import TextIO

from secalign.release.gap_lists import Gap, GapList
from secalign.sheets import write_table
from secalign.wikimedia.addresses import translation_url
from secalign.wikimedia.wikis import cx_code, subdomain

HEADERS = "Article,Section,Suggested title,Words,Minutes,References,Translate,Taken by".split(",")
_NO_ANCHOR = re.compile(r"[<>\[\]{}|]")  # would make a link invalid, even as entities


def _write_json(file: TextIO, found: GapList) -> None:
    print(json.dumps(asdict(found)["gaps"], ensure_ascii=False, indent=2), file=file)


def _write_tsv(file: TextIO, found: GapList) -> None:
    rows = ((asdict(gap) | {"sources": " ".join(gap.sources)}).values() for gap in found.gaps)
    write_table(file, [[field.name for field in fields(Gap)], *rows])


def write_wikitable(file: TextIO, found: GapList, headers: Sequence[str] = HEADERS) -> None:
    """For a project page on any wiki. The last column is for whoever takes a task to sign in."""
    target = subdomain(found.target_language)
    file.write('{| class="wikitable sortable"\n')
    file.write(f"! {' !! '.join(map(_as_text, headers))}\n")
    for gap in found.gaps:
        here, there, section = map(_as_text, (gap.target_article, gap.article, gap.section))
        anchor = "" if _NO_ANCHOR.search(gap.section) else f"#{section}"
        parent = f"{_as_text(gap.parent)} › " if gap.parent else ""  # where its link opens
        wikis = gap.source_language, found.target_language
        way = " → ".join(map(cx_code, wikis))
        cells = (
            f"[[:{target}:{here}|{here}]]",
            f"{parent}[[:{subdomain(gap.source_language)}:{there}{anchor}|{section}]]",
            _as_text(gap.suggestion or "") + " (?)" * (gap.suggested_by in ("guess", "page title")),
            *("" if count is None else count for count in (gap.words, gap.minutes, gap.references)),
            f"[{translation_url(*wikis, gap.article, gap.rendered_section)} {way}]",
            "",
        )
        file.write(f"|-\n| {' || '.join(map(str, cells))}\n")
    file.write("|}\n")


def _as_text(title: str) -> str:
    return re.sub(r"[&<>\[\]{}|'~_!=:]", lambda sign: f"&#{ord(sign[0])};", title)


FORMATS: dict[str, Callable[[TextIO, GapList], None]] = {
    "tsv": _write_tsv,
    "json": _write_json,
    "wikitable": write_wikitable,
}
