"""Commands about topics."""

from dataclasses import asdict
from pathlib import Path

import click
from tabulate import tabulate

from secalign.api import Alignments
from secalign.cli import options
from secalign.release.records import Topic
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
    return " · ".join(list(names)[:_SHOWN_NAMES])


def _in_full(topic: Topic) -> str:
    facts = [
        f"Topic {topic.id}",
        f"{topic.uses:,} uses",
        topic.item,
        "an appendix" * topic.appendix,
    ]
    rows = []
    for wiki, name in topic.names.items():
        others = (one.title for one in topic.titles if one.wiki == wiki and one.title != name)
        rows.append((wiki, name, topic.levels[wiki], " · ".join(others)))
    table = tabulate(rows, ("Wiki", "Name", "Level", "Also"), disable_numparse=True)
    return f"{', '.join(filter(None, facts))}\n{table}"


@click.command()
@click.argument("article")
@options.source_wiki
@options.databases
@options.as_json
def coverage(article: str, source: str, out: Path, as_json: bool) -> None:
    """Show which wikis cover which topics of an ARTICLE."""
    with Alignments(out) as alignments:
        found = alignments.coverage(article, source)
    if as_json:
        options.echo_json(asdict(found))
        return
    rows = [
        (topic.name, *("x" if wiki in topic.headings else "·" for wiki in found.articles))
        for topic in found.topics
    ]
    others = (len(found.without_topic.get(wiki, ())) for wiki in found.articles)
    header = found.item, *map(cx_code, found.articles)
    click.echo(
        tabulate([*rows, ("(headings without a topic)", *others)], header, disable_numparse=True)
    )
