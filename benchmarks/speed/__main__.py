import shutil
from pathlib import Path

import click

from benchmarks.mirrors import wikis_of
from benchmarks.report import Report
from benchmarks.speed import cold, extraction, projection, scale

PARTS = ("cold", "extraction", "scale", "wide", "projection")


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--dumps", required=True, type=click.Path(exists=True, path_type=Path, resolve_path=True)
)
@click.option("--folder", default="work/speed", type=click.Path(path_type=Path, resolve_path=True))
@click.option("--docs", type=click.Path(path_type=Path), default="docs")
@click.option("--embed-every", default=1, help="Time one in N of the baseline's batches.")
def main(parts: tuple[str, ...], dumps: Path, folder: Path, docs: Path, embed_every: int) -> None:
    """Rewrite the figures in docs/performance.md, from a local tree of real dumps.

    Needs lbzip2, 10 GB of disk, and a machine that does nothing else meanwhile.
    """
    report, parts = Report(docs / "performance.md"), parts or PARTS
    if "cold" in parts:
        shutil.rmtree(folder / "cold", ignore_errors=True)
        timings, checks = cold.cold_run(dumps, folder / "cold", embed_every)
        report.table("cold", timings)
        report.table("checks", checks)
    if "extraction" in parts:
        shutil.rmtree(folder / "runs", ignore_errors=True)
        report.table("extraction", extraction.compare(dumps, folder))
    if "scale" in parts:
        shutil.rmtree(folder / "runs", ignore_errors=True)
        wikis = len(wikis_of(dumps))
        runs = {
            f"{times}×, {count} wikis": scale.run(dumps, folder, times, count)
            for times, count in ((1, wikis), (10, wikis))
        }
        report.table("growth", scale.growth(runs))
        _, large = runs.values()
        report.table("phase two", scale.phase_two(large))
    if "wide" in parts:
        shutil.rmtree(folder / "runs", ignore_errors=True)
        report.table("wide", scale.growth({"1×, 205 wikis": scale.run(dumps, folder, 1, 205)}))
    if "projection" in parts:
        report.table("projection", projection.arithmetic())


main()
