"""The table, applied to one run: its stages, their jobs, and each job's inputs and key."""

from typing import Any

from secalign.pipeline import table
from secalign.pipeline.table import Entry, Scope
from secalign.stages import hubs
from secalign.stages.stage import Run, once_per_run
from secalign.store.artifact import Artifact

Unit = tuple[str, ...]  # the wikis of one job


def stages_of(run: Run, goal: str | None) -> list[Entry]:
    given = dict(run.settings) | {"labels": run.labels_origin, "": True}
    return [
        e for e in table.leading_to(goal, run.settings.method) if given[e.when] or e.name == goal
    ]


def units(run: Run, entry: Entry) -> list[Unit]:
    every: list[Unit] = [()]
    if entry.scope in (Scope.DUMP, Scope.WIKI):
        every = [(wiki,) for wiki in run.wikis]
    elif entry.scope is Scope.PAIR:
        every = sorted({tuple(sorted(way)) for way in run.directions})
    elif entry.scope is Scope.DIRECTION:
        every = list(run.served_directions if entry.when else run.directions)
    return [unit for unit in every if _takes(run, entry, unit)]


def _takes(run: Run, entry: Entry, unit: Unit) -> bool:
    return not entry.only or entry.load(entry.only)(run, *unit)


@once_per_run
def _entries(run: Run, names: tuple[str, ...]) -> list[Entry]:
    """Those of these inputs that make artifacts."""
    found = table.named(names, run.settings.method)
    return [entry for entry in found if entry.load().recipe or entry.load().artifact]


def inputs(run: Run, entry: Entry, unit: Unit) -> dict[str, list[Artifact]]:
    """The artifacts that a job reads, by the entry that makes them."""
    wikis = entry.load().reads(run, *unit)
    return {
        source.name: [
            _output(run, source, read)
            for read in _units_read(run, source, wikis, is_pair=len(unit) == 2)
            if _takes(run, source, read)
        ]
        for source in _entries(run, entry.inputs)
    }


def _units_read(run: Run, source: Entry, wikis: Unit, is_pair: bool) -> list[Unit]:
    if source.scope in (Scope.DUMP, Scope.WIKI):
        return [(wiki,) for wiki in sorted(wikis)]
    if is_pair and source.scope is not Scope.RUN:
        return [tuple(sorted(wikis[:2]) if source.scope is Scope.PAIR else wikis[:2])]
    return [unit for unit in units(run, source) if set(unit) <= set(wikis)]


@once_per_run
def _output(run: Run, entry: Entry, unit: Unit) -> Artifact:
    """Its key covers every input, beyond those that the recipe states in a form of its own."""
    stage = entry.load()
    if stage.artifact:
        return stage.artifact(run, *unit)
    recipe = stage.recipe(run, *unit)
    keys: Any = {
        name: [artifact.key for artifact in found]
        for name, found in inputs(run, entry, unit).items()
        if name not in recipe.covers and found
    }
    if recipe.covers:
        keys = [recipe.inputs, keys] if keys else recipe.inputs
    name = recipe.name or "/".join(unit) or entry.stage
    return run.context.workdir.artifact(entry.stage, name, recipe.version, keys, recipe.settings)


class TableGraph:
    """What stages may ask of the table, which they can't import."""

    def has(self, run: Run, stage: str) -> bool:
        return bool(_makers(run, stage))

    def hubs(self, run: Run) -> list[str]:
        return hubs.expected(run)

    def artifact(self, run: Run, stage: str, *wikis: str) -> Artifact:
        entry = next(entry for entry in _makers(run, stage) if _takes(run, entry, wikis))
        return _output(run, entry, wikis)

    def ranker_inputs(self, run: Run, *wikis: str) -> dict[str, Artifact]:
        scope = Scope.WIKI if len(wikis) == 1 else Scope.PAIR
        entries = (entry for entry in _entries(run, (table.RANKER,)) if entry.scope is scope)
        return {entry.stage: _output(run, entry, tuple(sorted(wikis))) for entry in entries}


@once_per_run
def _makers(run: Run, stage: str) -> list[Entry]:
    return [e for e in table.STAGES if e.stage == stage and e.is_used_by(run.settings.method)]
