"""Phase 2: the statistics of each pair of wikis, from their phase-1 artifacts alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from secalign.arrays import Columns
from secalign.methods import METHODS, profiles
from secalign.methods.base import Method
from secalign.methods.wiki import Wiki
from secalign.stages import embed
from secalign.stages.context import Context, Job
from secalign.store.artifact import Artifact
from secalign.store.workdir import WikiRef


@dataclass(frozen=True)
class Direction:
    """Everything needed to load one direction's candidates, small enough to send to a worker."""

    method_name: str
    source: WikiRef
    target: WikiRef
    features: Artifact
    unread: tuple[Wiki, Wiki]
    profiles: tuple[Artifact | None, Artifact | None]
    weight: float

    def __str__(self) -> str:
        return f"{self.source.wiki}-{self.target.wiki}"

    @property
    def method(self) -> Method:
        return METHODS[self.method_name]

    def wikis(self) -> tuple[Wiki, Wiki]:
        """Fresh copies, so that what they read is freed when the caller is done."""
        return replace(self.unread[0]), replace(self.unread[1])

    def statistics(self) -> Columns:
        return self.method.table.columns(self.features.path)

    def candidates(self, source: Wiki, target: Wiki) -> Columns:
        return self.method.candidates(self.statistics(), source, target)

    def reversed(self) -> "Direction":
        return replace(
            self,
            source=self.target,
            target=self.source,
            unread=self.unread[::-1],
            profiles=self.profiles[::-1],
        )


def directions(
    context: Context, sources: Sequence[WikiRef], targets: Sequence[WikiRef]
) -> list[Direction]:
    """Names the artifacts of each direction without computing any."""
    method, encoder = METHODS[context.settings.method], embed.encoder_id(context)
    wikis, keys, sizes, prepared = {}, {}, {}, {}
    for ref in {*sources, *targets}:
        extraction, vectors = context.workdir.extraction(ref), embed.artifact(context, ref, encoder)
        limit = vectors.recipe["settings"]["max_titles"]
        pool = min(limit, context.settings.pool_titles)
        wikis[ref] = Wiki(ref.wiki, extraction.path, vectors.path / embed.VECTORS, limit, pool)
        keys[ref], sizes[ref] = [vectors.key], 100 + extraction.manifest()["counts"]["sections"]
        if method.pools_spellings:
            prepared[ref] = context.workdir.artifact(
                "profiles", ref.wiki, profiles.VERSION, ref.key, {"max_titles": limit}
            )
            wikis[ref].profiled = prepared[ref].path
            keys[ref] += [prepared[ref].key, f"pool of {pool}"]

    def direction(source: WikiRef, target: WikiRef) -> Direction:
        features = context.workdir.artifact(
            "features",
            "/".join(sorted([source.wiki, target.wiki])),
            method.version,
            {ref.wiki: keys[ref] for ref in (source, target)},
            {"method": method.name},
        )
        weight = (sizes[source] * sizes[target]) ** 0.5
        return Direction(
            method.name,
            source,
            target,
            features,
            (wikis[source], wikis[target]),
            (prepared.get(source), prepared.get(target)),
            weight,
        )

    return [
        direction(source, target) for target in targets for source in sources if source != target
    ]


def compute_features(context: Context, wanted: Sequence[Direction]) -> list[Direction]:
    """Returns the directions whose features are ready. A pair serves both of its directions."""
    _profile(context, wanted)
    jobs = {}
    for direction in wanted:
        ordered = direction if direction.source < direction.target else direction.reversed()
        make = partial(_compute, ordered, context.scratch)
        jobs[ordered.features] = Job(str(ordered), ordered.features, make, ordered.weight)
    ready = set(context.build_missing("features", jobs))
    return [direction for direction in wanted if direction.features in ready]


def _profile(context: Context, wanted: Sequence[Direction]) -> None:
    jobs = {
        wiki.name: Job(
            wiki.name,
            artifact,
            partial(_write_profiles, wiki, artifact, context.scratch),
            wiki.title_count + 1,
        )
        for direction in wanted
        for wiki, artifact in zip(direction.unread, direction.profiles, strict=True)
        if artifact
    }
    if jobs:
        context.build_missing("profiles", jobs)


def _write_profiles(unread: Wiki, artifact: Artifact, scratch: Path) -> None:
    wiki = replace(unread, profiled=None)
    with artifact.build(scratch) as draft:
        profiles.TRAITS.write(draft.path, wiki.traits)
        profiles.LINKS.write(draft.path, wiki.link_bags)
        profiles.TRIGRAMS.write(draft.path, wiki.trigram_bags)
        draft.counts = {"main spellings": len(wiki.traits["id"])}


def _compute(direction: Direction, scratch: Path) -> None:
    statistics = direction.method.pair(*direction.wikis())
    with direction.features.build(scratch) as draft:
        direction.method.table.write(draft.path, statistics)
        draft.counts = {
            "title pairs": len(statistics["first"]),
            "section pairs": int(statistics["count"].sum()),
        }
