"""A stage's output: a folder named by the fingerprint of everything that went into it."""

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from secalign.digests import file_digest

MANIFEST = "manifest.json"


@dataclass
class Draft:
    """An artifact being written, out of sight."""

    path: Path
    counts: dict[str, Any] = field(default_factory=dict)
    dropped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Artifact:
    path: Path
    recipe: dict[str, Any] = field(default_factory=dict, compare=False)

    @property
    def key(self) -> str:
        return self.path.name

    def manifest(self) -> dict[str, Any]:
        return json.loads((self.path / MANIFEST).read_bytes())

    def is_ready(self) -> bool:
        """Whether it exists and is intact. A file is hashed again only if it has been touched."""
        try:
            return all(self._intact(*entry) for entry in self.manifest()["files"].items())
        except (OSError, ValueError, KeyError, TypeError):
            return False

    def _intact(self, name: str, recorded: dict[str, Any]) -> bool:
        path = self.path / name
        status = path.stat()
        if status.st_size != recorded["size"]:
            return False
        if status.st_mtime_ns != recorded["modified"]:
            if file_digest(path) != recorded["sha256"]:
                return False
            with suppress(PermissionError):
                os.utime(path, ns=(status.st_atime_ns, recorded["modified"]))
        return True

    def note_use(self) -> None:
        """Cleaning goes by the folder's time."""
        with suppress(OSError):
            os.utime(self.path)

    def discard(self) -> None:
        (self.path / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self.path, ignore_errors=True)

    @contextmanager
    def build(self, scratch: Path) -> Iterator[Draft]:
        """Write aside, add the manifest, then move into place in one step."""
        with tempfile.TemporaryDirectory(dir=scratch) as aside:
            draft = Draft(Path(aside, "draft"))
            draft.path.mkdir()
            yield draft
            files = {path.name: _describe(path) for path in sorted(draft.path.iterdir())}
            dropped = {reason: count for reason, count in sorted(draft.dropped.items()) if count}
            manifest = self.recipe | {"counts": draft.counts, "dropped": dropped, "files": files}
            (draft.path / MANIFEST).write_text(json.dumps(manifest, indent=1))
            self._move_in(draft.path)

    def _move_in(self, finished: Path) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            finished.rename(self.path)
        except OSError:
            if not self.is_ready():  # if it is, another run has just made the same thing
                self.discard()
                finished.rename(self.path)


def _describe(path: Path) -> dict[str, Any]:
    status = path.stat()
    return {"size": status.st_size, "modified": status.st_mtime_ns, "sha256": file_digest(path)}
