"""Collect large results from Spark's workers through files, since its driver has little memory."""

import pickle
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from secalign.errors import SecalignError
from secalign.runtime.context import Context

Result = TypeVar("Result")


def gather(context: Context, tasks: Sequence[tuple[Callable[[], Result], float]]) -> list[Result]:
    """Each task is a function and its rough cost."""
    with TemporaryDirectory(dir=context.scratch) as folder:
        paths = [Path(folder, f"{number}.pickle") for number in range(len(tasks))]
        saving = [
            (partial(_save, path, work), weight)
            for path, (work, weight) in zip(paths, tasks, strict=True)
        ]
        for result in context.engine.run(saving):
            if isinstance(result, SecalignError):
                raise result
        return [pickle.loads(path.read_bytes()) for path in paths]


def _save(path: Path, work: Callable[[], object]) -> None:
    path.write_bytes(pickle.dumps(work()))
