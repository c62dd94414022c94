"""The exact strings that editors type for each title, for tools that match nothing else."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from secalign.stages.extract.titles import Tally


def spellings(headings: Tally, marked_up: Iterable[pa.Table]) -> dict[str, Any]:
    """The columns of SPELLINGS. `marked_up` has a `title` and a `spelling` for each such use."""
    keys = ["title", "spelling"]
    counted = (
        uses.group_by(keys, use_threads=False).aggregate([([], "count_all")]) for uses in marked_up
    )
    typed = (
        pa.concat_tables(counted)
        .group_by(keys, use_threads=False)
        .aggregate([("count_all", "sum")])
    )
    ids, counts = headings.ids(typed["title"].combine_chunks()), typed["count_all_sum"].to_numpy()
    main = headings.columns["main_spelling"]
    has_others = np.bincount(main, minlength=len(main)) > 1
    has_others[main[ids]] = True
    rows = np.flatnonzero(has_others[main])
    plain = headings.columns["at_top"][rows].astype(np.int64)
    np.subtract.at(plain, np.searchsorted(rows, ids), counts)
    texts = headings.columns["title"].take(rows).cast(pa.string())
    table = pa.table(
        {
            "main_spelling": np.r_[main[rows], main[ids]],
            "spelling": pa.concat_arrays([texts, typed["spelling"].combine_chunks()]),
            "count": np.r_[plain, counts],
        }
    )
    order = [("main_spelling", "ascending"), ("count", "descending"), ("spelling", "ascending")]
    return dict(zip(table.column_names, table.sort_by(order).columns, strict=True))
