"""The export stage: one SQLite database per source wiki."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import Columns, expand, starts_of, take
from secalign.convert.difference import Difference, past_the_limit
from secalign.digests import fingerprint
from secalign.errors import HeldBackError, SecalignError
from secalign.learning.model import Model
from secalign.methods.hub.placing import HUB_SHIFT
from secalign.progress import some_of
from secalign.release.basis import Basis, read_bases
from secalign.release.database import Database
from secalign.release.database_rows import Origin, Source
from secalign.release.database_writer import Present, inspect, write_database
from secalign.release.folder import Folder
from secalign.runtime.direction import Direction
from secalign.stages import hubs, pair_choice, publishing
from secalign.stages.directions import direction, expected_rows
from secalign.stages.stage import (
    Cost,
    Failures,
    Job,
    Publishing,
    Run,
    Stage,
    on_spark,
    once_per_run,
)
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
    basis: Basis

    def read(self, source: Source) -> tuple[Columns, Columns]:
        """Where spellings were pooled, each one gets its pool's rows."""
        scores, pooled = SCORES.columns(self.scores), self.way.method.pools_spellings
        main = source.titles["main_spelling"]
        stands_for = main if pooled else np.arange(len(main))
        order = np.lexsort((scores["rank"], scores["source"]))
        counts = np.bincount(scores["source"], minlength=len(main))
        title, nth = expand(counts[stands_for])
        rows = take(scores, order[starts_of(counts)[stands_for[title]] + nth])
        return rows | {"source": title}, self.way.wikis()[1].titles

    def page_titles(self, source: Source, sources: np.ndarray) -> Iterator[tuple[int, str, int]]:
        _, target = self.way.wikis()
        if not isinstance(target, OutlinedWiki):
            return
        items = source.page_items[source.titles["main_spelling"][sources]]
        lacking = np.setdiff1d(items, np.r_[0, target.page_items])
        pages = Extraction(target.extraction).page_titles(lacking)
        is_named = np.isin(items, list(pages))
        for number, item in zip(sources[is_named].tolist(), items[is_named].tolist(), strict=True):
            yield number, _QUALIFIER.sub("", pages[item]), item


@dataclass(frozen=True)
class _Rows:
    """One target's rows in a source wiki's database."""

    path: Path
    target: _Target
    present: Present
    is_older: bool
    dropped: list[str]  # the database's targets that the hubs answer from now on

    def is_ready(self) -> bool:
        origin, present = self.target.origin, self.present
        is_same = present.fingerprints.get(origin.target_language) == origin.fingerprint
        return self.is_older or (
            is_same and not (present.is_altered or present.is_due or self.dropped)
        )


@once_per_run
def _present(run: Run, folder: Folder, wiki: str) -> Present:
    with suppress(SecalignError):  # writing the database reports it
        return inspect(folder, wiki, run.settings.force)
    return Present({})


@once_per_run
def _unstored(run: Run) -> dict[str, list[str]]:
    """By source wiki: the run's targets that only the hubs answer."""
    found = defaultdict(list)
    for source, target in sorted(set(run.served_directions) - set(run.directions)):
        found[source].append(target)
    return found


@once_per_run
def _dropped(run: Run, folder: Folder, source: str) -> list[str]:
    """Stored rows that the run outdates and doesn't renew would stand before the hubs' answers."""
    stored, model = _present(run, folder, source).targets, run.require_model().version

    def is_outdated(target: str) -> bool:
        if (source, target) in pair_choice.taken_back(run):
            return True
        then = [stored[target][f"{side}_snapshot"] for side in ("source", "target")]
        now = [run.ref(wiki).snapshot for wiki in (source, target)]
        is_older = (now[0] < then[0] or now[1] < then[1]) and not run.settings.force
        is_same = then == now and stored[target]["model_version"] == model
        return not is_older and not (is_same and _rests_on_the_same(run, folder, source, target))

    left_behind = [
        target
        for target in pair_choice.left_to_hubs(run, source, _bases(run, folder))
        if target in stored and stored[target]["source_snapshot"] < run.ref(source).snapshot
    ]
    return [
        one for one in _unstored(run)[source] if one in stored and is_outdated(one)
    ] + left_behind


def _rests_on_the_same(run: Run, folder: Folder, *way: str) -> bool:
    keys = {wiki: key for wiki, (_, key) in _bases(run, folder)[way].extractions.items()}
    return all(keys[wiki] == run.ref(wiki).key for wiki in way)


@once_per_run
def _bases(run: Run, folder: Folder) -> dict[tuple[str, ...], Basis]:
    return dict(read_bases(folder).items())


def job(run: Run, source: str, target: str) -> Job:
    way, model = direction(run, source, target), run.require_model()
    scores, present = run.artifact("score", source, target), _present(run, run.folder, source)
    months, key = (
        (way.source.snapshot, way.target.snapshot),
        fingerprint([scores.key, model.version]),
    )
    origin = Origin(target, *months, way.method_name, model.version, key)
    is_older = not run.settings.force and present.is_later_than(origin)
    exported = _Target(
        way, scores.path, origin, _measured(way, model), _basis(run, way, scores.key)
    )
    path = run.folder.path_of(source)
    _older(run, run.folder)[source, target] = is_older
    rows = _Rows(path, exported, present, is_older, _dropped(run, run.folder, source))
    return Job(source, rows, is_left=is_older)


@once_per_run
def _older(run: Run, folder: Folder) -> dict[tuple[str, str], bool]:
    """For each job so far, whether the folder has it from a later month."""
    return {}


def _basis(run: Run, way: Direction, scores: str) -> Basis:
    chosen = [hub.name for hub in way.unread[0].hubs]
    possible = _possible_hubs(run) if chosen else []
    refs = map(run.ref, [way.source.wiki, way.target.wiki, *possible])
    extractions = {ref.wiki: [ref.snapshot, ref.key] for ref in refs}
    return Basis(scores, extractions, chosen, possible, run.hub_plan.are_named)


_possible_hubs = once_per_run(hubs.candidates)


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    publishing.take_verdicts(run)
    by_source, folder, plan = defaultdict(list), run.folder, run.publishing
    for one in jobs:
        assert isinstance(one.output, _Rows)
        by_source[one.name].append(one.output)
    databases = []
    for wiki, rows in by_source.items():
        targets, dropped = [some.target for some in rows], rows[0].dropped
        read = partial(_source, [target.way for target in targets], _for_readers(run))
        given = run.settings.force, dropped, plan.month, partial(_review, plan, dropped)
        make = partial(write_database, folder, wiki, read, targets, *given)
        databases.append(Job(wiki, rows[0], make, len(targets) * (100 + run.size(wiki).titles)))
    failed = on_spark(run, databases)
    written = {wiki: rows[0] for wiki, rows in by_source.items() if wiki not in failed}
    for path in (rows.path for rows in written.values() if rows.present.is_altered):
        run.notify(
            f"{path} was damaged or edited, so it was rebuilt; the old file is "
            f"{folder.set_aside(path.name)}. Edits last if `secalign correct` makes them."
        )
    if dropped := [f"{wiki}-{one}" for wiki, rows in written.items() for one in rows.dropped]:
        run.notify(f"The hubs now answer {some_of(dropped)}, whose stored rows were outdated.")
    return failed


def _review(plan: Publishing, dropped: list[str], old: Database, new: Database) -> None:
    if plan.diffs is None:
        return
    (difference := Difference()).add(old, new, dropped)
    found = difference.as_json()
    (plan.diffs / f"{new.wiki}.json").write_text(json.dumps(found))
    if plan.max_changed is not None and (excess := past_the_limit(found, plan.max_changed)):
        raise HeldBackError(
            f"It was held back, and {old.path} is as it was: {excess} "
            "Read the diff in the export task's Output. To release it, trigger this month again "
            "with --max-changed empty or higher; only the export is repeated."
        )


def conclude(run: Run) -> None:
    report, older = run.context.reports["export"], _older(run, run.folder)
    for wiki in (wiki for wiki in publishing.settle(run) if wiki in report.cached):
        report.cached.remove(wiki)
        report.computed.append(wiki)
    if run.graph.has(run, "hubs") and not all(older.values()):
        pair_choice.remember(run)
    if not (left := ["-".join(way) for way, is_older in older.items() if is_older]):
        return
    applied = " The corrections were applied." * bool(run.settings.corrections)
    rest = f"from a later snapshot.{applied} To go back, add --force; or change --out."
    if len(left) == len(older) and not run.publishing.is_one_part:
        raise SecalignError(f"Nothing was written: {run.settings.out} has all these pairs {rest}")
    run.notify(f"{run.settings.out} keeps {some_of(left)} {rest}")


def _for_readers(run: Run) -> dict[str, str]:
    model = run.require_model()
    own = {"safe_threshold": model.card.get("safe_threshold")}
    own["through_hubs"] = run.graph.has(run, "hubs") and model.weights("through_hubs")
    return {name: json.dumps(value) for name, value in own.items() if value}


def _source(ways: Sequence[Direction], metadata: dict[str, str]) -> Source:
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
    named = wiki.page_items if isinstance(wiki, OutlinedWiki) else np.empty(0, np.int64)
    return Source(
        wiki.name,
        wiki.titles,
        named,
        has_floor,
        articles,
        hub_titles,
        spellings,
        headings,
        metadata,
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
    placed, tail = (
        n / _target_counts(run)[source] for n in (run.size(source).titles, run.size(source).tail)
    )
    seconds = 8e-6 * rows + 3.5e-5 * placed + 1.2e-5 * tail  # titles are stored once for all
    return Cost(seconds, 59 * rows + 250 * placed + 200 * tail)


STAGE = Stage(job, cost, build=build, conclude=conclude)
