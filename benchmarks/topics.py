"""Cluster generated wikis of the projected sizes, and rewrite that table in docs/topics.md.

Their scores are invented: a title's subject is drawn by Zipf's law, a link joins two titles of one
subject, and every title also has weaker links to other subjects, as near misses do.
"""

import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.report import Report
from benchmarks.speed.projection import CORES, DUMP_BYTES
from secalign.arrays import Columns, look_up
from secalign.release.topic_file import TopicFile
from secalign.release.topic_verdicts import lay_over_topics
from secalign.release.topic_writer import assemble
from secalign.runtime.settings import load_settings
from secalign.stages.stage import Size
from secalign.stages.topics import joined_in
from secalign.stages.topics.cluster_jobs import cluster_hubs, join_wiki
from secalign.store.artifact import Artifact
from secalign.store.npy import read_arrays, write_arrays
from secalign.store.tables import ARTICLES, HEADINGS, OUTLINES, SCORES, VOCABULARY
from secalign.store.vocabulary import OutlinedWiki
from secalign.store.wiki import Embedding

HUBS, SUBJECTS, SECTIONS_PER_ARTICLE, NEAR_MISSES = 8, 400_000, 4, 2
SIZES = [Size.of_dump(int(size), load_settings()) for size in DUMP_BYTES]


@dataclass
class Generated(OutlinedWiki):
    @cached_property
    def placement(self) -> Columns:
        return read_arrays(self.extraction)


def subjects_of(number: int) -> np.ndarray:
    """Of each title, the commonest first. A twentieth are synonyms of another."""
    rng, count = np.random.default_rng(number), SIZES[number].titles
    own = np.sort(np.argsort(np.arange(1, SUBJECTS + 1) * rng.exponential(size=SUBJECTS))[:count])
    return np.where(rng.random(count) < 0.05, np.roll(own, 1), own)


def wiki_in(root: Path, number: int) -> Generated:
    def generated(n: int, hubs: tuple[Generated, ...] = ()) -> Generated:
        folder = root / f"w{n}"
        return Generated(folder.name, folder, Embedding(folder, folder), SIZES[n].titles, hubs=hubs)

    return generated(number, tuple(map(generated, range(HUBS))))


def generate(root: Path, number: int) -> None:
    rng, (sections, titles, *_) = np.random.default_rng(number), SIZES[number]
    items = 1 + np.arange(sections // SECTIONS_PER_ARTICLE)
    rows = (titles ** rng.random(len(items) * SECTIONS_PER_ARTICLE, np.float32)).astype(
        np.int32
    ) - 1
    ids, uses = np.arange(titles), 1 + np.bincount(rows, minlength=titles)
    with Artifact(root / f"w{number}").build(root) as draft:
        named = {
            "title": [f"Title number {n}" for n in ids],
            "count": uses,
            "uses": uses,
            "level": 2 + 0 * ids,
        }
        shares = dict.fromkeys(("at_top", "place"), rng.random(titles, np.float32))
        VOCABULARY.write(draft.path, named | shares | {"main_spelling": ids, "heading": ids})
        ARTICLES.write(
            draft.path, {"item": items, "title": np.char.add("An article on ", items.astype("U8"))}
        )
        pq.write_table(pa.table({"title": named["title"]}), HEADINGS.path(draft.path))
        depth = (np.arange(len(rows)) % SECTIONS_PER_ARTICLE == 1).astype(np.int8)
        nested = {
            "depth": depth,
            "parent": depth.astype(np.int16) - 1,
            "level": depth + 2,
            "prose": rows % 400,
        }
        outlines = pa.table(
            {"item": np.repeat(items, SECTIONS_PER_ARTICLE), "title": rows} | nested
        )
        pq.write_table(outlines, OUTLINES.path(draft.path), row_group_size=2**16)
        subjects = subjects_of(number)
        placed = {
            "article_item": items,
            "article_start": (SECTIONS_PER_ARTICLE * (items - 1)).astype(np.uint32),
            "article_count": np.full(len(items), SECTIONS_PER_ARTICLE, np.uint8),
            "row_title": rows,
            "item": (subjects + 1) * (rng.random(titles) < 0.25),
            "numerals": 0 * ids,
            "foreign_spelling": 0 * ids,
            "foreign_words": 0 * ids,
            "left": np.zeros(1),
            "own": rng.standard_normal((titles, 128), np.float32).astype(np.float16),
            "prose": shares["place"],
        }
        write_arrays(draft.path, placed)


def write_scores(root: Path, source: int, target: int) -> Path:
    rng, ours, theirs = (
        np.random.default_rng([source, target]),
        subjects_of(source),
        subjects_of(target),
    )
    order, folder = np.argsort(theirs, kind="stable"), root / f"w{source}-w{target}"
    right = look_up(theirs[order], order, ours, -1)
    sources = np.r_[np.flatnonzero(right >= 0), np.tile(np.arange(len(ours)), NEAR_MISSES)]
    misses = rng.integers(len(theirs), size=NEAR_MISSES * len(ours))
    probability = np.r_[rng.beta(5, 1.5, (right >= 0).sum()), rng.beta(1, 4, len(misses))]
    rows = {
        "source": sources,
        "target": np.r_[right[right >= 0], misses],
        "probability": probability.astype(np.float32),
        "rank": (2 - (np.arange(len(sources)) < (right >= 0).sum())).astype(np.int8),
    }
    folder.mkdir(exist_ok=True)
    pq.write_table(pa.table(rows), SCORES.path(folder), compression="zstd")
    return folder


def both_ways(root: Path, pairs: Any) -> dict[tuple[str, str], Path]:
    return {
        (f"w{a}", f"w{b}"): write_scores(root, a, b)
        for pair in pairs
        for a, b in (pair, pair[::-1])
    }


def write_file(path: Path, members: dict[str, Artifact]) -> None:
    assemble(
        path, {wiki: joined_in(one, "2026-11") for wiki, one in members.items()}, {}, None, False
    )
    with TopicFile(path, "rw") as topics:
        lay_over_topics(topics, [])


def _timed(work: Callable[..., Any], *given: Any) -> tuple[float, float]:
    started = time.process_time()
    work(*given)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def alone(work: Callable[..., Any], *given: Any) -> tuple[float, float]:
    """Its core-seconds and its peak in GB, in a process of its own."""
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(_timed, work, *given).result()


def measure(root: Path, numbers: list[int]) -> Iterator[dict[str, str]]:
    for number in numbers:
        alone(generate, root, number)
    hubs, clusters = [wiki_in(root, hub) for hub in range(HUBS)], Artifact(root / "clusters")
    scores = both_ways(root, list(combinations(range(HUBS), 2)))
    steps = {"Cluster the hubs": [alone(cluster_hubs, hubs, scores, clusters, root)]}
    joined, steps["Join each wiki"] = {}, []
    for number in numbers:
        scores |= both_ways(root, [(number, hub) for hub in range(HUBS) if number >= HUBS])
        joined[f"w{number}"] = output = Artifact(root / f"members{number}")
        steps["Join each wiki"].append(
            alone(join_wiki, wiki_in(root, number), scores, clusters.path, output, root)
        )
        click.echo(f"Joined wiki {number + 1} of {len(SIZES)}", err=True)
    steps["Write the file"] = [alone(write_file, root / "topics.sqlite", joined)]
    for name, runs in steps.items():
        seconds, peaks = np.array(runs).T
        if len(runs) > 1:
            seconds = np.interp(range(len(SIZES)), numbers, seconds)
        elif name != "Cluster the hubs":
            seconds *= sum(size.titles for size in SIZES) / sum(SIZES[n].titles for n in numbers)
        waited = max(seconds.sum() / CORES, seconds.max())
        yield {
            "Step": name,
            "Core-seconds": f"{seconds.sum():.0f}",
            f"Minutes on {CORES} cores": f"{waited / 60:.1f}",
            "Largest process": f"{peaks.max():.2f} GB",
        }


@click.command()
@click.option("--every", default=8, help="Of the wikis after the hubs, run every nth. [8]")
def main(every: int) -> None:
    numbers = sorted({*range(HUBS), *range(HUBS, len(SIZES), every), len(SIZES) - 1})
    with TemporaryDirectory() as folder:
        Report(Path("docs/topics.md")).table("cost", list(measure(Path(folder), numbers)))


if __name__ == "__main__":
    main()
