"""The steps that alignment and training share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from secalign.errors import DumpNotReadyError, SecalignError, TransientError
from secalign.learning import registry
from secalign.packing import pack
from secalign.pipeline import table
from secalign.pipeline.planner import require_room
from secalign.pipeline.runner import run_stage
from secalign.pipeline.scheduled.step import Request, State, Step, resume, state_of
from secalign.runtime import downloads
from secalign.runtime.context import Context, open_context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.runtime.spark import local_workers
from secalign.stages import extract
from secalign.store.workdir import WikiRef
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.snapshots import find_dump
from secalign.wikimedia.wikis import wikis_in

_SMALL_DUMP_BYTES = 50 * 2**20
_SMALL_WIKIS_PER_TASK = 25
_WIKIS_PER_WORKER, _SECTIONS_OF_A_LARGE_WIKI = 3, 100_000


def draft_request(form: dict[str, Any], month: str | None) -> Request:
    """`month` is the one that a scheduled or backfilled run stands for; the form's comes first."""
    selection = Selection.parse(form["sources"], form.get("targets"))
    settings = {name: form.get(name) or None for name in ("method", "model")}
    settings |= {"hubs": ",".join(form.get("hubs") or []) or None, "floor": form.get("floor")}
    settings["snapshot"] = form.get("snapshot") or month
    load_settings(**settings)
    return form | {"sources": selection.sources, "targets": selection.targets, "settings": settings}


def wiki_groups(request: Request) -> list[list[str]]:
    """A large wiki gets a task of its own. Others share one, and so one JVM."""
    with open_context(load_settings(**request["settings"])) as context:
        wikis = resume(context, request, {}).wanted_wikis
        large = [w for w in wikis if w in wikis_in("large") and not _known_to_be_small(context, w)]
    small = [wiki for wiki in wikis if wiki not in large]
    return [[wiki] for wiki in large] + pack(small, lambda _: 1, _SMALL_WIKIS_PER_TASK)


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


def settled(step: Step) -> Request:
    """The request, with the method that it means. Every later task goes by that."""
    context = step.run.context
    registry.settle_method(context, context.settings.model)
    settings = step.request["settings"] | {"method": context.settings.method}
    return step.request | {"settings": settings, "method": context.settings.method}


def check_room(step: Step) -> None:
    """By the dumps that are there already. Later tasks wait for the others, and name failures."""
    run = replace(step.run, context=replace(step.run.context, reports={}), dumps={}, refs={})
    extract.locate(run, run.wanted_wikis, look_for_newer=True)
    require_room(run, step.request.get("goal"))


def stage(step: Step, name: str, wikis: list[str] | None = None) -> State | None:
    """One stage, for some wikis or for all. Only a task that others wait for passes its state."""
    run, entry = step.run, table.entry(name)
    if entry is table.STAGES[0]:
        extract.locate(run, wikis or [], look_for_newer=True)
    if entry.writes_results and run.settings.snapshot and step.request.get("keep_month"):
        monthly = run.context.with_settings(out=run.settings.out / run.settings.snapshot)
        run_stage(replace(run, context=monthly), entry, wikis)
        run.exported_to = monthly.settings.out
    run_stage(run, entry, wikis)
    if entry.scope is table.Scope.RUN:
        step.note = "; ".join(entry.load().describe(run))
    return state_of(run) if entry.scope in (table.Scope.DUMP, table.Scope.RUN) else None


def gather(step: Step, extracted: Any) -> State:
    """All wikis' extractions, and the wikis in groups with enough work to be worth a JVM."""
    # Airflow hands over a list of the groups' results, but a single result bare, and none as None.
    states = [extracted] if isinstance(extracted, dict) else filter(None, extracted or [])
    run = step.run
    run.refs = {ref[0]: WikiRef(*ref) for state in states for ref in state["refs"]}
    if not run.selection.directions(run.wikis):
        raise SecalignError("No pair of wikis is left to align. See the tasks before this one.")
    require_room(run, step.request.get("goal"))
    # A source wiki's database is one job, so a group needs many wikis to keep every worker busy.
    limit = _WIKIS_PER_WORKER * local_workers(run.settings) * _SECTIONS_OF_A_LARGE_WIKI
    groups = pack(run.wikis, lambda w: min(run.size(w).sections, _SECTIONS_OF_A_LARGE_WIKI), limit)
    return state_of(run) | {"groups": groups}
