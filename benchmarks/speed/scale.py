"""Generated wikis: growth, a forecast, and a wiki with enwiki's counts."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.agreement import counted
from benchmarks.speed.large import RealTitles, generate
from benchmarks.speed.measure import Measured, measure
from secalign.store.disk import folder_bytes, format_bytes
from secalign.store.tables import TITLES

Rows = list[dict[str, Any]]

GROWN = {"enwiki": 400_000, "frwiki": 200_000, "ruwiki": 100_000}  # articles
LOW_LIMIT, UNSEEN_LIMIT = 5_000, 20_000  # of titles, so that small wikis have a tail too
UNSEEN = {"enwiki": 250_000, "frwiki": 90_000, "ruwiki": 30_000}
FULL_SIZE = {"enwiki": 7_000_000, "frwiki": 1_000_000, "ruwiki": 20_000}


class Prepared(NamedTuple):
    """A work directory that holds the wikis' extractions and their titles' vectors."""

    work: Path
    line: list[Any]
    extraction: Measured

    def embed(self, method: str) -> Measured:
        return measure("secalign", "embed", *self.line, "--method", method)

    def export(self, method: str) -> Measured:
        return measure(
            "secalign", "run", *self.line, "--method", method, "--out", self.work / method
        )


def prepare(
    folder: Path, articles: dict[str, int], real: RealTitles, max_titles: int = 100_000
) -> Prepared:
    generate(folder / "dumps", articles, real)
    work = folder / "work"
    shutil.rmtree(work, ignore_errors=True)
    line = ["--wikis", ",".join(articles), "--workdir", work, "--dumps", folder / "dumps"]
    extraction = measure("secalign", "extract", *line)
    real.fill_store(work, list(articles), max_titles=max_titles)
    return Prepared(work, [*line, "--max-titles", max_titles], extraction)


def growth(folder: Path, real: RealTitles) -> Rows:
    rows, seconds = [], []
    for part in (10, 1):
        articles = {wiki: count // part for wiki, count in GROWN.items()}
        prepared = prepare(folder / f"growth-{part}", articles, real, LOW_LIMIT)
        runs = prepared.extraction, prepared.embed("hub"), prepared.export("hub")
        seconds.append(sum(run.seconds for run in runs))
        rows.append(
            _sizes(prepared.work)
            | {"Time": f"{seconds[-1]:.0f} s", "Ratio": f"{seconds[-1] / seconds[0]:.1f}"}
        )
    return rows


def forecasts(folder: Path, real: RealTitles) -> Rows:
    """How well `plan` foretells a run to which no rate was fitted."""
    prepared, rows = prepare(folder / "forecast", UNSEEN, real, UNSEEN_LIMIT), []
    prepared.embed("hub")
    for pairs, hubs in {"all": [], "hubs": ["--hubs", "en"]}.items():
        line = [*prepared.line, "--pairs", pairs, *hubs, "--out", prepared.work / pairs]
        planned, before = plan(*line), folder_bytes(prepared.work)
        run, used = measure("secalign", "run", *line), folder_bytes(prepared.work) - before
        rows += _forecast(f"`--pairs {pairs}`", planned, run.seconds, used)
        for stage in ("hubs", "place", "score", "topics", "tokens", "report"):
            shutil.rmtree(prepared.work / "artifacts" / stage)
    return rows


def full_size(folder: Path, real: RealTitles) -> Rows:
    prepared = prepare(folder / "full-size", FULL_SIZE, real)
    for path in prepared.work.glob("artifacts/extract/*/*/*"):
        uses = TITLES.columns(path, "count")["count"]
        print(path.parts[-3], f"has {len(uses):,} titles, {(uses == 1).mean():.1%} used once")
    runs = {"extract": prepared.extraction, "embed, from the store": prepared.embed("hub")}
    runs["hubs, place"] = measure("secalign", "place", *prepared.line, "--targets", "en")
    runs["score, topics, export, tokens, report"] = prepared.export("hub")
    for path in sorted((prepared.work / "hub").glob("*.sqlite")):
        with closing(sqlite3.connect(path)) as db:
            sql = """SELECT target_language, 1.0 * count(*) / (SELECT count(*) FROM sources)
                     FROM answers GROUP BY 1"""
            print("Rows for a title of", path.stem, db.execute(sql).fetchall())
    places = ["--workdir", prepared.work, "--out", prepared.work / "hub"]
    runs["gaps from enwiki"] = measure("secalign", "gaps", "--from", "en", "--to", "fr", *places)
    return [
        {
            "Stages": name,
            "Core-seconds": f"{run.core_seconds:.0f}",
            "Largest process": f"{run.largest_gb:.2f} GB",
        }
        for name, run in runs.items()
    ]


def plan(*line: Any) -> tuple[int, int]:
    """Seconds and bytes."""
    command = [sys.executable, "-m", "secalign", "plan", "--json", *map(str, line)]
    stages = json.loads(subprocess.check_output(command))["stages"].values()
    return sum(stage["seconds"] for stage in stages), sum(stage["disk_bytes"] for stage in stages)


def _forecast(name: str, planned: tuple[int, int], seconds: float, used: int) -> Rows:
    return [
        {
            "Run": name,
            "Time": f"{planned[0]} s for {seconds:.0f} s ({planned[0] / seconds - 1:+.0%})",
            "Disk": f"{format_bytes(planned[1])} for {format_bytes(used)} "
            f"({planned[1] / used - 1:+.0%})",
        }
    ]


def _sizes(work: Path) -> dict[str, str]:
    counts = counted(work, "extract")
    return {name.capitalize(): f"{counts[name]:,}" for name in ("articles", "titles")}
