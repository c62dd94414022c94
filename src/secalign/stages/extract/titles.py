"""A wiki's distinct section titles, with the spellings of one title tied together."""

from collections.abc import Callable, Iterable
from typing import Any

import pyarrow as pa

from secalign.wikitext.spelling import fold

_CHINESE = {"ganwiki", "wuuwiki", "zh_classicalwiki", "zh_yuewiki", "zhwiki"}
_TONE_MARKS_MATTER = {"cdowiki", "hakwiki", "viwiki", "zh_min_nanwiki"}
_SUMMED = ("count", "place", "bulk")


def tally_titles(wiki: str, uses: Iterable[pa.Table]) -> dict[str, Any]:
    """The columns of TITLES, from tables with a row per use of a title."""
    totals = _add_up(pa.concat_tables(map(_add_up, uses)))
    totals = totals.sort_by([("count", "descending"), ("title", "ascending")])
    key = _spelling_key(wiki)
    first_with_key: dict[str, int] = {}
    counts = totals["count"].to_numpy()
    return {
        "title": totals["title"],
        "count": counts,
        "main_spelling": [
            first_with_key.setdefault(key(title), number)
            for number, title in enumerate(totals["title"].to_pylist())
        ],
        "place": (totals["place"].to_numpy() / counts).astype("float32"),
        "bulk": (totals["bulk"].to_numpy() / counts).astype("float32"),
    }


def _add_up(table: pa.Table) -> pa.Table:
    sums = table.group_by("title", use_threads=False).aggregate([(c, "sum") for c in _SUMMED])
    return sums.rename_columns({f"{name}_sum": name for name in _SUMMED})


def _spelling_key(wiki: str) -> Callable[[str], str]:
    if wiki in _CHINESE:
        from opencc import OpenCC

        simplify = OpenCC("t2s").convert
        return lambda title: fold(simplify(title))
    return str.casefold if wiki in _TONE_MARKS_MATTER else fold
