"""The method of "Section Alignment at Large Scale" (2022): eleven features of a title pair."""

import numpy as np
import pyarrow as pa
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from secalign.arrays import Columns, add_up, group_max, split_key
from secalign.methods.method import Feature, Ids, Method, Pairwise, sided
from secalign.methods.pairing import EVIDENCE_REDUCERS, evidence, pair_sections
from secalign.methods.similarity import paired_products
from secalign.store.tables import Table
from secalign.store.wiki import Wiki, shared_sections

_POSITIONS = ("first_from_top", "first_from_bottom", "second_from_top", "second_from_bottom")

STATISTICS = Table.of(
    "pairs",
    first=pa.int32(),
    second=pa.int32(),
    count=pa.int32(),
    similarity=pa.float32(),
    link_sum=pa.float32(),
    edit_distance=pa.int32(),
    **dict.fromkeys(_POSITIONS, pa.float32()),
    oldest_item=pa.int64(),
    newest_item=pa.int64(),
)


def pair(first: Wiki, second: Wiki) -> Columns:
    left, right = shared_sections(first, second)
    totals = add_up(
        (
            evidence(pairs, left, right)
            | {
                "first_from_top": left.from_top[pairs.first].astype(np.int64),
                "first_from_bottom": left.from_bottom[pairs.first].astype(np.int64),
                "second_from_top": right.from_top[pairs.second].astype(np.int64),
                "second_from_bottom": right.from_bottom[pairs.second].astype(np.int64),
            }
            for pairs in pair_sections(left, right)
        ),
        **EVIDENCE_REDUCERS,
    )
    i, j = split_key(totals.pop("key"))
    titles = first.titles["title"][i], second.titles["title"][j]
    return totals | {
        "first": i,
        "second": j,
        "similarity": paired_products(first.vectors, second.vectors, i, j),
        "edit_distance": cpdist(*titles, scorer=Levenshtein.distance, dtype=np.int32),
        **{name: totals[name] / totals["count"] for name in _POSITIONS},
    }


PAIRWISE = Pairwise(1, STATISTICS, pair, sided("from_top", "from_bottom"))


def candidates(statistics: Columns, source: Wiki, target: Wiki, only: Ids | None) -> Columns:
    pairs = PAIRWISE.directed(statistics, source, target, only)
    return pairs | {
        "link_mean": pairs["link_sum"] / pairs["count"],
        "co_occurrence": pairs["count"] / group_max(pairs["source"], pairs["count"]),
        "source_count": source.titles["count"][pairs["source"]],
        "target_count": target.titles["count"][pairs["target"]],
    }


PUBLISHED = Method(
    name="published",
    features_version=1,
    features=(
        Feature("similarity", "meaning"),
        Feature("link_sum", "links"),
        Feature("link_mean", "links"),
        Feature("edit_distance", "spelling"),
        Feature("co_occurrence", "co-occurrence"),
        Feature("source_count", "frequency"),
        Feature("target_count", "frequency"),
        Feature("source_from_top", "position"),
        Feature("source_from_bottom", "position"),
        Feature("target_from_top", "position"),
        Feature("target_from_bottom", "position"),
    ),
    candidates=candidates,
    pairwise=PAIRWISE,
    parameters={"num_iterations": 150, "learning_rate": 0.05, "num_leaves": 12},
)
