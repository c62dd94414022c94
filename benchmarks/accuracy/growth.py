"""enwiki grown without new evidence: its outlines are repeated in articles that have no sibling."""

import re
from collections.abc import Iterator
from typing import Any

from benchmarks.mirrors import read_pages
from secalign.demo.dumps import SamplePage, write_dump
from secalign.pipeline.runner import run_to
from secalign.release.database import Database
from secalign.release.schema import CONFIDENT
from secalign.runtime.context import Context
from secalign.runtime.downloads import find_dumps
from secalign.runtime.selection import Selection

SMALL_WIKIS = ["extwiki", "frpwiki", "ganwiki", "gdwiki", "mwlwiki", "ruewiki"]
HUBS = ["enwiki", "frwiki", "ruwiki"]


def grown(pages: list[SamplePage], times: int) -> Iterator[SamplePage]:
    yield from pages
    outlines = ["\n".join(re.findall(r"(?m)^=.*", page.text)) for page in pages]
    for number, outline in enumerate(list(filter(None, outlines)) * (times - 1)):
        yield SamplePage(f"Copy {number}", outline, 10**10 + number)


def confident_answers(context: Context) -> Iterator[dict[str, Any]]:
    root = context.workdir.root / "grown"
    dumps = {dump.wiki: dump for dump in find_dumps(context, [*HUBS, *SMALL_WIKIS])}
    selection = Selection(["enwiki"], SMALL_WIKIS), Selection(SMALL_WIKIS, ["enwiki"])
    for times in (1, 10, 100):
        folder = root / str(times)
        for wiki, dump in dumps.items():
            if not list((folder / wiki).glob("*/dumpstatus.json")):
                pages = read_pages(dump)
                write_dump(
                    folder, wiki, dump.snapshot, grown(pages, times if wiki == "enwiki" else 1)
                )
        own = context.with_settings(
            dumps=str(folder), out=folder / "out", hubs=",".join(HUBS), model="shipped", force=True
        )
        row: dict[str, Any] = {"enwiki's size": f"{times} ×"}
        for name, chosen in zip(("From enwiki", "Into enwiki"), selection, strict=True):
            run_to(own, chosen)
            sql = "SELECT count(*) FROM alignments WHERE probability > ?"
            databases = (Database(folder / f"out/{wiki}.sqlite") for wiki in chosen.sources)
            row[name] = f"{sum(database.one(sql, CONFIDENT) for database in databases):,}"
        yield row
