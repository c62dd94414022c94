"""`secalign plan`'s arithmetic, applied to assumed sizes of the 205 default wikis."""

from operator import mul
from pathlib import Path
from typing import Any

import numpy as np

from secalign.methods.hub.choice import possible_hubs
from secalign.pipeline.graph import TableGraph, stages_of, units
from secalign.runtime.context import Context, open_context
from secalign.runtime.selection import HubPlan, Selection
from secalign.runtime.settings import load_settings
from secalign.stages.directions import expected_rows
from secalign.stages.stage import Cost, Run, Size
from secalign.store.disk import format_bytes
from secalign.wikimedia.wikis import wikis_in

CORES = 32
BZIP2_SECONDS_PER_BYTE = 1.2e-7  # on one core, from `cold`
# By whether the pair is stored, from `benchmarks.release`.
CONVERSION_SECONDS_PER_ROW = {True: 4.6e-6, False: 6.1e-6}
ENWIKI_BYTES = 46.6e9  # its export of October 2026
# Assumed: 29 more large wikis, and 175 others, each evenly spread on a log scale.
DUMP_BYTES = [ENWIKI_BYTES, *np.geomspace(12e9, 1e9, 29), *np.geomspace(1e9, 3e6, 175)]
_FIRST = [f"{code}wiki" for code in "en de fr es ru ja it pl".split()]
WIKIS = list(dict.fromkeys([*_FIRST, *wikis_in("large"), *wikis_in("default")]))


class _Assumed(Run):
    @property
    def wikis(self) -> list[str]:
        return WIKIS

    def size(self, wiki: str) -> Size:
        if wiki not in self.memo:
            self.memo[wiki] = Size.of_dump(int(DUMP_BYTES[WIKIS.index(wiki)]), self.settings)
        return self.memo[wiki]


def _assumed(context: Context) -> Run:
    hubs = HubPlan(possible_hubs(WIKIS))
    return _Assumed(context, Selection(WIKIS, WIKIS), TableGraph(), hub_plan=hubs)


def _costs(workdir: Path, **given: Any) -> dict[str, Cost]:
    with open_context(load_settings(workdir=workdir, **given)) as context:
        run = _assumed(context)
        return {
            entry.name: Cost.of_all([entry.load().cost(run, *u) for u in units(run, entry)])
            for entry in stages_of(run, None)[1:]
        }


def export_bytes(workdir: Path, pairs: str) -> float:
    return _costs(workdir, pairs=pairs)["export"].disk_bytes


def _conversion(workdir: Path, pairs: str) -> Cost:
    """Of every pair into one file, which one core writes."""
    with open_context(load_settings(workdir=workdir, pairs=pairs)) as context:
        run = _assumed(context)
        stored = set(run.directions)
        each = (CONVERSION_SECONDS_PER_ROW[way in stored] for way in run.served_directions)
        rows = (expected_rows(run, *way) for way in run.served_directions)
        return Cost(waiting_seconds=sum(map(mul, each, rows)))


def _told(cost: Cost) -> str:
    hours = cost.seconds(CORES) / 3600
    return f"{hours:.1f} h" + f", {format_bytes(cost.disk_bytes)}" * bool(cost.disk_bytes)


def arithmetic(workdir: Path) -> list[dict[str, Any]]:
    columns = {pairs: _costs(workdir, pairs=pairs) for pairs in ("hubs", "all")}
    for pairs, costs in columns.items():
        costs["**All stages**"] = Cost(
            disk_bytes=sum(one.disk_bytes for one in costs.values()),
            waiting_seconds=sum(one.seconds(CORES) for one in costs.values()),
        )
        costs["Converting every pair, on one core"] = _conversion(workdir, pairs)
        costs["bzip2 alone"] = Cost(BZIP2_SECONDS_PER_BYTE * sum(DUMP_BYTES))
    return [
        {"Stage": name}
        | {f"`--pairs {pairs}`": _told(costs[name]) for pairs, costs in columns.items()}
        for name in columns["all"]
    ]
