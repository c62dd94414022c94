"""Where each thing lies in a work directory."""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from secalign.digests import file_digest, fingerprint
from secalign.errors import SecalignError
from secalign.store.artifact import MANIFEST, Artifact

FORMAT_VERSION = 1


class WikiRef(NamedTuple):
    """Names one wiki's phase-1 output. Every later artifact's place follows from these."""

    wiki: str
    snapshot: str
    key: str


@dataclass(frozen=True)
class Workdir:
    root: Path

    @classmethod
    def open(cls, root: Path) -> "Workdir":
        root.mkdir(parents=True, exist_ok=True)
        # The version is in an empty file's name, which can't be left half written.
        versions = [int(path.suffix[2:]) for path in root.glob("secalign-format.v[0-9]*")]
        if max(versions, default=0) > FORMAT_VERSION:
            raise SecalignError(f"{root} was made by a newer secalign. Upgrade, or use another.")
        if not versions:
            (root / f"secalign-format.v{FORMAT_VERSION}").touch()
        return cls(root)

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def downloads(self) -> Path:
        return self.root / "downloads"

    def artifact(
        self, stage: str, name: str, version: int, inputs: Any, settings: Any = None
    ) -> Artifact:
        recipe = {
            "stage": stage,
            "name": name,
            "version": version,
            "inputs": inputs,
            "settings": settings or {},
        }
        return Artifact(self.artifacts / stage / name / fingerprint(recipe), recipe)

    def extraction(self, ref: WikiRef) -> Artifact:
        return Artifact(self.artifacts / "extract" / ref.wiki / ref.snapshot / ref.key)

    def latest_extraction(
        self, wiki: str, snapshot: str | None, versions: Collection[int], key: str = ""
    ) -> WikiRef | None:
        pattern = f"{snapshot or '*'}/{key or '*'}/{MANIFEST}"
        manifests = (self.artifacts / "extract" / wiki).glob(pattern)
        for path in sorted(manifests, key=lambda p: (p.parts[-3], p.stat().st_mtime), reverse=True):
            artifact = Artifact(path.parent)
            if artifact.is_ready() and artifact.manifest()["version"] in versions:
                return WikiRef(wiki, path.parts[-3], artifact.key)
        return None

    def note_release(self, folder: Path) -> None:
        """By both its paths, since it may move with this directory or stay behind."""
        note = self.root / "releases" / fingerprint(str(folder))
        note.parent.mkdir(exist_ok=True)
        if not note.exists() or not note.stat().st_size:
            note.write_text(f"{folder}\n{os.path.relpath(folder, self.root)}", "utf-8")

    def releases(self) -> set[Path]:
        """The folders that runs have exported into."""
        notes = (note.read_text("utf-8") for note in self.root.glob("releases/*"))
        return {(self.root / line).resolve() for note in notes for line in note.splitlines()}

    def lock(self, name: str) -> FileLock:
        (self.root / "locks").mkdir(exist_ok=True)
        return FileLock(self.root / "locks" / f"{name}.lock")

    @contextmanager
    def one_of(self, name: str, count: int) -> Iterator[None]:
        """Waits for one of `count` places, which all runs and tasks in this directory share."""
        with ExitStack() as stack:
            for number in cycle(range(count)):
                with suppress(Timeout):
                    stack.enter_context(self.lock(f"{name}-{number}").acquire(timeout=0.02))
                    break
            yield

    def digest(self, path: Path, algorithm: str = "sha256") -> str:
        """A file's checksum, computed again only if its size or its time has changed."""
        status = path.stat()
        state = [status.st_size, status.st_mtime_ns]
        memo = self.root / "checksums" / fingerprint([str(path), algorithm])
        try:
            known_state, digest = json.loads(memo.read_bytes())
            if known_state == state:
                return digest
        except (FileNotFoundError, ValueError):
            pass
        digest = file_digest(path, algorithm)
        memo.parent.mkdir(exist_ok=True)
        memo.write_text(json.dumps([state, digest]))
        return digest

    def model_id(self, name: str) -> str:
        """A hub name as it is; a folder by its content, so that a change in place is noticed."""
        folder = Path(name).expanduser()
        if not folder.is_dir():
            return name
        files = [path for path in sorted(folder.rglob("*")) if path.is_file()]
        return "folder-" + fingerprint([self.digest(path.resolve()) for path in files])
