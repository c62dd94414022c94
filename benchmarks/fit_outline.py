"""Fit the shipped weights by which an outline ranks its subjects."""

import json
from pathlib import Path

import click

from benchmarks.accuracy.outlines import fit_weights
from secalign.outline.votes import WEIGHTS
from secalign.shipped_models import shipped_folder


@click.command(help=__doc__)
@click.option("--out", required=True, type=click.Path(exists=True, path_type=Path))
def main(out: Path) -> None:
    (shipped_folder("hub") / WEIGHTS).write_text(json.dumps(fit_weights(out), indent=1) + "\n")


main()
