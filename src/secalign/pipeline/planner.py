"""What a run would do and cost, worked out before it does anything."""

from collections import Counter
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path

from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign.pipeline.graph import stages_of, units
from secalign.runtime.context import require_space
from secalign.runtime.downloads import bytes_to_download
from secalign.runtime.settings import Settings
from secalign.runtime.spark import local_workers
from secalign.stages import hubs
from secalign.stages.stage import Cost, Run, Stage

_START_UP_SECONDS = 5  # of Python and Spark


@dataclass
class WikiPlan:
    wiki: str
    snapshot: str
    extracted: bool
    download_bytes: int


@dataclass
class StagePlan:
    """Counts are of the stage's jobs: wikis, pairs or directions."""

    cached: int = 0
    to_do: int = 0
    disk_bytes: int = 0
    seconds: int = 0


@dataclass
class Plan:
    wikis: list[WikiPlan]
    stages: dict[str, StagePlan]
    workers: int
    hubs: list[str]

    def needs(self, settings: Settings) -> dict[Path, float]:
        needs: Counter[Path] = Counter()
        for name, stage in self.stages.items():
            location = settings.out if table.entry(name).writes_results else settings.workdir
            needs[location] += stage.disk_bytes
        return dict(needs)


def make_plan(run: Run, goal: str | None = None) -> Plan:
    run = copy(run)
    run.memo = dict(run.memo)  # what is worked out from estimates must not reach the run itself
    workers, stages = local_workers(run.settings), {}
    for entry in stages_of(run, goal):
        stage, every = entry.load(), units(run, entry)
        to_do = [unit for unit in every if not _is_ready(run, stage, unit)]
        total = Cost.of_all([stage.cost(run, *unit) for unit in to_do])
        seconds = total.seconds(workers)
        counts = len(every) - len(to_do), len(to_do)
        stages[entry.name] = StagePlan(*counts, round(total.disk_bytes), round(seconds))
    if first := next((one for one in stages.values() if one.seconds), None):
        first.seconds += _START_UP_SECONDS
    wikis = [_wiki_plan(run, wiki) for wiki in sorted(run.wikis)]
    return Plan(wikis, stages, workers, hubs.expected(run) if "hubs" in stages else [])


def totals_by_pairs(run: Run) -> dict[str, dict[str, int]]:
    """The whole run's cost under each value of --pairs that its method has."""
    totals = {}
    for pairs in ("all", "hubs") if run.graph.has(run, "hubs") else ():
        other = replace(run, context=run.context.with_settings(pairs=pairs), memo={})
        stages = make_plan(other).stages.values()
        totals[pairs] = {
            "directions": len(other.directions),
            "disk_bytes": sum(stage.disk_bytes for stage in stages),
            "seconds": sum(stage.seconds for stage in stages),
        }
    return totals


def require_room(run: Run, goal: str | None) -> None:
    if not run.settings.skip_disk_check:
        require_space(run.settings, make_plan(run, goal).needs(run.settings))


def _is_ready(run: Run, stage: Stage, unit: tuple[str, ...]) -> bool:
    try:
        return stage.job(run, *unit).output.is_ready()
    except SecalignError:  # it waits for an earlier stage, or will itself say what is wrong
        return False


def _wiki_plan(run: Run, wiki: str) -> WikiPlan:
    if wiki in run.refs:
        return WikiPlan(wiki, run.refs[wiki].snapshot, True, 0)
    dump = run.dumps[wiki]
    return WikiPlan(wiki, dump.snapshot, False, bytes_to_download(run.context, dump))


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
