"""Phase 1: from a wiki's dump to its titles and sections, with links as Wikidata items.

Workers scan byte ranges of the dump into parts; then one task per wiki joins its parts up.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError
from secalign.stages import fetch
from secalign.stages.context import Context, Job
from secalign.stages.engine import Task
from secalign.stages.extract import assemble, catalog, scan
from secalign.store.artifact import Artifact
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump

VERSION = 1
WAVE_BYTES = 2 * 10**9
_SMALLEST_RANGE, _LARGEST_RANGE = 4 * 2**20, 32 * 2**20


def artifact(context: Context, dump: Dump) -> Artifact:
    inputs: dict[str, Any] = {file.name: file.digest or file.size for file in dump.files}
    inputs |= catalog.table_inputs(context)
    return context.workdir.artifact("extract", f"{dump.wiki}/{dump.snapshot}", VERSION, inputs)


def reference(context: Context, dump: Dump) -> WikiRef:
    return WikiRef(dump.wiki, dump.snapshot, artifact(context, dump).key)


def missing(context: Context, dumps: Sequence[Dump]) -> list[Dump]:
    return [dump for dump in dumps if not artifact(context, dump).is_ready()]


def extract(context: Context, dumps: Sequence[Dump]) -> list[WikiRef]:
    """Downloads only the dumps that are not yet extracted. Wikis that fail are left out."""
    if dumps and not context.settings.delete_dumps:
        return _extract(context, dumps)
    refs = []
    for wave in waves(context, dumps):
        refs += _extract(context, wave)
        for dump in wave:
            if dump.wiki not in context.failures:
                fetch.delete_download(context, dump)
    return refs


def waves(context: Context, dumps: Sequence[Dump]) -> list[list[Dump]]:
    """Groups that are on the disk at one time, when dumps are deleted once extracted."""
    groups: list[list[Dump]] = []
    load = float("inf")
    for dump in dumps:
        size = 0 if artifact(context, dump).is_ready() else fetch.bytes_to_download(context, dump)
        if load + size > WAVE_BYTES:
            groups.append([])
            load = 0
        groups[-1].append(dump)
        load += size
    return groups


def _extract(context: Context, dumps: Sequence[Dump]) -> list[WikiRef]:
    local = fetch.download_dumps(context, missing(context, dumps))
    if local:
        _scan(context, local)
    jobs = {}
    for dump in dumps:
        if dump.wiki not in context.failures:
            target, parts = artifact(context, dump), _parts_folder(context, dump)
            make = partial(assemble.assemble, dump.wiki, parts, target, context.scratch)
            weight = 1 + sum(path.stat().st_size for path in parts.glob("*/*"))
            jobs[reference(context, dump)] = Job(dump.wiki, target, make, weight)
    return context.build_missing("extract", jobs)


def _parts_folder(context: Context, dump: Dump) -> Path:
    return context.scratch / "parts" / dump.wiki


def _scan(context: Context, dumps: Sequence[Dump]) -> None:
    with context.stage("scan") as report:
        total = sum(Path(file.location).stat().st_size for dump in dumps for file in dump.pages)
        even_share = total // (8 * context.engine.spark.defaultParallelism)
        step = min(max(even_share, _SMALLEST_RANGE), _LARGEST_RANGE)
        tasks = [(dump.wiki, task) for dump in dumps for task in _scan_tasks(context, dump, step)]
        results = context.engine.run("scan", [task for _, task in tasks])
        for (wiki, _), result in zip(tasks, results, strict=True):
            if isinstance(result, SecalignError):
                report.failed.setdefault(wiki, result)
        if catalog.table_inputs(context):
            catalog.scan_tables(context, dumps, context.scratch / "parts")
        report.computed += [dump.wiki for dump in dumps if dump.wiki not in report.failed]


def _scan_tasks(context: Context, dump: Dump, step: int) -> list[Task]:
    """Each with its weight, which is the compressed size that it reads."""
    folder = _parts_folder(context, dump)
    tasks: list[Task] = []
    for path in (Path(file.location) for file in dump.pages):
        size = path.stat().st_size
        for start in range(0, size, step):
            part = Artifact(folder / f"pages-{len(tasks):06}")
            work = partial(
                scan.scan_range, dump.wiki, path, start, start + step, part, context.scratch
            )
            tasks.append((work, min(step, size - start)))
    if dump.items:
        path = Path(dump.items.location)
        work = partial(scan.scan_items, path, Artifact(folder / "items"), context.scratch)
        tasks.append((work, path.stat().st_size))
    return tasks
