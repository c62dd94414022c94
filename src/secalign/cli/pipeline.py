"""`run`, and a command for each stage."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from secalign.cli import options
from secalign.cli.models import echo_cross_validation
from secalign.pipeline import table

_TRAIN_ON = "Train on these labels and use that model."


@click.command()
@options.wikis()
@options.targets
@options.labels(_TRAIN_ON)
@options.settings_for(None)
@options.force
def run(wikis: str, targets: str | None, labels: str | None, **given: Any) -> None:
    """Go from dumps to a database for each wiki."""
    run_and_report(wikis, targets, labels, given, look_for_newer=True)


def run_and_report(
    wikis: str, targets: str | None, labels: str | None, given: dict[str, Any], look_for_newer: bool
) -> None:
    from secalign.pipeline.runner import run_to
    from secalign.runtime.selection import Selection

    selection = Selection.parse(wikis, targets)
    with options.running(given) as context:
        model = run_to(context, selection, None, labels, look_for_newer).require_model()
        exported = context.reports["export"]
        count = len(exported.cached) + len(exported.computed)
        if labels:
            echo_cross_validation(model, every_pair=False)
        click.echo(
            f"Databases of this run in {context.settings.out}: {count}, by model {model.version}"
        )


def stage_command(entry: table.Entry) -> click.Command:
    before = table.leading_to(goal := table.RANKER if entry.name == "features" else entry.name)
    takes_pairs = any(e.scope not in (table.Scope.DUMP, table.Scope.WIKI) for e in before)

    def command(
        wikis: str, targets: str | None = None, labels: str | None = None, **given: Any
    ) -> None:
        from secalign.pipeline.runner import run_to
        from secalign.runtime.selection import Selection
        from secalign.wikimedia.wikis import parse_wikis

        alone = Selection(parse_wikis(wikis), [])
        selection = Selection.parse(wikis, targets) if takes_pairs else alone
        with options.running(given) as context:
            done = run_to(context, selection, goal, labels, entry.scope is table.Scope.DUMP)
            for line in entry.load().describe(done) if entry.is_used_by(done.method.name) else ():
                click.echo(line)

    decorated = options.settings_for(goal)(command)
    if any(e.when == "labels" for e in before):
        decorated = options.labels(_TRAIN_ON)(decorated)
    if takes_pairs:
        decorated = options.targets(decorated)
    return click.command(entry.command, help=entry.summary)(options.wikis()(decorated))


@click.command()
@click.argument("file", type=options.text_file)
@click.option("--wiki", required=True, help="The wiki whose rules apply, like fr or frwiki.")
@click.option(
    "--siteinfo",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The wiki's siteinfo JSON, for namespaces beyond the bundled ones.",
)
@options.as_json
def sections(file: Any, wiki: str, siteinfo: Path | None, as_json: bool) -> None:
    """Show the sections in a FILE of wikitext."""
    from secalign.wikimedia.siteinfo import bundled_site, read_siteinfo
    from secalign.wikimedia.wikis import parse_wiki
    from secalign.wikitext.scanner import Scanner, Section

    wiki = parse_wiki(wiki)
    scanner = Scanner(read_siteinfo(siteinfo, wiki) if siteinfo else bundled_site(wiki))

    def described(section: Section) -> dict[str, Any]:
        return {
            "title": section.title,
            "links": scanner.linked_titles(section),
            "level": section.level,
            "subsections": list(map(described, section.subsections)),
        }

    found = list(map(described, scanner.article_sections(options.read_text(file), file.name)))
    for reason, count in scanner.dropped.items():
        click.echo(f"Left out, {reason}: {count}", err=True)
    if as_json:
        options.echo_json(found)
        return
    for section in found:
        click.echo("\n  ".join([section["title"], *section["links"], *_headings_below(section)]))


def _headings_below(section: dict[str, Any]) -> Iterator[str]:
    for below in section["subsections"]:
        signs = "=" * below["level"]
        yield f"{signs} {below['title']} {signs}"
        yield from _headings_below(below)
