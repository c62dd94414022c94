"""Commands about labels and models."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from secalign.cli import options
from secalign.pipeline import table

if TYPE_CHECKING:
    from secalign.learning.model import Model
    from secalign.runtime.context import Context


@click.command()
@click.argument("origin", type=click.Choice(["crowd", "cx"]), default="crowd")
@click.option(
    "--to",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The TSV file to write.",
)
@click.option(
    "--wikis", default="default", metavar="WIKIS", help="For cx, the wikis to keep. [default]"
)
@click.option(
    "--origin", "url", metavar="URL", help="For crowd, a copy of the study's folder of sheets."
)
@options.settings("workdir", "dumps", "dumps-other", "contact")
def labels(origin: str, path: Path, wikis: str, url: str | None, **given: Any) -> None:
    """Download translations to train or test on."""
    from secalign.learning.labels.label_sources import cx_translations
    from secalign.learning.labels.translations import write_labels
    from secalign.wikimedia import crowd
    from secalign.wikimedia.wikis import parse_wikis

    with options.running(given) as context:
        if origin == "cx":
            translations = cx_translations(context, parse_wikis(wikis))
        else:
            translations = list(crowd.download_translations(context.client, url or crowd.ORIGIN))
        click.echo(f"Wrote {write_labels(path, translations):,} labels to {path}")


@click.command(help=table.entry("train").summary)
@options.wikis()
@options.targets
@options.labels("The labels to learn from.", required=True)
@click.option(
    "--save",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also copy the model into this folder.",
)
@options.settings_for("train")
@options.as_json
def train(
    wikis: str, targets: str | None, labels: str, save: Path | None, as_json: bool, **given: Any
) -> None:
    from secalign.pipeline.runner import run_to
    from secalign.runtime.selection import Selection

    selection = Selection.parse(wikis, targets)
    with options.running(given) as context:
        model = run_to(context, selection, "train", labels, look_for_newer=False).require_model()
        if save:
            model.copy_to(save)
        if as_json:
            options.echo_json(
                {"model_version": model.version, "scores": model.card["cross_validation"]}
            )
        else:
            echo_cross_validation(model, every_pair=True)


@click.command()
@options.wikis()
@options.targets
@options.labels("The labels to test against. [cx]", default="cx")
@options.settings_for("train", "model")
@options.as_json
def evaluate(wikis: str, targets: str | None, labels: str, as_json: bool, **given: Any) -> None:
    """Test a model on titles that it has not seen."""
    from secalign.learning.evaluation import held_out, metrics
    from secalign.learning.registry import tracking, versions

    with options.running(given) as context:
        model = versions.usable_model(context, context.settings.model)
        [result] = held_out.evaluate(*test_data(context, wikis, targets, labels), [model])
        if as_json:
            options.echo_json(asdict(result))
        else:
            click.echo(result.heading())
            click.echo(metrics.format_table(result.scores))
            click.echo(f"\n{metrics.format_by_use(result.by_use)}")
        tracking.log_evaluation(context.settings, result)


def echo_cross_validation(model: "Model", every_pair: bool) -> None:
    from secalign.learning.evaluation.metrics import ALL, format_table

    scores = model.card["cross_validation"]
    click.echo(f"Model {model.version}, cross-validated by source title, with 95% intervals:")
    click.echo(format_table(scores if every_pair else {ALL: scores[ALL]}))


def test_data(context: "Context", wikis: str, targets: str | None, labels: str) -> tuple[Any, Any]:
    """The directions to test on, and their labels."""
    from secalign.learning.labels.label_sources import load_test_labels
    from secalign.pipeline.runner import featured
    from secalign.runtime.selection import Selection

    selection = Selection.parse(wikis, targets)
    known = load_test_labels(context, labels, selection.wikis)
    return featured(context, selection), known
