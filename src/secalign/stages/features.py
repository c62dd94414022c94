"""The features stage: the statistics of a pair of wikis, which serve both of its directions."""

from functools import partial
from pathlib import Path

from secalign.runtime.direction import Direction
from secalign.stages.directions import direction, expected_candidates, expected_section_pairs
from secalign.stages.stage import Cost, Job, Recipe, Run, Stage
from secalign.store.artifact import Artifact


def recipe(run: Run, *wikis: str) -> Recipe:
    inputs = {wiki: [run.artifact("embed", wiki).key] for wiki in wikis}
    settings = {"method": run.method.name}
    return Recipe(run.method.pairwise.version, settings, inputs=inputs, covers=("embed",))


def job(run: Run, first: str, second: str) -> Job:
    way, output = direction(run, first, second), run.artifact("features", first, second)
    return Job(str(way), output, partial(_compute, way, output, run.context.scratch), way.weight)


def _compute(way: Direction, output: Artifact, scratch: Path) -> None:
    assert way.method.pairwise.table
    statistics = way.method.statistics(*way.wikis())
    with output.build(scratch) as draft:
        way.method.pairwise.table.write(draft.path, statistics)
        draft.counts = {
            "title pairs": len(statistics["first"]),
            "section pairs": int(statistics["count"].sum()),
        }


def cost(run: Run, first: str, second: str) -> Cost:
    kept, paired = (
        expected_candidates(run, first, second),
        expected_section_pairs(run, first, second),
    )
    return Cost(0.02 + 2e-6 * paired + 2.5e-6 * kept, 8000 + 55 * kept)


STAGE = Stage(job, cost, recipe)
