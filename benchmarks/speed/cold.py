"""The real mirror from nothing to databases, with LaBSE; and then its next month."""

import sqlite3
import time
from contextlib import closing
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.mirrors import dump_of, read_pages, wikis_of
from benchmarks.speed import agreement
from benchmarks.speed.measure import CORES, Measured, measure
from secalign.demo.dumps import write_dump
from secalign.store.disk import folder_bytes, format_bytes
from secalign.wikimedia.bzip2 import read_blocks

_CHANGED_EVERY = 50


def cold_run(real: Path, folder: Path, embed_every: int) -> dict[str, list[dict[str, Any]]]:
    """The tables of timings, of sizes and of checks."""
    work, out, plain_folder = folder / "work", folder / "out", folder / "baseline"
    line = ["--wikis", ",".join(wikis_of(real)), "--dumps", real, "--workdir", work, "--out", out]
    ours = measure("secalign", "run", *line)
    sizes = _sizes(work, out)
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
        row(
            "From vectors to databases",
            during("hubs", "place", "features", "score", "topics", "export", "tokens", "report"),
        ),
        row("Whole run", lambda run: run.seconds),
        row("Largest process", lambda run: run.largest_gb, "GB"),
    ]
    found, same_links = agreement.shared_sections(work, plain_folder)
    checks = {
        "The plain build's sections that secalign has too": f"{found:.1%}",
        "Of those, with the same links": f"{same_links:.1%}",
        "Lowest cosine of a title's vector to default `encode`'s": _lowest_cosine(
            work, plain_folder
        ),
    }
    rows = [{"Check": name, "Result": result} for name, result in checks.items()]
    months = _next_month(real, folder, ours)
    return {
        "cold": timings,
        "sizes": sizes,
        "checks": rows,
        "months": months,
    }


def _sizes(work: Path, out: Path) -> list[dict[str, Any]]:
    count = "SELECT (SELECT count(*) FROM sources) * (SELECT count(*) FROM targets)"
    answers = 0
    for path in out.glob("*.sqlite"):
        with closing(sqlite3.connect(path)) as db:
            answers += db.execute(count).fetchone()[0]
    folders = {
        "Databases": folder_bytes(out),
        "Artifacts": folder_bytes(work / "artifacts", out) - folder_bytes(out),
    }
    folders["Vectors"] = folder_bytes(work / "vectors")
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


def _next_month(real: Path, folder: Path, first: Measured) -> list[dict[str, Any]]:
    """In each wiki, a changed article gains a title that is new, and one that is not."""
    later, started = folder / "later", time.monotonic()
    for path in real.rglob("*.xml.bz2"):
        sum(1 for _ in read_blocks(path, 0))
    unpacking = (time.monotonic() - started) / CORES
    with Pool(CORES) as pool:
        pool.starmap(_change, [(real, later, wiki) for wiki in wikis_of(real)], 1)
    line = (
        "--wikis",
        ",".join(wikis_of(real)),
        "--workdir",
        folder / "work",
        "--out",
        folder / "out",
    )
    second = measure("secalign", "run", *line, "--dumps", later)
    seconds = {
        "The first month": first.seconds,
        "The second": second.seconds,
        "Of that, extraction": second.during("find", "extract"),
        "bzip2 alone": unpacking,
    }
    return [
        {"Run": name, "Time": f"{took:.0f} s", "Of the first": f"{took / first.seconds:.0%}"}
        for name, took in seconds.items()
    ]


def _change(real: Path, later: Path, wiki: str) -> None:
    pages = read_pages(dump_of(real, wiki))
    for at in [at for at, page in enumerate(pages) if "\n==" in page.text][::_CHANGED_EVERY]:
        pages[at] = pages[at]._replace(
            text=f"{pages[at].text}\n== {pages[at].title} ==\n== Notes =="
        )
    write_dump(later, wiki, "2099-01", pages)
