"""A scheduled run's export: what became of each database, what changed in it, and its gaps."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.pipeline.gaps import find_gaps
from secalign.pipeline.runner import run_stage
from secalign.pipeline.scheduled.step import KEPT_LATER, UNCHANGED, WRITTEN, Published, Step
from secalign.pipeline.table import Entry
from secalign.results.difference_text import as_text
from secalign.results.gap_lists import DEFAULT_GAPS, read_gaps, save_gaps
from secalign.results.manifest import read_manifest
from secalign.stages import release
from secalign.stages.stage import Job, Run, on_spark
from secalign.store.artifact import Artifact


def publish(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    run = step.run
    if month := _month_folder(step):
        monthly = replace(
            run,
            context=replace(
                run.context.with_settings(out=month), reports=dict(run.context.reports)
            ),
            notices=[],
        )
        release.of(monthly).archive_of, release.of(monthly).is_one_part = run.settings.out, True
        run_stage(monthly, entry, wikis)
        step.databases += _published(monthly, entry)
        run.context.reports["export of the month"] = monthly.context.reports[entry.name]
    live, diffs = release.of(run), step.reports / "diffs"
    live.ready_made_in, live.diffs, live.is_one_part = month, diffs, True
    live.max_changed = step.request.get("max_changed")
    diffs.mkdir(parents=True, exist_ok=True)
    run_stage(run, entry, wikis)
    step.databases += _published(run, entry)
    for path in sorted(diffs.glob("*.json")):
        if wikis is None or path.stem in wikis:
            step.diffs[path.stem] = as_text(json.loads(path.read_bytes()))
    run.outputs = []


def _month_folder(step: Step) -> Path | None:
    settings = step.run.settings
    return (
        settings.out / settings.snapshot
        if settings.snapshot and step.request.get("keep_month")
        else None
    )


def _published(run: Run, entry: Entry) -> Iterator[Published]:
    listed, report = read_manifest(run.settings.out), run.context.reports[entry.name]
    states = {WRITTEN: report.computed, UNCHANGED: report.cached, KEPT_LATER: report.left}
    for wiki, state in sorted((name, kind) for kind, names in states.items() for name in names):
        path = run.settings.out / f"{wiki}.sqlite"
        entry_of_run = {} if state == KEPT_LATER else listed.get(path.name, {})
        facts = {key: entry_of_run.get(key) for key in ("sha256", "snapshots", "method", "model")}
        yield {"wiki": wiki, "path": str(path), "state": state} | facts


def gaps(step: Step) -> None:
    """From the wikis that the form names, into each of the run's targets."""
    run, jobs = step.run, []
    out = _month_folder(step) or run.settings.out
    for source, target in run.directions:
        if source in step.request["gaps_from"]:
            work = partial(
                _list_gaps,
                run.settings.workdir,
                {out, run.settings.out},
                out,
                source,
                target,
                run.settings.snapshot,
            )
            jobs.append(Job(f"gaps {source}-{target}", Artifact(out), work))
    with run.context.stage("gaps") as report:
        report.failed = on_spark(run, jobs)
        report.computed = [job.name for job in jobs if job.name not in report.failed]
    step.note = f"Lists of gaps: {len(report.computed)}. See Alignments, under Gaps."


def _list_gaps(
    root: Path, folders: set[Path], out: Path, source: str, target: str, month: str | None
) -> None:
    found = find_gaps(root, out, source, target, DEFAULT_GAPS, month)
    for folder in folders:
        try:
            is_older = read_gaps(folder, source, target).snapshots[source] > found.snapshots[source]
        except SecalignError:
            is_older = False
        if not is_older:
            save_gaps(folder, found)
