"""Time lookups and `diff` on invented databases of 10 million rows, for the docs' tables."""

import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks.report import Report
from benchmarks.speed.measure import measure
from secalign import Alignments
from secalign.release import schema
from secalign.wikitext.spelling import fold

SOURCES = 1_000_000
OPENINGS = ["", "", "", "History of ", "List of ", "The ", "Early "]  # crowded parts of the index


_RANKS = "(VALUES (1), (2), (3), (4), (5))"
ROWS = f"""INSERT INTO _sources(title, folded, count) SELECT title, folded, 1 FROM drawn;
    INSERT INTO _targets(title) SELECT folded FROM drawn;
    INSERT INTO _wikis SELECT rowid, target_language, 'enwiki' FROM targets;
    INSERT INTO _rows(wiki, source, rank, target, probability)
    SELECT w.id, s.id, column1, 1 + (s.id * (7919 + column1) + {{shift}}) % {SOURCES}, 1.0 / column1
    FROM _wikis AS w CROSS JOIN _sources AS s CROSS JOIN {_RANKS};"""


def write_database(path: Path, titles: list[str], shift: int) -> None:
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            f"""PRAGMA journal_mode = OFF; PRAGMA cache_size = -500000; {schema.TABLES}
                INSERT INTO targets(target_language) VALUES ('eswiki'), ('frwiki');
                CREATE TEMP TABLE drawn(title, folded);"""
        )
        db.executemany("INSERT INTO drawn VALUES (?, ?)", ((t, fold(t)) for t in titles))
        words = {word for title in titles for word in title.lower().split()}
        db.executemany("INSERT INTO _words VALUES (?)", zip(words))
        db.executescript(ROWS.format(shift=shift) + schema.INDEXES)


def milliseconds(find: Callable[[str], object], titles: list[str]) -> list[float]:
    times = []
    for title in titles:
        began = time.perf_counter()
        if not find(title):
            sys.exit(f"{title!r} was not found.")
        times.append(1000 * (time.perf_counter() - began))
    return times


def time_lookups(out: Path, asked: list[str], typos: list[str]) -> dict[str, list[float]]:
    command = [sys.executable, "-m", "secalign", "lookup", "--from", "en", "--to", "fr"]

    def as_command(title: str) -> object:
        return subprocess.run([*command, "--out", out, title], capture_output=True).stdout

    with Alignments(out) as alignments:
        in_process = partial(alignments.lookup, source="en", target="fr")
        return {
            "Exact": milliseconds(in_process, asked),
            "Other case and spacing": milliseconds(in_process, [f" {t.upper()}" for t in asked]),
            "One typo": milliseconds(in_process, typos),
            "`secalign lookup` with a typo, as a command": milliseconds(as_command, typos[:20]),
        }


def main() -> None:
    rng = random.Random(0)
    words = [
        "".join(rng.choices("eeetttaaooiinnsshrdlcumwfgypbvk", k=rng.randint(4, 9)))
        for _ in range(30_000)
    ]
    drawn = (
        rng.choice(OPENINGS) + " ".join(rng.choices(words, k=2)) for _ in range(SOURCES + 5000)
    )
    titles = sorted(list(dict.fromkeys(drawn))[:SOURCES])
    asked = rng.sample(titles, 300)
    typos = [t[: (at := rng.randrange(len(t)))] + "x" + t[at + 1 :] for t in asked]
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old"), Path(folder, "new")
        for shift, out in enumerate((old, new)):
            write_database(out / "enwiki.sqlite", titles, shift)
        rows = [
            {
                "Lookup": kind,
                "Median": f"{median(times):.2f}",
                "95th percentile": f"{quantiles(times, n=20)[-1]:.2f}",
            }
            for kind, times in time_lookups(new, asked, typos).items()
        ]
        run = measure("secalign", "diff", old, new)
    figures = {"Time": f"{run.seconds:.0f} s", "Memory": f"{1000 * run.largest_gb:.0f} MB"}
    Report(Path("docs/releases.md")).table("diff", [{"Rows on each side": "10 million"} | figures])
    Report(Path("docs/using.md")).table("lookup", rows)


main()
