"""`secalign models`: list, compare and promote registered versions."""

from typing import Any

import click

from secalign.cli import options
from secalign.cli.models import echo_cross_validation, test_data


@click.group()
def models() -> None:
    """List, compare, retrain and promote models."""


@models.command("list")
@options.settings("workdir", "tracking-uri")
@options.as_json
def list_versions(as_json: bool, **given: Any) -> None:
    """List the versions of every method, with their cross-validated precision."""
    from tabulate import tabulate

    from secalign.learning.registry.versions import describe_versions
    from secalign.runtime.settings import load_settings

    rows = describe_versions(load_settings(**given))
    if as_json:
        options.echo_json(rows)
    elif rows:
        click.echo(tabulate(rows, headers="keys", floatfmt=".3f"))
    else:
        click.echo("No model is registered, so runs use the shipped one. See `secalign train`.")


@models.command()
@click.argument("versions", nargs=-1, required=True)
@options.wikis()
@options.targets
@options.labels("The labels to test against. [cx]", default="cx")
@options.settings_for("train")
def compare(
    versions: tuple[str, ...], wikis: str, targets: str | None, labels: str, **given: Any
) -> None:
    """Test VERSIONS (numbers, aliases, folders or `shipped`) on the same held-out sources."""
    from secalign.learning.evaluation import held_out, metrics
    from secalign.learning.registry import tracking
    from secalign.learning.registry.versions import usable_model

    with options.running(given) as context:
        chosen = [usable_model(context, version) for version in versions]
        results = held_out.evaluate(*test_data(context, wikis, targets, labels), chosen)
        click.echo(metrics.format_comparison({r.model_version: r.scores for r in results}))
        for result in results:
            tracking.log_evaluation(context.settings, result)


@models.command()
@click.argument("version")
@options.settings_for("train")
def retrain(version: str, **given: Any) -> None:
    """Train a new version on the wikis and the labels of VERSION, a number or an alias."""
    from secalign.learning.registry import versions
    from secalign.pipeline.runner import run_to
    from secalign.runtime.selection import Selection

    with options.running(given) as context:
        old = versions.resolve_model(context, version)
        labels, wikis = old.labels, old.card["wikis"]
        if not context.settings.hubs and wikis["named_hubs"]:
            context = context.with_settings(hubs=",".join(wikis["named_hubs"]))
        selection = Selection(wikis["sources"], wikis["targets"])
        done = run_to(context, selection, "train", str(labels), look_for_newer=False)
        echo_cross_validation(done.require_model(), every_pair=False)


@models.command()
@click.argument("version", type=click.IntRange(1))
@options.wikis(required=False)
@options.targets
@options.labels("The labels to test against. [cx]", default="cx")
@click.option(
    "--force", is_flag=True, help="Skip the test, as when going back to an earlier version."
)
@options.settings_for("train")
def promote(
    version: int, wikis: str | None, targets: str | None, labels: str, force: bool, **given: Any
) -> None:
    """Make VERSION the champion, if it is no worse than the present one."""
    from secalign.learning.registry import promotion

    if not wikis and not force:
        raise click.UsageError("Give --wikis to test the version on, or --force to skip the test.")
    with options.running(given) as context:
        if force:
            verdict = promotion.Decision(str(version), True, "by hand, without a test")
        else:
            verdict = promotion.judge(
                context, *test_data(context, wikis or "", targets, labels), str(version)
            )
        outcome = promotion.apply(context.settings, verdict, force)
    for line in verdict.figures:
        click.echo(line)
    if not verdict.accepted:
        raise click.ClickException(outcome)
    click.echo(outcome)
