"""A run, from the names of wikis to their databases."""

from collections.abc import Sequence
from pathlib import Path

from secalign.errors import SecalignError, TransientError
from secalign.model import registry, scoring, training
from secalign.model.labels import Labels
from secalign.model.model import Model
from secalign.stages import embed, extract, features, fetch
from secalign.stages.context import Context, StageReport
from secalign.stages.features import Direction
from secalign.store.disk import require_space
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump
from secalign.workflow.export import export
from secalign.workflow.labels import load_labels
from secalign.workflow.plan import make_plan
from secalign.workflow.selection import Selection


def located(
    context: Context, wikis: Sequence[str], look_for_newer: bool
) -> tuple[list[WikiRef], list[Dump]]:
    """Unless asked to look at the dumps, a wiki's latest extraction is taken as it is."""
    refs = []
    if not look_for_newer and not (context.settings.dumps or context.settings.content_table):
        snapshot = context.settings.snapshot
        found = (context.workdir.latest_extraction(w, snapshot, extract.VERSION) for w in wikis)
        refs = [ref for ref in found if ref]
    others = [wiki for wiki in wikis if wiki not in {ref.wiki for ref in refs}]
    return refs, fetch.find_dumps(context, others) if others else []


def extracted(context: Context, wikis: Sequence[str], look_for_newer: bool) -> list[WikiRef]:
    refs, dumps = located(context, wikis, look_for_newer)
    return refs + extract.extract(context, dumps)


def featured(
    context: Context,
    selection: Selection,
    look_for_newer: bool = False,
    model: Model | None = None,
    last_stage: str = "features",
) -> list[Direction]:
    """First checks that the disk holds all that the caller will go on to, with this model."""
    refs, dumps = located(context, selection.wikis, look_for_newer)
    plan = make_plan(context, selection, refs, dumps, model)
    require_space(context.settings, plan.needs(context, last_stage))
    refs += extract.extract(context, dumps)
    directions = selection.directions(context, refs)
    if not directions:
        raise SecalignError("No pair of wikis is left to align.")
    embed.embed(context, refs)
    return features.compute_features(context, directions)


def trained(context: Context, directions: Sequence[Direction], labels: Labels) -> Model:
    """If MLflow is down the model is still used, and the next run registers it."""
    artifact = training.train(context, directions, labels)
    try:
        return registry.register(context, artifact)[0]
    except TransientError as error:
        context.reports["register"] = StageReport(failed={"MLflow": error})
        return registry.resolve_model(context, str(artifact.path))


def chosen_model(context: Context) -> Model:
    model = registry.resolve_model(context, context.settings.model)
    registry.check_encoder(context, model)
    return model


def scored(
    context: Context,
    selection: Selection,
    labels_origin: str | None,
    look_for_newer: bool = False,
    last_stage: str = "score",
) -> tuple[list[Direction], Model]:
    """Labels and the model are checked first, so that a mistake in them costs no long work."""
    if labels_origin and context.settings.model:
        raise SecalignError(
            "--labels trains a model and --model chooses one. Give only one of them."
        )
    if labels_origin:
        labels = load_labels(context, labels_origin, selection.wikis)
        directions = featured(context, selection, look_for_newer, None, last_stage)
        model = trained(context, directions, labels)
    else:
        model = chosen_model(context)
        directions = featured(context, selection, look_for_newer, model, last_stage)
    return scoring.score(context, directions, model), model


def run(
    context: Context,
    selection: Selection,
    labels_origin: str | None = None,
    look_for_newer: bool = True,
) -> tuple[list[Path], Model]:
    directions, model = scored(context, selection, labels_origin, look_for_newer, "export")
    return export(context, directions, model, context.settings.out), model
