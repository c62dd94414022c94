"""Replace one source wiki's database: with the new targets, and the old one's other targets."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from secalign import __version__
from secalign.database import manifest, schema
from secalign.database.reader import Database
from secalign.errors import SecalignError, TransientError
from secalign.stages.export.filling import Origin, Source, Target, fill
from secalign.stages.export.merging import keep_other_targets
from secalign.wikimedia.wikis import database_name

SHRINK_LIMIT = 0.5

Stored = Mapping[str, sqlite3.Row]  # the table `targets`


class Present(NamedTuple):
    """The database that is to be replaced."""

    targets: Stored
    is_altered: bool = False  # no longer as it was exported
    lost: tuple[str, ...] = ()  # if so, the targets that it held: none of their rows can be trusted
    is_due: bool = False  # to be written again, though its rows may be the same


def stored_targets(path: Path, check: bool = False) -> Stored:
    if not path.exists():
        return {}
    with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
        db.row_factory = sqlite3.Row
        if db.execute("PRAGMA user_version").fetchone()[0] > schema.FORMAT_VERSION:
            raise SecalignError(f"{path} was made by a newer secalign. Upgrade, or change --out.")
        if check and db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
            raise sqlite3.DatabaseError("it fails its integrity check")
        return {row["target_language"]: row for row in db.execute("SELECT * FROM targets")}


def inspect(path: Path, entry: manifest.Entry | None, thorough: bool) -> Present:
    """A file that neither the manifest nor its own tables show to be ours is refused."""
    if not path.exists():
        return Present({})
    is_sound = entry is not None and manifest.is_as_listed(path.parent, path.name, entry, thorough)
    try:
        stored = stored_targets(path, check=not is_sound)
        if entry and not is_sound:
            return Present(stored, True, tuple(stored))
        with closing(Database(path)) as database:  # other programs misread the views of format 2
            return Present(stored, is_due=database.format == 2 or (thorough and not entry))
    except sqlite3.DatabaseError as error:
        with suppress(sqlite3.DatabaseError):
            entry = entry or {"targets": stored_targets(path)}
        if not entry:
            raise _unusable(path, error) from error
        return Present({}, True, tuple(entry.get("targets", ())))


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
    review: Callable[[Path, Path], None] = lambda old, new: None,
) -> None:
    """Writers take turns, and readers see the old file or the new one.

    `ready_made` is taken instead if it holds exactly what would be written. `review` may refuse.
    """
    draft = path.parent / manifest.PRIVATE / f"{path.stem}.draft"
    with _turn(path):
        present = inspect(path, manifest.read_manifest(path.parent).get(path.name), force)
        targets = [t for t in targets if force or not is_superseded(t.origin, present.targets)]
        if not targets:
            return
        ours = {t.origin.target_language: t.origin.fingerprint for t in targets}
        if not force and (others := sorted(set(present.lost) - ours.keys())):
            raise SecalignError(
                f"{path} is damaged or edited, and also held {', '.join(others)}. Add those to "
                "--targets to rebuild it whole, or add --force to do without them. If you put it "
                f"there yourself, delete {manifest.NAME}."
            )
        old = path if present.targets and not present.is_altered else None
        try:
            draft.unlink(missing_ok=True)
            if ready_made and _holds(ready_made, _fingerprints(present.targets) | ours):
                link(ready_made, draft)
            else:
                _build(draft, old, read_source(), targets)
            shrunken = {} if force else _shrunken(present.targets, stored_targets(draft))
            if shrunken:
                targets = [t for t in targets if t.origin.target_language not in shrunken]
                if not (targets and old):
                    raise _too_few(path, shrunken, "it was left as it is")
                draft.unlink()
                _build(draft, old, read_source(), targets)
            if present.targets:
                review(path, draft)
            if present.is_altered:
                set_aside(path).unlink(missing_ok=True)
                link(path, set_aside(path))
            manifest.publish(draft, path.parent, path.name, manifest.describe(draft))
            if shrunken:
                raise _too_few(path, shrunken, "only its other targets were written")
        except sqlite3.OperationalError as error:
            raise TransientError(f"{path} can't be written: {error}. Check the disk.") from error
        except sqlite3.DatabaseError as error:
            raise _unusable(path, error) from error
        finally:
            draft.unlink(missing_ok=True)


def set_aside(path: Path) -> Path:
    return path.parent / manifest.PRIVATE / f"{path.stem}.altered"


def complete_manifest(folder: Path) -> Iterator[str]:
    """Lists what a killed run or an earlier release left unlisted, and drops what is gone."""
    if not folder.is_dir():
        return
    listed = manifest.read_manifest(folder)
    found = {path.name for path in folder.glob("*.sqlite") if database_name(path.stem) == path.stem}
    for path in (folder / name for name in sorted(found ^ listed.keys())):
        with _turn(path), suppress(SecalignError, sqlite3.DatabaseError):
            with manifest.editing(folder) as entries:
                if (path.name in entries) == path.exists():  # another run was just writing it
                    continue
            entry = manifest.describe(path) if stored_targets(path, check=True) else None
            with manifest.editing(folder) as entries:
                entries.pop(path.name, None)
                entries |= {path.name: entry} if entry else {}
            if entry:
                yield f"{path} was not in the manifest, and is now listed as it was found."
    if manifest.is_damaged(folder):
        with manifest.editing(folder):
            pass


def _turn(path: Path) -> FileLock:
    (path.parent / manifest.PRIVATE).mkdir(parents=True, exist_ok=True)
    return FileLock(path.parent / manifest.PRIVATE / f"{path.stem}.lock")


def _holds(path: Path, fingerprints: Mapping[str, str]) -> bool:
    with suppress(SecalignError):
        found = inspect(path, manifest.read_manifest(path.parent).get(path.name), False)
        return (
            not (found.is_altered or found.is_due) and _fingerprints(found.targets) == fingerprints
        )
    return False


def _fingerprints(stored: Stored) -> dict[str, str]:
    return {wiki: row["fingerprint"] for wiki, row in stored.items()}


def link(original: Path, copy: Path) -> None:
    """A database is replaced and never changed, so two folders can share its blocks."""
    try:
        copy.hardlink_to(original)
    except OSError:
        shutil.copyfile(original, copy)


def _unusable(path: Path, error: sqlite3.Error) -> SecalignError:
    return SecalignError(
        f"{path} is damaged or not secalign's ({error}). Move it away and run again."
    )


def _build(draft: Path, old: Path | None, source: Source, targets: Sequence[Target]) -> None:
    with closing(sqlite3.connect(draft.as_uri(), uri=True)) as db:
        fill(db, source, targets)
        if old:
            db.execute("ATTACH ? AS old", [f"{old.as_uri()}?mode=ro"])
            keep_other_targets(db, source.wiki)
        _insert_metadata(db, source)
        db.commit()


def _shrunken(stored: Stored, new: Stored) -> dict[str, tuple[int, int]]:
    """Methods differ in reach by design, so only exports of the same method are compared."""
    return {
        wiki: (was["sources"], new[wiki]["sources"])
        for wiki, was in stored.items()
        if new[wiki]["method"] == was["method"]
        and new[wiki]["sources"] < was["sources"] * SHRINK_LIMIT
    }


def _too_few(path: Path, shrunken: Mapping[str, tuple[int, int]], outcome: str) -> SecalignError:
    [(wiki, (was, now)), *others] = shrunken.items()
    more = f" (and likewise to {', '.join(name for name, _ in others)})" * bool(others)
    return SecalignError(
        f"{path} aligns {was:,} titles to {wiki}, and the new export only {now:,}{more}, "
        f"so {outcome}. Check the dumps, or add --force."
    )


def _insert_metadata(db: sqlite3.Connection, source: Source) -> None:
    """Where targets differ in a value, all values are listed; `targets` says which has which."""
    metadata = {
        "source_language": source.wiki,
        "licence": schema.LICENCE,
        "secalign_version": __version__,
    }
    if source.safe_threshold:
        metadata["safe_threshold"] = str(source.safe_threshold)
    listed = {
        "snapshot": "source_snapshot FROM main.targets",
        "method": "method FROM main.targets",
        "model_version": "model_version FROM main.targets",
        "hubs": "hub FROM main.hubs",
    }
    for key, column in listed.items():
        metadata[key] = ", ".join(v for (v,) in db.execute(f"SELECT DISTINCT {column} ORDER BY 1"))
    db.executemany("INSERT INTO main.metadata VALUES (?, ?)", metadata.items())
