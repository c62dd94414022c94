"""Commands that answer questions from the databases."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from secalign.api import Alignments, no_alignment
from secalign.cli import options
from secalign.release.records import Alignment, Evidence, GeneratedTitle, PageTitle
from secalign.release.schema import CONFIDENT
from secalign.sheets import unquoted, write_table
from secalign.translation.translator import Translator

Answer = Alignment | GeneratedTitle


@click.command()
@click.argument("title", required=False)
@options.source_wiki
@click.option("--to", "target", metavar="WIKI", help="The target wiki. [every wiki]")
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
    target: str | None,
    file: Any,
    translator: str | None,
    threshold: float,
    out: Path,
    as_json: bool,
) -> None:
    """Show what a section TITLE is called in other wikis."""
    if translator and not target and _was_typed("translator"):
        raise click.UsageError("--translator needs --to.")
    answers: list[tuple[str, list[Answer]]] = []
    with Alignments(out, Translator(translator) if translator else None, threshold) as alignments:
        for asked in options.read_titles(title, file):
            found = alignments.lookup(asked, source, target)
            if file is not None and (not found or found[0].guessed) and (inner := unquoted(asked)):
                asked, found = inner, alignments.lookup(inner, source, target)
            generated = (
                alignments.fallback(asked, source, target) if translator and target else None
            )
            answers.append((asked, [generated, *found] if generated else [*found]))
            if file is None:
                _echo_match(out, asked, source, found)
                _echo_page_titles(alignments.page_titles(asked, source, target))
    if file is not None:
        _echo_many(answers, as_json, every_wiki=not target)
    elif as_json:
        options.echo_json(list(map(_as_json, answers[0][1])))
    else:
        for answer in answers[0][1]:
            click.echo(("" if target else f"{answer.target_language:9} ") + _as_line(answer))


def _was_typed(option: str) -> bool:
    return click.get_current_context().get_parameter_source(option) is ParameterSource.COMMANDLINE


@click.command()
@click.argument("title")
@options.source_wiki
@options.target_wiki
@options.databases
@options.as_json
def explain(title: str, source: str, target: str, out: Path, as_json: bool) -> None:
    """Show the evidence for a TITLE's answers."""
    with Alignments(out) as alignments:
        found = alignments.explain(title, source, target)
        _echo_match(out, title, source, [evidence.alignment for evidence in found])
    if as_json:
        options.echo_json(list(map(asdict, found)))
        return
    for evidence in found:
        click.echo(_as_paragraph(evidence))


def _echo_match(out: Path, title: str, source: str, found: list[Alignment]) -> None:
    if not found:
        click.echo(no_alignment(out, title, source), err=True)
    elif found[0].guessed:
        click.echo(
            f"{title.strip()!r} is not a known title of {found[0].source_language}. "
            f"Matched {found[0].source!r} instead.",
            err=True,
        )
    elif found[0].source != title:
        click.echo(f"Matched {found[0].source!r}.", err=True)
    if found and max(answer.probability for answer in found) <= CONFIDENT:
        click.echo(f"No answer is confident: none is above {CONFIDENT}.", err=True)


def _echo_page_titles(pages: list[PageTitle]) -> None:
    """They are no alignments, so programs that read standard output don't get them."""
    for page in pages:
        click.echo(
            f"{page.target_language} has no heading for it. Its page on that subject "
            f"({page.item}) is called {page.target!r}.",
            err=True,
        )


def _echo_many(answers: list[tuple[str, list[Answer]]], as_json: bool, every_wiki: bool) -> None:
    if as_json:
        options.echo_json(
            [{"title": t, "alignments": list(map(_as_json, found))} for t, found in answers]
        )
        return
    columns: tuple[str, ...] = ("matched", "target", "probability", "rank", "generated")
    if any(getattr(answer, "corrected", False) for _, found in answers for answer in found):
        columns += ("corrected",)
    columns += ("target_language",) * every_wiki
    rows: list[Any] = [("title", *columns)]
    for title, found in answers:
        for row in list(map(_as_json, found)) or [{}]:
            row |= {"generated": "pattern"} if row.get("pattern") else {}
            row |= {"generated": "hubs"} if row.get("through_hubs") else {}
            row |= {"generated": "topic"} if row.get("topic") else {}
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
        "corrected": isinstance(found, Alignment) and found.corrected,
        "guessed": isinstance(found, Alignment) and found.guessed,
        "topic": found.topic if isinstance(found, Alignment) else None,
        "through_hubs": isinstance(found, Alignment) and found.through_hubs,
        "target_language": found.target_language,
        "doubts": list(found.doubts) if isinstance(found, Alignment) else [],
    }


def _as_line(found: Answer, with_doubts: bool = True) -> str:
    if isinstance(found, GeneratedTitle):
        return f"generated {found.target}"
    notes = [f"  (usually at level {found.level})"] * ((found.level or 2) > 2)
    notes += [f"  (by the pattern of {found.pattern!r})"] * bool(found.pattern)
    notes += ["  (by its topic)"] * bool(found.topic)
    notes += ["  (through hubs)"] * (found.through_hubs and not found.topic)
    notes += ["  (corrected)"] * found.corrected
    notes += [f"  (doubted: {reason})" for reason in found.doubts[: 2 * with_doubts]]
    return f"{found.rank}  {found.probability:.3f}  {found.target}{''.join(notes)}"


def _as_paragraph(evidence: Evidence) -> str:
    examples = " and ".join(example.title or example.item for example in evidence.examples)
    drivers = sorted(evidence.drivers.items(), key=lambda driver: -abs(driver[1]))
    via = " and ".join(f"{hub.title} ({hub.wiki})" for hub in evidence.via)
    doubts = "".join(f"   doubted: {reason}\n" for reason in evidence.doubts)
    through = via and f"   met through {via}\n"
    return (
        f"{_as_line(evidence.alignment, with_doubts=False)}\n{doubts}"
        f"   together in shared articles: {evidence.co_occurrences}"
        f"{examples and f', as in {examples}'}\n"
        f"{through}   link overlap {evidence.link_overlap:.2f}, "
        f"title similarity {evidence.similarity:.2f}\n"
        f"   log-odds from {', '.join(f'{name} {value:+.1f}' for name, value in drivers)}"
    )
