import shutil
from functools import cache
from pathlib import Path

import click

from benchmarks.report import Report
from benchmarks.speed import cold, matching, parts, projection, scale, wide
from benchmarks.speed.large import RealTitles

PARTS = ("cold", "match", "search", "growth", "forecast", "full-size", "wide", "projection")


@click.command()
@click.argument("chosen", nargs=-1, type=click.Choice(PARTS), metavar="[PARTS]...")
@click.option(
    "--dumps", required=True, type=click.Path(exists=True, path_type=Path, resolve_path=True)
)
@click.option("--folder", default="work/speed", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--docs", type=click.Path(path_type=Path), default="docs")
@click.option("--embed-every", default=1, help="Time one in N of the baseline's batches.")
def main(chosen: tuple[str, ...], dumps: Path, folder: Path, docs: Path, embed_every: int) -> None:
    """Rewrite the figures in docs/performance.md, from a local tree of real dumps.

    Needs Linux, 25 GB of disk, and a machine that does nothing else meanwhile.
    """
    report, chosen = Report(docs / "performance.md"), chosen or PARTS
    real = cache(lambda: RealTitles(dumps, folder / "real"))
    if "cold" in chosen:
        shutil.rmtree(folder / "cold", ignore_errors=True)
        for name, rows in cold.cold_run(dumps, folder / "cold", embed_every).items():
            report.table(name, rows)
    if "match" in chosen:
        work, out = folder / "cold/work", folder / "cold/out"  # which `cold` has made
        report.table("one pair", matching.one_pair(work, out))
        report.table("match", matching.whole_wikis(work, out, folder / "match"))
    if "search" in chosen:
        for name, rows in zip(
            ("search", "scorer"), parts.search_and_scorer(dumps, folder / "real"), strict=True
        ):
            report.table(name, rows)
    if "growth" in chosen:
        report.table("growth", scale.growth(folder, real()))
    if "forecast" in chosen:
        report.table("forecast", scale.forecasts(folder, real()))
    if "full-size" in chosen:
        report.table("full size", scale.full_size(folder, real()))
    if "wide" in chosen:
        report.table("wide", wide.compare(folder / "wide"))
    if "projection" in chosen:
        report.table("projection", projection.arithmetic(folder / "projection"))


main()
