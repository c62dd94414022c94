"""The score stage: each source title's best targets in one direction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, is_first, rank_within, starts_of, take
from secalign.learning.model import Model
from secalign.learning.probability.confidence import Wanted
from secalign.learning.registry.versions import check_encoder
from secalign.release.schema import CONFIDENT, DRIVER_STEP, IN_TAIL, UNTRANSLATED
from secalign.runtime.direction import Direction
from secalign.stages import embed
from secalign.stages.directions import direction, expected_candidates, expected_rows, expected_tail
from secalign.stages.stage import Cost, Failures, Job, Recipe, Run, Stage, on_spark, once_per_run
from secalign.store.artifact import Artifact
from secalign.store.tables import SCORES
from secalign.store.vocabulary import OutlinedWiki
from secalign.store.wiki import Wiki

VERSION = 1  # and more for a method with a floor
_RARE_FLOORS = 4  # times the floor
_SMALL_WIKI, _OPEN_TITLES = 15_000, 60_000
_ALIKE, _PAIRS_AT_ONCE = 0.7, 300_000
IF_BARRED = 0.5  # at most, so that it is never confident
_COPIED = ("source", "target", "count", "similarity", "oldest_item", "newest_item")


def recipe(run: Run, source: str, target: str) -> Recipe:
    inputs = {
        "features": direction(run, source, target).key,
        "model": run.require_model().scores_key,
    }
    if run.graph.has(run, "place"):
        inputs |= {wiki: run.artifact("place", wiki).key for wiki in (source, target)}
        if embed.is_limited(run, source) or embed.is_limited(run, target):
            inputs["tail"] = run.require_model().tail_key
    settings: dict[str, object] = {"top": run.settings.top}
    if run.method.has_floor:
        settings["floor"] = run.settings.floor
    return Recipe(
        VERSION + 2 * run.method.has_floor, settings, inputs=inputs, covers=("place", "features")
    )


def job(run: Run, source: str, target: str) -> Job:
    return Job(f"{source}-{target}", run.artifact("score", source, target))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    """One task for both directions of a pair, which share their statistics."""
    model, scratch = run.require_model(), run.context.scratch
    check_encoder(run.context, model)  # it may have been unknown until now
    by_pair: dict[tuple[str, str], dict[str, Artifact]] = defaultdict(dict)
    for one in jobs:
        assert isinstance(one.output, Artifact)
        source, target = one.name.split("-")
        by_pair[min(source, target), max(source, target)][source] = one.output
    tasks = []
    for wikis, outputs in by_pair.items():
        way = direction(run, *wikis)
        make = partial(_score_pair, way, outputs, shared_model(run), scratch)
        tasks.append(
            Job(str(way), next(iter(outputs.values())), make, cost(run, *wikis).core_seconds)
        )
    failed = on_spark(run, tasks)
    pairs = {one.name: "-".join(sorted(one.name.split("-"))) for one in jobs}
    return {name: failed[pair] for name, pair in pairs.items() if pair in failed}


@once_per_run
def shared_model(run: Run) -> Path:
    """A cluster's workers are sure to see the work directory, but not the model's own folder."""
    folder = run.context.scratch / f"model-{run.require_model().key}"
    run.require_model().copy_to(folder)
    return folder


def _score_pair(way: Direction, outputs: dict[str, Artifact], model: Path, scratch: Path) -> None:
    wikis = [_kept_open(wiki, scratch) for wiki in way.wikis()]
    statistics = way.statistics(*wikis)
    for source, target in (wikis, wikis[::-1]):
        if output := outputs.get(source.name):
            with output.build(scratch) as draft, SCORES.writer(draft.path) as writer:
                counts, settings = Counter[str](), output.recipe["settings"]
                for only in _batches(
                    statistics["first" if source.name < target.name else "second"]
                ):
                    if only is not None:
                        for wiki in wikis:
                            wiki.release_pages()
                    candidates = way.method.candidates(statistics, source, target, only)
                    best = best_rows(_load(model), candidates, source, target, **settings)
                    writer.write_table(SCORES.build(best))
                    counts.update(candidates=len(candidates["source"]), rows=len(best["rank"]))
                    counts.update(sources=int((best["rank"] == 1).sum()))
                    del candidates
                draft.counts = dict(counts)


def _batches(sources: np.ndarray) -> list[np.ndarray] | list[None]:
    """Of source ids, so that no more than so many candidates have their features at once."""
    if len(sources) <= _PAIRS_AT_ONCE:
        return [None]
    batch = starts_of(np.bincount(sources)) // _PAIRS_AT_ONCE
    return np.split(np.arange(len(batch)), np.flatnonzero(is_first(batch))[1:])


_open_wikis: dict[tuple[Path, str], Wiki] = {}


def _kept_open(wiki: Wiki, scratch: Path) -> Wiki:
    """A small wiki takes as long to open as to score, so a worker keeps a run's last few."""
    if wiki.title_count > _SMALL_WIKI or wiki.embedding.of_tail:
        return wiki
    key = scratch, str([wiki.embedding.folder, *wiki.artifacts.values()])
    _open_wikis[key] = _open_wikis.pop(key, wiki)
    while sum(500 + one.title_count for one in _open_wikis.values()) > _OPEN_TITLES:
        del _open_wikis[next(iter(_open_wikis))]
    return _open_wikis[key]


def best_rows(
    model: Model, candidates: Columns, source: Wiki, target: Wiki, top: int, floor: float = 0
) -> Columns:
    method = model.method
    matrix = method.matrix(candidates, source, target, model.features)
    told = {"doubts": np.zeros(len(matrix), np.int8), "owner": np.full(len(matrix), -1)}
    told["is_barred"] = np.zeros(len(matrix), bool)

    def read(names: Sequence[str], rows: np.ndarray) -> np.ndarray:
        if not method.lacks_evidence(candidates, names):
            return method.matrix(candidates, source, target, names).T[:, rows].T
        some = take(candidates, rows)
        if method.doubting:
            some = some | method.doubting.evidence(some, source, target)
            for name, column in method.doubting.reasons(some).items():
                told[name][rows] = column
        return method.matrix(some, source, target, names)

    scores = method.in_precedence(model.scores(matrix), candidates["source"], read)
    for_later = np.full(len(matrix), floor)
    if isinstance(source, OutlinedWiki):  # nobody reads the far runners-up of the rarest titles
        for_later[~source.is_recurrent(candidates["source"])] *= _RARE_FLOORS
    probability = model.probabilities(scores, candidates["source"], read, Wanted(top, for_later))
    is_foreign = np.zeros(len(matrix), bool)
    if method.doubting:
        assert isinstance(target, OutlinedWiki)
        is_foreign = method.doubting.untranslated(target.placement)[candidates["target"]]
    is_barred = is_foreign | told["is_barred"]
    probability = np.where(is_barred, np.minimum(probability, IF_BARRED), probability)
    kept = np.flatnonzero(probability >= floor)
    # Ids follow frequency, so a tie goes to the target that is used more.
    order = -probability[kept], -scores[kept], candidates["target"][kept]
    ranks = rank_within(candidates["source"][kept], *order)
    is_read = (ranks <= top) & ((ranks == 1) | (probability[kept] >= for_later[kept]))
    best, ranks = kept[is_read], ranks[is_read]
    drivers = np.clip(np.round(model.drivers(matrix[best]) / DRIVER_STEP), -127, 127).astype(
        np.int8
    )
    packed = pa.Array.from_buffers(
        pa.binary(drivers.shape[1]), len(best), [None, pa.py_buffer(drivers)]
    )
    rows = take({name: candidates[name] for name in _COPIED}, best) | {
        "rank": ranks,
        "probability": probability[best],
        "link_overlap": candidates["link_mean"][best],
        "drivers": packed.cast(pa.binary()),
    }
    nowhere = dict.fromkeys(("first_via", "second_via"), np.full(len(best), -1))
    rows |= method.via(rows, source, target) if method.via else nowhere
    # Only where a reader would wonder: a first answer, or one that looks alike.
    is_told = ((ranks == 1) | (rows["similarity"] > _ALIKE)) & (rows["probability"] <= CONFIDENT)
    rows["doubts"] = told["doubts"][best] * is_told
    rows["owner"] = np.where(is_told, told["owner"][best], -1)
    rows["doubts"] |= is_foreign[best] * np.int8(UNTRANSLATED)  # exports go by it
    if "in_tail" in candidates:
        rows["doubts"] |= (candidates["in_tail"][best] > 0) * np.int8(IN_TAIL)
    return rows


@lru_cache(maxsize=1)
def _load(folder: Path) -> Model:
    return Model(folder, folder.name)


def cost(run: Run, source: str, target: str) -> Cost:
    rows = expected_rows(run, source, target)
    # Without a features stage, a candidate is also found and measured here.
    each = 3e-6 if run.method.pairwise.table else 7e-6
    seconds = 0.01 + each * expected_candidates(run, source, target) + 3e-6 * rows
    seconds += 1.1e-4 * expected_tail(run, source, target) + 1e-6 * run.size(source).tail
    return Cost(seconds, 8000 + 15 * rows, task_seconds=2 * seconds)  # a task scores both ways


STAGE = Stage(job, cost, recipe, build=build)
