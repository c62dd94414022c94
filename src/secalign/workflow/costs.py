"""What each stage costs, from rates that `benchmarks.speed` measures. See docs/performance.md."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from secalign.settings import Settings

# Of the sample of real articles: a compressed dump's sections, and how titles grow with those.
SECTIONS_PER_BYTE = 1e-3
TITLES_GROWTH = 0.9
SECTION_PAIRS_PER_SECTION = 3  # of the smaller of two wikis


class Rate(NamedTuple):
    stage: str
    core_seconds: float
    disk_bytes: float


RATES = {
    "dump bytes": Rate("extract", 4e-7, 0.1),
    "titles to embed": Rate("embed", 8e-3, 3700),
    "pairs of wikis": Rate("features", 0.02, 8000),
    "section pairs": Rate("features", 2e-6, 0),
    "title comparisons": Rate("features", 6e-8, 0),
    "candidates kept": Rate("features", 2.5e-6, 35),
    "directions": Rate("score", 0.01, 8000),
    "candidates scored": Rate("score", 3e-6, 0),
    "rows ranked": Rate("score", 3e-6, 15),
    "rows exported": Rate("export", 6e-6, 190),
}

Work = Counter[str]  # amounts of what RATES names


@dataclass(frozen=True)
class Size:
    sections: int
    titles: int  # those that take part

    @classmethod
    def of_dump(cls, compressed_bytes: float, settings: Settings) -> "Size":
        sections = int(compressed_bytes * SECTIONS_PER_BYTE)
        titles = int(sections**TITLES_GROWTH)
        return cls(sections, min(titles, settings.max_titles or titles))


def pair_work(first: Size, second: Size, settings: Settings) -> Work:
    work = Counter({"pairs of wikis": 1, "section pairs": _section_pairs(first, second)})
    work["candidates kept"] = _candidates(first, second, settings)
    if settings.method == "extended":
        work["candidates kept"] += _candidates(second, first, settings)
        work["title comparisons"] = sum(
            source.titles * min(target.titles, settings.pool_titles)
            for source, target in ((first, second), (second, first))
        )
    return work


def score_work(source: Size, target: Size, settings: Settings) -> Work:
    candidates, rows = _candidates(source, target, settings), _rows(source, target, settings)
    return Counter({"directions": 1, "candidates scored": candidates, "rows ranked": rows})


def export_work(source: Size, target: Size, settings: Settings) -> Work:
    return Counter({"rows exported": _rows(source, target, settings)})


def totals(work: Work, stage: str) -> tuple[float, float]:
    """A stage's core-seconds and bytes."""
    parts = [(amount, RATES[unit]) for unit, amount in work.items() if RATES[unit].stage == stage]
    return (
        sum(amount * rate.core_seconds for amount, rate in parts),
        sum(amount * rate.disk_bytes for amount, rate in parts),
    )


def _section_pairs(first: Size, second: Size) -> int:
    return SECTION_PAIRS_PER_SECTION * min(first.sections, second.sections)


def _candidates(source: Size, target: Size, settings: Settings) -> int:
    if settings.method == "extended":
        return source.titles * min(25, target.titles)
    return min(_section_pairs(source, target) // 2, source.titles * target.titles)


def _rows(source: Size, target: Size, settings: Settings) -> int:
    return min(source.titles * settings.top, _candidates(source, target, settings))
