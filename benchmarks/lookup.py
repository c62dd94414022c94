"""Time lookups in an invented database of 10 million rows, and rewrite the table in the docs."""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from statistics import median, quantiles

from benchmarks.report import Report
from secalign import Alignments
from secalign.results import schema
from secalign.wikitext.spelling import fold

SOURCES = 1_000_000
OPENINGS = ["", "", "", "History of ", "List of ", "The ", "Early "]  # crowded parts of the index


def write_database(path: Path, titles: list[str]) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000;" + schema.TABLES)
        db.executemany("INSERT INTO sources VALUES (?, ?, 1)", ((t, fold(t)) for t in titles))
        db.executescript(
            """INSERT INTO targets(target_language) VALUES ('eswiki'), ('frwiki');
               INSERT INTO alignments
               SELECT title, folded || column1, 'enwiki', target_language, 1.0 / column1, column1
               FROM targets CROSS JOIN sources CROSS JOIN (VALUES (1), (2), (3), (4), (5));"""
            + schema.INDEXES
        )


def milliseconds(find: Callable[[str], object], titles: list[str]) -> list[float]:
    times = []
    for title in titles:
        began = time.perf_counter()
        if not find(title):
            sys.exit(f"{title!r} was not found.")
        times.append(1000 * (time.perf_counter() - began))
    return times


def main() -> None:
    chance = random.Random(0)
    words = [
        "".join(chance.choices("eeetttaaooiinnsshrdlcumwfgypbvk", k=chance.randint(4, 9)))
        for _ in range(30_000)
    ]
    drawn = (
        chance.choice(OPENINGS) + " ".join(chance.choices(words, k=2))
        for _ in range(SOURCES + 5000)
    )
    titles = sorted(list(dict.fromkeys(drawn))[:SOURCES])
    asked = chance.sample(titles, 300)
    typos = [t[: (at := chance.randrange(len(t)))] + "x" + t[at + 1 :] for t in asked]
    with tempfile.TemporaryDirectory() as folder, Alignments(folder) as alignments:
        write_database(Path(folder, "enwiki.sqlite"), titles)
        command = [
            sys.executable,
            "-m",
            "secalign",
            "lookup",
            "--from",
            "en",
            "--to",
            "fr",
            "--out",
            folder,
        ]

        def in_process(title: str) -> object:
            return alignments.lookup(title, "en", "fr")

        def as_command(title: str) -> object:
            return subprocess.run([*command, title], capture_output=True).stdout

        times = {
            "Exact": milliseconds(in_process, asked),
            "Other case and spacing": milliseconds(in_process, [f" {t.upper()}" for t in asked]),
            "One typo": milliseconds(in_process, typos),
            "`secalign lookup` with a typo, as a whole command": milliseconds(
                as_command, typos[:20]
            ),
        }
    rows = [
        {
            "Lookup": name,
            "Median (ms)": f"{median(found):.2f}",
            "95th percentile (ms)": f"{quantiles(found, n=20)[-1]:.2f}",
        }
        for name, found in times.items()
    ]
    Report(Path("docs/using.md")).table("lookup", rows)


main()
