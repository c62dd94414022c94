"""The steps of a scheduled training run that follow the features."""

from dataclasses import asdict
from typing import Any

from secalign.errors import SecalignError
from secalign.model import promotion, registry, training
from secalign.model.labels import Labels
from secalign.stages.features import Direction
from secalign.workflow.labels import load_labels
from secalign.workflow.scheduled.phases import Refs, directions
from secalign.workflow.scheduled.task import Plan, Task, read_reports
from secalign.workflow.selection import Selection


def plan(task: Task) -> Plan:
    """Reads both sets of labels, so that a mistake in them stops the run before any long work."""
    if task.plan.get("translator"):
        translation_selection(task)
    sets = [_labels(task, name) for name in ("labels", "test_labels")]
    task.note = "; ".join(
        f"{s.origin}: {sum(map(len, s.answers.values())):,} sources" for s in sets
    )
    return task.plan


def train(task: Task, refs: Refs) -> str:
    """Returns the new version's number."""
    artifact = training.train(task.context, _ready(task, refs), _labels(task, "labels"))
    model, task.mlflow_path = registry.register(task.context, artifact)
    task.outputs.append(artifact.path)
    missing = sorted({name for report in read_reports(task.reports) for name in report.failed})
    task.note = f"Model {model.version}" + (
        f", trained without {', '.join(missing)}" if missing else ""
    )
    return registry.version_number(model)


def evaluate(task: Task, refs: Refs, version: str) -> dict[str, object]:
    verdict = promotion.judge(
        task.context, _ready(task, refs), _labels(task, "test_labels"), version
    )
    task.mlflow_path, task.note = verdict.run, verdict.reason
    return asdict(verdict)


def promote(task: Task, verdict: dict[str, Any]) -> None:
    judged = promotion.Verdict(**verdict)
    task.mlflow_path, task.note = judged.run, promotion.apply(task.context.settings, judged)


def translation_selection(task: Task) -> Selection:
    chosen = Selection.parse(task.plan["translate_from"], task.plan["translate_to"])
    if absent := set(chosen.wikis) - set(task.selection.wikis):
        raise SecalignError(f"Tuning a translator needs {', '.join(absent)}. Add it to the wikis.")
    return chosen


def _labels(task: Task, name: str) -> Labels:
    return load_labels(task.context, task.plan[name], task.selection.wikis)


def _ready(task: Task, refs: Refs) -> list[Direction]:
    return [direction for direction in directions(task, refs) if direction.features.is_ready()]
