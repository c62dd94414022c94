"""The read stage: a wiki's wikitext, kept for comparing its articles by content.

Extraction keeps it in passing where that is cheap or asked for. Otherwise the dump is read again.
"""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.runtime import downloads
from secalign.stages import extract
from secalign.stages.extract.kept_text import keep_text
from secalign.stages.stage import SECTIONS_PER_BYTE, Cost, Failures, Job, Run, Stage
from secalign.store.artifact import Artifact
from secalign.store.wikitexts import wikitexts_of


def artifact(run: Run, wiki: str) -> Artifact:
    return wikitexts_of(run.context.workdir, run.ref(wiki))


def job(run: Run, wiki: str) -> Job:
    output, parts = artifact(run, wiki), extract.parts_folder(run, wiki)
    make = partial(_keep, parts, run.extraction(wiki).path, output, run.context.scratch)
    return Job(wiki, output, make)


def _keep(parts: Path, extraction: Path, output: Artifact, scratch: Path) -> None:
    if not output.is_ready():  # Spark repeats a task whose worker died before it could report
        keep_text(parts, extraction, output, scratch)
    shutil.rmtree(parts, ignore_errors=True)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """From the dumps of each extraction's own month."""
    failed: Failures = {}
    for month in sorted({run.ref(one.name).snapshot for one in jobs}):
        some = [one for one in jobs if run.ref(one.name).snapshot == month]
        context = replace(run.context.with_settings(snapshot=month), reports={})
        dumps = {d.wiki: d for d in downloads.find_dumps(context, [one.name for one in some])}
        for wiki, error in context.failures.items():
            failed[wiki] = SecalignError(f"Its text was not kept, so it needs its dump. {error}")
        again = replace(run, context=context, dumps=dumps, refs={}, memo={})
        some = [one for one in some if one.name in dumps]
        failed |= extract.in_waves(again, some, lambda wiki: True)
    return failed


def cost(run: Run, wiki: str) -> Cost:
    if wiki not in run.refs:  # extraction does it in passing
        return Cost()
    compressed = run.size(wiki).sections / SECTIONS_PER_BYTE
    return Cost(extract.SECONDS_PER_BYTE * compressed, extract.TEXT_PER_BYTE * compressed)


def describe(run: Run) -> Iterator[str]:
    return map(str, run.outputs)


STAGE = Stage(job, cost, artifact=artifact, build=build, describe=describe)
