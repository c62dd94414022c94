"""Commands that judge and correct a folder of results."""

from pathlib import Path
from typing import Any

import click
from tabulate import tabulate

from secalign.cli import options
from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign.progress import log
from secalign.release.results import Results, known_wiki
from secalign.wikimedia.wikis import parse_wikis, wikis_in


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@options.databases
def correct(file: Path, out: Path) -> None:
    """Apply a FILE of speakers' verdicts to the results."""
    from secalign.release import settling

    results = Results(out)
    if results.files() and results.is_one_file:
        raise SecalignError(f"Verdicts are kept by a folder. Give --out {results.folder.path}.")
    settled = settling.correct(results.folder, file)
    for notice in settled.notices:
        log.warning("%s", notice)
    if settled.failed:
        causes = [f"{wiki}: {error}" for wiki, error in settled.failed.items()]
        raise SecalignError("\n".join([*causes, "The verdicts are kept, and hold in the others."]))
    click.echo(f"{out} follows the verdicts. Databases that changed: {len(settled.rewritten)}.")


@click.command(help=table.entry("report").summary)
@options.wikis(required=False)
@options.settings("workdir", "tracking-uri")
@options.databases
@options.as_json
def report(wikis: str | None, out: Path, as_json: bool, **given: Any) -> None:
    from secalign.release.reporting import page_path, read_report, tally

    folder = Results(out).folder
    entries, wanted = read_report(folder), parse_wikis(wikis or "")
    if not entries:
        raise SecalignError(f"{out} has no report on its rows. Only the hub method is measured.")
    for wiki in wanted if len(wanted) < len(wikis_in("default")) else ():
        known_wiki(wiki, entries, out)
    shown = {wiki: entry for wiki, entry in entries.items() if wiki in wanted or not wanted}
    if as_json:
        options.echo_json({"page": str(page_path(folder)), "wikis": shown})
    else:
        rows = [(wiki, one["verdict"], " ".join(one["reasons"])) for wiki, one in shown.items()]
        click.echo(tabulate(rows, ("Wiki", "Rating", "Why"), maxcolwidths=[None, None, 80]))
        click.echo(f"{tally(shown)}. The whole report is {page_path(folder)}")
    try:
        from secalign.stages.report import to_mlflow

        with options.running(given) as context:
            to_mlflow(context, entries)
    except ModuleNotFoundError:
        pass  # whoever only reads results has no MLflow
    except SecalignError as error:
        log.warning("The report's figures did not reach MLflow: %s", error)
