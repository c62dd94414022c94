"""The first and the last step of a scheduled alignment run."""

from secalign.errors import SecalignError
from secalign.learning import registry
from secalign.pipeline import table
from secalign.pipeline.scheduled.common import check_room, settled
from secalign.pipeline.scheduled.step import Request, Step, read_reports, state_of


def plan(step: Step) -> Request:
    """Resolves the model once, so that a promotion during the run changes nothing in it."""
    run, request = step.run, settled(step)
    run.model = registry.usable_model(run.context, run.settings.model)
    run.mlflow_path = registry.run_path(run.context, run.model)
    step.note = f"Model {run.model.version}"
    check_room(step)
    return request | {"resolved_model": state_of(run)["model"], "mlflow_path": run.mlflow_path}


def summarise(step: Step) -> None:
    """Fails the run if anything is missing from it, and names each such wiki."""
    reports, selection = read_reports(step.reports), step.run.selection
    failed = {name: cause for report in reports for name, cause in report.failed.items()}
    for report in reversed(reports):
        failed |= {name: report.failed[name] for name in report.failed.keys() - report.held_back}

    def finished(entries: list[table.Entry]) -> set[str]:
        outcomes = (report.stages.get(entries[-1].name, {}).values() for report in reports)
        return {wiki for outcome in outcomes for wikis in outcome for wiki in wikis}

    extracted = finished([entry for entry in table.STAGES if entry.scope is table.Scope.DUMP])
    exported = finished([entry for entry in table.STAGES if entry.writes_results]) - failed.keys()
    lost = {*selection.wikis} - extracted | {*selection.sources} - exported
    stops = sorted({report.stopped_by for report in reports if report.stopped_by})
    failed = dict.fromkeys(sorted(lost), "A task that it needed did not finish.") | failed
    step.note = f"{len(exported)} of {len(selection.sources)} databases are up to date."
    if failed or stops:
        causes = [f"{name}: {cause}" for name, cause in failed.items()]
        raise SecalignError("\n".join([f"{step.note} Missing:", *causes, *stops]))
