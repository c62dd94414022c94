"""The score stage: each source title's best targets in one direction."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import rank_within
from secalign.learning.model import Model
from secalign.learning.registry import check_encoder
from secalign.results.schema import DRIVER_STEP
from secalign.runtime.direction import Direction
from secalign.stages.directions import direction, expected_candidates, expected_rows
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark
from secalign.store.artifact import Artifact
from secalign.store.tables import SCORES

VERSION = 1


def artifact(run: Run, way: Direction) -> Artifact:
    inputs = {"features": way.features.key, "model": run.require_model().key}
    name, settings = f"{way.source.wiki}/{way.target.wiki}", {"top": run.settings.top}
    return run.context.workdir.artifact("score", name, VERSION, inputs, settings)


def job(run: Run, source: str, target: str) -> Job:
    way = direction(run, source, target)
    scores = artifact(run, way)
    make = partial(_score, way, _shared_folder(run), scores, run.context.scratch)
    return Job(str(way), scores, make, way.weight, way.inputs)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    check_encoder(run.context, run.require_model())  # it may have been unknown until now
    run.require_model().copy_to(_shared_folder(run))
    return on_spark(run, jobs)


def _shared_folder(run: Run) -> Path:
    """A cluster's workers are sure to see the work directory, but not the model's own folder."""
    return run.context.scratch / f"model-{run.require_model().key}"


def cost(run: Run, source: str, target: str) -> Cost:
    rows = expected_rows(run, source, target)
    return Cost(0.01 + 3e-6 * (expected_candidates(run, source, target) + rows), 8000 + 15 * rows)


def _score(way: Direction, model_folder: Path, scores: Artifact, scratch: Path) -> None:
    model = _load(model_folder)
    candidates = way.candidates(*way.wikis())
    matrix = way.method.matrix(candidates)
    log_odds = model.log_odds(matrix)
    # Ids follow frequency, so a tie goes to the target that is used more.
    ranks = rank_within(candidates["source"], -log_odds, candidates["target"])
    best = np.flatnonzero(ranks <= scores.recipe["settings"]["top"])
    drivers = np.clip(np.round(model.drivers(matrix[best]) / DRIVER_STEP), -127, 127).astype(
        np.int8
    )
    packed = pa.Array.from_buffers(
        pa.binary(drivers.shape[1]), len(best), [None, pa.py_buffer(drivers)]
    )
    copied = ("source", "target", "count", "similarity", "oldest_item", "newest_item")
    columns = {name: candidates[name][best] for name in copied} | {
        "rank": ranks[best],
        "probability": 1 / (1 + np.exp(-log_odds[best])),
        "link_overlap": candidates["link_mean"][best],
        "drivers": packed.cast(pa.binary()),
    }
    with scores.build(scratch) as draft:
        SCORES.write(draft.path, columns)
        draft.counts = {
            "candidates": len(matrix),
            "sources": int((ranks == 1).sum()),
            "rows": len(best),
        }


@lru_cache(maxsize=1)
def _load(folder: Path) -> Model:
    return Model(folder, folder.name)


STAGE = Stage(job, cost, build)
