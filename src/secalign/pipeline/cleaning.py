"""Clear old months and superseded artifacts out of a work directory.

Vectors, labels and models always stay.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from secalign.methods import METHODS
from secalign.pipeline import table
from secalign.progress import log
from secalign.release.basis import read_bases
from secalign.release.folder import Folder
from secalign.scratch import alone_in
from secalign.store.artifact import MANIFEST, Artifact
from secalign.store.disk import folder_bytes
from secalign.store.workdir import Workdir

_MONTH = "[0-9][0-9][0-9][0-9]-[0-9][0-9]"


class _Made(NamedTuple):
    """An artifact, and what it was made from."""

    stage: str
    name: str
    folder: Path
    parents: frozenset[str]  # keys
    months: frozenset[str]  # at any remove, like enwiki/2026-11
    methods: frozenset[str]  # likewise


def clean(workdir: Workdir, folders: Iterable[Path], keep: int, dry_run: bool) -> Counter[str]:
    """Keeps each wiki's `keep` latest months, and all that the releases in `folders` rest on.

    Returns the bytes freed, by stage.
    """
    with alone_in(workdir.root / "tmp"):
        old_months, needed = _old_months(workdir, keep), set[str]()
        for release in sorted(folders):
            bases = read_bases(Folder(release)).values()
            refs = {(wiki, *ref) for basis in bases for wiki, ref in basis.extractions.items()}
            if spared := sorted(old_months & {f"{wiki}/{month}" for wiki, month, _ in refs}):
                log.info("Keeping what %s rests on: %s", release, ", ".join(spared))
                old_months -= set(spared)
            needed |= {basis.scores for basis in bases} | {key for _, _, key in refs}
        doomed: dict[str, list[Path]] = defaultdict(list)
        doomed["download"] = [workdir.downloads / month for month in old_months]
        for made in _unwanted(_read_artifacts(workdir), old_months, needed):
            doomed[made.stage].append(made.folder)
        freed = Counter({stage: sum(map(folder_bytes, paths)) for stage, paths in doomed.items()})
        # Last stage first, so that an interrupted clearing can still tell what is old.
        for paths in () if dry_run else reversed(doomed.values()):
            for path in filter(Path.exists, paths):
                shutil.rmtree(path)
    return +freed


def _old_months(workdir: Workdir, keep: int) -> set[str]:
    old = set()
    for wiki in (workdir.artifacts / "extract").glob("*"):
        months = sorted({path.parts[-3] for path in wiki.glob(f"{_MONTH}/*/{MANIFEST}")})
        oldest_kept = min(months[-keep:], default="")
        for folder in (workdir.downloads / wiki.name, wiki):
            old |= {f"{wiki.name}/{m.name}" for m in folder.glob(_MONTH) if m.name < oldest_kept}
    return old


def _read_artifacts(workdir: Workdir) -> dict[str, _Made]:
    """By key, in the table's order. Models are left out: the latest month can't make them again."""
    found: dict[str, _Made] = {}
    for entry in (entry for entry in table.STAGES if entry.when != "labels"):
        input_stages = {entry.stage, *(source.stage for source in table.named(entry.inputs))}
        for path in sorted((workdir.artifacts / entry.stage).rglob(MANIFEST)):
            with suppress(ValueError, KeyError):  # a run rebuilds a damaged artifact
                manifest = Artifact(path.parent).manifest()
                named = (found[key] for key in _texts(manifest["inputs"]) if key in found)
                parents = [made for made in named if made.stage in input_stages]
                own_month = [manifest["name"]] * (entry.scope is table.Scope.DUMP)
                own_method = [manifest["settings"].get("method", "")]
                found[path.parent.name] = _Made(
                    entry.stage,
                    manifest["name"],
                    path.parent,
                    frozenset(parent.folder.name for parent in parents),
                    frozenset(own_month).union(*(parent.months for parent in parents)),
                    frozenset(own_method).union(*(parent.methods for parent in parents)),
                )
    return found


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _texts(part)
    elif isinstance(value, str):
        yield value


def _unwanted(artifacts: dict[str, _Made], old_months: set[str], needed: set[str]) -> list[_Made]:
    """Of artifacts for the same wikis, months and method, the one that was last used stays."""
    for key in reversed(artifacts):
        needed |= artifacts[key].parents if key in needed else set()
    gone: dict[str, _Made] = {}
    # An artifact may rest on another of its own stage, as a tail does.
    steps: dict[tuple[str, bool], list[_Made]] = defaultdict(list)
    for made in artifacts.values():
        steps[made.stage, any(artifacts[key].stage == made.stage for key in made.parents)] += [made]
    for step in steps.values():
        unwanted, rivals = [], defaultdict(list)
        for made in step:
            is_orphan = not gone.keys().isdisjoint(made.parents)
            if made.months & old_months or is_orphan or made.methods - {"", *METHODS}:
                unwanted.append(made)
                continue
            wikis = made.name.replace("+", "/").split("/")
            own = frozenset(month for month in made.months if month.partition("/")[0] in wikis)
            rivals[made.name, own, made.methods].append(made)
        for same in rivals.values():
            unwanted += sorted(same, key=lambda made: made.folder.stat().st_mtime_ns)[:-1]
        gone |= {made.folder.name: made for made in unwanted if made.folder.name not in needed}
    return list(gone.values())
