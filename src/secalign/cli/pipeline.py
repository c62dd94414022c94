"""`run`, and a command for each stage."""

from pathlib import Path
from typing import Any

import click

from secalign.cli import options

_TRAIN_ON = "Train on these labels and use that model."


@click.command()
@options.wikis()
@options.targets
@options.labels(_TRAIN_ON)
@options.settings_up_to("out")
@options.force
def run(wikis: str, targets: str | None, labels: str | None, **given: Any) -> None:
    """Go from dumps to one SQLite database per source wiki."""
    run_and_report(wikis, targets, labels, given, look_for_newer=True)


def run_and_report(
    wikis: str, targets: str | None, labels: str | None, given: dict[str, Any], look_for_newer: bool
) -> None:
    from secalign.cli.models import echo_cross_validation
    from secalign.workflow import steps

    selection = steps.Selection.parse(wikis, targets)
    with options.running(given) as context:
        paths, model = steps.run(context, selection, labels, look_for_newer)
        if labels:
            echo_cross_validation(model, every_pair=False)
        click.echo(f"Databases in {context.settings.out}: {len(paths)}, by model {model.version}")


@click.command()
@options.wikis()
@options.settings_up_to("skip-disk-check")
def fetch(wikis: str, **given: Any) -> None:
    """Download and verify the wikis' dumps."""
    from secalign.stages.fetch import download_dumps, find_dumps
    from secalign.wikimedia.wikis import parse_wikis

    with options.running(given) as context:
        for dump in download_dumps(context, find_dumps(context, parse_wikis(wikis))):
            click.echo(f"{dump.wiki} {dump.snapshot} {Path(dump.pages[0].location).parent}")


@click.command()
@options.wikis()
@options.settings_up_to("memory-gb")
def extract(wikis: str, **given: Any) -> None:
    """Extract each wiki's sections and links (phase 1)."""
    from secalign.wikimedia.wikis import parse_wikis
    from secalign.workflow.steps import extracted

    with options.running(given) as context:
        for ref in extracted(context, parse_wikis(wikis), look_for_newer=True):
            manifest = context.workdir.extraction(ref).manifest()
            counts = ", ".join(f"{count:,} {name}" for name, count in manifest["counts"].items())
            click.echo(f"{ref.wiki} {ref.snapshot}: {counts}")
            for reason, count in manifest["dropped"].items():
                click.echo(f"  left out, {reason}: {count:,}")


@click.command()
@options.wikis()
@options.settings_up_to("max-titles")
def embed(wikis: str, **given: Any) -> None:
    """Embed the titles that have no vector yet."""
    from secalign.stages import embed as stage
    from secalign.wikimedia.wikis import parse_wikis
    from secalign.workflow.steps import extracted

    with options.running(given) as context:
        stage.embed(context, extracted(context, parse_wikis(wikis), look_for_newer=False))


@click.command()
@options.wikis()
@options.targets
@options.settings_up_to("method")
def features(wikis: str, targets: str | None, **given: Any) -> None:
    """Compute the features of each pair of wikis (phase 2)."""
    from secalign.workflow import steps

    with options.running(given) as context:
        steps.featured(context, steps.Selection.parse(wikis, targets))


@click.command()
@options.wikis()
@options.targets
@options.labels(_TRAIN_ON)
@options.settings_up_to("top")
def score(wikis: str, targets: str | None, labels: str | None, **given: Any) -> None:
    """Rank each source title's candidates with a model."""
    from secalign.workflow import steps

    with options.running(given) as context:
        steps.scored(context, steps.Selection.parse(wikis, targets), labels)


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
    """Show the level-2 sections in a FILE of wikitext, with their links."""
    from secalign.wikimedia.siteinfo import bundled_site, read_siteinfo
    from secalign.wikimedia.wikis import parse_wiki
    from secalign.wikitext.scanner import Scanner

    wiki = parse_wiki(wiki)
    scanner = Scanner(read_siteinfo(siteinfo, wiki) if siteinfo else bundled_site(wiki))
    found = [
        {"title": section.title, "links": scanner.linked_titles(section)}
        for section in scanner.article_sections(options.read_text(file), file.name)
    ]
    for reason, count in scanner.dropped.items():
        click.echo(f"Left out, {reason}: {count}", err=True)
    if as_json:
        options.echo_json(found)
        return
    for section in found:
        click.echo("\n  ".join([str(section["title"]), *section["links"]]))


COMMANDS = [run, fetch, extract, embed, features, score, sections]
