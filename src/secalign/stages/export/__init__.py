"""The export stage: one SQLite database per source wiki."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from secalign.errors import SecalignError
from secalign.learning.model import Model
from secalign.progress import log
from secalign.runtime.direction import Direction
from secalign.stages import score
from secalign.stages.directions import direction, expected_rows
from secalign.stages.export.database import Target, is_superseded, stored_targets, write_database
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark, once_per_run


@dataclass(frozen=True)
class _Rows:
    """One target's rows in a source wiki's database."""

    run: Run
    path: Path
    target: Target

    def is_ready(self) -> bool:
        stored = _stored(self.run, self.path).get(self.target.wiki)
        return stored is not None and (
            stored["fingerprint"] == self.target.fingerprint or self.is_older
        )

    @property
    def is_older(self) -> bool:
        stored = _stored(self.run, self.path).get(self.target.wiki)
        return not self.run.settings.force and is_superseded(self.target, stored)


@once_per_run
def _stored(run: Run, path: Path) -> dict[str, Any]:
    with suppress(SecalignError):  # writing the database reports it
        return stored_targets(path)
    return {}


def job(run: Run, source: str, target: str) -> Job:
    way, model = direction(run, source, target), run.require_model()
    scores = score.artifact(run, way)
    exported = Target(way, scores.path, model.version, _measured(way, model))
    rows = _Rows(run, run.settings.out / f"{source}.sqlite", exported)
    if rows.is_older:
        _warn_of_later_month(run, rows.path)
    return Job(source, rows, None, way.weight, [scores])


@once_per_run
def _warn_of_later_month(run: Run, path: Path) -> None:
    log.warning(
        "%s keeps its targets from a later snapshot. To go back, add --force or change --out.", path
    )


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    by_source = defaultdict(list)
    for one in jobs:
        by_source[one.name].append(one)
    databases = []
    for source, some in by_source.items():
        targets = [one.output.target for one in some if isinstance(one.output, _Rows)]
        make = partial(write_database, some[0].output.path, targets, run.settings.force)
        databases.append(Job(source, some[0].output, make, sum(one.weight for one in some)))
    return on_spark(run, databases)


def _measured(way: Direction, model: Model) -> tuple[float | None, int | None]:
    """Cross-validated precision, which holds only for the very features it was measured on."""
    if model.card["data"]["features"].get(str(way)) != way.features.key:
        return None, None
    scores = model.card["cross_validation"].get(str(way))
    return (
        (scores["open"]["p_at_1"]["value"], scores["open"]["sources"]) if scores else (None, None)
    )


def cost(run: Run, source: str, target: str) -> Cost:
    rows = expected_rows(run, source, target)
    return Cost(6e-6 * rows, 190 * rows)


STAGE = Stage(job, cost, build)
