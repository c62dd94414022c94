"""How much room files take, and whether there is enough."""

import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm


def format_bytes(count: float) -> str:
    return tqdm.format_sizeof(count, "B") if count else "0"


def folder_bytes(*folders: Path) -> int:
    """A file with several names counts once."""
    sizes = {}
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        with suppress(FileNotFoundError):  # another run has just moved it
            status = path.stat()
            sizes[status.st_dev, status.st_ino] = status.st_size
    return sum(sizes.values())


def free_bytes(path: Path) -> int:
    return shutil.disk_usage(_existing(path)).free


def shortage(needs: Mapping[Path, float]) -> str | None:
    """Folders on one disk share its free space."""
    by_device: Counter[int] = Counter()
    for path, count in needs.items():
        by_device[_existing(path).stat().st_dev] += int(count)
    for path in needs:
        needed, free = by_device[_existing(path).stat().st_dev], free_bytes(path)
        if needed > free:
            return (
                f"This needs about {format_bytes(needed)} on the disk of {path}, which has "
                f"{format_bytes(free)} free. Make room with `secalign clean`, or use "
                "--delete-dumps, a lower --max-titles, or another --workdir or --out. "
                "To start anyway, add --skip-disk-check."
            )
    return None


def _existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())
