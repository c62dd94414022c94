"""The steps of a scheduled training run that are no stages."""

from dataclasses import asdict
from typing import Any

from secalign.errors import SecalignError
from secalign.learning.labels.label_sources import load_test_labels
from secalign.learning.labels.translations import Labels
from secalign.learning.registry import promotion, versions
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.scheduled.form import Request
from secalign.scheduled.shared_steps import announce
from secalign.scheduled.step import Step, read_reports
from secalign.stages.directions import ready_directions


def plan(step: Step) -> Request:
    """Reads both sets of labels, so that a mistake in them stops the run before any long work."""
    if step.request.get("translator"):
        translation_selection(step)
    training, test = step.run.labels, _test_labels(step)
    if not _has_new_source(test, training):
        raise SecalignError(
            f"{test.origin} leaves nothing to test: all its sources are in the training labels. "
            "Give other --test-labels."
        )
    request = announce(step)
    step.note += "".join(
        f" {labels.origin}: {sum(map(len, labels.answers.values())):,} sources."
        for labels in (training, test)
    )
    return request


def _has_new_source(test: Labels, training: Labels) -> bool:
    """A label read backwards is no news either."""
    taught = {(wikis[0], title) for wikis, found in training.answers.items() for title in found}
    return any(
        (source, title) not in taught
        and not any(title in training.answers.get((target, source), {}).get(a, ()) for a in answers)
        for (source, target), found in test.answers.items()
        for title, answers in found.items()
    )


def evaluate(step: Step) -> dict[str, object]:
    run = step.run
    version = versions.version_number(run.require_model())
    if not version:
        raise SecalignError("The model was not registered. Check MLflow, and clear the train task.")
    verdict = promotion.judge(run.context, ready_directions(run), _test_labels(step), version)
    missing = sorted({name for report in read_reports(step.reports) for name in report.failed})
    run.mlflow_path = verdict.run
    step.note = verdict.reason + (f"; trained without {', '.join(missing)}" if missing else "")
    step.note += "".join(f"\n{line}" for line in verdict.figures)
    return asdict(verdict)


def promote(step: Step, verdict: dict[str, Any]) -> None:
    judged = promotion.Decision(**verdict)
    outcome = promotion.apply(step.run.settings, judged)
    context, usual = step.run.context, load_settings().method
    uses = {
        method: versions.resolve_model(context.with_settings(method=method), None).version
        for method in (usual, context.settings.method)
    }
    step.run.mlflow_path, step.label = judged.run, f"alignments use {uses[usual]}"
    lines = [f"Alignments use {uses.pop(usual)}."]
    lines += [f"Those that ask for the {method} method use {one}." for method, one in uses.items()]
    step.note = "\n".join([f"{outcome}.", *judged.figures, *lines])


def translation_selection(step: Step) -> Selection:
    chosen = Selection.parse(step.request["translate_from"], step.request["translate_to"])
    if absent := set(chosen.wikis) - set(step.run.selection.wikis):
        raise SecalignError(f"Tuning a translator needs {', '.join(absent)}. Add it to --wikis.")
    return chosen


def _test_labels(step: Step) -> Labels:
    return load_test_labels(step.run.context, step.request["test_labels"], step.run.selection.wikis)
