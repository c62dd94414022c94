"""The features stage: the statistics of a pair of wikis, which serve both of its directions."""

from functools import partial
from pathlib import Path

from secalign.runtime.direction import Direction
from secalign.stages.directions import direction, expected_candidates, expected_section_pairs
from secalign.stages.stage import Cost, Job, Run, Stage


def job(run: Run, first: str, second: str) -> Job:
    way = direction(run, first, second)
    make = partial(_compute, way, run.context.scratch)
    return Job(str(way), way.features, make, way.weight, way.wiki_inputs)


def _compute(way: Direction, scratch: Path) -> None:
    assert way.method.pairwise.table
    statistics = way.method.statistics(*way.wikis())
    with way.features.build(scratch) as draft:
        way.method.pairwise.table.write(draft.path, statistics)
        draft.counts = {
            "title pairs": len(statistics["first"]),
            "section pairs": int(statistics["count"].sum()),
        }


def cost(run: Run, first: str, second: str) -> Cost:
    kept, compared = expected_candidates(run, first, second), 0
    if run.method.name == "extended":
        kept += expected_candidates(run, second, first)
        titles, pool = (run.size(first).titles, run.size(second).titles), run.settings.pool_titles
        compared = titles[0] * min(titles[1], pool) + titles[1] * min(titles[0], pool)
    paired = expected_section_pairs(run, first, second)
    return Cost(0.02 + 2e-6 * paired + 8e-8 * compared + 2.5e-6 * kept, 8000 + 55 * kept)


STAGE = Stage(job, cost)
