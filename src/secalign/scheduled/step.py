"""Run one step of a scheduled run, and leave a report of it in the work directory."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from secalign.errors import HeldBackError, MissingInputError, SecalignError, TransientError
from secalign.learning.model import Model
from secalign.learning.registry.tracking import ui_link
from secalign.pipeline.graph import TableGraph
from secalign.runtime.context import Context, open_context
from secalign.runtime.selection import HubPlan, Selection
from secalign.runtime.settings import load_settings
from secalign.scheduled.form import Request, in_the_forms_words
from secalign.scratch import replacing
from secalign.stages.stage import Run
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump

State = dict[str, Any]  # what a `Run` has found so far, as JSON
Published = dict[str, Any]  # a file: its folder and name, and what the manifest said of it then
WRITTEN, UNCHANGED, KEPT_LATER = "written", "already up to date", "left at a later month"


@dataclass
class Step:
    """What a step works with, and where it notes what it did."""

    run: Run
    request: Request
    reports: Path
    note: str = ""
    label: str = ""
    about: str = ""
    databases: list[Published] = field(default_factory=list)
    files: list[Published] = field(default_factory=list)  # the folders' others
    diffs: dict[str, str] = field(default_factory=dict)  # by wiki
    page: str = ""  # HTML to show in place of the usual page


@dataclass
class Report:
    label: str = ""
    about: str = ""  # the run's month, method and model
    notices: list[str] = field(default_factory=list)
    databases: list[Published] = field(default_factory=list)
    files: list[Published] = field(default_factory=list)  # the folders' others
    diffs: dict[str, str] = field(default_factory=dict)
    note: str = ""
    stages: dict[str, dict[str, list[str]]] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    held_back: list[str] = field(default_factory=list)  # those of `failed` with an earlier cause
    over_the_limit: list[str] = field(default_factory=list)  # and those that need no repair
    outputs: list[str] = field(default_factory=list)
    mlflow_url: str | None = None
    stopped_by: str | None = None  # a failure of the whole step, rather than of one wiki
    worth_retrying: bool = False


def state_of(run: Run) -> State:
    return {
        "dumps": [dump.model_dump() for dump in run.dumps.values()],
        "refs": [list(ref) for ref in run.refs.values()],
        "held": sorted(run.held),
        "model": run.model and [str(run.model.folder), run.model.version],
    }


def resume(context: Context, request: Request, state: State) -> Run:
    selection = Selection(request["sources"], request["targets"])
    run = Run(context, selection, TableGraph(), labels_origin=request.get("labels"))
    run.test_labels_origin = request.get("test_labels")
    run.dumps = {dump["wiki"]: Dump(**dump) for dump in state.get("dumps", [])}
    run.refs = {ref[0]: WikiRef(*ref) for ref in state.get("refs", [])}
    run.hub_plan, run.held = HubPlan(**request.get("hub_plan", {})), set(state.get("held", []))
    if model := state.get("model") or request.get("resolved_model"):
        run.model = Model(Path(model[0]), model[1])
    return run


def perform(
    action: Callable[..., Any], request: Request, inputs: dict[str, Any], name: str
) -> tuple[Any, Report]:
    """The action's result and its report, which is also saved as `reports/<name>.json`."""
    settings, inputs = load_settings(**request["settings"]), dict(inputs)
    path = settings.workdir / "reports" / f"{name}.json"
    value, stopped = None, []
    with open_context(settings) as context:
        path.parent.mkdir(parents=True, exist_ok=True)
        for earlier in (path, path.with_suffix(".html")):
            earlier.unlink(missing_ok=True)
        step = Step(resume(context, request, inputs.pop("state", None) or {}), request, path.parent)
        try:
            value = action(step, **inputs)
        except SecalignError as error:
            stopped.append(error)
        if step.page:
            path.with_suffix(".html").write_text(step.page, "utf-8")
        stages, failures = context.reports, context.failures
        report = Report(
            about=step.about or _about(step.run),
            notices=list(map(in_the_forms_words, step.run.notices)),
            databases=step.databases,
            files=step.files,
            diffs=step.diffs,
            label=step.label or _label(step.run, inputs.get("wikis") or []),
            note=step.note,
            stages={
                name: {"computed": r.computed, "cached": r.cached} for name, r in stages.items()
            },
            failed={name: in_the_forms_words(error) for name, error in failures.items()},
            held_back=[name for name in failures if isinstance(failures[name], MissingInputError)],
            over_the_limit=[name for name in failures if isinstance(failures[name], HeldBackError)],
            outputs=list(map(str, step.run.outputs)),
            mlflow_url=ui_link(settings, step.run.mlflow_path or request.get("mlflow_path")),
            stopped_by=in_the_forms_words(stopped[0]) if stopped else None,
            worth_retrying=any(isinstance(e, TransientError) for e in stopped or failures.values()),
        )
    return value, save_report(report, name)


def save_report(report: Report, name: str) -> Report:
    with replacing(load_settings().workdir / "reports" / f"{name}.json") as draft:
        draft.write_text(json.dumps(asdict(report)))
    return report


def read_reports(folder: Path) -> list[Report]:
    return [Report(**json.loads(path.read_bytes())) for path in sorted(folder.glob("*.json"))]


def _about(run: Run) -> str:
    months = run.settings.snapshot or ", ".join(sorted({ref.snapshot for ref in run.refs.values()}))
    model = f", model {run.model.version}" if run.model else ""
    return f"Month {months or 'latest'}, method {run.settings.method}{model}"


def _label(run: Run, wikis: Sequence[str]) -> str:
    """What the scheduler's UI calls this task, with the outcome of its last stage."""
    context = run.context
    gone = [wiki for wiki in wikis if wiki not in run.wikis and wiki not in context.failures]
    left = [wiki for wiki in wikis if wiki not in gone]
    last = next(reversed(context.reports.values()), None)
    outcome = "cached" if last and last.cached and not last.computed else str(last or "")
    if context.failures:
        outcome = f"{_some(list(context.failures))} failed"
    label = ": ".join(filter(None, [_some(left), outcome])) if left or not wikis else ""
    return "; ".join(filter(None, [label, f"{_some(gone)} failed earlier" * bool(gone)]))


def _some(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
