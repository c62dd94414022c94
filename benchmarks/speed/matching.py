"""Comparing articles: one large pair, `match` and `gaps`."""

import shutil
import sqlite3
import time
from contextlib import closing
from itertools import count, product
from pathlib import Path
from typing import Any

from benchmarks.speed.agreement import counted
from benchmarks.speed.measure import measure
from secalign import Alignments
from secalign.store.wikitexts import FILE, Wikitexts, wikitexts_of
from secalign.store.workdir import Workdir

TARGET, GAPS_IN, COPIES = "kkwiki", "mwlwiki", 6_000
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
    """`match` on the articles that two wikis share, and on many copies of them; and `gaps`."""
    shutil.rmtree(folder, ignore_errors=True)
    for wiki, stage in product(("enwiki", TARGET), ("extract", "read")):
        shutil.copytree(work / "artifacts" / stage / wiki, folder / "artifacts" / stage / wiki)
    _copy_articles(work, folder, COPIES)
    runs, match = (
        {},
        ["match", "--from", "en", "--to", TARGET, "--save", folder / "matches.parquet"],
    )
    for stage in ("match", "gaps"):
        shutil.rmtree(work / "artifacts" / stage, ignore_errors=True)
    for name, workdir in (("distinct pairs", work), ("copies of those", folder)):
        run = measure("secalign", *match, "--workdir", workdir, "--out", out)
        runs[f"`match`, {name}"] = run, counted(workdir, "match")["articles"]
    run = measure(
        "secalign", "gaps", "--from", "all", "--to", GAPS_IN, "--workdir", work, "--out", out
    )
    runs["`gaps --from all`"] = run, len(Wikitexts(_kept(work, GAPS_IN)).with_text())
    return [
        {
            "Command": name,
            "Articles": f"{articles:,}",
            "A core-second": f"{articles / run.core_seconds:.0f}",
            "Largest process": f"{run.largest_gb:.2f} GB",
        }
        for name, (run, articles) in runs.items()
    ]


def _copy_articles(work: Path, folder: Path, wanted: int) -> None:
    workdir = Workdir(folder)
    sides = [Wikitexts(_kept(work, wiki)) for wiki in ("enwiki", TARGET)]
    shared = sorted(set(sides[0].with_text().tolist()) & set(sides[1].with_text().tolist()))
    for wiki, side in zip(("enwiki", TARGET), sides, strict=True):
        artifact = wikitexts_of(workdir, workdir.latest_extraction(wiki, None, range(99)))
        artifact.discard()
        with artifact.build(folder) as draft:
            shutil.copyfile(side.path, draft.path / FILE)
            with closing(sqlite3.connect(draft.path / FILE)) as db, db:
                copy = (
                    "INSERT INTO articles(item, title, size, text) "
                    "SELECT ?, title, size, text FROM articles WHERE item = ?"
                )
                originals = (shared[n % len(shared)] for n in range(wanted))
                db.executemany(copy, zip(count(10**9), originals))
                db.execute("DELETE FROM articles WHERE item < ?", [10**9])
