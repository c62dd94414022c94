"""The one way to run stages, for the command line and the DAGs alike."""

from collections.abc import Callable, Collection
from functools import cache, partial
from itertools import chain, groupby
from operator import itemgetter

from secalign.errors import MissingInputError, SecalignError
from secalign.learning.labels.label_sources import verdicts_given
from secalign.learning.registry import versions
from secalign.pipeline.graph import TableGraph, Unit, inputs, stages_of, units
from secalign.pipeline.planner import require_room
from secalign.pipeline.run_inputs import hold_back_shrunken, locate
from secalign.pipeline.table import RANKER, Entry, Scope, leading_to
from secalign.release.derived import stale_files
from secalign.runtime.context import Context, StageReport
from secalign.runtime.direction import Direction
from secalign.runtime.selection import Selection, require_among_sources
from secalign.stages.directions import ready_directions
from secalign.stages.stage import Job, Run
from secalign.store.artifact import Artifact


def begin(
    context: Context, selection: Selection, goal: str | None = None, labels: str | None = None
) -> Run:
    """Labels, corrections and the model are checked first, so a mistake costs no long work."""
    run = Run(context, selection, TableGraph(), labels_origin=labels)
    takes_model = any("model" in entry.settings.split() for entry in leading_to(goal))
    if not goal:
        require_among_sources(context.settings, selection)
    if labels and takes_model and context.settings.model:
        raise SecalignError(
            "--labels trains a model and --model chooses one. Give only one of them."
        )
    verdicts_given(context)
    if labels:
        run.labels  # noqa: B018
    elif takes_model:
        run.model = versions.usable_model(context, context.settings.model)
    return run


def run_to(
    context: Context,
    selection: Selection,
    goal: str | None = None,
    labels: str | None = None,
    look_for_newer: bool = True,
) -> Run:
    """Does whatever is missing up to a stage, or without one, in every stage."""
    run = begin(context, selection, goal, labels)
    entries = stages_of(run, goal)
    run.fetch_only = len(entries) == 1
    run.renews = all(entry.scope is Scope.DUMP for entry in entries)
    locate(run, goal, look_for_newer)
    check_room = cache(partial(require_room, run, goal))
    for is_early, some in groupby(entries, lambda entry: entry.scope is Scope.DUMP):
        if not is_early:
            hold_back_shrunken(run, goal)
        for entry in some:
            run_stage(run, entry, before_work=check_room)
    for notice in stale_files(run.folder) if "export" in context.reports else ():
        run.notify(notice)
    return run


def featured(context: Context, selection: Selection) -> list[Direction]:
    """The directions on which models can be tested, with whatever that takes computed."""
    return ready_directions(run_to(context, selection, RANKER, look_for_newer=False))


def run_stage(
    run: Run,
    entry: Entry,
    only: Collection[str] | None = None,
    before_work: Callable[[], object] = lambda: None,
) -> None:
    """`only` names the wikis whose jobs to do. A pair's jobs belong to one of its two wikis."""
    stage, every = entry.load(), units(run, entry)
    if entry.scope not in (Scope.DUMP, Scope.WIKI) and not run.directions:
        raise SecalignError("No pair of wikis is left to align.")
    owner = itemgetter(0) if entry.writes_results else min
    with run.context.stage(entry.name) as report:
        by_unit = {u: stage.job(run, *u) for u in every if only is None or owner(u) in only}
        jobs = by_unit.values()
        missing = {unit: job for unit, job in by_unit.items() if not job.output.is_ready()}
        for job in jobs:
            if isinstance(job.output, Artifact):
                job.output.note_use()
        possible = _with_inputs(run, entry, missing, report)
        if possible:
            before_work()
            report.failed |= stage.build(run, possible)
        attempted, lacking = ({job.name for job in some} for some in (possible, missing.values()))
        taken = {job.name for job in jobs if not job.is_left}
        for name in dict.fromkeys(job.name for job in jobs):
            if name not in taken:
                report.left.append(name)
            elif name not in lacking:
                report.cached.append(name)
            elif name in attempted and name not in report.failed:
                report.computed.append(name)
    done = {*report.cached, *report.computed}
    run.outputs = list(dict.fromkeys(job.output.path for job in jobs if job.name in done))
    stage.conclude(run)


def _with_inputs(run: Run, entry: Entry, jobs: dict[Unit, Job], report: StageReport) -> list[Job]:
    """What is missing is named, unless this run has already said what failed."""
    needs = {unit: set(chain(*inputs(run, entry, unit).values())) for unit in jobs}
    absent = {need for need in set().union(*needs.values()) if not need.is_ready()}
    for need in () if run.context.failures else absent:
        stage, *name = need.path.parent.relative_to(run.context.workdir.artifacts).parts
        report.failed["-".join(name)] = MissingInputError(
            f"Its {stage} stage has not finished. See that stage, and run again."
        )
    return [job for unit, job in jobs.items() if absent.isdisjoint(needs[unit])]
