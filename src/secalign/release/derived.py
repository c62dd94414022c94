"""Files that are made from the answers and the articles: matches, contents and lists of gaps."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from secalign.errors import SecalignError
from secalign.progress import some_of
from secalign.release import gap_lists
from secalign.release.basis import Months
from secalign.release.folder import Entry, Folder, checksum
from secalign.release.results import Results

OUTDATED = "outdated"
_TABLES = "matches/*-*.parquet", "contents/*.parquet"


def table_name(*wikis: str) -> str:
    """Of a pair's matches, or of a wiki's contents."""
    return f"{'matches' if len(wikis) == 2 else 'contents'}/{'-'.join(wikis)}.parquet"


def publish_table(
    folder: Folder, original: Path, sha256: str, months: dict[str, str], made_from: str
) -> str:
    name = table_name(*months)
    about = {"sha256": sha256, "months": months, "snapshots": sorted(set(months.values()))}
    folder.take(original, name, about | {"made_from": made_from})
    folder.amend(name, stale=None)
    folder.remove(f"{OUTDATED}/{name}")
    return name


def adopt(folder: Folder, months: Months) -> None:
    """Earlier releases listed no table, and wrote each beside the databases of its month."""
    for name in (name for pattern in _TABLES for name in folder.names(pattern)):
        if not folder.entry(name):
            own = months.of(Path(name).stem.split("-"))
            about = {"months": own, "snapshots": sorted(set(own.values())), "made_from": None}
            folder.enter(name, checksum(folder.path / name, about))


def follow(folder: Folder, months: Months) -> None:
    """Lists get today's titles. A table of an earlier month has offsets into the wrong text."""
    for source, target in gap_lists.saved_pairs(folder):
        name = f"gaps/{source}-{target}.json"
        try:
            gap_lists.renew_offers(folder, source, target)
            folder.amend(name, stale=_of_another_month(folder.entry(name), months))
        except SecalignError as error:
            folder.amend(name, stale=f"its titles could not be renewed: {error}".rstrip("."))
    for name in (name for pattern in _TABLES for name in folder.names(pattern)):
        entry = folder.entry(name)
        if cause := _of_another_month(entry, months):
            with suppress(FileNotFoundError):  # another run was quicker
                folder.take(folder.path / name, f"{OUTDATED}/{name}", entry | {"stale": cause})
                folder.remove(name)
        elif entry:
            is_current = entry["made_from"] == Results(folder.path).fingerprint(entry["months"])
            cause = "it was made from other answers, topics or verdicts than the folder has now"
            folder.amend(name, stale=None if is_current else cause)


def _of_another_month(entry: Entry, months: Months) -> str | None:
    later = months.later_than(entry.get("months", {}))
    return later and f"it is of {' and '.join(entry['snapshots'])}, and the folder has {later}"


def stale_files(folder: Folder) -> Iterator[str]:
    """What to tell the user."""
    by_cause: dict[str, list[str]] = {}
    for name, entry in folder.manifest.files.items():
        if "stale" in entry:
            by_cause.setdefault(entry["stale"], []).append(name)
    for cause, names in by_cause.items():
        yield (
            f"In {folder.path}, the manifest marks {some_of(names)} as stale: {cause}. A run with "
            "--match-from or --gaps-from renews such files."
        )
