"""Clear old months and superseded artifacts out of a work directory.

Vectors, labels and models always stay.
"""

import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from secalign.pipeline import table
from secalign.progress import log
from secalign.results.basis import read_bases
from secalign.scratch import alone_in
from secalign.store.artifact import MANIFEST, Artifact
from secalign.store.disk import folder_bytes
from secalign.store.workdir import Workdir

_MONTH = "[0-9][0-9][0-9][0-9]-[0-9][0-9]"


class _Lineage(NamedTuple):
    """What an artifact was made from, at any remove."""

    months: frozenset[str]  # like enwiki/2026-11
    methods: frozenset[str]


def clean(workdir: Workdir, folders: Iterable[Path], keep: int, dry_run: bool) -> Counter[str]:
    """Keeps each wiki's `keep` latest months, and all that the releases in `folders` rest on.

    Returns the bytes freed, by stage.
    """
    with alone_in(workdir.root / "tmp"):
        old_months, needed = _old_months(workdir, keep), set[str]()
        for release in sorted(folders):
            bases = read_bases(release).values()
            refs = {(wiki, *ref) for basis in bases for wiki, ref in basis.extractions.items()}
            if spared := sorted(old_months & {f"{wiki}/{month}" for wiki, month, _ in refs}):
                log.info("Keeping what %s rests on: %s", release, ", ".join(spared))
                old_months -= set(spared)
            needed |= {basis.scores for basis in bases} | {key for _, _, key in refs}
        _add_ancestors(workdir, needed)
        doomed = {"download": [workdir.downloads / month for month in old_months]}
        gone: set[str] = set()
        lineages: dict[str, _Lineage] = {}
        # Models can't be made again from the latest month.
        for entry in (entry for entry in table.STAGES if not entry.needs_labels):
            found = _to_delete(workdir.artifacts / entry.name, entry, old_months, gone, lineages)
            doomed.setdefault(entry.name, []).extend(f for f in found if f.name not in needed)
            gone.update(folder.name for folder in doomed[entry.name])
        freed = Counter({stage: sum(map(folder_bytes, paths)) for stage, paths in doomed.items()})
        # Last stage first, so that an interrupted clearing can still tell what is old.
        for paths in () if dry_run else reversed(doomed.values()):
            for path in filter(Path.exists, paths):
                shutil.rmtree(path)
    return +freed


def _add_ancestors(workdir: Workdir, keys: set[str]) -> None:
    for entry in reversed(table.STAGES):
        for path in (workdir.artifacts / entry.name).rglob(MANIFEST):
            with suppress(ValueError, KeyError):
                if path.parent.name in keys:
                    keys.update(_parents(Artifact(path.parent).manifest()))


def _parents(manifest: dict) -> list[str]:
    return re.findall(r"\b[0-9a-f]{16}\b", json.dumps(manifest["inputs"]))


def _old_months(workdir: Workdir, keep: int) -> set[str]:
    old = set()
    for wiki in (workdir.artifacts / "extract").glob("*"):
        months = sorted({path.parts[-3] for path in wiki.glob(f"{_MONTH}/*/{MANIFEST}")})
        oldest_kept = min(months[-keep:], default="")
        for folder in (workdir.downloads / wiki.name, wiki):
            old |= {f"{wiki.name}/{m.name}" for m in folder.glob(_MONTH) if m.name < oldest_kept}
    return old


def _to_delete(
    root: Path,
    entry: table.Entry,
    old_months: set[str],
    gone: set[str],
    lineages: dict[str, _Lineage],
) -> list[Path]:
    """Of artifacts for the same wikis, months and method, the one that was last used stays."""
    folders, rivals = [], defaultdict(list)
    for folder in (path.parent for path in root.rglob(MANIFEST)):
        with suppress(ValueError, KeyError):  # a run rebuilds a damaged artifact
            manifest = Artifact(folder).manifest()
            name, keys = manifest["name"], _parents(manifest)
            parents = [lineages[key] for key in keys if key in lineages]
            lineage = lineages[folder.name] = _Lineage(
                frozenset([name] if entry.scope is table.Scope.DUMP else []).union(
                    *(p.months for p in parents)
                ),
                frozenset([manifest["settings"].get("method", "")]).union(
                    *(p.methods for p in parents)
                ),
            )
            if lineage.months & old_months or not gone.isdisjoint(keys):
                folders.append(folder)
            else:
                own = {
                    month
                    for month in lineage.months
                    if month.partition("/")[0] in re.split("[/+]", name)
                }
                rivals[name, frozenset(own), lineage.methods].append(folder)
    for same in rivals.values():
        folders += sorted(same, key=lambda folder: folder.stat().st_mtime_ns)[:-1]
    return folders
