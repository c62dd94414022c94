"""Extraction and phase 2 on generated mirrors, with random vectors in place of the encoder's."""

import bz2
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.mirrors import dump_of, wikis_of
from benchmarks.speed import agreement, baseline
from benchmarks.speed.generator import generate, xml_bytes
from benchmarks.speed.measure import CORES, Measured, measure
from secalign.methods.extended.spaces import unit_rows
from secalign.settings import load_settings
from secalign.stages import embed
from secalign.stages.context import open_context
from secalign.stages.embed.vectors import VectorStore

MEMORY_GB = 8
_BASELINE = "benchmarks.speed.baseline"
_TIMED_WIKIS, _SINGLE_WIKI = ("enwiki", "ruwiki"), "jawiki"

Rows = list[dict[str, Any]]


class Run(NamedTuple):
    dumps: Path
    work: Path
    extraction: Measured
    rest: Measured

    @property
    def seconds(self) -> float:
        return self.extraction.seconds + self.rest.seconds


def run(real: Path, folder: Path, scale: int, wikis: int) -> Run:
    dumps, work = folder / f"mirror-{scale}x-{wikis}", folder / f"runs/{scale}x-{wikis}"
    generate(real, dumps, scale, wikis)
    common = ["--wikis", ",".join(wikis_of(dumps)), "--workdir", work, "--memory-gb", MEMORY_GB]
    extraction = measure("secalign", "extract", *common, "--dumps", dumps)
    invent_vectors(work)
    rest = measure("secalign", "export", *common, "--method", "published", "--out", work / "out")
    return Run(dumps, work, extraction, rest)


def invent_vectors(work: Path) -> None:
    titles = sorted(set(agreement.title_counts(work)["title"]))
    vectors = np.random.default_rng(0).standard_normal((len(titles) + 1, 768), np.float32)
    with (
        open_context(load_settings(workdir=work)) as context,
        VectorStore(embed.store_path(context)) as store,
    ):
        store.add([*titles, embed.PROBE], unit_rows(vectors))


def growth(runs: dict[str, Run]) -> Rows:
    first = next(iter(runs.values()))
    return [
        {
            "Mirror": name,
            "Titles": f"{agreement.counted(found.work, 'extract')['titles']:,}",
            "Section pairs": f"{2 * agreement.counted(found.work, 'features')['section pairs']:,}",
            "Time": f"{found.seconds:.0f} s",
            "Ratio": f"{found.seconds / first.seconds:.1f}",
            "Peak memory": f"{max(found.extraction.peak_gb, found.rest.peak_gb):.1f} GB",
        }
        for name, found in runs.items()
    ]


def extraction(small: Run, large: Run) -> Rows:
    """The baseline and bare bzip2 are timed on the small mirror, and Spark's start is left out."""
    files = [Path(dump_of(small.dumps, wiki).pages[0].location) for wiki in _TIMED_WIKIS]
    bare = list(map(_bare_bzip2_speed, files))
    part = sum(xml_bytes(small.dumps, wiki) for wiki in _TIMED_WIKIS)
    folder = small.work / "baseline"
    plain = measure(_BASELINE, small.dumps, folder, "extract", "--wikis", ",".join(_TIMED_WIKIS))
    xml = sum(xml_bytes(large.dumps, wiki) for wiki in wikis_of(large.dumps))
    speed, plain_speed = xml / large.extraction.seconds, part / plain.stages["extract"]
    bare_speed = statistics.harmonic_mean(bare)
    places = ["--dumps", large.dumps, "--workdir", large.work / "one"]
    one = measure("secalign", "extract", "--wikis", _SINGLE_WIKI, *places)
    return [
        _row(
            f"Extraction of {xml / 1e9:.1f} GB of XML",
            f"{speed / 1e6:.1f} MB/s",
            f"{plain_speed / 1e6:.2f} MB/s",
            f"{speed / plain_speed:.1f} times as fast",
        ),
        _row(
            "The same, against bare bzip2",
            f"{speed / 1e6:.1f} MB/s",
            f"{bare_speed / 1e6:.1f} MB/s",
            f"{bare_speed / speed:.2f} times as long",
        ),
        _row(
            f"One stream of {xml_bytes(large.dumps, _SINGLE_WIKI) / 1e6:.0f} MB of XML",
            f"{np.mean(one.busy):.0%} of {CORES} cores busy",
        ),
    ]


def phase_two(large: Run) -> Rows:
    """Both read our phase 1. The baseline does every eighth target, less Spark's start."""
    folder, targets = large.work / "baseline", wikis_of(large.dumps)[2::8]
    counts = agreement.title_counts(large.work)
    for name, table in (("counts", counts), ("sections", agreement.sections(large.work))):
        (folder / name).mkdir(parents=True)
        pq.write_to_dataset(
            pa.Table.from_pandas(table, preserve_index=False),
            folder / name,
            max_rows_per_file=10**5,
            row_group_size=10**5,
        )
    titles = sorted(set(counts["title"]))
    baseline.save_vectors(folder, titles, agreement.vectors(large.work, titles))
    plain = measure(_BASELINE, large.dumps, folder, "features", "--targets", ",".join(targets))
    agreement.require_same_features(large.work, folder, targets)

    paired = pq.read_table(folder / "features", columns=["count"])["count"].to_numpy().sum()
    plain_speed = paired / plain.stages["features"]
    pairs = 2 * agreement.counted(large.work, "features")["section pairs"]
    speed = pairs / large.rest.stages["features"]
    return [
        _row(
            "Phase 2, section pairs a second",
            f"{speed:,.0f}",
            f"{plain_speed:,.0f}",
            f"{speed / plain_speed:.1f} times as fast",
        )
    ]


def _row(work: str, ours: str, other: str = "", ratio: str = "") -> dict[str, str]:
    return {"Work": work, "secalign": ours, "Baseline": other, "Ratio": ratio}


def _bare_bzip2_speed(path: Path) -> float:
    """Bytes of XML a second, with libbzip2 reading this file on every core at once."""
    with ProcessPoolExecutor(CORES) as pool:
        return sum(pool.map(_decompress, [path] * CORES))


def _decompress(path: Path) -> float:
    started = time.monotonic()
    with bz2.open(path) as file:
        size = sum(map(len, iter(lambda: file.read(2**20), b"")))
    return size / (time.monotonic() - started)
