"""Which stages a run has, and the wikis of each of their jobs."""

from secalign.pipeline.table import Entry, Scope, leading_to
from secalign.stages.stage import Run


def stages_of(run: Run, goal: str | None) -> list[Entry]:
    return [
        entry
        for entry in leading_to(goal)
        if entry.is_used_by(run.settings.method) and (run.labels_origin or not entry.needs_labels)
    ]


def units(run: Run, scope: Scope) -> list[tuple[str, ...]]:
    match scope:
        case Scope.DUMP | Scope.WIKI:
            return [(wiki,) for wiki in run.wikis]
        case Scope.PAIR:
            return sorted({tuple(sorted(way)) for way in run.directions})
        case Scope.DIRECTION:
            return list(run.directions)
        case Scope.RUN:
            return [()]
