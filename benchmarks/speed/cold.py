"""The real mirror from nothing to databases, with LaBSE; and then its next month."""

import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.mirrors import dump_of, read_pages, wikis_of
from benchmarks.speed import agreement
from benchmarks.speed.generator import lbzip2
from benchmarks.speed.measure import Measured, measure
from secalign.demo.dumps import write_dump

_PHASE_ONE = ("find", "scan", "extract", "embed")
_CHANGED_EVERY = 50


def cold_run(
    real: Path, folder: Path, embed_every: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The timings, and the checks. Both methods have the same phase 1, so it runs once."""
    work, plain_folder = folder / "work", folder / "baseline"
    common = ["--wikis", ",".join(wikis_of(real)), "--dumps", real, "--workdir", work]
    published, extended = (
        measure("secalign", "run", *common, "--method", method, "--out", folder / method)
        for method in ("published", "extended")
    )
    extended.stages |= {stage: published.stages[stage] for stage in _PHASE_ONE}
    extended.seconds += published.during(*_PHASE_ONE)
    extended.peak_gb = max(extended.peak_gb, published.peak_gb)
    stages = ("extract", "embed", "features", "export")
    plain = measure(
        "benchmarks.speed.baseline", real, plain_folder, *stages, "--embed-every", embed_every
    )
    plain.seconds += plain.stages["skipped"]

    def row(name: str, figure: Any, unit: str = "s") -> dict[str, str]:
        runs = {"Baseline": plain, "published": published, "extended": extended}
        ratio = f"{figure(plain) / figure(published):.1f}"
        digits = 0 if unit == "s" else 1
        cells = {title: f"{figure(run):.{digits}f} {unit}" for title, run in runs.items()}
        return {"Stage": name} | cells | {"Baseline over published": ratio}

    def during(*names: str) -> Any:
        return lambda run: Measured.during(run, *names)

    timings = [
        row("Extraction", during("find", "scan", "extract")),
        row("Embedding", during("embed", "skipped")),
        row("Features", during("profiles", "features")),
        row("Scores and export", during("score", "export")),
        row("Whole run", lambda run: run.seconds),
        row("Peak memory", lambda run: run.peak_gb, "GB"),
    ]
    found, same_links = agreement.shared_sections(work, plain_folder)
    checks = {
        "The baseline's sections that secalign has too": f"{found:.1%}",
        "Of those, with the same links": f"{same_links:.1%}",
        "Lowest cosine of a title's vector to default `encode`'s": _lowest_cosine(
            work, plain_folder
        ),
        "Titles embedded after 2% of frwiki's articles change": _next_month(real, folder, work),
    }
    return timings, [{"Check": name, "Result": result} for name, result in checks.items()]


def _lowest_cosine(work: Path, plain_folder: Path) -> str:
    rows = pd.read_parquet(plain_folder / "rows.parquet")
    plain = np.load(plain_folder / "vectors.npy")
    rows = rows[rows["title"].isin(agreement.title_counts(work)["title"]) & plain.any(axis=1)]
    ours = agreement.vectors(work, rows["title"].tolist())
    cosines = np.sum(ours * plain[rows["row"]], axis=1)
    return f"{cosines.min():.4f}, of {len(rows):,} titles"


def _next_month(real: Path, folder: Path, work: Path) -> str:
    """Each changed article gains a title that is new, and one that another wiki had."""
    pages = read_pages(dump_of(real, "frwiki"))
    changed = [at for at, page in enumerate(pages) if "\n==" in page.text][::_CHANGED_EVERY]
    for at in changed:
        pages[at] = pages[at]._replace(text=f"{pages[at].text}\n== Ajout {at} ==\n== History ==")
    write_dump(folder / "later", "frwiki", "2099-01", pages, False, lbzip2)
    run = measure(
        "secalign", "embed", "--wikis", "fr", "--dumps", folder / "later", "--workdir", work
    )
    embedded = int(re.findall(r"Embedding (\d+) new", run.log)[0])
    if embedded > len(changed):
        sys.exit(f"{embedded} titles were embedded, and only {len(changed)} were new.")
    return f"{embedded}, with {len(changed)} new"
