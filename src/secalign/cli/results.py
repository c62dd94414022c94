"""Commands that read the databases."""

import os
from pathlib import Path
from typing import Any

import click

from secalign.cli import options


@click.command()
@click.argument("title")
@click.option("--from", "source", required=True, metavar="WIKI", help="The title's wiki.")
@click.option("--to", "target", required=True, metavar="WIKI", help="The wiki to answer for.")
@options.databases
@options.as_json
def lookup(title: str, source: str, target: str, out: Path, as_json: bool) -> None:
    """Show what a section TITLE is called in another wiki."""
    from secalign.results.lookup import lookup as look_up
    from secalign.wikimedia.wikis import parse_wiki

    found = look_up(out, title, parse_wiki(source), parse_wiki(target))
    if not found:
        click.echo(f"No alignment for {title!r}.", err=True)
    if as_json:
        options.echo_json(found)
        return
    for row in found:
        click.echo("{rank}  {probability:.3f}  {target}".format(**row))


@click.command()
@click.option(
    "--format",
    "kind",
    type=click.Choice(["sqlite", "cxserver"]),
    default="sqlite",
    help="sqlite is the last stage of a run; the others convert its databases. [sqlite]",
)
@click.option(
    "--to",
    "destination",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, for a conversion.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The lowest probability to convert. [0; for cxserver, 0.6]",
)
@options.wikis(required=False)
@options.targets
@options.labels("Train on these labels and use that model.")
@options.settings_up_to("out")
@options.force
def export(
    kind: str,
    destination: Path | None,
    threshold: float | None,
    wikis: str | None,
    targets: str | None,
    labels: str | None,
    **given: Any,
) -> None:
    """Write the databases of --wikis, or convert those in --out to another format."""
    if kind == "sqlite":
        from secalign.cli.pipeline import run_and_report

        if not wikis or destination or threshold is not None:
            raise click.UsageError(
                "Give --wikis to write databases, or --format and --to to convert them."
            )
        run_and_report(wikis, targets, labels, given, look_for_newer=False)
        return
    from secalign.results.convert import convert

    if not destination or wikis or targets:
        raise click.UsageError(
            f"--format {kind} converts everything in --out. Give --to, and no wikis."
        )
    if threshold is None:
        threshold = 0.6 if kind == "cxserver" else 0
    folder = Path(given["out"] or os.environ.get("SECALIGN_OUT") or "out")
    count = convert(folder, kind, destination, threshold)
    click.echo(f"Wrote {count:,} rows with probability {threshold} or more to {destination}")


COMMANDS = [lookup, export]
