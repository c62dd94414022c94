"""Temporary folders that the next run clears away if their owner was killed."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

_OWNER = "owner.lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """The system releases a dead process's locks, so a folder that can be locked is abandoned."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = parent / uuid.uuid4().hex
    with ExitStack() as stack:
        with FileLock(parent / "sweep.lock"):
            for other in filter(Path.is_dir, parent.iterdir()):
                with suppress(Timeout, OSError), FileLock(other / _OWNER, blocking=False):
                    shutil.rmtree(other, ignore_errors=True)
            folder.mkdir()
            stack.enter_context(FileLock(folder / _OWNER))
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder
