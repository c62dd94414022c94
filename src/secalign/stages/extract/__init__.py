"""The extract stage: from a wiki's dump to its titles and sections, with links as Wikidata items.

Workers scan byte ranges of the dump into parts; then one task per wiki joins its parts up.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from secalign.bundles import pack
from secalign.progress import log
from secalign.runtime import downloads
from secalign.runtime.context import Context
from secalign.stages.extract import assemble, catalog, scan
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.wikitexts import wikitexts_of
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump

VERSION = 7
_WITHOUT_HOLDINGS = 6  # and up to 5, with redirects to sections in the dictionary
_WITHOUT_OUTLINES = 1  # the version that holds level-2 sections only
SECONDS_PER_BYTE, TEXT_PER_BYTE = 5e-7, 1.5  # of a compressed dump
KEPT_TEXT_BYTES = 50e6  # a smaller dump's wikitext is kept without being asked for
WAVE_BYTES = 2 * 10**9
_SMALLEST_RANGE, _LARGEST_RANGE = 4 * 2**20, 32 * 2**20


def locate(run: Run, wikis: Sequence[str], look_for_newer: bool) -> None:
    """Unless asked to look at the dumps, a wiki's latest extraction is taken as it is."""
    context, settings = run.context, run.settings
    if not look_for_newer and not (settings.dumps or settings.content_table):
        for wiki in wikis:
            if ref := extracted(run, wiki, settings.snapshot):
                run.refs[wiki] = ref
    if others := [wiki for wiki in wikis if wiki not in run.refs]:
        run.dumps |= {dump.wiki: dump for dump in downloads.find_dumps(context, others)}
    for wiki in set(others) - run.dumps.keys() if run.needs_outlines else ():
        if context.workdir.latest_extraction(wiki, settings.snapshot, [_WITHOUT_OUTLINES]):
            failed = context.reports["find"].failed
            failed[wiki] = type(failed[wiki])(
                "An earlier release extracted it without subsections, so this needs the dump "
                f"again; --method published doesn't. {failed[wiki]}"
            )
    _note_extracted(run)
    versions = {
        wiki: run.extraction(wiki).manifest()["version"] for wiki in wikis if wiki in run.refs
    }
    fault, last = (
        ("without what its sections hold", _WITHOUT_HOLDINGS)
        if run.method.reads_outlines
        else ("and read some headings wrongly", _WITHOUT_OUTLINES)
    )
    if old := [wiki for wiki in versions if versions[wiki] <= last]:
        names = ", ".join(old) if len(old) <= 3 else f"{len(old)} wikis"
        log.warning(
            "An earlier release extracted %s, %s. `secalign extract` renews that.", names, fault
        )


def extracted(run: Run, wiki: str, month: str | None, key: str = "") -> WikiRef | None:
    """The latest that will do, of this month or of any; with a key, that very one."""
    return run.context.workdir.latest_extraction(wiki, month, _versions(run), key)


def _versions(run: Run) -> list[int]:
    """Those that will do, best first. A dump is too dear to fetch again unless that is needed."""
    if run.renews:
        return [VERSION]
    return list(range(VERSION, _WITHOUT_OUTLINES if run.needs_outlines else 0, -1))


def _artifact(context: Context, dump: Dump, version: int = VERSION) -> Artifact:
    inputs: dict[str, Any] = {file.name: file.digest or file.size for file in dump.files}
    inputs |= catalog.table_inputs(context)
    return context.workdir.artifact("extract", f"{dump.wiki}/{dump.snapshot}", version, inputs)


def job(run: Run, wiki: str) -> Job:
    if wiki in run.refs:
        return Job(wiki, run.extraction(wiki))
    target, parts = _artifact(run.context, run.dumps[wiki]), parts_folder(run, wiki)
    ref = WikiRef(wiki, run.dumps[wiki].snapshot, target.key)
    text = wikitexts_of(run.context.workdir, ref) if _keeps_text(run, wiki) else None
    make = partial(assemble.assemble, wiki, parts, target, text, run.context.scratch)
    return Job(wiki, target, make, 1 + run.size(wiki).dump_bytes)


def _keeps_text(run: Run, wiki: str) -> bool:
    is_small = 0 < run.size(wiki).dump_bytes <= KEPT_TEXT_BYTES
    return is_small or bool(run.settings.gaps_from or run.settings.match_from)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    return in_waves(run, jobs, partial(_keeps_text, run))


def in_waves(run: Run, jobs: Sequence[Job], keeps_text: Callable[[str], bool]) -> Failures:
    """Scans each wiki's dump into parts, and then runs its job on those."""
    failed: Failures = {}
    for wave in waves(run, [job.name for job in jobs]):
        failed |= downloads.download_dumps(run.context, [run.dumps[wiki] for wiki in wave])
        dumps = [run.dumps[wiki] for wiki in wave if wiki not in failed]
        failed |= _scan(run, dumps, set(filter(keeps_text, wave)))
        failed |= on_spark(run, [job for job in jobs if job.name in set(wave) - failed.keys()])
        for wiki in set(wave) - failed.keys() if run.settings.delete_dumps else ():
            downloads.delete_download(run.context, run.dumps[wiki])
    return failed


def waves(run: Run, wikis: Sequence[str]) -> list[list[str]]:
    """Groups whose dumps are on the disk at one time."""
    if not run.settings.delete_dumps:
        return [list(wikis)]
    return pack(wikis, partial(_bytes_to_download, run), WAVE_BYTES)


@once_per_run
def _bytes_to_download(run: Run, wiki: str) -> int:
    return downloads.bytes_to_download(run.context, run.dumps[wiki])


def cost(run: Run, wiki: str) -> Cost:
    compressed = run.size(wiki).dump_bytes
    return Cost(
        SECONDS_PER_BYTE * compressed, (0.12 + TEXT_PER_BYTE * _keeps_text(run, wiki)) * compressed
    )


def conclude(run: Run) -> None:
    _note_extracted(run)
    run.dumps = {}


def _note_extracted(run: Run) -> None:
    for wiki, dump in run.dumps.items():
        artifacts = (_artifact(run.context, dump, version) for version in _versions(run))
        if artifact := next(filter(Artifact.is_ready, artifacts), None):
            run.refs[wiki] = WikiRef(wiki, dump.snapshot, artifact.key)
        elif ref := _from_the_other_dump(run, dump):
            run.refs[wiki] = ref


def _from_the_other_dump(run: Run, dump: Dump) -> WikiRef | None:
    """A month's export appears days after its legacy dump, and holds the same articles."""
    ref = extracted(run, dump.wiki, dump.snapshot)
    if not ref:
        return None
    then = run.context.workdir.extraction(ref).manifest()["inputs"]
    now = _artifact(run.context, dump).recipe["inputs"]
    pages = [{name for name in inputs if ".xml" in name} for inputs in (then, now)]
    kinds = [{"-pages-articles" in name for name in names} for names in pages]
    rest = [{k: v for k, v in inputs.items() if ".xml" not in k} for inputs in (then, now)]
    return ref if kinds[0] != kinds[1] and rest[0] == rest[1] else None


def describe(run: Run) -> Iterator[str]:
    for wiki in run.wikis:
        manifest = run.extraction(wiki).manifest()
        counts = ", ".join(f"{count:,} {name}" for name, count in manifest["counts"].items())
        yield f"{wiki} {run.ref(wiki).snapshot}: {counts}"
        for reason, count in manifest["dropped"].items():
            yield f"  left out, {reason}: {count:,}"


def parts_folder(run: Run, wiki: str) -> Path:
    return run.context.scratch / "parts" / wiki


def _scan(run: Run, dumps: Sequence[Dump], with_text: set[str]) -> Failures:
    if not dumps:
        return {}
    context = run.context
    even_share = sum(run.size(dump.wiki).dump_bytes for dump in dumps) // (8 * context.engine.slots)
    step = min(max(even_share, _SMALLEST_RANGE), _LARGEST_RANGE)
    failed = on_spark(
        run, [job for dump in dumps for job in _scan_jobs(run, dump, step, dump.wiki in with_text)]
    )
    if catalog.table_inputs(context):
        failed = catalog.scan_tables(context, dumps, context.scratch / "parts", with_text) | failed
    return failed


def _scan_jobs(run: Run, dump: Dump, step: int, keeps_text: bool) -> Iterator[Job]:
    """Each weighs the compressed size that it reads."""
    folder, scratch = parts_folder(run, dump.wiki), run.context.scratch
    for number, file in enumerate(dump.pages):
        path = downloads.local_path(run.context, dump, file)
        size = path.stat().st_size
        for start in range(0, size, step):
            part = Artifact(folder / f"pages-{number:04}-{start:014}")
            work = partial(
                scan.scan_range, dump.wiki, path, (start, start + step), keeps_text, part, scratch
            )
            yield Job(dump.wiki, part, work, min(step, size - start))
    if dump.items:
        path, part = downloads.local_path(run.context, dump, dump.items), Artifact(folder / "items")
        work = partial(scan.scan_items, path, part, scratch)
        yield Job(dump.wiki, part, work, path.stat().st_size)


STAGE = Stage(job, cost, artifact=Run.extraction, build=build, conclude=conclude, describe=describe)
