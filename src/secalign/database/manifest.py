"""`manifest.json`: what a folder's databases are, and whether they are still as exported.

A database and the manifest can't be replaced in one step. So its entry is taken out first and
put back last: whenever a run is killed, every entry that is there is true.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from secalign.database.reader import Database
from secalign.errors import SecalignError

NAME, FORMAT_VERSION = "manifest.json", 1
PRIVATE = ".secalign"
_FOLDERS = "topics", "text"  # whose files it also lists
_COPY = f"{PRIVATE}/manifest.copy"

Entry = dict[str, Any]


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The wikis' databases, by file name."""
    return {name: entry for name, entry in read_all(folder).items() if "/" not in name}


def read_all(folder: Path) -> dict[str, Entry]:
    """By path. One that is damaged is read from its copy, and the next export restores it."""
    if not (folder / NAME).exists():
        return {}
    entries = _entries(folder / NAME)
    if entries is None and (entries := _entries(folder / _COPY)) is None:
        raise SecalignError(
            f"{folder / NAME} is damaged, so nothing shows that the databases are as exported. "
            "Restore it; or delete it, and export with --force to write them anew."
        )
    return entries


def is_damaged(folder: Path) -> bool:
    return (folder / NAME).exists() and _entries(folder / NAME) is None


def _entries(path: Path) -> dict[str, Entry] | None:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] > FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade, or change --out.")
        entries = stored["databases"] | {
            path: entry for folder in _FOLDERS for path, entry in stored.get(folder, {}).items()
        }
        return entries if all(entry["sha256"] for entry in entries.values()) else None
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return None


def file_digest(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def describe(path: Path) -> Entry:
    """From the file alone."""
    with closing(Database(path)) as database:
        entry: Entry = {"sha256": file_digest(path), "size": path.stat().st_size}
        if not database.is_ours:
            return entry
        metadata = {row[0]: row[1] for row in database.query("SELECT * FROM metadata")}
        months = {
            t[f"{s}_snapshot"] for t in database.targets.values() for s in ("source", "target")
        }
        rows = "_rows" if database.has_hubs else "alignments"
        return entry | {
            "rows": database.one(f"SELECT count(*) FROM {rows}"),
            "targets": list(database.targets),
            "snapshots": sorted(filter(None, months)),
            "method": metadata["method"],
            "hubs": metadata.get("hubs", "").replace(",", "").split(),
            "model": metadata["model_version"],
            "corrections": _corrections(database),
            "licence": metadata["licence"],
        }


def _corrections(database: Database) -> dict[str, Any] | None:
    sql = "SELECT target_language, source, target, verdict FROM corrections WHERE applied"
    rows = sorted(map(tuple, database.query(sql))) if "corrections" in database.tables else []
    digest = hashlib.sha256(json.dumps(rows).encode()).hexdigest()
    return {"rows": len(rows), "sha256": digest} if rows else None


@contextmanager
def editing(folder: Path) -> Iterator[dict[str, Entry]]:
    (folder / PRIVATE).mkdir(exist_ok=True)
    with FileLock(folder / PRIVATE / "manifest.lock"):
        entries = read_all(folder)
        yield entries
        content: dict[str, Any] = {"format": FORMAT_VERSION, "databases": {}}
        for name, entry in sorted(entries.items()):
            content.setdefault(name.partition("/")[0] if "/" in name else "databases", {})[name] = (
                entry
            )
        for path in (folder / _COPY, folder / NAME):
            if _entries(path) != entries:
                draft = folder / PRIVATE / NAME
                draft.write_text(json.dumps(content, indent=1) + "\n")
                draft.replace(path)


def publish(draft: Path, folder: Path, name: str, entry: Entry) -> None:
    """Moves a finished file into place."""
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    with editing(folder) as entries:
        entries.pop(name, None)
    draft.replace(folder / name)
    with editing(folder) as entries:
        entries[name] = entry
    _note_checked(folder, name, entry)


def is_as_listed(folder: Path, name: str, entry: Entry, thorough: bool = False) -> bool:
    """Unless `thorough`, a file is hashed again only if something has touched it."""
    with suppress(OSError):
        if not thorough and _memo(folder, name).read_text() == _stamp(folder / name, entry):
            return True
    if is_same := (folder / name).exists() and file_digest(folder / name) == entry["sha256"]:
        _note_checked(folder, name, entry)
    return is_same


def _note_checked(folder: Path, name: str, entry: Entry) -> None:
    with suppress(OSError):  # a folder that can only be read
        _memo(folder, name).write_text(_stamp(folder / name, entry))


def _memo(folder: Path, name: str) -> Path:
    return (folder / PRIVATE / name.replace("/", "-")).with_suffix(".checked")


def _stamp(path: Path, entry: Entry) -> str:
    status = path.stat()
    return f"{entry['sha256']} {status.st_ino} {status.st_size} {status.st_ctime_ns}"
