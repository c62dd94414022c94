"""Find a wiki's complete snapshot: its article text, and the table of its Wikidata items."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from secalign.errors import DumpError, DumpNotReadyError
from secalign.wikimedia.mirror import Mirror

_EXPORTS = "other/mediawiki_content_current"
_CHECKSUM_LINE = re.compile(r"([0-9a-fA-F]{64}) [ *]?(?:\./)?(.+)")
_FILE_NAME = re.compile(r"\w[\w.-]*")


class DumpFile(BaseModel, frozen=True):
    name: str
    location: str  # a URL, or a file that is read in place
    size: int | None = None
    algorithm: str = "sha256"
    digest: str | None = None


class Dump(BaseModel, frozen=True):
    wiki: str
    snapshot: str  # YYYY-MM
    pages: list[DumpFile]
    items: DumpFile | None

    @property
    def files(self) -> list[DumpFile]:
        return [*self.pages, self.items] if self.items else self.pages


def find_dump(mirror: Mirror, wiki: str, month: str | None, with_items: bool = True) -> Dump:
    """The month asked for, else the latest month for which everything needed is complete."""
    runs = [name for name in mirror.names(wiki) if re.fullmatch(r"\d{8}", name)]
    exports = mirror.names(f"{_EXPORTS}/{wiki}")
    exports = [name for name in exports if re.fullmatch(r"\d{4}-\d\d-\d\d", name)]
    months = sorted({_month(date) for date in runs + exports}, reverse=True)
    lacking = []
    for candidate in [month] if month else months:
        jobs = _Jobs(mirror, wiki, [run for run in runs if _month(run) == candidate])
        dates = [date for date in exports if _month(date) == candidate]
        pages = _export_files(mirror, wiki, dates) or jobs.files(
            ("articlesmultistreamdump", "articlesmultistreamdumprecombine"), ".xml"
        )
        items = jobs.files(("pagepropstable",), "page_props") if with_items else []
        if pages and (items or not with_items):
            return Dump(wiki=wiki, snapshot=candidate, pages=pages, items=next(iter(items), None))
        lacking.append(f"{candidate} lacks {'page_props' if pages else 'finished article text'}")
    raise DumpNotReadyError(
        f"{wiki} has no complete {month + ' ' if month else ''}dump at {mirror.root} "
        f"({'; '.join(lacking[:3]) or 'no folder for it'}; months listed: "
        f"{', '.join(months) or 'none'}). Wait for it, or choose another --snapshot or --dumps."
    )


def _month(date: str) -> str:
    digits = date.replace("-", "")
    return f"{digits[:4]}-{digits[4:6]}"


def _export_files(mirror: Mirror, wiki: str, dates: list[str]) -> list[DumpFile]:
    for date in dates:
        folder = f"{_EXPORTS}/{wiki}/{date}/xml/bzip2"
        listing = f"{folder}/SHA256SUMS"  # written last, so it marks the export complete
        lines = (mirror.read(listing) or b"").decode(errors="replace").splitlines()
        files = {}
        for line in filter(str.strip, lines):
            if not (entry := _CHECKSUM_LINE.fullmatch(line.strip())):
                raise _bad_listing(mirror, listing, f"the line {line[:60]!r}")
            name = _safe_name(mirror, listing, entry[2])
            if name.endswith((".xml.bz2", ".xml")):
                location = mirror.locate(f"{folder}/{name}")
                files[name] = DumpFile(name=name, location=location, digest=entry[1].lower())
        if files:
            return [files[name] for name in sorted(files)]
    return []


class _Jobs:
    """The jobs of one month's legacy runs. The earliest run that finished a job supplies it."""

    def __init__(self, mirror: Mirror, wiki: str, runs: list[str]) -> None:
        self._mirror = mirror
        self._folders = [f"{wiki}/{run}" for run in runs]
        self._statuses: dict[str, Any] = {}

    def files(self, jobs: tuple[str, ...], infix: str) -> list[DumpFile]:
        for folder in self._folders:
            for job in jobs:
                if files := list(self._finished(folder, job, infix)):
                    return files
        return []

    def _finished(self, folder: str, job: str, infix: str) -> Iterator[DumpFile]:
        listing = f"{folder}/dumpstatus.json"
        try:
            if folder not in self._statuses:
                content = self._mirror.read(listing)
                self._statuses[folder] = json.loads(content)["jobs"] if content else {}
            status = self._statuses[folder].get(job, {})
            files = status.get("files") or {} if status.get("status") == "done" else {}
            for name, facts in sorted(files.items()):
                if infix in _safe_name(self._mirror, listing, name):
                    algorithm = "sha1" if facts.get("sha1") else "md5"
                    yield DumpFile(
                        name=name,
                        location=self._mirror.locate(f"{folder}/{name}"),
                        size=facts.get("size"),
                        algorithm=algorithm,
                        digest=facts.get(algorithm),
                    )
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise _bad_listing(self._mirror, listing, "something other than a job list") from error


def _safe_name(mirror: Mirror, listing: str, name: str) -> str:
    if not _FILE_NAME.fullmatch(name):
        raise _bad_listing(mirror, listing, f"{name!r}, which is not a file in its folder")
    return name


def _bad_listing(mirror: Mirror, listing: str, what: str) -> DumpError:
    return DumpError(f"{mirror.locate(listing)} holds {what}. Try again later, or another mirror.")
