"""Commands about topics."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import click
from tabulate import tabulate

from secalign.api import Alignments
from secalign.cli import options
from secalign.release.records import CoveredTopic, Topic
from secalign.wikimedia.wikis import cx_code, parse_wiki

_SHOWN_NAMES = 4


@click.command()
@click.argument("title", required=False)
@click.option(
    "--from", "source", metavar="WIKI", help="The wiki of the TITLE, or whose topics to list."
)
@click.option("--limit", type=click.IntRange(1, 10**9), default=20, help="[20]")
@options.databases
@options.as_json
def topics(title: str | None, source: str | None, limit: int, out: Path, as_json: bool) -> None:
    """List the topics, or show a TITLE's in every wiki."""
    with Alignments(out) as alignments:
        found = alignments.topics(title, source, limit)
    if title is not None and not found:
        click.echo(f"{title!r} has no topic. `secalign lookup` may still answer it.", err=True)
    if as_json:
        options.echo_json(list(map(asdict, found)))
    elif title is None:
        rows = [
            (t.id, t.uses, len(t.names), "yes" * t.appendix, _some_names(t, source)) for t in found
        ]
        click.echo(
            tabulate(rows, ("Topic", "Uses", "Wikis", "Appendix", "Names"), disable_numparse=True)
        )
    else:
        click.echo("\n\n".join(map(_in_full, found)))


def _some_names(topic: Topic, source: str | None) -> str:
    by_use = [one.wiki for one in sorted(topic.titles, key=lambda one: -one.uses)]
    wikis = [parse_wiki(source), *by_use] if source else by_use
    names = dict.fromkeys(topic.names[wiki] for wiki in wikis if wiki in topic.names)
    return " · ".join(list(names)[:_SHOWN_NAMES]) or topic.titles[0].title


def _in_full(topic: Topic) -> str:
    facts = [
        f"Topic {topic.id}",
        f"{topic.uses:,} uses",
        topic.item,
        "an appendix" * topic.appendix,
        f"usually under topic {topic.parent}" * bool(topic.parent),
    ]
    rows = []
    for wiki in sorted({*topic.names, *(one.wiki for one in topic.titles)}):
        name = topic.names.get(wiki, "")
        others = (one.title for one in topic.titles if one.wiki == wiki and one.title != name)
        rows.append((wiki, name, topic.levels.get(wiki), " · ".join(others)))
    table = tabulate(rows, ("Wiki", "Name", "Level", "Also"), disable_numparse=True)
    return f"{', '.join(filter(None, facts))}\n{table}"


@click.command()
@click.argument("article")
@options.source_wiki
@click.option("--names-in", metavar="WIKIS", default="", help="Languages for the topics' names.")
@click.option("--top", "top_only", is_flag=True, help="Count each subtopic for its parent.")
@options.databases
@options.as_json
def coverage(
    article: str, source: str, names_in: str, top_only: bool, out: Path, as_json: bool
) -> None:
    """Show which wikis cover which topics of an ARTICLE."""
    with Alignments(out) as alignments:
        found = alignments.coverage(article, source, names_in.replace(",", " ").split(), top_only)
    if as_json:
        options.echo_json(asdict(found))
        return
    rows = [
        (
            "› " * depth + topic.name,
            *(
                "x" if w in topic.headings else "?" if w in topic.unknown else "·"
                for w in found.articles
            ),
        )
        for depth, topic in _under_their_parents(found.topics)
    ]
    others = (len(found.without_topic.get(wiki, ())) for wiki in found.articles)
    header = found.item, *map(cx_code, found.articles)
    click.echo(
        tabulate([*rows, ("(headings without a topic)", *others)], header, disable_numparse=True)
    )
    click.echo("x covered   · not covered   ? can't be told")


def _under_their_parents(
    topics: Sequence[CoveredTopic], parent: int | None = None, depth: int = 0
) -> Iterator[tuple[int, CoveredTopic]]:
    shown = {topic.id for topic in topics}
    for topic in (one for one in topics if (one.parent if one.parent in shown else None) == parent):
        yield depth, topic
        yield from _under_their_parents(topics, topic.id, depth + 1)
