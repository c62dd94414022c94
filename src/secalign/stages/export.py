"""The export stage: one SQLite database per source wiki."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from secalign.arrays import Columns, expand, look_up, take
from secalign.errors import SecalignError
from secalign.learning.model import Model
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.placing import HUB_SHIFT
from secalign.progress import log
from secalign.results.filling import Origin, Source
from secalign.results.writer import Stored, is_superseded, stored_targets, write_database
from secalign.runtime.direction import Direction
from secalign.stages import score
from secalign.stages.directions import direction, expected_rows
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark, once_per_run
from secalign.store.artifact import fingerprint
from secalign.store.tables import ARTICLES, SCORES
from secalign.store.wiki import Wiki


@dataclass(frozen=True)
class _Target:
    way: Direction
    scores: Path
    origin: Origin
    measured: tuple[float | None, int | None]  # open precision at 1, and its number of sources

    @property
    def hubs(self) -> list[str]:
        return [hub.name for hub in _hubs_of(self.way.unread[0])]

    def read(self, source: Source) -> tuple[Columns, Columns]:
        """Where spellings were pooled, each one gets its pool's rows."""
        scores, pooled = SCORES.columns(self.scores), self.way.method.pools_spellings
        main = source.titles["main_spelling"]
        stands_for = main if pooled else np.arange(len(main))
        order = np.lexsort((scores["rank"], scores["source"]))
        low, high = (
            np.searchsorted(scores["source"][order], stands_for, s) for s in ("left", "right")
        )
        title, nth = expand(high - low)
        return take(scores, order[low[title] + nth]) | {"source": title}, self.way.wikis()[1].titles


@dataclass(frozen=True)
class _Rows:
    """One target's rows in a source wiki's database."""

    path: Path
    target: _Target
    stored: Stored
    is_older: bool

    def is_ready(self) -> bool:
        origin = self.target.origin
        old = self.stored.get(origin.target_language)
        return self.is_older or (old is not None and old["fingerprint"] == origin.fingerprint)


@once_per_run
def _stored(run: Run, path: Path) -> Stored:
    with suppress(SecalignError):  # writing the database reports it
        return stored_targets(path)
    return {}


def job(run: Run, source: str, target: str) -> Job:
    way, model = direction(run, source, target), run.require_model()
    scores, path = score.artifact(run, way), run.settings.out / f"{source}.sqlite"
    months, key = (
        (way.source.snapshot, way.target.snapshot),
        fingerprint([scores.key, model.version]),
    )
    origin = Origin(target, *months, way.method_name, model.version, key)
    is_older = not run.settings.force and is_superseded(origin, _stored(run, path))
    if is_older:
        _warn_of_later_month(run, path)
    exported = _Target(way, scores.path, origin, _measured(way, model))
    return Job(
        source, _Rows(path, exported, _stored(run, path), is_older), None, way.weight, [scores]
    )


@once_per_run
def _warn_of_later_month(run: Run, path: Path) -> None:
    log.warning(
        "%s keeps its targets from a later snapshot. To go back, add --force or change --out.", path
    )


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    by_source = defaultdict(list)
    for one in jobs:
        assert isinstance(one.output, _Rows)
        by_source[one.name].append(one.output)
    databases = []
    for wiki, rows in by_source.items():
        path, targets = rows[0].path, [some.target for some in rows]
        ready_made = run.exported_to and run.exported_to / path.name
        read = partial(_source, targets[0].way)
        make = partial(write_database, path, read, targets, run.settings.force, ready_made)
        databases.append(Job(wiki, rows[0], make, len(targets) * (100 + run.size(wiki).titles)))
    return on_spark(run, databases)


def _source(way: Direction) -> Source:
    wiki, _ = way.wikis()

    def articles(items: np.ndarray) -> Iterator[tuple[int, str]]:
        for batch in ARTICLES.batches(wiki.extraction):
            wanted = batch.filter(look_up(items, items, batch["item"].to_numpy(), 0) > 0)
            yield from zip(*wanted.to_pydict().values(), strict=True)

    def hub_titles(anchors: np.ndarray) -> Iterator[tuple[str, str]]:
        hubs = list(map(replace, _hubs_of(wiki)))
        for number, title in zip(*np.divmod(anchors, 2**HUB_SHIFT), strict=True):
            yield hubs[number].name, hubs[number].titles["title"][title]

    return Source(wiki.name, wiki.titles, way.method.has_floor, articles, hub_titles)


def _hubs_of(wiki: Wiki) -> Sequence[Wiki]:
    return wiki.hubs if isinstance(wiki, PlacedWiki) else ()


def _measured(way: Direction, model: Model) -> tuple[float | None, int | None]:
    """Cross-validated precision, which holds only for the very features it was measured on."""
    scores = model.card["cross_validation"].get(str(way))
    if not scores or model.card["data"]["features"].get(str(way)) != way.features.key:
        return None, None
    return scores["open"]["p_at_1"]["value"], scores["open"]["sources"]


def cost(run: Run, source: str, target: str) -> Cost:
    rows = expected_rows(run, source, target)
    return Cost(6e-6 * rows, 48 * rows)


STAGE = Stage(job, cost, build)
