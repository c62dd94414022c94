"""The optional step of a training run that tunes a translator."""

from secalign.model import scoring
from secalign.translation import tuning
from secalign.translation.corpus import build_corpus
from secalign.translation.translator import EPOCHS
from secalign.workflow import steps
from secalign.workflow.export import export
from secalign.workflow.labels import load_labels
from secalign.workflow.scheduled.phases import Refs
from secalign.workflow.scheduled.task import Task, to_refs
from secalign.workflow.scheduled.training import translation_selection


def tune(task: Task, refs: Refs) -> None:
    """On the champion's alignments, which are exported for this alone."""
    context, selection = task.context, translation_selection(task)
    model, out = steps.chosen_model(context), context.scratch / "out"
    scored = scoring.score(context, selection.directions(context, to_refs(refs)), model)
    export(context, scored, model, out)
    labels = load_labels(context, task.plan["labels"], selection.wikis)
    source, target = selection.wikis
    corpus = build_corpus(out, source, target, labels)
    tuned = tuning.tune(context, task.plan["translator"], corpus, EPOCHS)
    task.outputs.append(tuned.path)
    name, task.mlflow_path = tuning.register(context, tuned)
    task.note = f"Translator {name}"
