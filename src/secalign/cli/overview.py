"""`secalign --help`: the commands by what a person wants to do, and examples of the main ones."""

import click

GROUPS = {
    "Use the results": {
        "lookup": "Show what a section is called in other wikis.",
        "explain": "Show the evidence for a title's answers.",
        "topics": "Show one subject's titles in every wiki.",
        "missing": "List the sections that an article lacks in another wiki.",
        "coverage": "Show which wikis cover which topics of an article.",
        "gaps": "List the sections most worth translating into a wiki.",
        "match": "Pair the sections of all articles that two wikis share.",
        "contents": "Write a wiki's sections with their topics, as Parquet.",
        "translate": "Generate a title that the target wiki doesn't use yet.",
        "sections": "Show the sections in a file of wikitext.",
        "serve": "Open all that in a browser, and as a JSON API.",
    },
    "Run and ship": {
        "demo": "Run everything on a small invented sample.",
        "doctor": "Check this machine and the mirror.",
        "plan": "Show what a run would take, in time and disk.",
        "run": "Go from dumps to a database for each wiki.",
        "report": "Say of each wiki whether to ship, check or hold it.",
        "diff": "Show what changed between two releases.",
        "export": "Write the databases, or convert them, as for cxserver.",
        "clean": "Delete old months from the work directory.",
    },
    "Train": {
        "labels": "Download translations to train or test on.",
        "train": "Train a model, and register it in MLflow.",
        "evaluate": "Test a model on titles that it has not seen.",
        "models": "List, compare, retrain and promote models.",
        "tune": "Fine-tune a translator on confident alignments.",
    },
}
STAGES = "Single stages, in the order of a run"
EXAMPLES = {
    "lookup": 'secalign lookup "Early life" --from en --to es',
    "topics": "secalign topics Climate --from en",
    "missing": "secalign missing en.wiki fr.wiki --from en --to fr",
    "gaps": "secalign gaps --from all --to gd --format wikitable",
    "plan": "secalign plan --wikis default --pairs hubs",
    "run": "secalign run --wikis gd,ga,cy --hubs simple --contact YOUR_EMAIL",
    "export": "secalign export --format cxserver --to section-titles.db",
    "train": "secalign train --wikis en,es,fr --labels crowd",
}


def write_groups(commands: dict[str, click.Command], formatter: click.HelpFormatter) -> None:
    grouped = {name for group in GROUPS.values() for name in group}
    stages = {name: one.help or "" for name, one in commands.items() if name not in grouped}
    for heading, group in (GROUPS | {STAGES: stages}).items():
        with formatter.section(heading):
            formatter.write_dl([(name.ljust(9), summary) for name, summary in group.items()])
