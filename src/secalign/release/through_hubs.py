"""Answers for a pair that was not scored: what each hub calls a title, and the target that.

It is one join, for a single title as for all of a wiki's.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from xxhash import xxh3_64_intdigest

from secalign.arrays import Columns, add_up, expand, pair_key, rank_within, take
from secalign.release.curves import hub_terms, probability
from secalign.release.schema import UNTRANSLATED
from secalign.wikitext.numbers import all_numbers, exclude_each_other

LEAST, _MOST_ANSWERS = 0.1, 5
_ONWARDS = pa.schema(
    {
        "via": pa.uint64(),
        "target": pa.dictionary(pa.int32(), pa.string()),
        "probability": pa.float64(),
        "level": pa.int8(),
        "doubts": pa.int32(),
        "has_numbers": pa.bool_(),
    }
)

Row = Sequence[Any]  # as `Database.rows` gives it


class Firsts(NamedTuple):
    """Some titles' first answers in the hubs."""

    titles: np.ndarray
    has_numbers: np.ndarray
    legs: Columns  # `source`, as its place in `titles`; `via` and `probability`


def _via(hub: str, title: str) -> int:
    return xxh3_64_intdigest(f"{hub} {title}".encode())


def firsts(rows: Iterable[Row], ids: Mapping[str, int]) -> Firsts:
    """`ids` numbers the titles in order."""
    legs = [
        (ids[row[0]], _via(row[3], row[1]), row[4])
        for row in rows
        if row[5] == 1 and row[4] >= LEAST
    ]
    table = np.array(legs, [("source", np.int64), ("via", np.uint64), ("probability", float)])
    table.sort(order="via")  # searching in order stays in the processor's cache
    columns = {name: np.ascontiguousarray(table[name]) for name in ("source", "via", "probability")}
    has_numbers = np.array([bool(all_numbers(title)) for title in ids], bool)
    return Firsts(np.array(list(ids), object), has_numbers, columns)


def onwards(rows: Iterable[Row]) -> pa.RecordBatch:
    """From the hubs' answers into one wiki. Their other doubts are of the hub's own title."""
    legs = sorted(
        (_via(row[2], row[0]), row[1], row[4], row[6] or 0, row[8] & UNTRANSLATED)
        for row in rows
        if row[4] >= LEAST
    )
    columns = list(zip(*legs, strict=True)) or [()] * 5
    numbered = {title for title in set(columns[1]) if all_numbers(title)}
    return pa.record_batch([*columns, [title in numbered for title in columns[1]]], _ONWARDS)


def votes(first: Firsts, second: pa.RecordBatch) -> Columns:
    """For each `source` and a `row` of `second` that has its target: the terms of the curve."""
    via = second["via"].to_numpy()
    low, high = (np.searchsorted(via, first.legs["via"], side) for side in ("left", "right"))
    leg, nth = expand(high - low)
    row, source = low[leg] + nth, first.legs["source"][leg]
    way = first.legs["probability"][leg] * second["probability"].to_numpy()[row]
    key = pair_key(source, second["target"].indices.to_numpy()[row])
    ways = {"key": key, "best": way, "support": way, "row": row}
    ways["doubts"] = second["doubts"].to_numpy()[row]
    found = add_up([ways], best=np.maximum, row=np.minimum, doubts=np.bitwise_or)
    return {"source": found.pop("key") >> 32} | found


def answers(first: Firsts, second: pa.RecordBatch, weights: Mapping[str, float]) -> Columns:
    """By `source` and `rank`: also `target`, `probability`, `level` and `doubts`."""
    found = votes(first, second)
    chance = probability(weights, hub_terms(found["best"], found["support"]))
    found = take(found | {"probability": chance.round(6)}, np.flatnonzero(chance >= LEAST))
    chosen = second.take(found["row"])
    found["target"] = chosen["target"].dictionary_decode().to_numpy(zero_copy_only=False)
    found["level"] = chosen["level"].to_numpy()
    fits = ~(first.has_numbers[found["source"]] & chosen["has_numbers"].to_numpy(False))
    for at in np.flatnonzero(~fits).tolist():
        titles = first.titles[found["source"][at]], found["target"][at]
        fits[at] = not exclude_each_other(*map(all_numbers, titles))
    found = take(found, fits)
    found["rank"] = rank_within(found["source"], -found["probability"], found["row"])
    order = np.lexsort((found["rank"], found["source"]))
    return take(found, order[found["rank"][order] <= _MOST_ANSWERS])
