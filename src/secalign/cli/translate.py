"""Commands that generate titles, and teach a model to."""

import shutil
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from secalign.cli import options
from secalign.progress import progress_bar
from secalign.sheets import write_table
from secalign.translation.translator import DEFAULT_TRANSLATOR, EPOCHS, MAX_BEAMS, Translator

_TITLES_AT_ONCE = 256


@click.command()
@click.argument("title", required=False)
@options.source_wiki
@options.target_wiki
@click.option("--file", type=options.text_file, help="Translate each line of this file.")
@options.translator("A seq2seq model's name or folder.", DEFAULT_TRANSLATOR)
@click.option("--beams", type=click.IntRange(1, MAX_BEAMS), default=5, help="1 is greedy. [5]")
@click.option("--best", type=click.IntRange(1), help="How many titles to show. [one for each beam]")
@click.option(
    "--length-penalty",
    type=click.FloatRange(-5, 5),
    default=1.0,
    help="Log-probabilities are divided by the length to this power. [1]",
)
@click.option(
    "--attention",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save a picture of the decoder's attention for the best title.",
)
@options.as_json
def translate(
    title: str | None,
    source: str,
    target: str,
    file: Any,
    translator: str,
    beams: int,
    best: int | None,
    length_penalty: float,
    attention: Path | None,
    as_json: bool,
) -> None:
    """Generate a TITLE that the target wiki doesn't use yet."""
    titles, model, found = options.read_titles(title, file), Translator(translator), []
    model.translate([], source, target)  # refuses a language that it lacks
    with progress_bar("translate", len(titles), " titles") as bar:
        for start in range(0, len(titles), _TITLES_AT_ONCE):
            some = titles[start : start + _TITLES_AT_ONCE]
            for ranked in model.translate(
                some, source, target, beams, best or beams, length_penalty
            ):
                found += ranked
            bar.update(len(some))
    if attention and found:
        model.draw_attention(found[0], attention)
    if as_json:
        options.echo_json(list(map(asdict, found)))
    elif file:
        rows = [(one.source, one.target, one.score, one.rank) for one in found]
        write_table(sys.stdout, [("title", "generated", "score", "rank"), *rows])
    else:
        for one in found:
            click.echo(f"{one.rank}  {one.score:.3f}  {one.target}  (generated)")


@click.command()
@options.source_wiki
@options.target_wiki
@options.labels("Human translations: half to learn from, and half to test on.")
@options.translator("The model to start from.", DEFAULT_TRANSLATOR)
@click.option("--epochs", type=click.IntRange(1), default=EPOCHS, help=f"[{EPOCHS}]")
@click.option(
    "--save", type=click.Path(file_okay=False, path_type=Path), help="Also copy it to this folder."
)
@options.databases
@options.settings("workdir", "dumps", "dumps-other", "contact", "tracking-uri")
@options.as_json
def tune(
    source: str,
    target: str,
    labels: str | None,
    translator: str,
    epochs: int,
    save: Path | None,
    out: Path,
    as_json: bool,
    **given: Any,
) -> None:
    """Fine-tune a translator on confident alignments."""
    from secalign.learning.labels.label_sources import load_labels
    from secalign.translation import tuning
    from secalign.translation.corpus import build_corpus
    from secalign.wikimedia.wikis import parse_wiki

    source, target = parse_wiki(source), parse_wiki(target)
    with options.running(given) as context:
        known = load_labels(context, labels, [source, target]) if labels else None
        tuned = tuning.tune(context, translator, build_corpus(out, source, target, known), epochs)
        folder = shutil.copytree(tuned.path, save, dirs_exist_ok=True) if save else tuned.path
        card = tuning.card_of(tuned) | {"folder": str(folder)}
        if as_json:
            options.echo_json(card)
        else:
            click.echo(_as_text(card))
        click.echo(f"Registered as {tuning.register(context, tuned)[0]}", err=True)


def _as_text(card: dict[str, Any]) -> str:
    from tabulate import tabulate

    from secalign.translation.quality import MEASURES

    rows = [[system, *map(scores.get, MEASURES)] for system, scores in card["scores"].items()]
    heading = f"On {card['counts']['test']:,} unseen titles"
    table = tabulate(rows, [heading, *MEASURES.values()], floatfmt=".1f")
    return (
        f"{table if rows else 'It was not tested: that takes --labels.'}\n"
        f"Training took {card['training_seconds']} s. Use it with --translator {card['folder']}"
    )
