"""The export stage: one SQLite database per source wiki."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from secalign.errors import SecalignError
from secalign.model import scoring
from secalign.model.model import Model
from secalign.progress import log
from secalign.stages.context import Context
from secalign.stages.features import Direction
from secalign.workflow.database import Target, outdated, write_database


def export(
    context: Context, directions: Sequence[Direction], model: Model, out: Path
) -> list[Path]:
    """Returns the databases that are up to date."""
    by_source = defaultdict(list)
    for direction in directions:
        scores = scoring.artifact(context, direction, model).path
        target = Target(direction, scores, model.version, _measured(direction, model))
        by_source[direction.source.wiki].append(target)
    paths = {wiki: out / f"{wiki}.sqlite" for wiki in sorted(by_source)}
    force, tasks = context.settings.force, {}
    with context.stage("export") as report:
        for wiki, path in paths.items():
            try:
                to_write, superseded = outdated(path, by_source[wiki], force)
            except SecalignError as error:
                report.failed[wiki] = error
                continue
            if superseded:
                log.warning(
                    "%s keeps %d targets from a later snapshot. "
                    "To go back, add --force or change --out.",
                    path,
                    len(superseded),
                )
            if to_write:
                weight = sum(target.direction.weight for target in to_write)
                tasks[wiki] = (partial(write_database, path, to_write, force), weight)
            else:
                report.cached.append(wiki)
        report.record(tasks, context.engine.run("export", list(tasks.values())))
    return [path for wiki, path in paths.items() if wiki not in report.failed]


def _measured(direction: Direction, model: Model) -> tuple[float | None, int | None]:
    """Cross-validated precision, which holds only for the very features it was measured on."""
    if model.card["data"]["features"].get(str(direction)) != direction.features.key:
        return None, None
    scores = model.card["cross_validation"].get(str(direction))
    return (
        (scores["open"]["p_at_1"]["value"], scores["open"]["sources"]) if scores else (None, None)
    )
