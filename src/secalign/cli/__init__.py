"""The `secalign` command. Each command imports what it needs when it runs, so help is instant."""

import io
import logging
import sys
from typing import Any

import click

from secalign import __version__
from secalign.cli import overview
from secalign.errors import SecalignError
from secalign.progress import log

_TRANSLATE = {"langcodes", "sacrebleu", "sentencepiece", "transformers"}


class _Commands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        overview.write_groups(formatter)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except SecalignError as error:
            raise click.ClickException(str(error)) from error
        except ModuleNotFoundError as error:
            extra = (
                "translate" if (error.name or "").partition(".")[0] in _TRANSLATE else "pipeline"
            )
            raise click.ClickException(
                f"This command needs {error.name}, which comes with an extra. "
                f"In secalign's checkout, run: pip install '.[{extra}]'"
            ) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has had enough
        except OSError as error:
            raise click.ClickException(f"{error}. Check the path and the disk.") from error


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(self.format(record), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="secalign")
def main() -> None:
    """Find what a Wikipedia section is called in other languages. Start with `secalign demo`."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # titles come in every script, whatever the locale
    log.handlers, log.propagate = [_StandardError()], False
    log.setLevel(logging.INFO)


overview.add_commands(main)
