"""Commands about the sections that articles lack."""

import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from secalign.api import Alignments
from secalign.cli import options
from secalign.database.gap_lists import DEFAULT_GAPS, FORMATS, MAX_GAPS, save_gaps
from secalign.database.records import SectionMatch
from secalign.pipeline import table
from secalign.translation.translator import Translator


@click.command()
@click.argument("source_article")
@click.argument("target_article")
@options.source_wiki
@options.target_wiki
@click.option(
    "--titles", is_flag=True, help="The articles are titles to read through the API, not files."
)
@click.option("--api", metavar="URL", help="[https://{language}.wikipedia.org/w/api.php]")
@click.option(
    "--contact", envvar="SECALIGN_CONTACT", help="Your e-mail address or URL, for the API."
)
@options.fallback
@options.threshold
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
    translator: str | None,
    threshold: float,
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

    writer = Translator(translator) if translator else None
    if writer:
        writer.translate([], source, target)  # refuses a language that it lacks
    with Alignments(out, writer, threshold) as alignments:
        compared = alignments.compare(
            wikitext(source_article, source), wikitext(target_article, target), source, target
        )
    for warning in compared.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        options.echo_json(asdict(compared))
        return
    for section in compared.sections:
        click.echo("\n         ".join(_lines(section)))
    states = Counter(section.state for section in compared.sections)
    unsure = f", and {states['unsure']} unsure" if states["unsure"] else ""
    click.echo(f"{states['missing']} of {states.total()} sections are missing{unsure}.")
    if empty := sum(section.target_empty for section in compared.sections):
        click.echo(f"Only a heading in the target: {empty}.")


def _lines(section: SectionMatch) -> Iterator[str]:
    state = "MISSING" if section.state == "missing" else section.state
    found = " › ".join(filter(None, (section.target, section.subsection)))
    found = ", ".join(filter(None, (found, *section.also_in)))
    notes = [f"{section.probability:.2f}"] if section.suggestion and section.probability else []
    notes += ["generated"] * section.generated + ["corrected"] * section.corrected
    notes += [f"by the pattern of {section.pattern!r}"] * bool(section.pattern)
    notes += ["empty in the source"] * section.source_empty
    notes += ["EMPTY in the target"] * section.target_empty
    title = found or section.suggestion or "no suggestion"
    yield f"{state:7}  {section.source} → {title}" + (f" ({', '.join(notes)})" if notes else "")
    sizes = f"section {section.source_position}, {section.source_size:,} bytes"
    if section.target:
        sizes += f" → section {section.target_position}, {section.target_size:,} bytes"
    yield "; ".join([sizes, *(section.reasons if section.state != "missing" else ())])
    if section.images:
        yield f"images only here: {' | '.join(section.images)}"


@click.command(help=table.entry("gaps").summary)
@options.source_wiki
@options.target_wiki
@click.option(
    "--limit", type=click.IntRange(1, MAX_GAPS), default=DEFAULT_GAPS, help=f"[{DEFAULT_GAPS}]"
)
@click.option("--format", "kind", type=click.Choice(list(FORMATS)), default="tsv", help="[tsv]")
@click.option("--save", is_flag=True, help="Also keep the list in --out, for the explorer.")
@options.settings("workdir", "snapshot")
@options.databases
@options.as_json
def gaps(
    source: str,
    target: str,
    limit: int,
    kind: str,
    save: bool,
    out: Path,
    as_json: bool,
    **given: Any,
) -> None:
    from secalign.stages.gaps import listed, listing
    from secalign.wikimedia.wikis import parse_wiki

    with options.running(given) as context:
        job = listing(context, out, parse_wiki(source), parse_wiki(target), limit)
        if job.make and not job.output.is_ready():
            job.make()
        found = listed(job.output.path)
    if save:
        save_gaps(out, found)
    FORMATS["json" if as_json else kind](sys.stdout, found)


COMMANDS = [missing, gaps]
