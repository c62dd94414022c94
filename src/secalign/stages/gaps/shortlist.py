"""Which articles a list of gaps looks at: those that a user names, or the most promising."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from secalign.arrays import is_among
from secalign.store.extraction import Extraction
from secalign.store.tables import ARTICLES, STUBS
from secalign.wikitext.links import pasted_article

COMPARED_ARTICLES = 10_000  # unless they are named; this bounds the time and the memory
SOURCES_PER_ARTICLE, _USUAL_SOURCES = 2, 3
LEAST_PROSE, HALF_SUBSTANCE = 500, 2_000  # bytes

_ITEM = re.compile(r"[Qq](\d{1,12})")
_WRAPPED = re.compile(r"(?:[*#•-]+ *)?\[\[:?([^\]|#]+).*|[*•] +(.+)")


def usual_sources(
    extractions: Mapping[str, Extraction], hubs: Sequence[str], target: str
) -> list[str]:
    """Those that its editors are likeliest to read: the hubs that have most of its articles."""
    items = extractions[target].items()
    shared = {hub: int(is_among(items, extractions[hub].items()).sum()) for hub in hubs}
    most = max([1, *shared.values()])
    # Between hubs that have about as many, their own order decides.
    return sorted(hubs, key=lambda hub: -round(5 * shared[hub] / most))[:_USUAL_SOURCES]


def chosen_articles(
    extractions: Mapping[str, Extraction],
    sources: Sequence[str],
    target: str,
    named: Sequence[int] | None,
) -> tuple[dict[int, list[str]], dict[int, int]]:
    """For each item, the sources with most prose on it; and how many other wikis have it."""
    items = extractions[target].items()
    items = items if named is None else np.intersect1d(items, named)
    siblings = np.zeros(len(items), int)
    for wiki in extractions.keys() - {target}:
        siblings += is_among(items, extractions[wiki].items())
    # The richest few so far, for each item: bytes of prose, with the source's number below them.
    best = np.zeros((len(items), 0), np.int64)
    for number, wiki in enumerate(sources):
        best = np.c_[best, extractions[wiki].prose(items).astype(np.int64) << 16 | number]
        best = -np.sort(-best, axis=1)[:, :SOURCES_PER_ARTICLE]
    prose = best[:, 0] >> 16
    order = np.argsort(-prose / (prose + 5 * HALF_SUBSTANCE) * siblings**0.5, kind="stable")
    order = np.sort(order[: COMPARED_ARTICLES if named is None else None])
    richest = {
        item: [sources[key & 0xFFFF] for key in keys if key >> 16 >= LEAST_PROSE]
        for item, keys in zip(items[order].tolist(), best[order].tolist(), strict=True)
    }
    return richest, dict(zip(richest, siblings[order].tolist(), strict=True))


def named_items(lines: Sequence[str], extractions: Sequence[Extraction]) -> list[int | None]:
    """For each line, the item that it names: by itself, or by a title in the first wiki with it."""
    readings = [list(dict.fromkeys(_readings(line))) for line in lines]
    wanted = pc.utf8_lower(
        pa.array(sorted({text for some in readings for text in some}), pa.string())
    )
    exact: dict[str, int] = {}
    for extraction in extractions:
        for table in (ARTICLES, STUBS):
            for batch in table.batches(extraction.path, "title", "item"):
                found = batch.filter(pc.is_in(pc.utf8_lower(batch["title"]), wanted))
                exact = dict(zip(*found.to_pydict().values(), strict=True)) | exact
    loose = {title.lower(): item for title, item in exact.items()}

    def item(text: str) -> int | None:
        number = _ITEM.fullmatch(text)
        return exact.get(text) or (int(number[1]) if number else loose.get(text.lower()))

    return [next(filter(None, map(item, some)), None) for some in readings]


def _readings(line: str) -> Iterator[str]:
    """The line as it is, as a link or an address, and as a row of a table."""
    rows = (next(csv.reader([line[:10_000]], delimiter=separator)) for separator in "\t;,")
    cells = [cell for row in rows for cell in row if len(row) == 1 or not cell.isdigit()]
    for text in map(str.strip, (line, *cells)):
        if wrapped := _WRAPPED.fullmatch(text):
            text = wrapped[wrapped.lastindex or 0]
        yield pasted_article(text)
