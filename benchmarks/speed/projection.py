"""`secalign plan`'s arithmetic, applied to assumed sizes of the 205 default wikis."""

from collections import Counter
from itertools import combinations, permutations
from typing import Any

import numpy as np
from secalign.workflow import costs

from secalign.runtime.settings import Settings, load_settings
from secalign.store.disk import format_bytes

CORES = 32
ENWIKI_BYTES = 46.6e9  # its export of October 2026
# Assumed: 29 more large wikis, and 175 others, each evenly spread on a log scale.
DUMP_BYTES = [ENWIKI_BYTES, *np.geomspace(12e9, 1e9, 29), *np.geomspace(1e9, 3e6, 175)]


def work_for(settings: Settings) -> costs.Work:
    sizes = [costs.Size.of_dump(size, settings) for size in DUMP_BYTES]
    work = Counter(
        {"dump bytes": int(sum(DUMP_BYTES)), "titles to embed": sum(s.titles for s in sizes)}
    )
    for pair in combinations(sizes, 2):
        work.update(costs.pair_work(*pair, settings))
    for pair in permutations(sizes, 2):
        work.update(costs.score_work(*pair, settings) + costs.export_work(*pair, settings))
    return work


def arithmetic() -> list[dict[str, Any]]:
    work = work_for(load_settings())
    rows = [
        {"Work": f"{rate.stage}: {unit}", "Amount": f"{work[unit]:.2g}"}
        | {"Core-seconds each": f"{rate.core_seconds:.2g}"}
        | _cost(Counter({unit: work[unit]}))
        for unit, rate in costs.RATES.items()
    ]
    alternatives: dict[str, dict[str, Any]] = {
        "**All, by default**": {},
        "All, with `--max-titles 20000`": {"max_titles": 20_000},
        "All, with `--method published`": {"method": "published"},
    }
    return rows + [
        {"Work": name} | _cost(work_for(load_settings(**given)))
        for name, given in alternatives.items()
    ]


def _cost(work: costs.Work) -> dict[str, str]:
    stages = {rate.stage for rate in costs.RATES.values()}
    core_seconds, disk_bytes = np.sum([costs.totals(work, stage) for stage in stages], axis=0)
    return {
        f"Hours on {CORES} cores": f"{core_seconds / 3600 / CORES:.1f}",
        "Disk": format_bytes(disk_bytes),
    }
