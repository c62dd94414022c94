"""What a run would do and cost, worked out before it does anything."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from secalign.errors import SecalignError
from secalign.model import scoring
from secalign.model.model import Model
from secalign.stages import embed, extract, fetch
from secalign.stages.context import Context
from secalign.stages.engine import local_workers
from secalign.stages.features import Direction
from secalign.store.workdir import WikiRef
from secalign.wikimedia.snapshots import Dump
from secalign.workflow import costs
from secalign.workflow.database import stored_targets, target_fingerprint
from secalign.workflow.selection import Selection

STAGES = ("download", "extract", "embed", "features", "score", "export")
DOWNLOAD_BYTES_PER_SECOND = 8e6  # assumed: it depends on the mirror and the network


@dataclass
class WikiPlan:
    wiki: str
    snapshot: str
    extracted: bool
    download_bytes: int


@dataclass
class StagePlan:
    """Counts are of wikis up to `embed`, of pairs in `features`, and then of directions."""

    cached: int = 0
    to_do: int = 0
    disk_bytes: int = 0
    seconds: int = 0

    def is_missing(self, ready: bool) -> bool:
        self.cached += ready
        self.to_do += not ready
        return not ready


@dataclass
class Plan:
    wikis: list[WikiPlan]
    stages: dict[str, StagePlan]
    workers: int

    def needs(self, context: Context, last_stage: str = "export") -> dict[Path, float]:
        needs: Counter[Path] = Counter()
        for name in STAGES[: STAGES.index(last_stage) + 1]:
            place = context.settings.out if name == "export" else context.workdir.root
            needs[place] += self.stages[name].disk_bytes
        return dict(needs)


def make_plan(
    context: Context,
    selection: Selection,
    refs: Sequence[WikiRef],
    dumps: Sequence[Dump],
    model: Model | None,
) -> Plan:
    """`refs` are extracted already. Without a `model`, scores count as cached with features."""
    missing = extract.missing(context, dumps)
    refs = [*refs, *(extract.reference(context, dump) for dump in dumps if dump not in missing)]
    wikis = [WikiPlan(ref.wiki, ref.snapshot, True, 0) for ref in refs]
    wikis += [
        WikiPlan(d.wiki, d.snapshot, False, fetch.bytes_to_download(context, d)) for d in missing
    ]
    stages = {name: StagePlan() for name in STAGES}
    for wiki in wikis:
        stages["download"].is_missing(not wiki.download_bytes)
        stages["extract"].is_missing(wiki.extracted)

    work: costs.Work = Counter()
    sizes = _plan_wikis(context, refs, missing, stages["embed"], work)
    known = {(way.source.wiki, way.target.wiki): way for way in selection.directions(context, refs)}
    _plan_pairs(context, selection, sizes, known, model, stages, work)

    workers = local_workers(context.settings)
    for name, stage in stages.items():
        core_seconds, disk_bytes = costs.totals(work, name)
        stage.seconds, stage.disk_bytes = round(core_seconds / workers), round(disk_bytes)
    together = extract.waves(context, missing) if context.settings.delete_dumps else [missing]
    downloads = [sum(fetch.bytes_to_download(context, dump) for dump in wave) for wave in together]
    stages["download"].disk_bytes = max(downloads, default=0)
    stages["download"].seconds = round(sum(downloads) / DOWNLOAD_BYTES_PER_SECOND)
    return Plan(sorted(wikis, key=lambda wiki: wiki.wiki), stages, workers)


def _plan_wikis(
    context: Context,
    refs: Sequence[WikiRef],
    missing: Sequence[Dump],
    embedding: StagePlan,
    work: costs.Work,
) -> dict[str, costs.Size]:
    """Every title counts as new, though an earlier month may have left its vector."""
    sizes, encoder = {}, embed.encoder_id(context)
    for ref in refs:
        sections = context.workdir.extraction(ref).manifest()["counts"]["sections"]
        sizes[ref.wiki] = costs.Size(sections, embed.title_limit(context, ref))
    for dump in missing:
        work["dump bytes"] += fetch.dump_bytes(context, dump)
        sizes[dump.wiki] = costs.Size.of_dump(fetch.dump_bytes(context, dump), context.settings)
    embedded = {ref.wiki for ref in refs if embed.artifact(context, ref, encoder).is_ready()}
    for wiki, size in sizes.items():
        if embedding.is_missing(wiki in embedded):
            work["titles to embed"] += size.titles
    return sizes


def _plan_pairs(
    context: Context,
    selection: Selection,
    sizes: dict[str, costs.Size],
    known: dict[tuple[str, str], Direction],
    model: Model | None,
    stages: dict[str, StagePlan],
    work: costs.Work,
) -> None:
    featured: dict[frozenset[str], bool] = {}
    for source in filter(sizes.__contains__, selection.sources):
        stored = {}
        with suppress(SecalignError):  # the export stage reports a damaged database
            stored = stored_targets(context.settings.out / f"{source}.sqlite")
        for target in sizes.keys() & set(selection.targets) - {source}:
            way, pair = known.get((source, target)), frozenset((source, target))
            given = sizes[source], sizes[target], context.settings
            if pair not in featured:
                featured[pair] = way is not None and way.features.is_ready()
                if stages["features"].is_missing(featured[pair]):
                    work.update(costs.pair_work(*given))
            scored, exported = featured[pair], featured[pair] and target in stored
            if way and model:
                scores = scoring.artifact(context, way, model)
                wanted = target_fingerprint(scores.path, model.version)
                scored = scores.is_ready()
                exported = target in stored and stored[target]["fingerprint"] == wanted
            if stages["score"].is_missing(scored):
                work.update(costs.score_work(*given))
            if stages["export"].is_missing(exported):
                work.update(costs.export_work(*given))
