"""The folder's files and their manifest: what each one is, and whether it is still as written.

A file and the manifest can't be replaced in one step. So its entry is taken out first and put
back last: whenever a run is killed, every entry that is there is true.
"""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from filelock import FileLock

from secalign.digests import file_digest, fingerprint
from secalign.errors import SecalignError, TransientError
from secalign.wikimedia.wikis import database_name

MANIFEST, FORMAT_VERSION = "manifest.json", 1
PRIVATE = ".secalign"
TOPICS, TOKENS = "topics/topics.sqlite", "text/tokens.arrow"

Entry = dict[str, Any]  # docs/releases.md describes it


@dataclass
class Manifest:
    files: dict[str, Entry]  # by their path in the folder
    choices: dict[str, Any]  # that later runs keep to


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def manifest(self) -> Manifest:
        """A damaged one is read from its copy, and restored by the next change."""
        if not (self.path / MANIFEST).exists():
            return Manifest({}, {})
        if found := _manifest_at(self.path / MANIFEST) or _manifest_at(self.copy_of(MANIFEST)):
            return found
        raise SecalignError(
            f"{self.path / MANIFEST} is damaged, so nothing shows that the databases are as "
            "exported. Restore it; or delete it, and export with --force to write them anew."
        )

    @property
    def has_damaged_manifest(self) -> bool:
        return (self.path / MANIFEST).exists() and not _manifest_at(self.path / MANIFEST)

    def entry(self, name: str) -> Entry:
        return self.manifest.files.get(name, {})

    def of_month(self, snapshot: str) -> "Folder":
        return Folder(self.path / snapshot)

    def path_of(self, wiki: str) -> Path:
        """Its database."""
        return self.path / f"{wiki}.sqlite"

    def has(self, name: str) -> bool:
        return (self.path / name).is_file()

    def names(self, pattern: str) -> list[str]:
        return sorted(path.relative_to(self.path).as_posix() for path in self.path.glob(pattern))

    def wikis(self) -> list[str]:
        """Those that have a database under their own name."""
        stems = (name.removesuffix(".sqlite") for name in self.names("*.sqlite"))
        return [stem for stem in stems if database_name(stem) == stem]

    def is_sound(self, name: str, thorough: bool = False) -> bool:
        """Listed, and as listed. Unless `thorough`, only a touched file is hashed again."""
        if not (entry := self.entry(name)):
            return False
        memo = self._private(name, ".checked")
        with suppress(OSError):
            if not thorough and memo.read_text() == _stamp(self.path / name, entry["sha256"]):
                return True
        if not self.has(name) or _digest(self.path / name, thorough) != entry["sha256"]:
            return False
        with suppress(OSError):  # a folder that can only be read
            memo.write_text(_stamp(self.path / name, entry["sha256"]))
        return True

    def is_altered(self, name: str, thorough: bool = False) -> bool:
        """Listed, but damaged, edited or gone. One that is just being replaced is not."""
        entry = self.entry(name)
        return bool(entry) and not self.is_sound(name, thorough) and entry == self.entry(name)

    def fingerprint(self, databases: Iterable[str]) -> str:
        """Of these files, their hubs', the topics and the tokens."""
        names = set(databases)
        names |= {f"{hub}.sqlite" for name in names for hub in self.entry(name).get("hubs", ())}
        return fingerprint(
            {
                name: self.entry(name)["sha256"]
                if self.is_sound(name)
                else _digest(self.path / name)
                for name in filter(self.has, {*names, TOPICS, TOKENS})
            }
        )

    def copy_of(self, name: str) -> Path:
        return self._private(name, ".copy")

    def set_aside(self, name: str) -> Path:
        """Where an altered file is kept when it is rebuilt."""
        return self._private(name, ".altered")

    @contextmanager
    def draft(self, name: str) -> Iterator[Path]:
        """Where to build a file. Its writers take turns, and readers see the old one meanwhile."""
        (self.path / PRIVATE).mkdir(parents=True, exist_ok=True)
        draft = self._private(name, ".draft")
        with FileLock(self._private(name, ".lock")):
            draft.unlink(missing_ok=True)
            try:
                yield draft
            except sqlite3.OperationalError as error:
                raise TransientError(
                    f"{self.path / name} can't be written: {error}. Check the disk."
                ) from error
            finally:
                draft.unlink(missing_ok=True)

    def publish(self, draft: Path, name: str, entry: Entry) -> None:
        """Moves a finished file into place."""
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        entry = checksum(draft, entry)
        self.enter(name, None)
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        draft.replace(self.path / name)
        self.enter(name, entry)
        self._private(name, ".checked").write_text(_stamp(self.path / name, entry["sha256"]))

    def publish_text(self, draft: Path, name: str, text: str, entry: Entry) -> None:
        draft.write_text(text, "utf-8")
        self.publish(draft, name, entry)

    def keep_copy(self, draft: Path, name: str, text: str) -> None:
        """Of a file that nothing could make again."""
        draft.write_text(text, "utf-8")
        draft.replace(self.copy_of(name))

    def take(self, original: Path, name: str, entry: Entry) -> None:
        """Publishes a file that is never changed, unless it is there already."""
        with self.draft(name) as draft:
            if not (entry.items() <= self.entry(name).items() and self.is_sound(name)):
                link(original, draft)
                self.publish(draft, name, entry)

    def remove(self, name: str) -> None:
        self.enter(name, None)
        (self.path / name).unlink(missing_ok=True)

    def enter(self, name: str, entry: Entry | None) -> None:
        with self.editing() as manifest:
            manifest.files.pop(name, None)
            manifest.files |= {name: entry} if entry else {}

    def amend(self, name: str, **facts: Any) -> None:
        """A listed file's entry. None takes a fact away."""
        with self.editing() as manifest:
            if name in manifest.files:
                entry = manifest.files[name] | facts
                manifest.files[name] = {k: v for k, v in entry.items() if k not in facts or v}

    @contextmanager
    def editing(self) -> Iterator[Manifest]:
        with self.draft(MANIFEST) as draft:
            _parsed.cache_clear()  # another process may have left a file with the same stamp
            yield (manifest := Manifest(dict(self.manifest.files), dict(self.manifest.choices)))
            content: dict[str, Any] = {"format": FORMAT_VERSION, "databases": {}}
            for name, entry in sorted(manifest.files.items()):
                group = name.partition("/")[0] if "/" in name else "databases"
                content.setdefault(group, {})[name] = entry
            for path in (self.copy_of(MANIFEST), self.path / MANIFEST):
                if _manifest_at(path) != manifest:
                    draft.write_text(json.dumps(content | {"choices": manifest.choices}, indent=1))
                    draft.replace(path)
            _parsed.cache_clear()

    def _private(self, name: str, suffix: str) -> Path:
        flat = name.replace("/", "-").removesuffix(".sqlite").removesuffix(".json")
        return self.path / PRIVATE / f"{flat}{suffix}"


def checksum(path: Path, entry: Entry) -> Entry:
    """The entry, with the file's `sha256` and `size` unless it has them."""
    return {"sha256": entry.get("sha256") or file_digest(path), "size": path.stat().st_size} | entry


def link(original: Path, copy: Path) -> None:
    """A file is replaced and never changed, so two folders can share its blocks."""
    try:
        copy.hardlink_to(original)
    except OSError:
        shutil.copyfile(original, copy)


def read_json(path: Path, latest_format: int) -> dict[str, Any] | None:
    """None if it is absent or damaged."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        stored = json.loads(path.read_bytes())
        require_format(path, stored["format"], latest_format)
        return stored
    return None


def require_format(path: Path, found: int, latest: int) -> None:
    if found > latest:
        raise SecalignError(f"{path} was made by a newer secalign. Upgrade to use it.")


def _manifest_at(path: Path) -> Manifest | None:
    with suppress(FileNotFoundError):
        return _parsed(path, _stamp(path))
    return None


@lru_cache(maxsize=4)
def _parsed(path: Path, stamp: str) -> Manifest | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads(path.read_bytes())
        require_format(path, stored.pop("format"), FORMAT_VERSION)
        choices, files = stored.pop("choices", {}), stored.pop("databases")
        files |= {name: entry for group in stored.values() for name, entry in group.items()}
        if all(entry["sha256"] for entry in files.values()):
            return Manifest(files, choices)
    return None


def _stamp(path: Path, digest: str = "") -> str:
    status = path.stat()
    return f"{digest} {status.st_ino} {status.st_size} {status.st_ctime_ns}"


def _digest(path: Path, thorough: bool = False) -> str:
    return file_digest(path) if thorough else _digest_once(path, _stamp(path))


@lru_cache(maxsize=2**10)
def _digest_once(path: Path, stamp: str) -> str:
    """For a folder in which no note can be left."""
    return file_digest(path)
