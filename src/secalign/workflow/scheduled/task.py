"""Run one step of a scheduled run, and leave a report of it in the work directory."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError, TransientError
from secalign.model.tracking import ui_link
from secalign.settings import load_settings
from secalign.stages.context import Context, open_context
from secalign.store.workdir import WikiRef
from secalign.workflow.selection import Selection

Plan = dict[str, Any]  # sources, targets, settings, and what else its DAG's form asked for


@dataclass
class Task:
    """What a step works with, and where it notes what it made."""

    context: Context
    plan: Plan
    reports: Path
    outputs: list[Path] = field(default_factory=list)
    mlflow_path: str | None = None
    note: str = ""

    @property
    def selection(self) -> Selection:
        return Selection(self.plan["sources"], self.plan["targets"])


@dataclass
class Report:
    label: str = ""
    note: str = ""
    stages: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    outputs: list[str] = field(default_factory=list)
    mlflow_url: str | None = None
    stopped_by: str | None = None  # a failure of the whole step, rather than of one wiki
    worth_retrying: bool = False


def perform(
    step: Callable[..., Any], plan: Plan, inputs: dict[str, Any], name: str
) -> tuple[Any, Report]:
    """The step's result and its report, which is also saved as `reports/<name>.json`."""
    settings = load_settings(**plan["settings"])
    path = settings.workdir / "reports" / f"{name}.json"
    value, stopped = None, []
    with open_context(settings) as context:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        task = Task(context, plan, path.parent)
        try:
            value = step(task, **inputs)
        except SecalignError as error:
            stopped.append(error)
        stages = context.reports
        report = Report(
            label=_label(context, inputs.get("wikis") or []),
            note=task.note,
            stages={
                name: {"computed": r.computed, "cached": r.cached} for name, r in stages.items()
            },
            failed={name: str(error) for name, error in context.failures.items()},
            outputs=list(map(str, task.outputs)),
            mlflow_url=ui_link(settings, task.mlflow_path or plan.get("mlflow_path")),
            stopped_by=str(stopped[0]) if stopped else None,
            worth_retrying=any(
                isinstance(e, TransientError) for e in stopped or context.failures.values()
            ),
        )
        draft = context.scratch / "report.json"
        draft.write_text(json.dumps(asdict(report)))
        draft.replace(path)
    return value, report


def read_reports(folder: Path) -> list[Report]:
    return [Report(**json.loads(path.read_bytes())) for path in sorted(folder.glob("*.json"))]


def to_refs(rows: Sequence[Sequence[str]]) -> list[WikiRef]:
    return [WikiRef(*row) for row in rows]


def _label(context: Context, wikis: Sequence[str]) -> str:
    """What the scheduler's UI calls this task, with the outcome of its last stage."""
    names = ", ".join(wikis) if len(wikis) <= 3 else f"{wikis[0]} and {len(wikis) - 1} more"
    last = next(reversed(context.reports.values()), None)
    outcome = "cached" if last and last.cached and not last.computed else str(last or "")
    if context.failures:
        outcome = f"{', '.join(list(context.failures)[:3])} failed"
    return ": ".join(filter(None, [names, outcome]))
