"""Write a mirror of the 205 default wikis, each tiny and invented, to try a backfill on.

    python -m benchmarks.backfill_mirror FOLDER 2026-11 --broken gdwiki

Running it again without --broken repairs that wiki and leaves the others' files as they were.
"""

from pathlib import Path

import click

from secalign.demo.dumps import write_dump
from secalign.demo.sample import LANGUAGES, sample_pages
from secalign.methods.hub.choice import LEAST_ARTICLES, MAX_HUBS, PREFERRED
from secalign.wikimedia.wikis import wikis_in


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.argument("month")
@click.option("--broken", help="A wiki whose dump is cut short.")
def main(folder: Path, month: str, broken: str | None) -> None:
    for number, wiki in enumerate(wikis_in("default")):
        subjects = 2 * LEAST_ARTICLES if wiki in PREFERRED[:MAX_HUBS] else 12
        pages = sample_pages(LANGUAGES[number % len(LANGUAGES)], subjects, seed=wiki)
        write_dump(folder, wiki, month, pages)
    for path in folder.rglob(f"{broken}-{month}-*.bz2"):
        path.write_bytes(path.read_bytes()[:-100])


main()
