"""The real mirror from nothing to databases, with LaBSE; and then its next month."""

import re
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.mirrors import dump_of, read_pages, wikis_of
from benchmarks.speed import agreement
from benchmarks.speed.measure import Measured, measure
from benchmarks.speed.scale import forecast, plan
from secalign.demo.dumps import write_dump
from secalign.store.disk import folder_bytes, format_bytes

_CHANGED_EVERY = 50


def cold_run(real: Path, folder: Path, embed_every: int) -> dict[str, list[dict[str, Any]]]:
    """The tables of timings, of sizes and of checks."""
    work, out, plain_folder = folder / "work", folder / "out", folder / "baseline"
    line = ["--wikis", ",".join(wikis_of(real)), "--dumps", real, "--workdir", work, "--out", out]
    planned, ours = plan(*line), measure("secalign", "run", *line)
    used = folder_bytes(work) + folder_bytes(out)
    sizes = _sizes(work, out)
    print(forecast("The sample, from dumps", planned, ours.seconds, used))
    stages = ("extract", "embed", "features", "export")
    plain = measure(
        "benchmarks.speed.baseline", real, plain_folder, *stages, "--embed-every", embed_every
    )
    plain.seconds += plain.stages["skipped"]

    def row(name: str, figure: Any, unit: str = "s") -> dict[str, str]:
        runs, digits = {"secalign": ours, "Plain build": plain}, 0 if unit == "s" else 1
        cells = {title: f"{figure(run):.{digits}f} {unit}" for title, run in runs.items()}
        return {"Stage": name} | cells | {"Ratio": f"{figure(plain) / figure(ours):.1f}"}

    def during(*names: str) -> Any:
        return lambda run: Measured.during(run, *names)

    timings = [
        row("Extraction", during("find", "extract")),
        row("Embedding", during("embed", "skipped")),
        row("From vectors to databases", during("hubs", "place", "features", "score", "export")),
        row("Whole run", lambda run: run.seconds),
        row("Peak memory", lambda run: run.peak_gb, "GB"),
    ]
    found, same_links = agreement.shared_sections(work, plain_folder)
    checks = {
        "The plain build's sections that secalign has too": f"{found:.1%}",
        "Of those, with the same links": f"{same_links:.1%}",
        "Lowest cosine of a title's vector to default `encode`'s": _lowest_cosine(
            work, plain_folder
        ),
        "Titles embedded after 2% of frwiki's articles change": _next_month(real, folder, work),
    }
    rows = [{"Check": name, "Result": result} for name, result in checks.items()]
    return {"cold": timings, "sizes": sizes, "checks": rows}


def _sizes(work: Path, out: Path) -> list[dict[str, Any]]:
    count = "SELECT (SELECT count(*) FROM sources) * (SELECT count(*) FROM targets)"
    answers = 0
    for path in out.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            answers += db.execute(count).fetchone()[0]
    folders = {"Databases": folder_bytes(out), "Artifacts": folder_bytes(work / "artifacts")}
    return [
        {
            "What": name,
            "Size": format_bytes(size),
            "Bytes for each source title and target wiki": round(size / answers),
        }
        for name, size in folders.items()
    ]


def _lowest_cosine(work: Path, plain_folder: Path) -> str:
    rows = pd.read_parquet(plain_folder / "rows.parquet")
    plain = np.load(plain_folder / "vectors.npy")
    rows = rows[rows["title"].isin(agreement.embedded_titles(work)) & plain.any(axis=1)]
    ours = agreement.vectors(work, rows["title"].tolist())
    cosines = np.sum(ours * plain[rows["row"]], axis=1)
    return f"{cosines.min():.4f}, of {len(rows):,} titles"


def _next_month(real: Path, folder: Path, work: Path) -> str:
    """Each changed article gains a title that is new, and one that another wiki had."""
    pages = read_pages(dump_of(real, "frwiki"))
    changed = [at for at, page in enumerate(pages) if "\n==" in page.text][::_CHANGED_EVERY]
    for at in changed:
        pages[at] = pages[at]._replace(text=f"{pages[at].text}\n== Ajout {at} ==\n== History ==")
    write_dump(folder / "later", "frwiki", "2099-01", pages)
    run = measure(
        "secalign", "embed", "--wikis", "fr", "--dumps", folder / "later", "--workdir", work
    )
    embedded = int(re.findall(r"Embedding (\d+) new", run.log)[0])
    if embedded > len(changed):
        sys.exit(f"{embedded} titles were embedded, and only {len(changed)} were new.")
    return f"{embedded}, with {len(changed)} new"
