"""Comparing articles: one large pair, and `match` on copies of real articles at two sizes."""

import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.speed.measure import measure
from secalign import Alignments
from secalign.store.wikitexts import FILE, Wikitexts, wikitexts_of
from secalign.store.workdir import Workdir

TARGET, PAIRS = "kkwiki", (3_000, 12_000)
_LARGE = 100_000


def _kept(work: Path, wiki: str) -> Path:
    workdir = Workdir(work)
    return wikitexts_of(workdir, workdir.latest_extraction(wiki, None, range(99))).path


def one_pair(work: Path, out: Path) -> list[dict[str, Any]]:
    """The slowest of the first ten pairs whose articles are both that large."""
    ours, theirs = (Wikitexts(_kept(work, wiki)) for wiki in ("enwiki", "frwiki"))
    pairs = (
        [side.article(item)[1] for side in (ours, theirs)] for item in theirs.with_text().tolist()
    )
    large = [pair for pair in pairs if all(_LARGE <= len(text) < 1.3 * _LARGE for text in pair)]
    seconds = []
    with Alignments(out) as alignments:
        for pair in large[:11]:
            started = time.perf_counter()
            alignments.compare(*pair, "en", "fr")
            seconds.append(time.perf_counter() - started)
    return [
        {
            "Loading and the first pair": f"{seconds[0]:.1f} s",
            "Slowest of the next": f"{max(seconds[1:]):.2f} s",
        }
    ]


def whole_wikis(work: Path, out: Path, folder: Path) -> list[dict[str, Any]]:
    """The kept wikitext of two wikis is replaced by copies of the articles that they share."""
    rows = []
    for wanted in PAIRS:
        shutil.rmtree(folder, ignore_errors=True)
        for wiki in ("enwiki", TARGET):
            for stage in ("extract", "read"):
                shutil.copytree(
                    work / "artifacts" / stage / wiki, folder / "artifacts" / stage / wiki
                )
        size = _copy_articles(work, folder, wanted)
        line = "--from", "en", "--to", TARGET, "--workdir", folder, "--out", out
        run = measure("secalign", "match", *line, "--save", folder / "matches.parquet")
        rows.append(
            {
                "Article pairs": f"{wanted:,}",
                "Mean size of a pair": f"{size / wanted / 1000:.0f} kB",
                "Pairs a core-second": f"{wanted / run.core_seconds:.0f}",
                "Largest process": f"{run.largest_gb:.2f} GB",
            }
        )
    return rows


def _copy_articles(work: Path, folder: Path, wanted: int) -> int:
    workdir, size = Workdir(folder), 0
    sides = [Wikitexts(_kept(work, wiki)) for wiki in ("enwiki", TARGET)]
    shared = sorted(set(sides[0].with_text().tolist()) & set(sides[1].with_text().tolist()))
    for wiki, side in zip(("enwiki", TARGET), sides, strict=True):
        artifact = wikitexts_of(workdir, workdir.latest_extraction(wiki, None, range(99)))
        artifact.discard()
        with artifact.build(folder) as draft:
            shutil.copyfile(side.path, draft.path / FILE)
            with closing(sqlite3.connect(draft.path / FILE)) as db, db:
                copy = (
                    "INSERT INTO articles SELECT ?, title, size, text FROM articles WHERE item = ?"
                )
                originals = (shared[n % len(shared)] for n in range(wanted))
                db.executemany(copy, zip(count(10**9), originals))
                db.execute("DELETE FROM articles WHERE item < ?", [10**9])
                size += db.execute("SELECT sum(size) FROM articles").fetchone()[0]
    return size
