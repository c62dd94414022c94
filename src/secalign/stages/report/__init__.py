"""The report stage: for each wiki, whether its answers are fit to ship, and why."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.learning.registry import tracking
from secalign.progress import log
from secalign.release import reporting
from secalign.release.rating import SHARED_ITEMS, Entry
from secalign.release.reporting import PAGE, REPORT, Measured, page, read_report, tally
from secalign.runtime.context import Context
from secalign.stages import embed, hubs, score
from secalign.stages.directions import direction
from secalign.stages.report.figures import FACTS, measure
from secalign.stages.stage import Cost, Failures, InFolder, Job, Run, Stage, on_spark, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.vocabulary import OutlinedWiki

VERSION = 5
_HUBS = 3  # the first gives the answers, and all tell whether the items are right
_REMEMBERED = "snapshot", "hub", "hub_items", "counts", "first_answers"


def _other_hubs(run: Run, wiki: str) -> list[str]:
    return [hub for hub in hubs.expected(run) if hub != wiki][:_HUBS]


def _partners(run: Run, wiki: str) -> list[str]:
    """Those that it is held against. A hub with too few others gets the run's largest wikis."""
    others = _other_hubs(run, wiki)
    if wiki in hubs.expected(run):
        rest = (one for one in _aligned(run) if one not in hubs.expected(run))
        others += sorted(rest, key=lambda one: (-run.size(one).sections, one))
    return others[:_HUBS]


def _ways(run: Run, wiki: str) -> list[tuple[str, str]]:
    first = _partners(run, wiki)[0]
    return [(first, wiki), (wiki, first)]


def _aligned(run: Run) -> list[str]:
    return [wiki for wiki in run.selection.wikis if wiki in run.wikis and wiki not in run.held]


def _wikis(run: Run) -> list[str]:
    """One whose partners have all failed has nothing to be judged by."""
    return [wiki for wiki in _aligned(run) if _partners(run, wiki)]


@once_per_run
def _facts(run: Run, wiki: str) -> Artifact:
    inputs = {"score": [run.artifact("score", *way).key for way in _ways(run, wiki)]}
    inputs["extract"] = [run.ref(other).key for other in _partners(run, wiki)]
    model = run.require_model()
    weights = model.weights("estimate") | {"threshold": model.safe_threshold}
    return run.context.workdir.artifact("report", wiki, VERSION, inputs, weights)


def _measured(run: Run) -> dict[str, dict[str, Any]]:
    """The facts of the run's wikis, with what they are true of."""
    folders = filter(None, (run.folder, run.publishing.live))
    stored, found = list(map(reporting.measured_in, folders)), {}
    for wiki in (wiki for wiki in _wikis(run) if _facts(run, wiki).is_ready()):
        facts = json.loads((_facts(run, wiki).path / FACTS).read_bytes())
        own = {"model": run.require_model().version, "extraction": run.ref(wiki).key}
        found[wiki] = facts | own | {"before": _month_before(run, wiki, facts["hub"], stored)}
    return found


def _month_before(run: Run, wiki: str, hub: str, stored: list[Measured]) -> dict[str, Any] | None:
    """From the folder's report, or else from the work directory."""
    versions = (facts for measured in stored for facts in measured.get(wiki, ()))
    known = [one for facts in versions for one in (facts["before"], facts) if one]
    for path in sorted(_facts(run, wiki).path.parent.glob(f"*/{FACTS}")):
        with suppress(OSError, ValueError):
            known.append(json.loads(path.read_bytes()))
    earlier = [one for one in known if one["snapshot"] < run.ref(wiki).snapshot]
    if not earlier:
        return None
    latest = max(earlier, key=lambda one: (one["snapshot"], one.get("hub") == hub))
    before = {name: latest.get(name) for name in _REMEMBERED}
    if before["hub"] != hub:  # what was measured against another hub says nothing of this wiki
        own = {name: count for name, count in latest["counts"].items() if name != SHARED_ITEMS}
        before |= {"counts": own, "first_answers": {}}
    return before


def job(run: Run) -> Job:
    for wiki in _wikis(run):
        _facts(run, wiki).note_use()

    def is_ready() -> bool:
        measured = _measured(run)
        return len(measured) == len(_wikis(run)) and reporting.is_current(run.folder, measured)

    return Job("report", InFolder(run.folder, PAGE, is_ready))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """A wiki whose scores failed has been named already, and is left out."""
    tasks = []
    for wiki in (wiki for wiki in _wikis(run) if not _facts(run, wiki).is_ready()):
        scores = {way: run.artifact("score", *way) for way in _ways(run, wiki)}
        if all(map(Artifact.is_ready, scores.values())):
            way, paths = direction(run, *next(iter(scores))), [one.path for one in scores.values()]
            partners = [embed.opened(run, other, OutlinedWiki) for other in _partners(run, wiki)]
            given = way, paths, partners, score.shared_model(run)
            make = partial(measure, *given, _facts(run, wiki), run.context.scratch)
            tasks.append(Job(wiki, _facts(run, wiki), make, way.weight))
    failed = on_spark(run, tasks)
    reporting.renew(run.folder, _measured(run))
    return failed


def conclude(run: Run) -> None:
    """MLflow takes seconds to start, so only a scheduled run turns to it where it is not in use."""
    if not run.outputs:
        return
    log.info("%s", *describe(run))
    run.note_published(REPORT, PAGE)
    plan = run.publishing
    if not plan.month and (plan.is_one_part or not tracking.store_is_absent(run.settings)):
        to_mlflow(run.context, read_report(run.folder))


def to_mlflow(context: Context, entries: dict[str, Entry]) -> None:
    """Once for the same figures. The report stands whether or not MLflow answers."""
    logged = context.workdir.artifact(
        "logged", "report", 1, fingerprint(entries), tracking.tracking_uri(context.settings)
    )
    try:
        if entries and not logged.is_ready():
            with logged.build(context.scratch):
                tracking.log_report(context.settings, entries, page(entries))
    except SecalignError as error:
        log.warning("The report's figures did not reach MLflow: %s", error)


def describe(run: Run) -> Iterator[str]:
    yield f"Of the wikis, {tally(read_report(run.folder))}. See {run.outputs[0]}"


def cost(run: Run) -> Cost:
    """For each wiki, its outlines and a hub's are streamed."""
    ways = [_ways(run, wiki)[0] for wiki in _wikis(run)]
    sections = sum(run.size(wiki).sections for way in ways for wiki in way)
    return Cost(0.1 * len(ways) + 8e-7 * sections, 1e5 * len(run.wikis))


STAGE = Stage(job, cost, reads=lambda run: (), build=build, conclude=conclude, describe=describe)
