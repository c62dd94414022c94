"""Temporary folders that the next run clears away if their owner was killed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from secalign.errors import SecalignError

_OWNER = "owner.lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """The system releases a dead process's locks, so a folder that can be locked is abandoned."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / uuid.uuid4().hex
    with ExitStack() as stack:
        with FileLock(parent / "sweep.lock"):
            _sweep(parent)
            folder.mkdir()
            stack.enter_context(FileLock(folder / _OWNER))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def alone_in(parent: Path) -> Iterator[None]:
    """Refuses while a run has a folder here, and holds back runs that would start."""
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / "sweep.lock"):
        _sweep(parent)
        if any(map(Path.is_dir, parent.iterdir())):
            raise SecalignError(f"A run is using {parent.parent}. Try again when it has ended.")
        yield


def _sweep(parent: Path) -> None:
    for other in filter(Path.is_dir, parent.iterdir()):
        with suppress(Timeout, OSError), FileLock(other / _OWNER, blocking=False):
            shutil.rmtree(other, ignore_errors=True)
