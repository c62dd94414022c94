"""Section titles that people translated with the Content Translation tool (CX)."""

import gzip
import re
import zlib
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from pathlib import Path
from typing import Any, BinaryIO

import ijson

from secalign.errors import DumpError, DumpNotReadyError
from secalign.wikimedia.mirror import Mirror
from secalign.wikimedia.snapshots import DumpFile
from secalign.wikimedia.wikis import database_name

_FOLDER = "other/contenttranslation"
_CORPUS = re.compile(r"cx-corpora\.([a-z_-]+)2([a-z_-]+)\.html\.json\.gz")
_ARTICLE_TITLE_UNIT = "mwcx-source-title"
_HEADINGS = "h2", "h3", "h4"  # those that cxserver reads
_STRUCTURE = re.compile(rb'("(?:[^"\\]++|\\.)*+")|(\[)[\s,]++|,[\s,]*+(?=\])|(,)[\s,]++', re.S)
_WHOLE_STRINGS = re.compile(rb'(?:[\s,\[]*+(?:"(?:[^"\\]++|\\.)*+"|[^"\s,\[]++))*+', re.S)


def find_corpora(
    mirror: Mirror, sources: Sequence[str], targets: Sequence[str], before: str = "9"
) -> list[DumpFile]:
    """Every corpus of the latest complete date that may hold one of these directions.

    No marker says that a date is complete. The catch-all `_2_` corpus is taken as one, and where
    no date has it, the latest date with any corpus is used.
    """
    dates = [
        name for name in mirror.names(_FOLDER) if re.fullmatch(r"\d{8}", name) and name < before
    ]
    chosen: tuple[str, list[re.Match[str]]] | None = None
    for date in reversed(dates):
        corpora = list(filter(None, map(_CORPUS.fullmatch, mirror.names(f"{_FOLDER}/{date}"))))
        complete = any(corpus.groups() == ("_", "_") for corpus in corpora)
        if complete or (corpora and not chosen):
            chosen = date, corpora
        if complete:
            break
    if not chosen:
        raise DumpNotReadyError(
            f"{mirror.locate(_FOLDER)} holds no Content Translation corpora. "
            "Choose another --dumps, or give a labels file."
        )
    date, corpora = chosen
    return [
        DumpFile(
            name=f"{date}-{corpus[0]}", location=mirror.locate(f"{_FOLDER}/{date}/{corpus[0]}")
        )
        for corpus in corpora
        if (corpus[1] == "_" or database_name(corpus[1]) in sources)
        and (corpus[2] == "_" or database_name(corpus[2]) in targets)
    ]


def read_translations(path: Path) -> Iterator[tuple[str, str, str, str]]:
    """(source wiki, target wiki, source title, target title) for each translated heading."""
    try:
        with gzip.open(path, "rb") as file:
            for unit in ijson.items(_WithoutStrayCommas(file), "item"):  # type: ignore[arg-type]
                if translation := isinstance(unit, dict) and _translation(unit):
                    yield translation
    except (gzip.BadGzipFile, EOFError, zlib.error, ijson.JSONError) as error:
        cause = str(error).partition("\n")[0]
        raise DumpError(f"{path} can't be read: {cause}. Delete it and run again.") from error


def _translation(unit: dict[str, Any]) -> tuple[str, str, str, str] | None:
    if str(unit.get("id")).endswith(_ARTICLE_TITLE_UNIT):
        return None
    source, target = _heading(unit.get("source")), _heading(unit.get("target"))
    if not source or not target:
        return None
    source_wiki = database_name(str(unit.get("sourceLanguage")))
    target_wiki = database_name(str(unit.get("targetLanguage")))
    return (source_wiki, target_wiki, source, target) if source_wiki and target_wiki else None


def _heading(side: dict[str, Any] | None) -> str:
    content = (side or {}).get("content") or ""
    if not any(f"<{tag}" in content for tag in _HEADINGS):
        return ""
    reader = _HeadingText()
    reader.feed(content)
    return " ".join(reader.text.split())


class _HeadingText(HTMLParser):
    """The text of the first heading, without its footnote marks and styles."""

    def __init__(self) -> None:
        super().__init__()
        self.text, self._inside, self._in_footnote = "", False, False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _HEADINGS:
            self._inside = not self.text
        elif tag == "sup":
            self._in_footnote = any("ref" in (value or "") for _, value in attrs)

    def handle_endtag(self, tag: str) -> None:
        self._inside &= tag not in _HEADINGS
        self._in_footnote &= tag != "sup"

    def handle_data(self, data: str) -> None:
        if self._inside and not self._in_footnote and not self.cdata_elem:
            self.text += data


class _WithoutStrayCommas:
    """Empty translations have left commas with nothing between them in published corpora."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._held = file, b""

    def read(self, size: int) -> bytes:
        ready = b""
        while size and not ready:
            chunk = self._file.read(2**20)
            text = self._held + chunk
            # Hold back an unfinished string, and commas whose successor is not yet known.
            whole = _WHOLE_STRINGS.match(text)
            cut = whole.end() if chunk and whole else len(text)
            ready, self._held = text[:cut], text[cut:]
            if not chunk:
                break
        return _STRUCTURE.sub(rb"\1\2\3", ready)
