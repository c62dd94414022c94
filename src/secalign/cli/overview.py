"""`secalign --help`: the commands by what a person wants to do, and examples of the main ones."""

import click

from secalign.cli import (
    compare,
    demo,
    lookup,
    maintenance,
    models,
    pipeline,
    recommend,
    registry,
    report,
    ship,
    topics,
    translate,
)
from secalign.pipeline import table

GROUPS: dict[str, list[click.Command]] = {
    "Use the results": [
        *(lookup.lookup, lookup.explain, topics.topics, topics.coverage),
        *(recommend.outline, compare.missing, compare.gaps, compare.match, compare.contents),
        *(translate.translate, pipeline.sections, ship.serve),
    ],
    "Run and ship": [
        *(demo.demo, maintenance.doctor, maintenance.plan, pipeline.run),
        *(report.report, report.correct, ship.diff, ship.export, maintenance.clean),
    ],
    "Train": [models.labels, models.train, models.evaluate, registry.models, translate.tune],
}
_OWN = {command.name for group in GROUPS.values() for command in group}
GROUPS["Single stages, in the order of a run"] = [
    pipeline.stage_command(entry) for entry in table.STAGES if entry.command not in _OWN
]
EXAMPLES = {
    "lookup": 'secalign lookup "Early life" --from en --to es',
    "topics": "secalign topics Climate --from en",
    "outline": "secalign outline Iceland --from en --to gd --format wikitext",
    "missing": "secalign missing en.wiki fr.wiki --from en --to fr",
    "gaps": "secalign gaps --from en --to gd --format wikitable",
    "plan": "secalign plan --wikis default --pairs hubs",
    "run": "secalign run --wikis gd,ga,cy --hubs simple --contact YOUR_EMAIL",
    "correct": "secalign correct corrections.tsv --out out",
    "export": "secalign export --format cxserver --to section-titles.db",
    "train": "secalign train --wikis en,es,fr --labels crowd",
}


def add_commands(main: click.Group) -> None:
    for command in (command for group in GROUPS.values() for command in group):
        if example := EXAMPLES.get(command.name or ""):
            command.epilog = f"\b\nExample:\n  {example}"
        main.add_command(command)


def write_groups(formatter: click.HelpFormatter) -> None:
    for heading, group in GROUPS.items():
        with formatter.section(heading):
            formatter.write_dl([(f"{one.name:9}", one.help or "") for one in group])
