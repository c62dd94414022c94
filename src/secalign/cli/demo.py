"""`secalign demo`."""

from pathlib import Path
from typing import Any

import click

from secalign.cli import options

_SHOWN = ("Early life", "Economy", "Plot", "See also")


@click.command()
@click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="secalign-demo",
    help="Where the sample and its results go. [secalign-demo]",
)
@options.settings("method")
def demo(folder: Path, **given: Any) -> None:
    """Run everything on a small invented sample."""
    from secalign.api import Alignments
    from secalign.demo.sample import LANGUAGES, write_sample
    from secalign.pipeline.runner import run_to
    from secalign.runtime.selection import Selection
    from secalign.runtime.spark import check_java

    check_java()
    selection = Selection.parse(LANGUAGES)
    click.echo(f"Aligning an invented sample in {len(LANGUAGES)} languages, in {folder}")
    write_sample(folder)
    places = {"dumps": str(folder / "dumps"), "workdir": folder / "work", "out": folder / "out"}
    with options.running(given | places | {"snapshot": "latest", "model": "shipped"}) as context:
        run_to(context, selection)
    alignments = Alignments(folder / "out")
    for title in _SHOWN:
        click.echo(f"\nenwiki  {title}")
        for wiki in selection.targets[1:]:
            for best in alignments.lookup(title, "enwiki", wiki)[:1]:
                click.echo(f"  {wiki}  {best.probability:.2f}  {best.target}")
    click.echo(
        "\nThe sample is invented, so this shows the pipeline, not its accuracy. Next:\n"
        f'  secalign lookup "Early life" --from en --to ja --out {folder / "out"}\n'
        f"  secalign serve --out {folder / 'out'}\n"
        "  secalign doctor --contact YOUR_EMAIL\n"
        "  secalign run --wikis gd,ga,cy --hubs simple --contact YOUR_EMAIL    # real wikis"
    )
    from secalign.release.folder import Folder
    from secalign.release.reporting import page_path

    if (page := page_path(Folder(folder / "out"))).exists():
        click.echo(f"\nHow good each wiki's answers are: {page}")
