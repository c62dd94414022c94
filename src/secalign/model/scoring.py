"""The score stage: each source title's best targets in one direction."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import rank_within
from secalign.model.model import Model
from secalign.results.schema import DRIVER_STEP
from secalign.stages.context import Context, Job
from secalign.stages.features import Direction
from secalign.store.artifact import Artifact
from secalign.store.tables import SCORES

VERSION = 1


def artifact(context: Context, direction: Direction, model: Model) -> Artifact:
    inputs = {"features": direction.features.key, "model": model.key}
    name = f"{direction.source.wiki}/{direction.target.wiki}"
    return context.workdir.artifact("score", name, VERSION, inputs, {"top": context.settings.top})


def score(context: Context, directions: Sequence[Direction], model: Model) -> list[Direction]:
    """Returns the directions whose scores are ready."""
    # A cluster's workers are sure to see the work directory, but not the model's own folder.
    shared = context.scratch / f"model-{model.key}"
    model.copy_to(shared)
    jobs = {}
    for number, direction in enumerate(directions):
        scores = artifact(context, direction, model)
        make = partial(_score, direction, shared, scores, context.scratch)
        jobs[number] = Job(str(direction), scores, make, direction.weight)
    return [directions[number] for number in context.build_missing("score", jobs)]


def _score(direction: Direction, model_folder: Path, scores: Artifact, scratch: Path) -> None:
    model = _load(model_folder)
    candidates = direction.candidates(*direction.wikis())
    matrix = direction.method.matrix(candidates)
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
