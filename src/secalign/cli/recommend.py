"""The command that recommends an article's sections."""

from dataclasses import asdict
from pathlib import Path

import click

from secalign.api import Alignments
from secalign.cli import options
from secalign.outline.printing import as_list, as_wikitext
from secalign.wikimedia.wikis import parse_wikis


@click.command()
@click.argument("article")
@click.option("--from", "source", metavar="WIKI", help="The wiki whose title ARTICLE is. [any]")
@options.target_wiki
@click.option(
    "--read", metavar="WIKIS", default="", help="Languages in which to find each section."
)
@click.option("--limit", type=click.IntRange(1), help="Of the sections, appendices aside.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["list", "json", "wikitext"]),
    default="list",
    help="[list]",
)
@options.databases
@options.as_json
def outline(
    article: str,
    source: str | None,
    target: str,
    read: str,
    limit: int | None,
    kind: str,
    out: Path,
    as_json: bool,
) -> None:
    """Recommend the sections of an ARTICLE in a wiki."""
    languages = parse_wikis(read) if read.strip() else []
    with Alignments(out) as alignments:
        found = alignments.outline(article, target, source, languages, limit)
    if not found.wikis:
        click.echo("No other wiki's article on it has a heading, so none can vote.", err=True)
    if as_json or kind == "json":
        options.echo_json(asdict(found))
    elif kind == "wikitext":
        click.echo(as_wikitext(found), nl=False)
    else:
        click.echo("\n".join(as_list(found)))
