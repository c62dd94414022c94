"""The steps that alignment and training share: from dumps to features."""

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from secalign.errors import DumpNotReadyError, SecalignError, TransientError
from secalign.settings import load_settings
from secalign.stages import embed as embed_stage
from secalign.stages import extract as extract_stage
from secalign.stages import features as features_stage
from secalign.stages import fetch as fetch_stage
from secalign.stages.context import Context, open_context
from secalign.stages.features import Direction
from secalign.wikimedia.mirror import is_url
from secalign.wikimedia.snapshots import Dump, find_dump
from secalign.wikimedia.wikis import wikis_in
from secalign.workflow.scheduled.task import Plan, Task, to_refs
from secalign.workflow.selection import Selection

Refs = list[list[str]]

_SMALL_DUMP_BYTES = 50 * 2**20
_SMALL_WIKIS_PER_TASK = 25
_SECTIONS_PER_TASK = 5_000_000


def draft_plan(form: dict[str, Any], month: str | None) -> Plan:
    """`month` is the one that a scheduled or backfilled run stands for; the form's comes first."""
    selection = Selection.parse(form["sources"], form.get("targets"))
    settings = {name: form.get(name) or None for name in ("method", "model")}
    settings["snapshot"] = form.get("snapshot") or month
    load_settings(**settings)
    return form | {"sources": selection.sources, "targets": selection.targets, "settings": settings}


def wiki_groups(plan: Plan) -> list[list[str]]:
    """A large wiki gets a task of its own. Others share one, and so one JVM."""
    wikis = Selection(plan["sources"], plan["targets"]).wikis
    with open_context(load_settings(**plan["settings"])) as context:
        large = [w for w in wikis if w in wikis_in("large") and not _known_to_be_small(context, w)]
    small = [wiki for wiki in wikis if wiki not in large]
    starts = range(0, len(small), _SMALL_WIKIS_PER_TASK)
    return [[wiki] for wiki in large] + [small[at : at + _SMALL_WIKIS_PER_TASK] for at in starts]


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


def done_waiting(plan: Plan, wikis: Sequence[str], now: datetime | None = None) -> bool:
    """Whether these dumps are complete, or so late that the run should go on without them."""
    settings = load_settings(**plan["settings"])
    if settings.snapshot is None:
        return True
    month = datetime.strptime(settings.snapshot, "%Y-%m").replace(tzinfo=UTC)
    if not month <= (now or datetime.now(UTC)) < month + timedelta(days=plan.get("wait_days", 0)):
        return True
    with open_context(settings) as context:
        fetch_stage.find_dumps(context, wikis)
        awaited = (DumpNotReadyError, TransientError)
        return not any(isinstance(error, awaited) for error in context.failures.values())


def fetch(task: Task, wikis: list[str]) -> list[dict[str, Any]]:
    dumps = fetch_stage.find_dumps(task.context, wikis)
    needed = extract_stage.missing(task.context, dumps)
    with task.context.stage("fetch") as report:
        report.computed += [dump.wiki for dump in fetch_stage.download_dumps(task.context, needed)]
        report.cached += [dump.wiki for dump in dumps if dump not in needed]
    return [dump.model_dump() for dump in dumps if dump.wiki not in task.context.failures]


def extract(task: Task, wikis: list[str], dumps: list[dict[str, Any]]) -> dict[str, Refs]:
    refs = extract_stage.extract(task.context, [Dump(**dump) for dump in dumps])
    task.outputs += [task.context.workdir.extraction(ref).path for ref in refs]
    return {"refs": [list(ref) for ref in refs]}


def embed(task: Task, extracted: Any) -> Refs:
    """One task for all wikis, so that the encoder loads once."""
    # Airflow hands over a list of the groups' results, but a single result bare, and none as None.
    groups = [extracted] if isinstance(extracted, dict) else filter(None, extracted or [])
    refs = sorted(ref for group in groups for ref in to_refs(group["refs"]))
    if not task.selection.directions(task.context, refs):
        raise SecalignError("No pair of wikis is left to align. See the tasks before this one.")
    embed_stage.embed(task.context, refs)
    encoder = embed_stage.encoder_id(task.context)
    task.outputs += [embed_stage.artifact(task.context, ref, encoder).path for ref in refs]
    return [list(ref) for ref in refs]


def pair_groups(task: Task, refs: Refs, side: str) -> list[list[str]]:
    """Source or target wikis, in groups with enough pairing to be worth a JVM."""
    weights: dict[str, float] = {}
    for direction in directions(task, refs):
        wiki = getattr(direction, side).wiki
        weights[wiki] = weights.get(wiki, 0) + direction.weight
    groups: list[list[str]] = []
    load = float("inf")
    for wiki, weight in sorted(weights.items()):
        if load + weight > _SECTIONS_PER_TASK:
            groups.append([])
            load = 0
        groups[-1].append(wiki)
        load += weight
    return groups


def features(task: Task, refs: Refs, wikis: list[str]) -> None:
    """Where both directions of a pair are wanted, only one of its two wikis computes it."""
    sources, targets = set(task.selection.sources), set(task.selection.targets)
    own = [
        direction
        for direction in directions(task, refs)
        if direction.target.wiki in wikis
        and (
            direction.source < direction.target
            or direction.source.wiki not in targets
            or direction.target.wiki not in sources
        )
    ]
    task.outputs += [
        way.features.path for way in features_stage.compute_features(task.context, own)
    ]


def directions(task: Task, refs: Refs) -> list[Direction]:
    return task.selection.directions(task.context, to_refs(refs))
