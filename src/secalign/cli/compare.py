"""Commands about the sections that articles lack."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from secalign.api import Alignments
from secalign.cli import options
from secalign.convert.gap_tables import FORMATS, HEADERS, write_wikitable
from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign.release.basis import Months, read_bases
from secalign.release.gap_lists import ALL, DEFAULT_GAPS, DEFAULT_PER_ARTICLE, MAX_GAPS, save_gaps
from secalign.release.records import SectionMatch
from secalign.release.results import Results, known_wiki
from secalign.translation.translator import Translator
from secalign.wikimedia.wikis import parse_wiki, parse_wikis
from secalign.wikitext.links import pasted_article

if TYPE_CHECKING:
    from secalign.runtime.context import Context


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
    """List the sections that TARGET_ARTICLE lacks."""

    def wikitext(article: str, wiki: str) -> str:
        if not titles:
            return options.read_as_stored(article)
        from secalign.wikimedia.api import API, read_article
        from secalign.wikimedia.http import Client

        return read_article(
            Client(contact, tries=3), parse_wiki(wiki), pasted_article(article), api or API
        )

    writer = Translator(translator) if translator else None
    if writer:
        writer.translate([], source, target)  # refuses a language that it lacks
    with Alignments(out, writer, threshold) as alignments:
        compared = alignments.compare(
            wikitext(source_article, source), wikitext(target_article, target), source, target
        )
    for warning in compared.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if compared.through_hubs:
        click.echo("This pair's titles are aligned through topics and the hubs.", err=True)
    if as_json:
        options.echo_json(asdict(compared))
        return
    for section in compared.sections:
        _echo_section(section, "")
    click.echo(_tally(compared.sections, "sections"))
    if compared.subsections:
        click.echo(_tally(compared.subsections, "subsections"))
    if empty := sum(section.target_empty for section in compared.sections):
        click.echo(f"Only a heading in the target: {empty}.")
    if thin := sum(section.thin and not section.target_empty for section in compared.sections):
        click.echo(f"Much thinner in the target: {thin}.")


def _echo_section(section: SectionMatch, indent: str) -> None:
    click.echo(indent + f"\n{indent}         ".join(_lines(section)))
    for below in section.subsections:
        _echo_section(below, indent + "  ")


def _tally(sections: Sequence[SectionMatch], name: str) -> str:
    states = Counter(section.state for section in sections)
    unsure = f", and {states['unsure']} unsure" if states["unsure"] else ""
    return f"{states['missing']} of {states.total()} {name} are missing{unsure}."


def _lines(section: SectionMatch) -> Iterator[str]:
    state = "MISSING" if section.state == "missing" else section.state
    found = " › ".join(
        filter(None, (section.target, section.subsection, "the lead" * section.in_lead))
    )
    found = ", ".join(filter(None, (found, *section.also_in)))
    notes = [f"{section.probability:.2f}"] if section.suggestion and section.probability else []
    notes += ["generated"] * section.generated + ["corrected"] * section.corrected
    notes += [f"by the pattern of {section.pattern!r}"] * bool(section.pattern)
    notes += ["empty in the source"] * section.source_empty
    notes += ["EMPTY in the target"] * section.target_empty
    notes += ["THIN in the target"] * (section.thin and not section.target_empty)
    title = "; or add ".join(filter(None, (found, section.suggestion))) or "no suggestion"
    title += f"; perhaps {section.guess} (a guess: the {section.guessed_by})" * bool(section.guess)
    yield f"{state:7}  {section.source} → {title}" + (f" ({', '.join(notes)})" if notes else "")
    sizes = f"section {section.source_position}, {section.source_size:,} bytes"
    if section.target:
        sizes += f" → section {section.target_position}, {section.target_size:,} bytes"
    yield "; ".join([sizes, *(section.reasons if section.state != "missing" else ())])
    if section.images:
        yield f"images only here: {' | '.join(section.images)}"


@click.command(help=table.entry("gaps").summary)
@click.option(
    "--from",
    "sources",
    default=ALL,
    metavar="WIKIS",
    help="Languages to translate from. [all: the hubs that have most of its articles]",
)
@options.target_wiki
@click.option(
    "--articles", type=options.text_file, help="Only these: a title or an item on each line."
)
@click.option("--max-size", type=click.IntRange(1), metavar="BYTES", help="Of a source's section.")
@click.option(
    "--limit", type=click.IntRange(1, MAX_GAPS), default=DEFAULT_GAPS, help=f"[{DEFAULT_GAPS}]"
)
@click.option(
    "--per-article",
    type=click.IntRange(1),
    default=DEFAULT_PER_ARTICLE,
    help=f"Of the tasks in one article. [{DEFAULT_PER_ARTICLE}]",
)
@click.option("--format", "kind", type=click.Choice(list(FORMATS)), default="tsv", help="[tsv]")
@click.option("--headers", metavar="A,B,…", help="The wikitable's, in the wiki's own language.")
@click.option("--save", is_flag=True, help="Also keep the list in --out, for the explorer.")
@options.settings("workdir", "snapshot")
@options.databases
@options.as_json
def gaps(
    sources: str,
    target: str,
    articles: IO[str] | None,
    max_size: int | None,
    limit: int,
    per_article: int,
    kind: str,
    headers: str | None,
    save: bool,
    out: Path,
    as_json: bool,
    **given: Any,
) -> None:
    from secalign.stages.gaps import listed, listing

    target, titles = parse_wiki(target), _headers(headers)
    named = None if sources.strip().lower() == ALL else parse_wikis(sources)
    named = named and ([wiki for wiki in named if wiki != target] or named)
    with options.running(given) as context:
        items = (
            None
            if not articles
            else _items_in(articles, context, [*(named or Alignments(out).sources()), target])
        )
        job = listing(context, out, named, target, limit, items, max_size, per_article)
        found = listed(job.made())
    folder = Results(out).folder
    later = save and Months(read_bases(folder)).later_than(found.snapshots)
    if save and not later:  # first, since a reader such as `head` ends the printing
        save_gaps(folder, found, is_whole=not (articles or max_size or limit < DEFAULT_GAPS))
    formats = FORMATS | {"wikitable": partial(write_wikitable, headers=titles)}
    formats["json" if as_json else kind](sys.stdout, found)
    if later:
        raise SecalignError(f"{out} is of {later}, so this older list was not saved.")


def _headers(typed: str | None) -> list[str]:
    for separator in (",", ";", "\t", "|", "،", "、", "，") if typed else ():
        if len(found := str(typed).split(separator)) == len(HEADERS):
            return [header.strip() for header in found]
    if typed:
        raise SecalignError(f"--headers takes {len(HEADERS)}, in place of: {', '.join(HEADERS)}.")
    return HEADERS


def _items_in(file: IO[str], context: "Context", wikis: list[str]) -> list[int]:
    from secalign.stages.gaps.shortlist import named_items
    from secalign.stages.released import outlined
    from secalign.store.extraction import Extraction

    lines = [line for line in options.read_text(file).splitlines() if line.strip(" \t,;")]
    # With one source a title is first of all that wiki's; with more, the target's.
    order = wikis if len(wikis) == 2 else [wikis[-1], *sorted(wikis, key=lambda w: w != "enwiki")]
    refs = (outlined(context.workdir, wiki, context.settings.snapshot) for wiki in order)
    items = named_items(lines, [Extraction(context.workdir.extraction(r).path) for r in refs if r])
    if not any(items):
        raise SecalignError(
            f"{file.name} names no article of these wikis. Put a title, or an item like Q42, "
            "on each line."
        )
    if unknown := [line.strip() for line, item in zip(lines, items, strict=True) if not item]:
        shown = ", ".join(map(repr, unknown[:10]))
        click.echo(
            f"{file.name}: lines that name no article: {len(unknown)}, like {shown}.", err=True
        )
    return sorted(set(filter(None, items)))


_table_file = click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The Parquet file to write.",
)


@click.command(help=table.entry("match").summary)
@options.source_wiki
@options.target_wiki
@_table_file
@options.settings_for("read")
@options.databases
def match(source: str, target: str, save: Path, out: Path, **given: Any) -> None:
    from secalign.pipeline.runner import run_to
    from secalign.runtime.selection import Selection
    from secalign.stages.match import MATCHES, matching, save_table
    from secalign.store.artifact import Artifact

    wikis = [parse_wiki(source), parse_wiki(target)]
    known_wiki(wikis[1], Alignments(out).targets(wikis[0]), out)
    with options.running(given) as context:
        run = run_to(context, Selection(wikis, []), "read", look_for_newer=False)
        if not context.failures:
            made = Artifact(matching(context, out, *map(run.ref, wikis)).made())
            save_table(MATCHES.path(made.path), save)
            counts = made.manifest()["counts"]
            click.echo(
                f"Wrote {counts['rows']:,} sections of {counts['articles']:,} articles to {save}"
            )


@click.command(help=table.entry("contents").summary)
@click.option("--wiki", required=True, help="Like gd or gdwiki.")
@click.option("--names-in", metavar="WIKI", help="The language of the topics' names. [en]")
@_table_file
@options.settings("workdir", "snapshot")
@options.databases
def contents(wiki: str, names_in: str | None, save: Path, out: Path, **given: Any) -> None:
    from secalign.stages.contents import CONTENTS, listing
    from secalign.stages.match import save_table
    from secalign.stages.released import require_outlined
    from secalign.store.artifact import Artifact

    with options.running(given) as context:
        ref = require_outlined(context.workdir, parse_wiki(wiki), context.settings.snapshot)
        made = Artifact(listing(context, out, ref, names_in).made())
        save_table(CONTENTS.path(made.path), save)
        click.echo(f"Wrote {made.manifest()['counts']['rows']:,} sections to {save}")
