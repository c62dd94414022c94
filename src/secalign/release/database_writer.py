"""Replace one source wiki's database: with new targets, or with other verdicts laid over it."""

import hashlib
import json
import shutil
import sqlite3
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from secalign import __version__
from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.release import schema
from secalign.release.carried_targets import carry
from secalign.release.database import Database
from secalign.release.database_verdicts import has_laid, lay, wanted_in
from secalign.release.folder import MANIFEST, TOPICS, Entry, Folder, link
from secalign.release.rulings import Rulings
from secalign.release.sqlite_file import UNJOURNALLED, DamagedDatabaseError
from secalign.release.topic_file import topics_in
from secalign.release.verdict_log import KEPT, read_log

if TYPE_CHECKING:
    from secalign.release.database_rows import Origin, Source, Target

SHRINK_LIMIT = 0.5

Stored = Mapping[str, Mapping[str, Any]]  # the table `targets`


class Present(NamedTuple):
    """The database that is to be replaced."""

    targets: Stored
    is_altered: bool = False  # no longer as it was exported
    lost: tuple[str, ...] = ()  # if so, the targets that it held: none of their rows can be trusted
    is_due: bool = False  # to be written again, though its rows may be the same

    def is_later_than(self, origin: "Origin") -> bool:
        old = self.targets.get(origin.target_language)
        return old is not None and (
            origin.source_snapshot < old["source_snapshot"]
            or origin.target_snapshot < old["target_snapshot"]
        )

    @property
    def fingerprints(self) -> dict[str, str]:
        return {wiki: row["fingerprint"] for wiki, row in self.targets.items()}


def inspect(folder: Folder, wiki: str, thorough: bool = False) -> Present:
    """A file that neither the manifest nor its own tables show to be ours is refused."""
    name, targets = f"{wiki}.sqlite", {}
    if not folder.has(name):
        return Present({})
    entry, is_sound = folder.entry(name), folder.is_sound(name, thorough)
    is_unvouched = not entry or "adopted" in entry
    with suppress(DamagedDatabaseError), Database(folder.path / name, wiki) as database:
        targets = database.targets if database.has_evidence else {}
        if not is_sound:
            database.check()
        if entry and not is_sound:
            return Present(targets, True, tuple(targets))
        if database.has_evidence:
            return Present(targets, is_due=database.is_misread or (thorough and is_unvouched))
    if not (entry or targets):
        raise SecalignError(
            f"{folder.path / name} is damaged or not secalign's. Move it away and run again."
        )
    return Present({}, True, tuple(entry.get("targets", targets)))


def write_database(
    folder: Folder,
    wiki: str,
    read_source: Callable[[], "Source"],
    targets: Sequence["Target"],
    force: bool = False,
    dropped: Collection[str] = (),
    ready_made: Folder | None = None,
    review: Callable[[Database, Database], None] = lambda old, new: None,
) -> None:
    """Its other targets stay, but for those that are `dropped`.

    That of `ready_made` is taken instead if it holds just these rows. `review` may refuse.
    """
    name = f"{wiki}.sqlite"
    with folder.draft(name) as draft, topics_in(folder) as topics:
        path, present = folder.path / name, inspect(folder, wiki, force)
        targets = [t for t in targets if force or not present.is_later_than(t.origin)]
        if not targets:
            return
        ours = {t.origin.target_language: t.origin.fingerprint for t in targets}
        if not force and (others := sorted(set(present.lost) - {*ours, *dropped})):
            raise SecalignError(
                f"{path} is damaged or edited, and also held {', '.join(others)}. Add those to "
                "--targets to rebuild it whole, or add --force to do without them. If you put it "
                f"there yourself, delete {MANIFEST}."
            )
        made_from, rulings = verdicts_fingerprint(folder), Rulings(read_log(folder), topics)
        kept = {} if present.is_altered else present.fingerprints
        kept = {other: key for other, key in kept.items() if other not in dropped}
        if ready_made and _holds(ready_made, wiki, kept | ours, rulings):
            link(ready_made.path / name, draft)
        else:
            _build(draft, wiki, path, kept, rulings, (read_source(), targets))
        if shrunken := {} if force else _shrunken(present.targets, draft):
            targets = [t for t in targets if t.origin.target_language not in shrunken]
            if not (targets and kept):
                raise _too_few(path, shrunken, "it was left as it is")
            _build(draft, wiki, path, kept, rulings, (read_source(), targets))
        with Database(draft, wiki) as new:
            if present.targets:
                with Database(path, wiki) as old:
                    review(old, new)
            entry = describe(new)
        if present.is_altered:
            folder.set_aside(name).unlink(missing_ok=True)
            link(path, folder.set_aside(name))
        folder.publish(draft, name, entry | {"made_from": made_from})
    if shrunken:
        raise _too_few(path, shrunken, "only its other targets were written")


def verdicts_fingerprint(folder: Folder) -> str | None:
    """Of all that decides which verdicts a database holds. None if the folder never had any."""
    log = folder.entry(KEPT).get("sha256")
    return log and fingerprint([log, folder.entry(TOPICS).get("sha256")])


def follow_log(folder: Folder, wiki: str, rulings: Rulings, made_from: str | None) -> bool:
    """Whether the database had to be written again."""
    name = f"{wiki}.sqlite"
    with folder.draft(name) as draft, Database(folder.path / name, wiki) as old:
        if not old.has_evidence or has_laid(old, wanted_in(old, rulings)):
            folder.amend(name, made_from=made_from)
            return False
        if not folder.is_sound(name):
            raise DamagedDatabaseError(old.path, "it differs from the manifest")
        if old.keeps_models_rows:
            shutil.copyfile(old.path, draft)
            with Database(draft, wiki, "rw") as new:
                lay(new, rulings)
        else:
            _build(draft, wiki, old.path, old.targets, rulings, None)
        with Database(draft, wiki) as new:
            entry = describe(new)
        folder.publish(draft, name, entry | {"made_from": made_from})
        return True


def describe(database: Database) -> Entry:
    """From the file alone."""
    if not database.has_evidence:
        return {}
    sides = "source_snapshot", "target_snapshot"
    months = {row[side] for row in database.targets.values() for side in sides}
    sql = "SELECT target_language, source, target, verdict FROM corrections WHERE applied"
    verdicts = sorted(map(tuple, database.query(sql)))
    digest = hashlib.sha256(json.dumps(verdicts).encode()).hexdigest()
    return {
        "rows": database.one(
            f"SELECT count(*) FROM {'_rows' if database.keeps_models_rows else 'shown'}"
        ),
        "targets": list(database.targets),
        "snapshots": sorted(filter(None, months)),
        "method": database.metadata["method"],
        "hubs": database.metadata.get("hubs", "").replace(",", "").split(),
        "model": database.metadata["model_version"],
        "corrections": {"rows": len(verdicts), "sha256": digest} if verdicts else None,
        "licence": database.metadata["licence"],
    }


def _holds(folder: Folder, wiki: str, fingerprints: Mapping[str, str], rulings: Rulings) -> bool:
    with suppress(SecalignError):
        found = inspect(folder, wiki)
        if not (found.is_altered or found.is_due) and found.fingerprints == fingerprints:
            with Database(folder.path_of(wiki), wiki) as database:
                return has_laid(database, wanted_in(database, rulings))
    return False


def _build(
    draft: Path,
    wiki: str,
    old: Path,
    kept: Collection[str],
    rulings: Rulings,
    new: tuple["Source", Sequence["Target"]] | None,
) -> None:
    """`kept` are targets of the old file, which stay unless they are new too."""
    draft.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as db, db:
        db.executescript(UNJOURNALLED + schema.TABLES)
        if new:
            from secalign.release.database_rows import fill

            fill(db, *new, rulings.of(wiki))
        db.executescript(schema.INDEXES)
        written = {name for (name,) in db.execute("SELECT target_language FROM targets")}
    metadata = {}
    if others := sorted(set(kept) - written):
        with Database(old, wiki) as database:
            carry(database, draft, others)
            metadata = database.metadata
    with Database(draft, wiki, "rw") as database:
        _insert_metadata(database, metadata | dict(new[0].metadata if new else {}))
        lay(database, rulings)


def _insert_metadata(draft: Database, of_model: Mapping[str, str]) -> None:
    """Where targets differ in a value, all values are listed; `targets` says which has which."""
    own = {
        "source_language": draft.wiki,
        "licence": schema.LICENCE,
        "secalign_version": __version__,
    }
    listed = {
        "snapshot": "source_snapshot FROM targets",
        "method": "method FROM targets",
        "model_version": "model_version FROM targets",
        "hubs": "hub FROM hubs",
    }
    for key, column in listed.items():
        own[key] = ", ".join(draft.column(f"SELECT DISTINCT {column} ORDER BY 1"))
    draft.db.executescript(UNJOURNALLED)
    draft.db.executemany("INSERT INTO metadata VALUES (?, ?)", {**of_model, **own}.items())


def _shrunken(stored: Stored, draft: Path) -> dict[str, tuple[int, int]]:
    """Methods differ in reach by design, so only exports of the same method are compared."""
    with Database(draft) as new:
        return {
            wiki: (was["sources"], now["sources"])
            for wiki, now in new.targets.items()
            if (was := stored.get(wiki)) and was["method"] == now["method"]
            if now["fingerprint"] != was["fingerprint"]
            if now["sources"] < was["sources"] * SHRINK_LIMIT
        }


def _too_few(path: Path, shrunken: Mapping[str, tuple[int, int]], outcome: str) -> SecalignError:
    [(wiki, (was, now)), *others] = shrunken.items()
    more = f" (and likewise to {', '.join(name for name, _ in others)})" * bool(others)
    return SecalignError(
        f"{path} aligns {was:,} titles to {wiki}, and the new export only {now:,}{more}, "
        f"so {outcome}. Check the dumps, or add --force."
    )
