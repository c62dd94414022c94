"""Fit the shipped model's weights for comparing articles again, and nothing else.

The labelled articles are the sample's, while the rest of the model learns from whole wikis.
"""

import json
from pathlib import Path

import click

from benchmarks.mirrors import wikis_of
from secalign.compare.network import WEIGHTS
from secalign.digests import file_digest
from secalign.learning.model import CARD, shipped_model
from secalign.pipeline.runner import run_to
from secalign.runtime.context import open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.stages import train_comparing


@click.command()
@click.option("--dumps", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--translated", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--workdir", default="work")
def main(dumps: Path, translated: Path, workdir: str) -> None:
    model = shipped_model("hub")
    settings = load_settings(dumps=str(dumps), workdir=workdir, translated=translated)
    with open_context(settings) as context:
        run = run_to(context, Selection.parse(wikis_of(dumps)), "place")
        if not (fitted := train_comparing.fit(run, model)):
            raise click.ClickException(f"{dumps} lacks the labelled articles.")
    fitted.save(model.folder)
    card = model.card | {"comparing": file_digest(model.folder / WEIGHTS)}
    (model.folder / CARD).write_text(json.dumps(card, indent=1) + "\n")


if __name__ == "__main__":
    main()
