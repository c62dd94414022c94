"""Temporary folders that the next run clears away if their owner was killed."""

import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from secalign.errors import SecalignError

_OWNER, _DRAFTS = "owner.lock", ".secalign-draft-"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """The system releases a dead process's locks, so a folder that can be locked is abandoned."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / uuid.uuid4().hex
    with ExitStack() as stack:
        with FileLock(parent / "sweep.lock"):
            _sweep(parent.iterdir())
            folder.mkdir()
            stack.enter_context(FileLock(folder / _OWNER))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft that takes the file's place at the end, among files that are not secalign's."""
    path.parent.mkdir(parents=True, exist_ok=True)
    _sweep(lock.parent for lock in list(path.parent.glob(f"{_DRAFTS}*/{_OWNER}")))
    with (
        TemporaryDirectory(dir=path.parent, prefix=_DRAFTS) as aside,
        FileLock(Path(aside, _OWNER)),
    ):
        yield Path(aside, path.name)
        Path(aside, path.name).replace(path)


@contextmanager
def alone_in(parent: Path) -> Iterator[None]:
    """Refuses while a run has a folder here, and holds back runs that would start."""
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(parent / "sweep.lock"):
        _sweep(parent.iterdir())
        if any(map(Path.is_dir, parent.iterdir())):
            raise SecalignError(f"A run is using {parent.parent}. Try again when it has ended.")
        yield


def _sweep(folders: Iterable[Path]) -> None:
    for other in filter(Path.is_dir, folders):
        with suppress(Timeout, OSError), FileLock(other / _OWNER, blocking=False):
            shutil.rmtree(other, ignore_errors=True)
