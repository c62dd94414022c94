"""Commands that hand the databases on: to files, and over HTTP."""

import math
import os
import signal
import sys
from pathlib import Path
from typing import Any

import click

from secalign.cli import options
from secalign.pipeline import table
from secalign.translation.translator import Translator
from secalign.wikimedia.wikis import parse_wikis


@click.command(help=table.entry("export").summary)
@click.option(
    "--format",
    "kind",
    type=click.Choice(["sqlite", "cxserver", "cxserver-mysql", "parquet", "tsv"]),
    default="sqlite",
    help="sqlite is the last stage of a run; the others convert its databases. [sqlite]",
)
@click.option(
    "--to",
    "destination",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write, for a conversion. A name in .gz, .bz2 or .xz compresses it.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The lowest probability to convert. [0; for cxserver, where 95% are right]",
)
@click.option("--topics", is_flag=True, help="Write the topics' titles, as parquet or tsv.")
@options.wikis(required=False)
@options.targets
@options.labels("Train on these labels and use that model.")
@options.settings_for(None)
@options.force
def export(
    kind: str,
    destination: Path | None,
    threshold: float | None,
    topics: bool,
    wikis: str | None,
    targets: str | None,
    labels: str | None,
    **given: Any,
) -> None:
    if topics and (kind not in ("parquet", "tsv") or targets):
        raise click.UsageError("--topics takes --format parquet or tsv, and no --targets.")
    if kind == "sqlite":
        from secalign.cli.pipeline import run_and_report

        if not wikis or destination or threshold is not None:
            raise click.UsageError(
                "Give --wikis to write databases, or --format and --to to convert them."
            )
        run_and_report(wikis, targets, labels, given, look_for_newer=False)
        return
    from secalign.convert.conversions import convert, convert_topics

    if not destination:
        raise click.UsageError(f"--format {kind} converts the databases in --out. Give --to.")
    if given["corrections"]:
        raise click.UsageError("First apply the file with `secalign correct`, then convert.")
    folder = Path(given["out"] or os.environ.get("SECALIGN_OUT") or "out")
    chosen = parse_wikis(wikis or ""), parse_wikis(targets or "")
    # Ending by an exception takes the unfinished file along.
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if topics:
            threshold = threshold or 0
            count = convert_topics(folder, kind, destination, threshold, chosen[0])
        else:
            count, threshold = convert(
                folder, kind, destination, threshold, *chosen, bool(given["force"])
            )
    finally:
        signal.signal(signal.SIGTERM, before)
    measure = "sureness" if topics else "probability"
    click.echo(f"Wrote {count:,} rows with {measure} {threshold} or more to {destination}")


@click.command()
@options.databases
@click.option(
    "--host", default="127.0.0.1", help="There is no login, so open it with care. [127.0.0.1]"
)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, help="[8000]")
@options.fallback
def serve(out: Path, host: str, port: int, translator: str | None) -> None:
    """Explore the results in a browser, or by a JSON API."""
    import uvicorn

    from secalign.api import Alignments
    from secalign.server.app import create_app

    click.echo(f"Serving {len(Alignments(out).sources())} source wikis at http://{host}:{port}/")
    app = create_app(out, translator=Translator(translator) if translator else None)
    uvicorn.run(app, host=host, port=port, log_level="warning")


@click.command()
@click.argument("old", type=click.Path(exists=True, path_type=Path))
@click.argument("new", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--max-changed",
    type=click.FloatRange(0, 1),
    metavar="SHARE",
    help="Fail if, apart from corrections, more than this share of any pair changed, like 0.05.",
)
@click.option("--all", "everything", is_flag=True, help="List every pair and every change.")
@options.as_json
def diff(old: Path, new: Path, max_changed: float | None, everything: bool, as_json: bool) -> None:
    """Show what changed from OLD to NEW, folders or files."""
    from secalign.convert import difference
    from secalign.convert.difference_text import as_text

    found = difference.diff(old, new, math.inf if everything else difference.EXAMPLES)
    if as_json:
        options.echo_json(found)
    else:
        click.echo(as_text(found, everything))
    if max_changed is not None and (excess := difference.past_the_limit(found, max_changed)):
        raise click.ClickException(excess)
