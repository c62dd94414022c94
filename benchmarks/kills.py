"""Kill runs on the invented sample at random moments, and check that each rerun ends the same.

python -m benchmarks.kills
"""

import random
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import click
import psutil

from benchmarks.report import rows_by_database
from secalign.demo.sample import LANGUAGES, write_sample


def start(
    arguments: list[str], folder: Path, program: Sequence[str] = ("-m", "secalign")
) -> psutil.Popen:
    with (folder / "run.log").open("ab") as log:
        return psutil.Popen(
            [sys.executable, *program, *arguments], cwd=folder, stdout=log, stderr=log
        )


def interrupt(
    process: psutil.Popen, is_time: Callable[[], bool], how: int = signal.SIGKILL
) -> bool:
    """Signals the main process alone, and checks that the rest follow. False if it ended first."""
    while process.poll() is None:
        with suppress(FileNotFoundError):  # a folder that `is_time` was looking through
            if is_time():
                break
        time.sleep(0.002)
    else:
        return False
    family = process.children(recursive=True)
    process.send_signal(how)
    process.wait(60)
    deadline = time.monotonic() + 60
    while strays := list(filter(_is_alive, family)):
        if time.monotonic() > deadline:
            raise AssertionError(f"Left running: {[stray.cmdline()[-3:] for stray in strays]}")
        time.sleep(0.1)
    return True


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def leftovers(folder: Path) -> list[Path]:
    patterns = ("work/tmp/*/", "work/**/*.part", "work/**/*-journal", "out/.secalign/*.draft*")
    return [path for pattern in patterns for path in folder.glob(pattern)]


@click.command(help=__doc__)
@click.option("--kills", default=20)
@click.option("--seed", default=0)
def main(kills: int, seed: int) -> None:
    arguments = ["run", "--wikis", ",".join(LANGUAGES), "--dumps", "dumps"]
    with tempfile.TemporaryDirectory() as name:
        folder, rng = Path(name), random.Random(seed)
        write_sample(folder)

        def finish() -> dict[str, str]:
            if start(arguments, folder).wait():
                sys.exit((folder / "run.log").read_text())
            return rows_by_database(folder / "out")

        began = time.monotonic()
        expected, duration, done = finish(), time.monotonic() - began, 0
        while done < kills:
            for made in ("work", "out"):
                shutil.rmtree(folder / made)
            # A rerun is killed too, until one gets to the end before its moment comes.
            while done < kills:
                moment = time.monotonic() + (delay := rng.uniform(0, 0.6 * duration))
                if not interrupt(
                    start(arguments, folder), lambda moment=moment: time.monotonic() > moment
                ):
                    break
                done += 1
                click.echo(f"Kill {done}, after {delay:.1f} s")
            if finish() != expected or leftovers(folder):
                sys.exit(f"The rows differ, or files were left: {leftovers(folder)}")
            click.echo("The same rows as the undisturbed run, and nothing left over.")


if __name__ == "__main__":
    main()
