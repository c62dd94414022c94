"""Name the inputs of a direction from the stages before it, without computing any."""

import numpy as np

from secalign.runtime.direction import Direction
from secalign.stages import hubs
from secalign.stages.stage import Run, once_per_run

# For a source title, by the titles of the smaller wiki. From the full-size benchmark.
_ROWS_ABOVE_FLOOR = {36_000: 1.25, 100_000: 2.1}
_SECTION_PAIRS_PER_SECTION = 3  # of the smaller of two wikis


_opened = once_per_run(hubs.opened)


def direction(run: Run, source: str, target: str) -> Direction:
    of_wikis = {wiki: run.graph.ranker_inputs(run, wiki) for wiki in (source, target)}
    of_pair = run.graph.ranker_inputs(run, source, target)
    inputs = [one for found in (*of_wikis.values(), of_pair) for one in found.values()]
    # One key stands for them all. It is that of the features artifact, whether stored or not.
    keys = {wiki: [one.key for one in found.values()] for wiki, found in of_wikis.items()}
    whole = (
        inputs[0]
        if len(inputs) == 1
        else run.context.workdir.artifact(
            "features",
            "/".join(sorted(of_wikis)),
            run.method.pairwise.version,
            keys | {stage: [one.key] for stage, one in of_pair.items()},
            {"method": run.method.name},
        )
    )
    return Direction(
        run.method.name,
        run.ref(source),
        run.ref(target),
        whole.key,
        (_opened(run, source), _opened(run, target)),
        tuple(inputs),
        {stage: one.path for stage, one in of_pair.items()},
        weight=((100 + run.size(source).sections) * (100 + run.size(target).sections)) ** 0.5,
    )


def ready_directions(run: Run) -> list[Direction]:
    """Those of the run whose candidates can be read."""
    ways = [direction(run, *wikis) for wikis in run.directions]
    ready = {found: found.is_ready() for found in {one for way in ways for one in way.inputs}}
    return [way for way in ways if all(map(ready.__getitem__, way.inputs))]


def expected_section_pairs(run: Run, first: str, second: str) -> int:
    return _SECTION_PAIRS_PER_SECTION * min(run.size(first).sections, run.size(second).sections)


def expected_candidates(run: Run, source: str, target: str) -> int:
    sources, targets = run.size(source).titles, run.size(target).titles
    if each := run.method.candidates_per_title:
        return sources * min(each, targets)
    return min(expected_section_pairs(run, source, target) // 2, sources * targets)


def expected_rows(run: Run, source: str, target: str) -> int:
    floored = run.method.has_floor and run.settings.floor > 0
    titles = min(run.size(source).titles, run.size(target).titles)
    above = np.interp(titles, [*_ROWS_ABOVE_FLOOR], [*_ROWS_ABOVE_FLOOR.values()])
    each = min(run.settings.top, above) if floored else run.settings.top
    placed = min(int(run.size(source).titles * each), expected_candidates(run, source, target))
    return placed + expected_tail(run, source, target)


def expected_tail(run: Run, source: str, target: str) -> int:
    """The source's titles past --max-titles that meet a sibling, and get about a row each.

    All of the smaller wiki's articles are taken to be shared.
    """
    ours, theirs = run.size(source), run.size(target)
    return int(ours.tail * min(theirs.sections / max(ours.sections, 1), 1))
