"""`secalign report`."""

from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from secalign.api import known_wiki
from secalign.cli import options
from secalign.database.reports import PAGE, read_report
from secalign.pipeline import table
from secalign.wikimedia.wikis import parse_wikis, wikis_in


@click.command(help=table.entry("report").summary)
@options.wikis(required=False)
@options.settings("workdir", "tracking-uri")
@options.databases
@options.as_json
def report(wikis: str | None, out: Path, as_json: bool, **given: Any) -> None:
    from secalign.stages.report import tally, to_mlflow

    entries, wanted = read_report(out), parse_wikis(wikis or "")
    for wiki in wanted if len(wanted) < len(wikis_in("default")) else ():
        known_wiki(wiki, entries, out)
    shown = {wiki: entry for wiki, entry in entries.items() if wiki in wanted or not wanted}
    if as_json:
        options.echo_json({"page": str(out / PAGE), "wikis": shown})
    else:
        rows = [(wiki, one["verdict"], " ".join(one["reasons"])) for wiki, one in shown.items()]
        click.echo(tabulate(rows, ("Wiki", "Rating", "Why"), maxcolwidths=[None, None, 80]))
        click.echo(f"{tally(shown)}. The whole report is {out / PAGE}")
    with options.running(given) as context:
        to_mlflow(context, entries)
