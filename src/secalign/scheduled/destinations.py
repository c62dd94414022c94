"""A scheduled stage writes its results into the month's folder, and then into the live one."""

import json
from collections.abc import Iterator
from pathlib import Path

from secalign.convert.difference_text import as_text
from secalign.pipeline.runner import run_stage
from secalign.pipeline.table import Entry
from secalign.release.folder import Folder
from secalign.release.reporting import PAGE, page, read_report
from secalign.scheduled.step import KEPT_LATER, UNCHANGED, WRITTEN, Published, Step
from secalign.stages.publishing import into_month
from secalign.stages.stage import Publishing, Run


def publish(step: Step, entry: Entry, wikis: list[str] | None) -> None:
    live, settings, diffs = step.run, step.run.settings, step.reports / "diffs"
    is_kept = settings.snapshot and step.request.get("keep_month")
    month = live.folder.of_month(str(settings.snapshot)) if is_kept else None
    diffs.mkdir(parents=True, exist_ok=True)
    live.publishing = Publishing(month, None, diffs, step.request.get("max_changed"), True)
    for run in [into_month(live, month), live] if month else [live]:
        run_stage(run, entry, wikis)
        if run is not live:
            live.context.reports[f"{entry.name} of the month"] = run.context.reports[entry.name]
        if "export" in run.context.reports:
            step.databases += _databases(run)
    step.files += [_described(folder, name) for folder, name in live.published]
    for folder in [folder for folder, name in live.published if name == PAGE][:1]:
        step.page = page(read_report(folder))
    if step.databases:
        step.diffs, live.outputs = dict(_diffs(diffs, wikis)), []


def _diffs(folder: Path, wikis: list[str] | None) -> Iterator[tuple[str, str]]:
    for path in sorted(folder.glob("*.json")):
        if wikis is None or path.stem in wikis:
            yield path.stem, as_text(json.loads(path.read_bytes()))


def _described(folder: Folder, name: str, is_this_runs: bool = True) -> Published:
    entry = folder.entry(name) if is_this_runs else {}
    facts = {key: entry.get(key) for key in ("sha256", "snapshots", "method", "model")}
    return {"folder": str(folder.path), "name": name} | facts


def _databases(run: Run) -> Iterator[Published]:
    done = run.context.reports["export"]
    states = {WRITTEN: done.computed, UNCHANGED: done.cached, KEPT_LATER: done.left}
    for wiki, state in sorted((name, kind) for kind, names in states.items() for name in names):
        path = run.folder.path_of(wiki)
        own = {"wiki": wiki, "path": str(path), "state": state}
        yield own | _described(run.folder, path.name, state != KEPT_LATER)
