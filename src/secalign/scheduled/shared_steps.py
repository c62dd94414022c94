"""The steps that alignment and training share."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from secalign.bundles import pack
from secalign.errors import DumpNotReadyError, SecalignError, TransientError
from secalign.pipeline import table
from secalign.pipeline.graph import stages_of
from secalign.pipeline.planner import format_duration, make_plan, require_room
from secalign.pipeline.run_inputs import borrow_hubs, hold_back_shrunken, locate
from secalign.pipeline.runner import run_stage
from secalign.runtime import downloads
from secalign.runtime.context import Context, open_context, require_space
from secalign.runtime.settings import load_settings
from secalign.runtime.spark import local_workers
from secalign.scheduled.destinations import publish
from secalign.scheduled.form import Request
from secalign.scheduled.step import State, Step, state_of
from secalign.stages import extract
from secalign.stages.stage import Run
from secalign.store.disk import format_bytes
from secalign.store.workdir import WikiRef
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.snapshots import find_dump
from secalign.wikimedia.wikis import wikis_in

NO_DUMP = "This task got no dump."
_SMALL_DUMP_BYTES = 50 * 2**20
_SMALL_WIKIS_PER_TASK = 60
_WIKIS_PER_WORKER, _SECTIONS_OF_A_LARGE_WIKI = 3, 100_000


def group(step: Step) -> list[list[str]]:
    """A large wiki gets a task of its own. Others share one, and so one JVM."""
    context, borrowed = step.run.context, {ref[0] for ref in step.run.hub_plan.borrowed}
    wikis = [wiki for wiki in step.run.wanted_wikis if wiki not in borrowed]
    large = [w for w in wikis if w in wikis_in("large") and not _known_to_be_small(context, w)]
    small = [wiki for wiki in wikis if wiki not in large]
    groups = [[wiki] for wiki in large] + pack(small, lambda _: 1, _SMALL_WIKIS_PER_TASK)
    _forget_tasks(step, len(groups), early=True)
    return groups


def _forget_tasks(step: Step, count: int, early: bool) -> None:
    """An earlier try may have had more groups, whose reports would now mislead."""
    names = {e.command for e in table.STAGES if (e.scope is table.Scope.DUMP) == early}
    for path in step.reports.glob("*.json"):
        task, _, number = path.stem.rpartition(".")[2].rpartition("_")
        if task in names and int(number) >= count:
            path.unlink()


def _known_to_be_small(context: Context, wiki: str) -> bool:
    """A sample of a large wiki is small. Listings don't always give sizes."""
    if context.settings.content_table:
        return False
    try:
        files = find_dump(context.mirror, wiki, context.settings.snapshot, with_items=False).pages
        sizes = [f.size if is_url(f.location) else Path(f.location).stat().st_size for f in files]
    except (SecalignError, OSError):
        return False
    return sum(size or math.inf for size in sizes) < _SMALL_DUMP_BYTES


def done_waiting(request: Request, wikis: Sequence[str], now: datetime | None = None) -> bool:
    """Whether these dumps are complete, or so late that the run should go on without them."""
    settings = load_settings(**request["settings"])
    if settings.snapshot is None:
        return True
    month = datetime.strptime(settings.snapshot, "%Y-%m").replace(tzinfo=UTC)
    if (
        not month
        <= (now or datetime.now(UTC))
        < month + timedelta(days=request.get("wait_days", 0))
    ):
        return True
    with open_context(settings) as context:
        downloads.find_dumps(context, wikis)
        awaited = (DumpNotReadyError, TransientError)
        return not any(isinstance(error, awaited) for error in context.failures.values())


def announce(step: Step) -> Request:
    """Says which wikis the run took, and their cost. Returns what later tasks go by."""
    run = replace(step.run, context=replace(step.run.context, reports={}), dumps={}, refs={})
    sources, targets = (
        f"{len(wikis)} {side} wikis ({', '.join(wikis)})"
        for side, wikis in (("source", run.selection.sources), ("target", run.selection.targets))
    )
    step.note = f"{sources}, from {step.request.get('wikis_from', 'the form')}"
    step.note += "." if run.selection.sources == run.selection.targets else f"; {targets}."
    step.label = f"{len(run.selection.wikis)} wikis"
    locate(run, step.request.get("goal"), look_for_newer=True)
    _count_late_wikis_by_their_latest(step, run)
    if run.wikis:
        _tell_the_cost(step, run)
    unused = [entry.command for entry in table.STAGES if entry not in stages_of(run, None)]
    return step.request | {"hub_plan": asdict(run.hub_plan), "unused": unused}


def _count_late_wikis_by_their_latest(step: Step, run: Run) -> None:
    """A month's dumps come days after its run starts."""
    failures, month = run.context.failures, run.settings.snapshot
    late = [wiki for wiki in failures if isinstance(failures[wiki], DumpNotReadyError)]
    for wiki in failures.keys() - late:
        step.run.notices.append(f"{wiki}: {failures[wiki]}")
    if late and month:
        others = downloads.find_dumps(run.context.with_settings(snapshot=None), late)
        run.dumps |= {dump.wiki: dump.model_copy(update={"snapshot": month}) for dump in others}
        step.note += f" {len(late)} have no dump yet, so they count by their latest."
    if unknown := [wiki for wiki in late if wiki not in run.wikis]:
        step.note += f" No dump of {', '.join(unknown)} was found, so their cost is unknown."


def _tell_the_cost(step: Step, run: Run) -> None:
    plan = make_plan(run, step.request.get("goal"))
    seconds, needs = sum(stage.seconds for stage in plan.stages.values()), plan.needs(run.settings)
    cost = f"about {format_duration(seconds)} and {format_bytes(sum(needs.values()))} of disk"
    step.label += f", {cost}"
    step.note += f" What is left to do takes {cost}, with {plan.workers} workers."
    require_space(run.settings, needs)


def stage(step: Step, name: str, wikis: list[str] | None = None) -> State | None:
    """One stage, for some wikis or for all. Only a task that others wait for passes its state."""
    run, entry = step.run, table.entry(name)
    if entry is table.STAGES[0]:
        extract.locate(run, wikis or [], look_for_newer=True)
    if entry.writes_results:
        publish(step, entry, wikis)
    else:
        run_stage(run, entry, wikis)
    if entry is table.STAGES[0] and not run.wikis:  # so that nothing queues for Spark in vain
        is_passing = any(isinstance(e, TransientError) for e in run.context.failures.values())
        raise (TransientError if is_passing else SecalignError)(NO_DUMP)
    if entry.scope is table.Scope.RUN:
        step.note = "; ".join(entry.load().describe(run)) if run.outputs else ""
    return state_of(run) if entry.scope in (table.Scope.DUMP, table.Scope.RUN) else None


def gather(step: Step, extracted: Any) -> State:
    """All wikis' extractions, and the wikis in groups with enough work to be worth a JVM."""
    # Airflow hands over a list of the groups' results, but a single result bare, and none as None.
    states = [extracted] if isinstance(extracted, dict) else filter(None, extracted or [])
    run = step.run
    run.refs = {ref[0]: WikiRef(*ref) for state in states for ref in state["refs"]}
    borrow_hubs(run)
    hold_back_shrunken(run, step.request.get("goal"))
    if not run.directions:
        _forget_tasks(step, 0, early=False)
        raise SecalignError("No pair of wikis is left to align. See the tasks before this one.")
    require_room(run, step.request.get("goal"))
    # A source wiki's database is one job, so a group needs many wikis to keep every worker busy.
    limit = _WIKIS_PER_WORKER * local_workers(run.settings) * _SECTIONS_OF_A_LARGE_WIKI
    groups = pack(run.wikis, lambda w: min(run.size(w).sections, _SECTIONS_OF_A_LARGE_WIKI), limit)
    _forget_tasks(step, len(groups), early=False)
    return state_of(run) | {"groups": groups}
