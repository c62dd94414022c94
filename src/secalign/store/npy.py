"""NumPy arrays inside artifacts. The format has no checksum, so the manifest's is used."""

import mmap
from functools import lru_cache
from pathlib import Path

import numpy as np

from secalign.arrays import Columns
from secalign.digests import file_digest
from secalign.errors import DamagedArtifactError
from secalign.store.artifact import Artifact


def write_arrays(folder: Path, arrays: Columns) -> None:
    for name, values in arrays.items():
        np.save(folder / f"{name}.npy", values)


def read_arrays(folder: Path) -> Columns:
    """Mapped, so that workers share them."""
    try:
        files = Artifact(folder).manifest()["files"]
        names = [name for name in files if name.endswith(".npy")]
        return {Path(n).stem: _verified(folder / n, files[n]["sha256"]) for n in names}
    except (FileNotFoundError, ValueError, KeyError) as error:
        Artifact(folder).discard()
        raise DamagedArtifactError(
            f"{folder} is damaged or gone ({error}). Run again to rebuild it."
        ) from error


def release_pages(arrays: Columns) -> None:
    """They stay readable, and in the system's cache."""
    for array in arrays.values():
        if isinstance(array.base, np.memmap) and isinstance(array.base.base, mmap.mmap):
            array.base.base.madvise(mmap.MADV_DONTNEED)


def _verified(path: Path, expected: str) -> np.ndarray:
    status = path.stat()
    if _digest(path, status.st_ino, status.st_ctime_ns) != expected:
        raise ValueError(f"{path.name} fails its checksum")
    return np.asarray(np.load(path, mmap_mode="r"))


@lru_cache(maxsize=2**14)
def _digest(path: Path, *state: int) -> str:
    """Once in each process, though hundreds of pairs read the same wiki."""
    return file_digest(path)
