"""Commands that answer questions from the databases."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from secalign.cli import options
from secalign.results.alignments import Alignments, no_alignment
from secalign.results.records import Alignment, Evidence

source_wiki = click.option(
    "--from", "source", required=True, metavar="WIKI", help="The source wiki."
)
target_wiki = click.option("--to", "target", required=True, metavar="WIKI", help="The target wiki.")


@click.command()
@click.argument("title", required=False)
@source_wiki
@target_wiki
@click.option(
    "--file", type=options.text_file, help="Look up each line of this file; - is standard input."
)
@options.databases
@options.as_json
def lookup(
    title: str | None, source: str, target: str, file: Any, out: Path, as_json: bool
) -> None:
    """Show what a section TITLE is called in another wiki."""
    if (title is None) == (file is None):
        raise click.UsageError("Give either a TITLE or --file.")
    with Alignments(out) as alignments:
        if title is None:
            lines = filter(None, map(str.strip, options.read_text(file).splitlines()))
            _echo_many([(line, alignments.lookup(line, source, target)) for line in lines], as_json)
            return
        found = alignments.lookup(title, source, target)
        _echo_match(alignments, title, source, found)
    if as_json:
        options.echo_json(list(map(_as_json, found)))
        return
    for alignment in found:
        click.echo(_as_line(alignment))


@click.command()
@click.argument("title")
@source_wiki
@target_wiki
@options.databases
@options.as_json
def explain(title: str, source: str, target: str, out: Path, as_json: bool) -> None:
    """Show the evidence for each answer to a TITLE."""
    with Alignments(out) as alignments:
        found = alignments.explain(title, source, target)
        _echo_match(alignments, title, source, [evidence.alignment for evidence in found])
    if as_json:
        options.echo_json(list(map(asdict, found)))
        return
    for evidence in found:
        click.echo(_as_paragraph(evidence))


@click.command()
@click.argument("source_article")
@click.argument("target_article")
@source_wiki
@target_wiki
@click.option(
    "--titles", is_flag=True, help="The articles are titles to read through the API, not files."
)
@click.option("--api", metavar="URL", help="[https://{language}.wikipedia.org/w/api.php]")
@click.option(
    "--contact", envvar="SECALIGN_CONTACT", help="Your e-mail address or URL, for the API."
)
@options.databases
@options.as_json
def missing(
    source_article: str,
    target_article: str,
    source: str,
    target: str,
    titles: bool,
    api: str | None,
    contact: str | None,
    out: Path,
    as_json: bool,
) -> None:
    """List the sections of SOURCE_ARTICLE that TARGET_ARTICLE lacks, with a title for each."""

    def wikitext(article: str, wiki: str) -> str:
        if not titles:
            return options.read_text(options.text_file(article, None, click.get_current_context()))
        from secalign.wikimedia.api import API, read_article
        from secalign.wikimedia.http import Client
        from secalign.wikimedia.wikis import parse_wiki

        return read_article(Client(contact, tries=3), parse_wiki(wiki), article, api or API)

    with Alignments(out) as alignments:
        compared = alignments.compare(
            wikitext(source_article, source), wikitext(target_article, target), source, target
        )
    if as_json:
        options.echo_json(asdict(compared))
        return
    for section in compared.sections:
        probability = "" if section.probability is None else f" ({section.probability:.2f})"
        state, title = (
            ("present", section.target) if section.target else ("MISSING", section.suggestion)
        )
        click.echo(f"{state}  {section.source} → {title or 'no suggestion'}{probability}")
    click.echo(f"{len(compared.missing)} of {len(compared.sections)} sections are missing.")


def _echo_match(alignments: Alignments, title: str, source: str, found: list[Alignment]) -> None:
    if not found:
        click.echo(no_alignment(alignments, title, source), err=True)
    elif found[0].source != title:
        click.echo(f"Matched {found[0].source!r}.", err=True)


def _echo_many(answers: list[tuple[str, list[Alignment]]], as_json: bool) -> None:
    from secalign.results.convert import write_table

    if as_json:
        options.echo_json(
            [{"title": t, "alignments": list(map(_as_json, found))} for t, found in answers]
        )
        return
    rows: list[Any] = [("title", "matched", "target", "probability", "rank")]
    for title, found in answers:
        rows += [(title, a.source, a.target, a.probability, a.rank) for a in found] or [
            (title, "", "", "", "")
        ]
    write_table(sys.stdout, rows)


def _as_json(found: Alignment) -> dict[str, Any]:
    return {
        "target": found.target,
        "probability": found.probability,
        "rank": found.rank,
        "matched": found.source,
    }


def _as_line(alignment: Alignment) -> str:
    return f"{alignment.rank}  {alignment.probability:.3f}  {alignment.target}"


def _as_paragraph(evidence: Evidence) -> str:
    examples = " and ".join(example.title or example.item for example in evidence.examples)
    drivers = sorted(evidence.drivers.items(), key=lambda driver: -abs(driver[1]))
    return (
        f"{_as_line(evidence.alignment)}\n"
        f"   together in shared articles: {evidence.co_occurrences}"
        f"{examples and f', as in {examples}'}\n"
        f"   link overlap {evidence.link_overlap:.2f}, title similarity {evidence.similarity:.2f}\n"
        f"   log-odds from {', '.join(f'{name} {value:+.1f}' for name, value in drivers)}"
    )


COMMANDS = [lookup, explain, missing]
