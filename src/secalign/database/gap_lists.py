"""Lists of sections worth translating: their formats, and those kept with the databases."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import TextIO

from secalign.errors import NotFoundError, SecalignError
from secalign.scratch import replacing
from secalign.sheets import write_table
from secalign.wikimedia.wikis import subdomain

FORMAT_VERSION = 3
ALL = "all"  # in place of a list's sources
DEFAULT_GAPS, MAX_GAPS = 100, 5_000
_NO_ANCHOR = re.compile(r"[<>\[\]{}|]")  # would make a link invalid, even as entities


@dataclass(frozen=True)
class Gap:
    article: str
    target_article: str
    item: str
    section: str
    suggestion: str | None
    probability: float | None  # of the suggestion
    corrected: bool
    size: int  # bytes of wikitext, with subsections
    prose: int  # those of them in paragraphs
    wikis: int  # other wikis whose article has such a section
    wikis_with_article: int
    confidence: float  # that the target article lacks it
    score: float
    source_language: str  # of `article` and `section`
    sources: list[str]  # those of the list's whose article has the topic
    topic: int | None = None
    suggested_by: str | None = None  # pair, topic, hubs or page title
    rendered_section: str | None = None  # as Section Translation takes it, where that is certain


@dataclass(frozen=True)
class GapList:
    source_language: str  # a wiki, several joined by +, or ALL
    target_language: str
    snapshots: dict[str, str]
    gaps: list[Gap]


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


def _folder(location: Path) -> Path:
    return (location.parent if location.is_file() else location) / "gaps"


def save_gaps(location: Path, found: GapList) -> None:
    name = f"{found.source_language}-{found.target_language}.json"
    with replacing(_folder(location) / name) as draft:
        write_gaps(draft, found)


def write_gaps(path: Path, found: GapList) -> None:
    content = {"format": FORMAT_VERSION} | asdict(found)
    path.write_text(json.dumps(content, ensure_ascii=False), "utf-8")


def saved_pairs(location: Path) -> list[list[str]]:
    return [path.stem.split("-") for path in sorted(_folder(location).glob("*-*wiki.json"))]


def read_gaps(location: Path, source: str, target: str) -> GapList:
    path = _folder(location) / f"{source}-{target}.json"
    command = f"secalign gaps --from {source.replace('+', ',')} --to {target} --save"
    if not path.is_file():
        raise NotFoundError(f"This pair has no list of gaps yet. Make one with: {command}")
    return load_gaps(path, f"Make it again with: {command}")


def load_gaps(path: Path, remedy: str) -> GapList:
    try:
        stored = json.loads(path.read_bytes())
        if stored.pop("format") > FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade to read it.")
        wiki = stored["source_language"]  # format 1 had one for all rows
        gaps = [Gap(**{"source_language": wiki, "sources": [wiki]} | gap) for gap in stored["gaps"]]
        return GapList(**stored | {"gaps": gaps})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SecalignError(f"{path} is damaged. {remedy}") from error
