"""The export stage: one SQLite database per source wiki."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import Columns, expand, take
from secalign.corrections.verdicts import TOPIC, Correction
from secalign.database.basis import Basis
from secalign.database.manifest import Entry, read_manifest
from secalign.database.offers import follow_corrections
from secalign.errors import SecalignError
from secalign.learning.model import Model
from secalign.methods.hub.placing import HUB_SHIFT
from secalign.runtime.direction import Direction
from secalign.stages import hubs
from secalign.stages.directions import direction, expected_rows
from secalign.stages.export import release
from secalign.stages.export.filling import Origin, Source
from secalign.stages.export.writer import (
    Present,
    complete_manifest,
    inspect,
    is_superseded,
    set_aside,
    write_database,
)
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, on_spark, once_per_run
from secalign.store.artifact import fingerprint
from secalign.store.extraction import Extraction
from secalign.store.tables import ARTICLES, HEADINGS, SCORES, SPELLINGS, TITLES
from secalign.store.vocabulary import OutlinedWiki

_QUALIFIER = re.compile(r"(?<=\S) \([^()]*\)$")
_BATCHES_OF_HEADINGS = 8  # the half million most used tell a wiki's words from typos


@dataclass(frozen=True)
class _Target:
    way: Direction
    scores: Path
    origin: Origin
    measured: tuple[float | None, int | None]  # open precision at 1, and its number of sources
    corrections: Sequence[Correction]
    basis: Basis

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

    def page_titles(self, sources: np.ndarray) -> Iterator[tuple[int, str, int]]:
        source, target = self.way.wikis()
        if not isinstance(source, OutlinedWiki) or not isinstance(target, OutlinedWiki):
            return
        items = source.page_items[source.titles["main_spelling"][sources]]
        lacking = np.setdiff1d(items, np.r_[0, target.page_items])
        pages = Extraction(target.extraction).page_titles(lacking)
        for number, item in zip(sources.tolist(), items.tolist(), strict=True):
            if item in pages:
                yield number, _QUALIFIER.sub("", pages[item]), item


@dataclass(frozen=True)
class _Rows:
    """One target's rows in a source wiki's database."""

    path: Path
    target: _Target
    present: Present
    is_older: bool

    def is_ready(self) -> bool:
        origin = self.target.origin
        old = self.present.targets.get(origin.target_language)
        is_same = old is not None and old["fingerprint"] == origin.fingerprint
        return self.is_older or (is_same and not (self.present.is_altered or self.present.is_due))


@once_per_run
def _listed(run: Run, folder: Path) -> dict[str, Entry]:
    return read_manifest(folder)


@once_per_run
def _present(run: Run, path: Path) -> Present:
    with suppress(SecalignError):  # writing the database reports it
        return inspect(path, _listed(run, path.parent).get(path.name), run.settings.force)
    return Present({})


def job(run: Run, source: str, target: str) -> Job:
    way, model = direction(run, source, target), run.require_model()
    scores, path = run.artifact("score", source, target), run.settings.out / f"{source}.sqlite"
    corrections, present = release.corrections(run, source, target), _present(run, path)
    key = fingerprint(
        [
            scores.key,
            model.version,
            *(one[:3] + (TOPIC,) * (one.scope == TOPIC) for one in corrections),
        ]
    )
    origin = Origin(
        target, way.source.snapshot, way.target.snapshot, way.method_name, model.version, key
    )
    is_older = not run.settings.force and is_superseded(origin, present.targets)
    exported = _Target(
        way, scores.path, origin, _measured(way, model), corrections, _basis(run, way, scores.key)
    )
    rows = _Rows(path, exported, present, is_older)
    release.of(run).is_older[source, target] = is_older
    return Job(source, rows, is_left=is_older)


def _basis(run: Run, way: Direction, scores: str) -> Basis:
    chosen = [hub.name for hub in way.unread[0].hubs]
    possible = _possible_hubs(run) if chosen else []
    refs = map(run.ref, [way.source.wiki, way.target.wiki, *possible])
    extractions = {ref.wiki: [ref.snapshot, ref.key] for ref in refs}
    return Basis(scores, extractions, chosen, possible, run.hub_plan.are_named)


_possible_hubs = once_per_run(hubs.candidates)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    release.prepare(run)
    by_source, ready_made_in = defaultdict(list), release.of(run).ready_made_in
    for one in jobs:
        assert isinstance(one.output, _Rows)
        by_source[one.name].append(one.output)
    databases = []
    for wiki, rows in by_source.items():
        path, targets = rows[0].path, [some.target for some in rows]
        ready_made = ready_made_in and ready_made_in / path.name
        read = partial(
            _source,
            [target.way for target in targets],
            run.require_model().card.get("safe_threshold"),
        )
        review = release.reviewer(run, wiki)
        make = partial(write_database, path, read, targets, run.settings.force, ready_made, review)
        databases.append(Job(wiki, rows[0], make, len(targets) * (100 + run.size(wiki).titles)))
    failed = on_spark(run, databases)
    for wiki, rows in by_source.items():
        if wiki not in failed:
            _say_what_was_replaced(run, rows[0])
    return failed


def _say_what_was_replaced(run: Run, rows: _Rows) -> None:
    if not rows.present.is_altered:
        return
    was, now = (
        listed.get(rows.path.name, {}).get("corrections")
        for listed in (_listed(run, rows.path.parent), read_manifest(rows.path.parent))
    )
    lost = " Its corrections could not be read: give their file again." * bool(was and not now)
    run.notify(
        f"{rows.path} was damaged or edited, so it was rebuilt; the old file is "
        f"{set_aside(rows.path)}. Edits last in --corrections.{lost}"
    )


def conclude(run: Run) -> None:
    release.prepare(run)
    for message in chain(complete_manifest(run.settings.out), release.idle_corrections(run)):
        run.notify(message)
    follow_corrections(run.settings.out)
    release.report_later_months(run)


def _source(ways: Sequence[Direction], safe_threshold: float | None) -> Source:
    wiki, _ = ways[0].wikis()
    extractions = {one.name: one.extraction for way in ways for one in way.unread}

    def spellings(name: str, titles: Collection[str]) -> Iterator[tuple[int, str, int]]:
        if SPELLINGS.path(extractions[name]).exists():
            table = SPELLINGS.read(extractions[name])
            wanted = table.filter(pc.is_in(table["spelling"], pa.array(titles, pa.string())))
            table = table.filter(pc.is_in(table["main_spelling"], wanted["main_spelling"]))
            yield from zip(*table.to_pydict().values(), strict=True)

    def articles(items: np.ndarray) -> Iterator[tuple[int, str]]:
        return zip(*ARTICLES.rows_of(wiki.extraction, items).to_pydict().values(), strict=True)

    def hub_titles(anchors: np.ndarray) -> Iterator[tuple[str, str]]:
        opened = list(map(replace, wiki.hubs))
        for number, title in zip(*np.divmod(anchors, 2**HUB_SHIFT), strict=True):
            yield opened[number].name, opened[number].titles["title"][title]

    table = HEADINGS if HEADINGS.path(wiki.extraction).exists() else TITLES
    batches = islice(table.batches(wiki.extraction, "title"), _BATCHES_OF_HEADINGS)
    headings = (title for batch in batches for title in batch["title"].to_pylist())
    has_floor = ways[0].method.has_floor
    return Source(
        wiki.name, wiki.titles, has_floor, articles, hub_titles, spellings, headings, safe_threshold
    )


def _measured(way: Direction, model: Model) -> tuple[float | None, int | None]:
    """Cross-validated precision, which holds only for the very features it was measured on."""
    scores = model.card["cross_validation"].get(str(way))
    if not scores or model.card["data"]["features"].get(str(way)) != way.key:
        return None, None
    return scores["open"]["p_at_1"]["value"], scores["open"]["sources"]


@once_per_run
def _target_counts(run: Run) -> Counter[str]:
    return Counter(source for source, _ in run.directions)


def cost(run: Run, source: str, target: str) -> Cost:
    rows = expected_rows(run, source, target)
    titles = run.size(source).titles / _target_counts(run)[source]  # stored once for all
    return Cost(8e-6 * rows + 3.5e-5 * titles, 59 * rows + 250 * titles)


STAGE = Stage(job, cost, build=build, conclude=conclude)
