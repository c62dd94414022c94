"""Extraction of a large generated mirror, against the baseline and against bare bzip2."""

import bz2
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.mirrors import dump_of, wikis_of
from benchmarks.speed.generator import generate, xml_bytes
from benchmarks.speed.measure import CORES, measure

_BASELINE_WIKIS, _SINGLE_WIKI = ("frwiki", "ruwiki"), "enwiki"


def compare(real: Path, folder: Path) -> list[dict[str, str]]:
    wikis, runs = wikis_of(real), folder / "runs"
    small, large = (folder / f"mirror-{scale}x-{len(wikis)}" for scale in (1, 10))
    generate(real, small, 1, len(wikis))
    generate(real, large, 10, len(wikis))
    files = [Path(dump_of(large, wiki).pages[0].location) for wiki in wikis]
    xml = sum(xml_bytes(large, wiki) for wiki in wikis)

    # Half before and half after, since bzip2's speed drifts on a shared machine.
    bare_seconds = _bare_seconds(files[0::2])
    extract = ["secalign", "extract", "--dumps", large, "--wikis"]
    speed = xml / measure(*extract, ",".join(wikis), "--workdir", runs / "all").seconds
    bare_speed = xml / (bare_seconds + _bare_seconds(files[1::2]))

    part = ["extract", "--wikis", ",".join(_BASELINE_WIKIS)]
    plain = measure("benchmarks.speed.baseline", small, runs / "baseline", *part)
    plain_speed = sum(xml_bytes(small, wiki) for wiki in _BASELINE_WIKIS) / plain.stages["extract"]
    one = measure(*extract, _SINGLE_WIKI, "--workdir", runs / "one")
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
            f"One stream of {xml_bytes(large, _SINGLE_WIKI) / 1e9:.1f} GB of XML",
            f"{np.mean(one.busy):.0%} of {CORES} cores busy",
        ),
    ]


def _row(work: str, ours: str, other: str = "", ratio: str = "") -> dict[str, str]:
    return {"Work": work, "secalign": ours, "Baseline": other, "Ratio": ratio}


def _bare_seconds(files: list[Path]) -> float:
    """For libbzip2 on every core, as if the files divided evenly among them."""
    with ProcessPoolExecutor(CORES) as pool:
        return sum(pool.map(_decompress, files)) / CORES


def _decompress(path: Path) -> float:
    started = time.monotonic()
    with bz2.open(path) as file:
        while file.read(2**20):
            pass
    return time.monotonic() - started
