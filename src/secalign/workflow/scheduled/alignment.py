"""The steps of a scheduled alignment run that follow the features."""

from pathlib import Path

from secalign.errors import SecalignError
from secalign.model import registry, scoring
from secalign.model.model import Model
from secalign.stages.features import Direction
from secalign.workflow import steps
from secalign.workflow.export import export as export_stage
from secalign.workflow.scheduled.phases import Refs, directions
from secalign.workflow.scheduled.task import Plan, Task, read_reports


def plan(task: Task) -> Plan:
    """Resolves the model once, so that a promotion during the run changes nothing in it."""
    model = steps.chosen_model(task.context)
    task.note = f"Model {model.version}"
    task.mlflow_path = registry.run_path(task.context, model)
    return task.plan | {
        "model": [str(model.folder), model.version],
        "mlflow_path": task.mlflow_path,
    }


def score(task: Task, refs: Refs, wikis: list[str]) -> None:
    ready = [way for way in _from(task, refs, wikis) if way.features.is_ready()]
    model = _model(task)
    scored = scoring.score(task.context, ready, model)
    task.outputs += [scoring.artifact(task.context, way, model).path for way in scored]


def export(task: Task, refs: Refs, wikis: list[str]) -> None:
    """To `out`, which only moves forward, and for a named month also to `out/<month>`."""
    context, model, wanted = task.context, _model(task), _from(task, refs, wikis)
    ready = {str(way): way for way in wanted if scoring.artifact(context, way, model).is_ready()}
    out, month = context.settings.out, context.settings.snapshot
    for folder in [out / month, out] if month and task.plan["keep_month"] else [out]:
        task.outputs += export_stage(context, list(ready.values()), model, folder)
    for way in wanted:
        if str(way) not in ready:
            lost = SecalignError("It has no scores. See the features and score tasks.")
            context.reports["export"].failed[str(way)] = lost


def summarise(task: Task) -> None:
    """Fails the run if anything is missing from it, and names each such wiki."""
    reports = read_reports(task.reports)
    failed = {name: cause for report in reversed(reports) for name, cause in report.failed.items()}

    def finished(stage: str) -> set[str]:
        outcomes = (report.stages.get(stage, {}).values() for report in reports)
        return {wiki for outcome in outcomes for wikis in outcome for wiki in wikis}

    exported = finished("export") - failed.keys()
    lost = {*task.selection.wikis} - finished("extract") | {*task.selection.sources} - exported
    stops = sorted({report.stopped_by for report in reports if report.stopped_by})
    failed = dict.fromkeys(sorted(lost), "A task that it needed did not finish.") | failed
    task.note = f"{len(exported)} of {len(task.selection.sources)} databases are up to date."
    if failed:
        causes = [f"{name}: {cause}" for name, cause in failed.items()]
        raise SecalignError("\n".join([f"{task.note} Missing:", *causes, *stops]))


def _from(task: Task, refs: Refs, wikis: list[str]) -> list[Direction]:
    return [way for way in directions(task, refs) if way.source.wiki in wikis]


def _model(task: Task) -> Model:
    folder, version = task.plan["model"]
    return Model(Path(folder), version)
