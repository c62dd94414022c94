"""A scheduled run's export: what became of each database, what changed in it, and its gaps."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from secalign.convert.difference_text import as_text
from secalign.database.manifest import read_manifest
from secalign.database.reports import PAGE, read_report
from secalign.pipeline.runner import run_stage
from secalign.pipeline.table import Entry
from secalign.scheduled.step import KEPT_LATER, UNCHANGED, WRITTEN, Published, Step
from secalign.stages import gaps, report
from secalign.stages.export import release
from secalign.stages.stage import Run


def _into(month: Path, run: Run) -> Run:
    context = replace(run.context.with_settings(out=month), reports=dict(run.context.reports))
    monthly = replace(run, context=context, notices=[])
    release.of(monthly).archive_of, release.of(monthly).is_one_part = run.settings.out, True
    return monthly


def cluster(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    release.of(step.run).max_changed = step.request.get("max_changed")
    into_both(step, entry, wikis)


def into_both(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    if month := _month_folder(step):
        run_stage(monthly := _into(month, step.run), entry)
        step.run.context.reports[f"{entry.name} of the month"] = monthly.context.reports[entry.name]
    run_stage(step.run, entry)


def export(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    run = step.run
    if month := _month_folder(step):
        monthly = _into(month, run)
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
    listed, done = read_manifest(run.settings.out), run.context.reports[entry.name]
    states = {WRITTEN: done.computed, UNCHANGED: done.cached, KEPT_LATER: done.left}
    for wiki, state in sorted((name, kind) for kind, names in states.items() for name in names):
        path = run.settings.out / f"{wiki}.sqlite"
        entry_of_run = {} if state == KEPT_LATER else listed.get(path.name, {})
        facts = {key: entry_of_run.get(key) for key in ("sha256", "snapshots", "method", "model")}
        yield {"wiki": wiki, "path": str(path), "state": state} | facts


def list_gaps(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    """From the month's own databases, if it has a folder."""
    live = step.run.settings.out
    run = replace(step.run, context=step.run.context.with_settings(out=_month_folder(step) or live))
    run_stage(run, entry, wikis)
    gaps.save(run, live)
    step.run.outputs = run.outputs
    step.note = f"Lists of gaps: {len(run.outputs)}. See Alignments, under Gaps."


def report_on(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    into_both(step, entry, wikis)
    folder = _month_folder(step) or step.run.settings.out
    if (folder / PAGE).exists():
        step.page = (folder / PAGE).read_text("utf-8")
        report.to_mlflow(step.run.context, read_report(folder))


def into_the_month(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    """Large tables are written once: beside the month's own databases, if it has a folder."""
    folder = _month_folder(step) or step.run.settings.out
    run_stage(replace(step.run, context=step.run.context.with_settings(out=folder)), entry, wikis)
    step.note = f"The tables are in {folder}."


# The stages that know of a month's folder.
PUBLISHERS = {
    "topics": cluster,
    "export": export,
    "tokens": into_both,
    "report": report_on,
    "match": into_the_month,
    "contents": into_the_month,
    "gaps": list_gaps,
}
