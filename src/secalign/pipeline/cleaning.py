"""Clear old snapshots out of a work directory. Vectors, labels and models always stay."""

import json
import re
import shutil
from collections import Counter
from contextlib import suppress
from pathlib import Path

from secalign.pipeline import table
from secalign.store.artifact import MANIFEST, Artifact
from secalign.store.disk import folder_bytes
from secalign.store.scratch import alone_in
from secalign.store.workdir import Workdir

_MONTH = "[0-9][0-9][0-9][0-9]-[0-9][0-9]"


def clean(workdir: Workdir, keep: int, dry_run: bool) -> Counter[str]:
    """Keeps each wiki's `keep` latest extracted months. Returns the bytes freed, by stage."""
    with alone_in(workdir.root / "tmp"):
        doomed = _old_months(workdir, keep)
        gone = {path.name for month in doomed["extract"] for path in month.iterdir()}
        for stage in _derived_stages():
            manifests = (workdir.artifacts / stage).rglob(MANIFEST)
            doomed[stage] = [path.parent for path in manifests if gone & _input_keys(path.parent)]
            gone.update(path.name for path in doomed[stage])
        freed = Counter({stage: sum(map(folder_bytes, paths)) for stage, paths in doomed.items()})
        # Last stage first, so that an interrupted clearing can still tell what is old.
        for paths in () if dry_run else reversed(doomed.values()):
            for path in paths:
                shutil.rmtree(path)
    return +freed


def _derived_stages() -> list[str]:
    """Models can't be made again from the latest month, so they stay."""
    return [e.name for e in table.STAGES if e.scope is not table.Scope.DUMP and not e.needs_labels]


def _old_months(workdir: Workdir, keep: int) -> dict[str, list[Path]]:
    old: dict[str, list[Path]] = {"download": [], "extract": []}
    for wiki in (workdir.artifacts / "extract").glob("*"):
        months = sorted({path.parts[-3] for path in wiki.glob(f"{_MONTH}/*/{MANIFEST}")})
        oldest_kept = min(months[-keep:], default="")
        for stage, folder in (("download", workdir.downloads / wiki.name), ("extract", wiki)):
            old[stage] += [month for month in folder.glob(_MONTH) if month.name < oldest_kept]
    return old


def _input_keys(folder: Path) -> set[str]:
    with suppress(ValueError, KeyError):  # a run rebuilds a damaged artifact
        return set(
            re.findall(r"\b[0-9a-f]{16}\b", json.dumps(Artifact(folder).manifest()["inputs"]))
        )
    return set()
