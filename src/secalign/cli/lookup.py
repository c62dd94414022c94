"""Commands that answer questions from the databases."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from secalign.cli import options
from secalign.results.alignments import Alignments, no_alignment
from secalign.results.records import Alignment, Evidence, GeneratedTitle
from secalign.translation.translator import Translator

Answer = Alignment | GeneratedTitle


@click.command()
@click.argument("title", required=False)
@options.source_wiki
@options.target_wiki
@click.option(
    "--file", type=options.text_file, help="Look up each line of this file; - is standard input."
)
@options.fallback
@options.threshold
@options.databases
@options.as_json
def lookup(
    title: str | None,
    source: str,
    target: str,
    file: Any,
    translator: str | None,
    threshold: float,
    out: Path,
    as_json: bool,
) -> None:
    """Show what a section TITLE is called in another wiki."""
    answers: list[tuple[str, list[Answer]]] = []
    with Alignments(out, Translator(translator) if translator else None, threshold) as alignments:
        for asked in options.read_titles(title, file):
            found = alignments.lookup(asked, source, target)
            generated = alignments.fallback(asked, source, target) if translator else None
            answers.append((asked, [generated, *found] if generated else [*found]))
            if file is None:
                _echo_match(alignments, asked, source, found)
    if file is not None:
        _echo_many(answers, as_json)
    elif as_json:
        options.echo_json(list(map(_as_json, answers[0][1])))
    else:
        for answer in answers[0][1]:
            click.echo(_as_line(answer))


@click.command()
@click.argument("title")
@options.source_wiki
@options.target_wiki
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
    if as_json:
        options.echo_json(asdict(compared))
        return
    for section in compared.sections:
        probability = "" if section.probability is None else f" ({section.probability:.2f})"
        state, title = (
            ("present", section.target) if section.target else ("MISSING", section.suggestion)
        )
        note = " (generated)" if section.generated else probability
        note += f" (by the pattern of {section.pattern!r})" if section.pattern else ""
        click.echo(f"{state}  {section.source} → {title or 'no suggestion'}{note}")
    click.echo(f"{len(compared.missing)} of {len(compared.sections)} sections are missing.")


def _echo_match(alignments: Alignments, title: str, source: str, found: list[Alignment]) -> None:
    if not found:
        click.echo(no_alignment(alignments, title, source), err=True)
    elif found[0].source != title:
        click.echo(f"Matched {found[0].source!r}.", err=True)


def _echo_many(answers: list[tuple[str, list[Answer]]], as_json: bool) -> None:
    from secalign.results.convert import write_table

    if as_json:
        options.echo_json(
            [{"title": t, "alignments": list(map(_as_json, found))} for t, found in answers]
        )
        return
    columns = ("matched", "target", "probability", "rank", "generated")
    rows: list[Any] = [("title", *columns)]
    for title, found in answers:
        for row in list(map(_as_json, found)) or [{}]:
            row |= {"generated": "pattern"} if row.get("pattern") else {}
            rows.append((title, *map(row.get, columns)))
    write_table(sys.stdout, rows)


def _as_json(found: Answer) -> dict[str, Any]:
    return {
        "target": found.target,
        "probability": found.probability if isinstance(found, Alignment) else None,
        "rank": found.rank if isinstance(found, Alignment) else None,
        "matched": found.source,
        "generated": isinstance(found, GeneratedTitle),
        "level": found.level if isinstance(found, Alignment) else None,
        "pattern": found.pattern if isinstance(found, Alignment) else None,
    }


def _as_line(found: Answer) -> str:
    if isinstance(found, GeneratedTitle):
        return f"generated {found.target}"
    notes = [f"  (usually at level {found.level})"] * ((found.level or 2) > 2)
    notes += [f"  (by the pattern of {found.pattern!r})"] * bool(found.pattern)
    return f"{found.rank}  {found.probability:.3f}  {found.target}{''.join(notes)}"


def _as_paragraph(evidence: Evidence) -> str:
    examples = " and ".join(example.title or example.item for example in evidence.examples)
    drivers = sorted(evidence.drivers.items(), key=lambda driver: -abs(driver[1]))
    via = " and ".join(f"{hub.title} ({hub.wiki})" for hub in evidence.via)
    through = via and f"   met through {via}\n"
    return (
        f"{_as_line(evidence.alignment)}\n"
        f"   together in shared articles: {evidence.co_occurrences}"
        f"{examples and f', as in {examples}'}\n"
        f"{through}   link overlap {evidence.link_overlap:.2f}, "
        f"title similarity {evidence.similarity:.2f}\n"
        f"   log-odds from {', '.join(f'{name} {value:+.1f}' for name, value in drivers)}"
    )


COMMANDS = [lookup, explain, missing]
