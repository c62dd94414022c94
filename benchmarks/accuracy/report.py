"""Whether the report's estimate follows judged precision, on real wikis and on spoiled copies.

A copy takes the name of a wiki that the mirror lacks. report.tsv has verdicts on the enciphered.
"""

import csv
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.mirrors import read_pages
from secalign.demo.dumps import SamplePage, write_dump
from secalign.learning.labels.judged import FIT, OF_WIKIS, rows_of
from secalign.learning.report_estimate import estimate, fit_weights
from secalign.methods.hub.choice import MAX_HUBS, PREFERRED
from secalign.pipeline.runner import run_to
from secalign.release.folder import Folder
from secalign.release.rating import RATINGS, Entry
from secalign.release.reporting import read_report
from secalign.runtime.downloads import find_dumps
from secalign.runtime.selection import Selection
from secalign.stages.directions import direction
from secalign.stages.report.figures import SAMPLED, Firsts, listed_answers
from secalign.stages.stage import Run
from secalign.wikitext.spelling import fold

Pages = list[SamplePage]
_TESTED = 100


def _cipher(text: str) -> str:
    """Into Linear A, which the encoder lacks."""
    return re.sub(r"[^\W\d_]", lambda letter: chr(0x10600 + ord(letter[0].lower()[0]) % 293), text)


def _enciphered(pages: Pages) -> Pages:
    heading = re.compile(r"(?m)^==[^<{\[&\n]*$")
    return [page._replace(text=heading.sub(lambda m: _cipher(m[0]), page.text)) for page in pages]


def _thinned(pages: Pages) -> Pages:
    return [page for n, page in enumerate(pages) if n % 4 == 0 or not page.text]


def _shuffled(pages: Pages) -> Pages:
    own = [page.item for page in pages if page.text]
    random.Random(0).shuffle(own)
    return [page._replace(item=own.pop() if page.text else page.item) for page in pages]


SPOILS: dict[str, Callable[[Pages], Pages]] = {
    "enciphered": _enciphered,
    "thinned": _thinned,
    "shuffled items": _shuffled,
}
ORIGINALS = "gdwiki", "mwlwiki", "kkwiki", "kawiki"
_NAMES = [f"{code}wiki" for code in "br co cy eo eu fo fy ga gl ia io lb".split()]
COPIES = dict(zip(_NAMES, ((wiki, how) for wiki in ORIGINALS for how in SPOILS), strict=True))


def _entries(run: Run) -> dict[str, Entry]:
    """Each with more answers than its sample."""
    entries = read_report(Folder(run.settings.out))
    for wiki, entry in entries.items():
        way, scores = (
            direction(run, entry["hub"], wiki),
            run.artifact("score", entry["hub"], wiki).path,
        )
        threshold = run.require_model().safe_threshold
        drawn = listed_answers(*way.wikis(), Firsts(scores), threshold, SAMPLED + _TESTED)["sample"]
        entry["tested"] = drawn[SAMPLED:]
    return entries


def reports(run: Run) -> dict[tuple[str, str], Entry]:
    """By wiki and spoil. An enciphered copy's answers are deciphered."""
    context, real = run.context, _entries(run)
    root, mirror = context.workdir.root / "spoiled", Path(context.settings.dumps or "")
    hubs, plain = [wiki for wiki in PREFERRED if wiki in real][:MAX_HUBS], {}
    for dump in find_dumps(context, ORIGINALS):
        pages = read_pages(dump)
        titles = (t.strip("= \t") for page in pages for t in re.findall(r"(?m)^==.*", page.text))
        plain[dump.wiki] = {fold(_cipher(title)): title for title in titles}
        for name, (original, how) in COPIES.items():
            if original == dump.wiki and not (root / name).exists():
                write_dump(root, name, dump.snapshot, SPOILS[how](pages))
    for path in (path for hub in hubs for path in (hub, f"other/mediawiki_content_current/{hub}")):
        if (mirror / path).exists() and not (root / path).exists():
            (root / path).symlink_to(mirror / path)
    spoiled = context.with_settings(dumps=str(root), out=root / "out", hubs=",".join(hubs))
    copies = run_to(spoiled, Selection.parse(list(COPIES), hubs[:1]), "report")
    found = {(wiki, ""): entry for wiki, entry in real.items()}
    for name, entry in _entries(copies).items():
        if name in COPIES:
            for row in entry["sample"] + entry["tested"]:
                row["target"] = plain[COPIES[name][0]].get(fold(row["target"]), row["target"])
            found[COPIES[name]] = entry
    return found


def _verdicts() -> dict[tuple[str, str, str], bool]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file, delimiter="\t"))[2:]
    return {(wiki, source, fold(target)): said == "1" for wiki, source, target, said in rows}


def figures(entries: dict[tuple[str, str], Entry]) -> Iterator[dict[str, Any]]:
    """Only the enciphered copies' answers are judged."""
    said, fitted_to = _verdicts(), rows_of(OF_WIKIS, FIT)
    for how in ("", *SPOILS):
        own = {wiki: entry for (wiki, kind), entry in entries.items() if kind == how}
        unseen = [
            estimate(
                fit_weights([row for row in fitted_to if row["wiki"] != wiki]),
                entry["mean_probability"],
                entry["encoder_fit"],
            )
            for wiki, entry in own.items()
        ]
        precision = [
            np.mean([said[key] for key in _asked(wiki, entry) if key in said])
            for wiki, entry in own.items()
            if how == "enciphered"
        ]
        ratings = Counter(entry["verdict"] for entry in own.values())
        yield {
            "Wikis": how.capitalize() or "As they are",
            "Estimate": f"{np.mean(unseen):.0%}",
            "Judged": f"{np.mean(precision):.0%}" if precision else "",
        } | {rating.capitalize(): ratings[rating] for rating in RATINGS}


def _asked(wiki: str, entry: Entry) -> list[tuple[str, str, str]]:
    return [(wiki, row["source"], fold(row["target"])) for row in entry["sample"] + entry["tested"]]
