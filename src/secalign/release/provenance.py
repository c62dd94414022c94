"""Whether a folder's files are fit to be handed on, and what to say of them."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from secalign.digests import file_identity
from secalign.errors import SecalignError
from secalign.progress import log
from secalign.release.answers import Answerer
from secalign.release.database import Database
from secalign.release.database_writer import describe
from secalign.release.folder import MANIFEST, TOPICS, Entry, Folder, checksum
from secalign.release.results import Results
from secalign.release.settling import unsettled


def refuse_to_overwrite(results: Results, destination: Path) -> None:
    folder = results.folder
    own = [folder.path / name for name in (MANIFEST, TOPICS, *folder.manifest.files)]
    if destination.resolve() in map(Path.resolve, [*own, *results.files().values()]):
        raise SecalignError(f"{destination} is one of the files being read. Change --to.")


def require_sound(folder: Folder, names: Iterable[str]) -> None:
    for name in filter(folder.is_altered, names):
        fault = "is damaged or edited" if folder.has(name) else "is missing"
        raise SecalignError(
            f"{folder.path / name} {fault}, so rows would be lost. Export or copy it again."
        )


def indirect_targets(
    results: Results, sources: Sequence[str], wanted: Collection[str]
) -> dict[str, list[str]]:
    """By source wiki. All that their answers rest on must be sound."""
    found, needed = {}, set[str]()
    for wiki in sources:
        with Answerer(results, wiki) as answerer:
            found[wiki] = list(answerer.indirect)
            for target, hubs in answerer.indirect.items():
                if not wanted or target in wanted:
                    needed.update([TOPICS, *(f"{hub}.sqlite" for hub in hubs)])
    require_sound(results.folder, sorted(needed))
    return found


def entries(results: Results, databases: Sequence[Database], are_all: bool) -> dict[str, Entry]:
    """As the manifest has them, by file name."""
    folder, found = results.folder, {}
    if behind := set(unsettled(folder)).intersection(database.wiki for database in databases):
        raise SecalignError(
            f"{folder.path / min(behind)}.sqlite lacks some of the folder's verdicts, since a "
            "command was stopped or failed. Run `secalign correct` or the export again."
        )
    for name in folder.manifest.files if are_all and not results.is_one_file else ():
        if "/" not in name and not folder.has(name):
            log.warning("%s is in the manifest but gone, so its rows are left out.", name)
    for database in databases:
        path = database.path
        is_sound = folder.is_sound(path.name)
        found[path.name] = (
            folder.entry(path.name) if is_sound else checksum(path, describe(database))
        )
        if file_identity(path) != database.identity:
            raise SecalignError(f"{path} was replaced meanwhile. Run again.")
        if folder.is_altered(path.name):
            log.warning(
                "%s is damaged or edited: it differs from its manifest. Export it again.", path
            )
            found[path.name] |= {"altered": True}
    return found
