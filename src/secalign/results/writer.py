"""Replace one source wiki's database: with the new targets, and the old one's other targets."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from filelock import FileLock

from secalign import __version__
from secalign.errors import SecalignError, TransientError
from secalign.results import schema
from secalign.results.filling import Origin, Source, Target, fill
from secalign.results.merging import keep_other_targets

SHRINK_LIMIT = 0.5

Stored = Mapping[str, sqlite3.Row]  # the table `targets`


def stored_targets(path: Path) -> Stored:
    if not path.exists():
        return {}
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            if db.execute("PRAGMA user_version").fetchone()[0] > schema.FORMAT_VERSION:
                raise SecalignError(
                    f"{path} was made by a newer secalign. Upgrade, or change --out."
                )
            return {row["target_language"]: row for row in db.execute("SELECT * FROM targets")}
    except sqlite3.DatabaseError as error:
        raise _unusable(path, error) from error


def is_superseded(origin: Origin, stored: Stored) -> bool:
    """Whether the database has this target from a later month."""
    old = stored.get(origin.target_language)
    return old is not None and (
        origin.source_snapshot < old["source_snapshot"]
        or origin.target_snapshot < old["target_snapshot"]
    )


def write_database(
    path: Path,
    read_source: Callable[[], Source],
    targets: Sequence[Target],
    force: bool,
    ready_made: Path | None = None,
) -> None:
    """Writers take turns, and readers see the old file or the new one.

    `ready_made` is taken instead if it holds exactly what would be written.
    """
    private = path.parent / ".secalign"
    private.mkdir(parents=True, exist_ok=True)
    draft = private / f"{path.stem}.draft"
    with FileLock(private / f"{path.stem}.lock"):
        stored = stored_targets(path)
        targets = [t for t in targets if force or not is_superseded(t.origin, stored)]
        if not targets:
            return
        wanted = _fingerprints(stored) | {
            t.origin.target_language: t.origin.fingerprint for t in targets
        }
        try:
            draft.unlink(missing_ok=True)
            if ready_made and _fingerprints(stored_targets(ready_made)) == wanted:
                _link(ready_made, draft)
            else:
                _build(draft, path, read_source(), targets)
            if not force:
                _refuse_shrinking(path, stored, stored_targets(draft))
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        except sqlite3.OperationalError as error:
            raise TransientError(f"{path} can't be written: {error}. Check the disk.") from error
        except sqlite3.DatabaseError as error:
            raise _unusable(path, error) from error
        finally:
            draft.unlink(missing_ok=True)


def _fingerprints(stored: Stored) -> dict[str, str]:
    return {wiki: row["fingerprint"] for wiki, row in stored.items()}


def _link(original: Path, copy: Path) -> None:
    """A database is replaced and never changed, so two folders can share its blocks."""
    try:
        copy.hardlink_to(original)
    except OSError:
        shutil.copyfile(original, copy)


def _unusable(path: Path, error: sqlite3.Error) -> SecalignError:
    return SecalignError(
        f"{path} is damaged or not secalign's ({error}). Move it away and run again."
    )


def _build(draft: Path, old: Path, source: Source, targets: Sequence[Target]) -> None:
    with closing(sqlite3.connect(draft.as_uri(), uri=True)) as db:
        fill(db, source, targets)
        if old.exists():
            db.execute("ATTACH ? AS old", [f"{old.as_uri()}?mode=ro"])
            keep_other_targets(db, source.wiki)
        _insert_metadata(db, source.wiki)
        db.commit()


def _refuse_shrinking(path: Path, stored: Stored, new: Stored) -> None:
    """Methods differ in reach by design, so only exports of the same method are compared."""
    for wiki, was in stored.items():
        now = new[wiki]
        if now["method"] == was["method"] and now["sources"] < was["sources"] * SHRINK_LIMIT:
            raise SecalignError(
                f"{path} aligns {was['sources']:,} titles to {wiki}, and the new export only "
                f"{now['sources']:,}, so it was left as it is. Check the dumps, or add --force."
            )


def _insert_metadata(db: sqlite3.Connection, wiki: str) -> None:
    """Where targets differ in a value, all values are listed; `targets` says which has which."""
    metadata = {"source_language": wiki, "licence": schema.LICENCE, "secalign_version": __version__}
    listed = {
        "snapshot": "source_snapshot FROM main.targets",
        "method": "method FROM main.targets",
        "model_version": "model_version FROM main.targets",
        "hubs": "hub FROM main.hubs",
    }
    for key, column in listed.items():
        metadata[key] = ", ".join(v for (v,) in db.execute(f"SELECT DISTINCT {column} ORDER BY 1"))
    db.executemany("INSERT INTO main.metadata VALUES (?, ?)", metadata.items())
