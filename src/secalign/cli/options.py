"""Options that several commands share, and the context that they open."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign.release.schema import CONFIDENT
from secalign.wikitext.spelling import MAX_QUERY_CHARACTERS

if TYPE_CHECKING:
    from secalign.runtime.context import Context

MAX_TEXT_CHARACTERS = 16_000_000
_SHOWN_FAILURES = 20

# name: (metavar or None for a flag, help). `Settings` checks the values, all at once.
_SETTINGS = {
    "workdir": ("DIR", "Downloads, cached artifacts and MLflow's store. [work]"),
    "dumps": ("DIR_OR_URL", "A mirror, or a local tree to read in place. [dumps.wikimedia.org]"),
    "dumps-other": ("DIR_OR_URL", "The mirror's other/ folder, where it lies apart."),
    "snapshot": ("YYYY-MM", "The month of the dumps. [each wiki's latest complete one]"),
    "contact": ("TEXT", "Your e-mail address or URL, for the User-Agent that Wikimedia asks for."),
    "skip-disk-check": (None, "Start even if the estimate says that the disk is too small."),
    "delete-dumps": (None, "Delete each downloaded dump once it is extracted."),
    "content-table": ("TABLE", "Read pages from this Spark catalog table, not from dumps."),
    "item-table": ("TABLE_OR_PATH", "Read items from this catalog table or Parquet path."),
    "spark-master": ("URL", "A Spark cluster to run on. [this machine]"),
    "memory-gb": ("N", "Memory to stay under, by running fewer workers. [all of it]"),
    "encoder": ("NAME_OR_DIR", "A sentence-transformers model. [sentence-transformers/LaBSE]"),
    "max-titles": ("N", "Titles of a wiki to search among; the rest go by siblings. [100000]"),
    "method": ("hub|published", "How to find and rank candidates. [hub]"),
    "hubs": ("WIKIS", "The hub method's hubs. [those of --out, or up to 8 large wikis]"),
    "floor": ("P", "The hub method leaves out answers below this probability. [0.03]"),
    "corrections": ("FILE", "Verdicts on rows, which --out keeps. Training learns from them."),
    "tracking-uri": ("URI", "MLflow's address. [a SQLite store in the work directory]"),
    "model": (
        "MODEL",
        "A registry version or alias, a folder, or shipped. [champion, else shipped]",
    ),
    "pairs": (
        "all|hubs",
        "Score every pair, or only those that include a hub. [the folder's, or all]",
    ),
    "top": ("N", "Targets to keep for each source title. [5]"),
    "gaps-from": (
        "WIKIS",
        "Also list the sections worth translating from these wikis, or from all.",
    ),
    "match-from": ("WIKIS", "Also match the sections of these wikis' articles with each target's."),
    "translated": ("FILE", "Articles with their translations, from which comparing also learns."),
    "out": ("DIR", "Where the databases go. [out]"),
}


def settings(*names: str) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for name in reversed(names):
            metavar, text = _SETTINGS[name]
            kind: dict[str, Any] = {"metavar": metavar} if metavar else {"is_flag": True}
            command = click.option(f"--{name}", default=None, help=text, **kind)(command)
        return command

    return decorate


def settings_for(stage: str | None, *more: str) -> Callable[[Any], Any]:
    """A stage takes the settings of the stages before it, which it runs if it has to."""
    return settings(*table.settings_for(stage), *more)


def wikis(required: bool = True) -> Callable[[Any], Any]:
    text = "Wikis, like en,frwiki; or default (205 wikis) or all."
    return click.option("--wikis", required=required, metavar="WIKIS", help=text)


targets = click.option("--targets", metavar="WIKIS", help="Target wikis. [those of --wikis]")
source_wiki = click.option(
    "--from", "source", required=True, metavar="WIKI", help="The source wiki."
)
target_wiki = click.option("--to", "target", required=True, metavar="WIKI", help="The target wiki.")
force = click.option(
    "--force",
    is_flag=True,
    default=None,
    help="Replace an export that is newer or much larger, or whose hub failed.",
)
text_file = click.File("r", encoding="utf-8-sig")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
databases = click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="out",
    envvar="SECALIGN_OUT",
    metavar="DIR",
    help="Where the databases are, or one database. [out]",
)


threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=CONFIDENT,
    help=f"Use --translator where no probability is above this. [{CONFIDENT}]",
)


def translator(text: str, default: str | None = None) -> Callable[[Any], Any]:
    return click.option(
        "--translator",
        metavar="NAME_OR_DIR",
        envvar="SECALIGN_TRANSLATOR",
        default=default,
        help=text + (f" [{default}]" if default else ""),
    )


fallback = translator("Generate a title with this model where no alignment is confident.")


def labels(text: str, **more: Any) -> Callable[[Any], Any]:
    return click.option("--labels", metavar="FILE|cx|crowd", help=text, **more)


def read_text(file: IO[str]) -> str:
    try:
        text = file.read(MAX_TEXT_CHARACTERS + 1)
    except UnicodeError as error:
        raise SecalignError(f"{file.name} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_TEXT_CHARACTERS:
        raise SecalignError(
            f"{file.name} is longer than {MAX_TEXT_CHARACTERS:,} characters. Split it."
        )
    return text


def read_as_stored(path: str) -> str:
    """With its line ends and any BOM, so that offsets into the text hold for the file."""
    file = click.File("rb")(path, None, click.get_current_context())
    return read_text(TextIOWrapper(file, "utf-8", newline=""))


def read_titles(title: str | None, file: IO[str] | None) -> list[str]:
    if file is not None and title is None:
        lines = [line.strip() for line in read_text(file).splitlines()]
        for number, line in enumerate(lines, 1):
            if len(line) > MAX_QUERY_CHARACTERS:
                raise SecalignError(
                    f"{file.name}, line {number}: a title has at most {MAX_QUERY_CHARACTERS} "
                    "characters. Put one on each line."
                )
        return list(filter(None, lines))
    if title is None or file is not None:
        raise click.UsageError("Give either a TITLE or --file.")
    return [title]


def echo_json(value: Any) -> None:
    click.echo(json.dumps(value, ensure_ascii=False, indent=2))


@contextmanager
def running(given: dict[str, Any]) -> Iterator["Context"]:
    """Whatever failed along the way is named at the end, and fails the command."""
    from secalign.runtime.context import open_context
    from secalign.runtime.settings import load_settings

    with open_context(load_settings(**given)) as context:
        stopped = []
        try:
            yield context
        except SecalignError as error:
            stopped.append(str(error))
        lines = [f"{name}: {error}" for name, error in context.failures.items()]
        if len(lines) > _SHOWN_FAILURES:
            lines[_SHOWN_FAILURES:] = [
                f"Also failed: {', '.join([*context.failures][_SHOWN_FAILURES:])}"
            ]
        if lines or stopped:
            raise SecalignError("\n".join(lines + stopped))
