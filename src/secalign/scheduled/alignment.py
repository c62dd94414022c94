"""The first and the last step of a scheduled alignment run."""

from collections import Counter
from pathlib import Path

from secalign.errors import SecalignError
from secalign.learning.labels.label_sources import verdicts_given
from secalign.learning.registry import versions
from secalign.pipeline import table
from secalign.release.derived import stale_files
from secalign.release.folder import Folder
from secalign.scheduled.form import Request
from secalign.scheduled.shared_steps import NO_DUMP, announce
from secalign.scheduled.step import (
    KEPT_LATER,
    UNCHANGED,
    WRITTEN,
    Published,
    Report,
    Step,
    read_reports,
    state_of,
)

REPLACED = "replaced by a later run since"


def plan(step: Step) -> Request:
    """Resolves the model once, so that a promotion during the run changes nothing in it."""
    run = step.run
    run.model = versions.usable_model(run.context, run.settings.model)
    run.mlflow_path = versions.run_path(run.context, run.model)
    verdicts_given(run.context)
    return announce(step) | {
        "resolved_model": state_of(run)["model"],
        "mlflow_path": run.mlflow_path,
    }


def summarise(step: Step) -> None:
    """Says what the run did. Fails it if anything is missing, and names each such wiki."""
    reports, settings, selection = read_reports(step.reports), step.run.settings, step.run.selection
    sources = {source for source, _ in selection.directions(selection.wikis)}
    failed = _causes(reports)
    step.databases = [database for report in reports for database in report.databases]
    step.diffs = {wiki: text for report in reports for wiki, text in report.diffs.items()}
    step.run.notices += dict.fromkeys(notice for report in reports for notice in report.notices)
    step.files = [file for report in reports for file in report.files]
    step.run.notices += stale_files(step.run.folder)
    states = {
        found["wiki"]: REPLACED if _is_replaced(found, step.run.folder) else found["state"]
        for found in step.databases
        if Path(found["path"]).parent == settings.out
    }
    monthly = {d["wiki"] for d in step.databases if Path(d["path"]).parent != settings.out}
    live = {wiki for wiki, state in states.items() if state in (WRITTEN, UNCHANGED)}
    tally, month = Counter(states.values()), step.run.folder.of_month(str(settings.snapshot)).path
    step.about = next((r.about for r in reports if r.databases), "")
    step.label = f"{len(live | monthly)} of {len(sources)} databases"
    if monthly and tally.keys() == {KEPT_LATER}:
        step.note = f"{step.label} are in {month}. In {settings.out}: {len(states)} {KEPT_LATER}."
    else:
        step.note = f"{len(live)} of {len(sources)} databases in {settings.out} are this run's"
        step.note += "".join(f"; {count} {state}" for state, count in tally.items()) + "."
        step.note += f" {len(monthly)} are in {month}." * bool(monthly)
    lines = [f"{name}: {cause}" for name, cause in failed.items()]
    if not any(report.stopped_by and "hubs" in report.stages for report in reports):
        lines += _without_a_cause(step, reports, failed, sources - states.keys())
    done = {name for report in reports for name in report.stages}
    for entry in table.leading_to(None, settings.method) if states else ():
        if entry.when and step.request.get(entry.when) and entry.name not in done:
            lines.append(f"The {entry.command} task did not finish.")
    lines += sorted({r.stopped_by for r in reports if r.stopped_by and r.stopped_by != NO_DUMP})
    over_the_limit = {wiki for report in reports for wiki in report.over_the_limit}
    if len(lines) > len(over_the_limit):
        lines.append("After the repair, clear all of this run's tasks, not only the failed ones.")
    if lines:
        raise SecalignError("\n".join([f"{step.note} Missing:", *lines]))
    if not monthly and tally[KEPT_LATER] == len(sources):
        raise SecalignError(
            f"{step.note} Nothing was written. To keep an older month, turn on “Keep the month”; "
            "to go back to it, add --force."
        )


def _is_replaced(database: Published, live: Folder) -> bool:
    now = live.entry(Path(database["path"]).name).get("sha256")
    return database["sha256"] is not None and database["sha256"] != now


def _causes(reports: list[Report]) -> dict[str, str]:
    failed = {name: cause for report in reports for name, cause in report.failed.items()}
    for report in reversed(reports):
        failed |= {name: report.failed[name] for name in report.failed.keys() - report.held_back}
    return failed


def _without_a_cause(
    step: Step, reports: list[Report], failed: dict[str, str], unexported: set[str]
) -> list[str]:
    """A sound wiki is not blamed for its partners."""
    selection = step.run.selection
    last = [entry for entry in table.STAGES if entry.scope is table.Scope.DUMP][-1]
    outcomes = (report.stages.get(last.name, {}).values() for report in reports)
    extracted = {wiki for outcome in outcomes for wikis in outcome for wiki in wikis}
    lines = []
    for wiki in sorted(({*selection.wikis} - extracted | unexported) - failed.keys()):
        partners = [target for target in selection.targets if target != wiki]
        if wiki in extracted and all(p in failed or f"{wiki}-{p}" in failed for p in partners):
            lines.append(
                f"{wiki} is sound, but waits for {' or '.join(partners[:3])} to be repaired."
            )
        else:
            lines.append(f"{wiki}: A task that it needed did not finish.")
    return lines
