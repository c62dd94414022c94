"""A run, from the names of wikis to their databases."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from secalign.errors import SecalignError, TransientError
from secalign.model import registry, scoring, training
from secalign.model.labels import Labels
from secalign.model.model import Model
from secalign.stages import embed, extract, features, fetch
from secalign.stages.context import Context, StageReport
from secalign.stages.features import Direction
from secalign.store.workdir import WikiRef
from secalign.wikimedia.wikis import parse_wikis
from secalign.workflow.export import export
from secalign.workflow.labels import load_labels


@dataclass(frozen=True)
class Selection:
    sources: list[str]
    targets: list[str]

    @classmethod
    def parse(
        cls, sources: str | Sequence[str], targets: str | Sequence[str] | None = None
    ) -> "Selection":
        selection = cls(parse_wikis(sources), parse_wikis(targets or sources))
        if len(selection.wikis) < 2 or not selection.sources or not selection.targets:
            raise SecalignError("Aligning takes two wikis. Name them like --wikis en,fr.")
        return selection

    @property
    def wikis(self) -> list[str]:
        return list(dict.fromkeys(self.sources + self.targets))

    def directions(self, context: Context, refs: Sequence[WikiRef]) -> list[Direction]:
        sources, targets = set(self.sources), set(self.targets)
        return features.directions(
            context, [r for r in refs if r.wiki in sources], [r for r in refs if r.wiki in targets]
        )


def extracted(context: Context, wikis: Sequence[str], look_for_newer: bool) -> list[WikiRef]:
    """Unless asked to look at the dumps, a wiki's latest extraction is taken as it is."""
    refs = []
    if not look_for_newer and not (context.settings.dumps or context.settings.content_table):
        snapshot = context.settings.snapshot
        found = (context.workdir.latest_extraction(w, snapshot, extract.VERSION) for w in wikis)
        refs = [ref for ref in found if ref]
    if others := [wiki for wiki in wikis if wiki not in {ref.wiki for ref in refs}]:
        refs += extract.extract(context, fetch.find_dumps(context, others))
    return refs


def featured(
    context: Context, selection: Selection, look_for_newer: bool = False
) -> list[Direction]:
    refs = extracted(context, selection.wikis, look_for_newer)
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
    context: Context, selection: Selection, labels_origin: str | None, look_for_newer: bool = False
) -> tuple[list[Direction], Model]:
    """Labels and the model are checked first, so that a mistake in them costs no long work."""
    if labels_origin and context.settings.model:
        raise SecalignError(
            "--labels trains a model and --model chooses one. Give only one of them."
        )
    if labels_origin:
        labels = load_labels(context, labels_origin, selection.wikis)
        directions = featured(context, selection, look_for_newer)
        model = trained(context, directions, labels)
    else:
        model = chosen_model(context)
        directions = featured(context, selection, look_for_newer)
    return scoring.score(context, directions, model), model


def run(
    context: Context,
    selection: Selection,
    labels_origin: str | None = None,
    look_for_newer: bool = True,
) -> tuple[list[Path], Model]:
    directions, model = scored(context, selection, labels_origin, look_for_newer)
    return export(context, directions, model, context.settings.out), model
