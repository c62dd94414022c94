"""Growth and phase 2 on generated mirrors, with random vectors in place of the encoder's."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.mirrors import wikis_of
from benchmarks.speed import agreement, baseline
from benchmarks.speed.generator import generate
from benchmarks.speed.measure import Measured, measure
from secalign.methods.extended.spaces import unit_rows
from secalign.runtime import encoder
from secalign.runtime.context import open_context
from secalign.runtime.settings import load_settings
from secalign.store.vectors import PROBE, VectorStore

MEMORY_GB = 8
_BASELINE = "benchmarks.speed.baseline"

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
        VectorStore(encoder.store_path(context)) as store,
    ):
        store.add([*titles, PROBE], unit_rows(vectors))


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
        {
            "Work": "Phase 2 at 10×, section pairs a second",
            "secalign": f"{speed:,.0f}",
            "Baseline": f"{plain_speed:,.0f}",
            "Ratio": f"{speed / plain_speed:.1f} times as fast",
        }
    ]
