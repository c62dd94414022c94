"""A list of gaps as a table: for spreadsheets, programs, or a page of a wiki."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import TextIO

from secalign.release.gap_lists import Gap, GapList
from secalign.sheets import write_table
from secalign.wikimedia.wikis import subdomain

_NO_ANCHOR = re.compile(r"[<>\[\]{}|]")  # would make a link invalid, even as entities


def _write_json(file: TextIO, found: GapList) -> None:
    print(json.dumps(asdict(found)["gaps"], ensure_ascii=False, indent=2), file=file)


def _write_tsv(file: TextIO, found: GapList) -> None:
    rows = ((asdict(gap) | {"sources": " ".join(gap.sources)}).values() for gap in found.gaps)
    write_table(file, [[field.name for field in fields(Gap)], *rows])


def _write_wikitable(file: TextIO, found: GapList) -> None:
    target = subdomain(found.target_language)
    file.write('{| class="wikitable sortable"\n')
    file.write("! Article !! Section !! Suggested title !! Bytes !! Other wikis with it !! Sure\n")
    for gap in found.gaps:
        here, there, section = map(_as_text, (gap.target_article, gap.article, gap.section))
        anchor = "" if _NO_ANCHOR.search(gap.section) else f"#{section}"
        cells = (
            f"[[:{target}:{here}|{here}]]",
            f"[[:{subdomain(gap.source_language)}:{there}{anchor}|{section}]]",
            _as_text(gap.suggestion or ""),
            gap.size,
            f"{gap.wikis} of {gap.wikis_with_article}",
            f"{gap.confidence:.0%}",
        )
        file.write(f"|-\n| {' || '.join(map(str, cells))}\n")
    file.write("|}\n")


def _as_text(title: str) -> str:
    return re.sub(r"[&<>\[\]{}|'~_!=:]", lambda sign: f"&#{ord(sign[0])};", title)


FORMATS: dict[str, Callable[[TextIO, GapList], None]] = {
    "tsv": _write_tsv,
    "json": _write_json,
    "wikitable": _write_wikitable,
}
