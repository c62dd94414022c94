"""The optional step of a training run that tunes a translator."""

from dataclasses import replace

from secalign.learning.registry import versions
from secalign.pipeline.graph import stages_of
from secalign.pipeline.runner import run_stage
from secalign.pipeline.table import Scope
from secalign.scheduled.step import Step
from secalign.scheduled.training import translation_selection
from secalign.stages.stage import Publishing
from secalign.translation import tuning
from secalign.translation.corpus import build_corpus
from secalign.translation.translator import EPOCHS


def tune(step: Step) -> None:
    """On the champion's alignments, which are exported for this alone."""
    context, chosen = step.run.context, translation_selection(step)
    out, (source, target) = context.scratch / "out", (*chosen.sources, *chosen.targets)
    aside = replace(
        step.run,
        context=context.with_settings(out=out),
        selection=replace(step.run.selection, sources=[source]),
        model=versions.usable_model(context, None),
        publishing=Publishing(live=step.run.folder),
    )
    for entry in stages_of(aside, "export"):
        if entry.scope is Scope.DIRECTION:
            run_stage(aside, entry)
    corpus = build_corpus(out, source, target, step.run.labels)
    tuned = tuning.tune(context, step.request["translator"], corpus, EPOCHS)
    step.run.outputs.append(tuned.path)
    name, step.run.mlflow_path = tuning.register(context, tuned)
    step.note = f"Translator {name}"
