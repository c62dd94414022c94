"""What the topics keep of a wiki's articles: each one's headings, and how topics nest."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import (
    Columns,
    add_up,
    expand,
    group_max,
    is_first,
    pair_key,
    rank_within,
    split_key,
    take,
)
from secalign.methods.hub.articles import with_ancestors
from secalign.release import outline_file
from secalign.store.tables import ARTICLES, HEADINGS, OUTLINES, STUBS
from secalign.store.vocabulary import OutlinedWiki

OUTLINES_FILE = "outlines.sqlite"
_PARAGRAPH_BYTES, _END, _PARENTS = 200, 0.6, 2


def parent_rows(outlines: pa.Table) -> np.ndarray:
    """Of whole articles; -1 at the top."""
    first, nth = is_first(outlines["item"].to_numpy()), outlines["parent"].to_numpy()
    has_parent = (nth >= 0) & (outlines["depth"].to_numpy() > 0)
    return np.where(has_parent, np.flatnonzero(first)[np.cumsum(first) - 1] + nth, -1)


def is_closing(outlines: pa.Table) -> np.ndarray:
    """Whether a section stands where appendices do: it and the sections that hold it come after
    the article's last prose; or near its end, if it has no prose to go by."""
    first = is_first(outlines["item"].to_numpy())
    article, rows = np.cumsum(first) - 1, np.arange(len(first))
    prose = outlines["prose"].to_numpy() if "prose" in outlines.column_names else 0 * rows
    row, section = with_ancestors(outlines)
    top = rows.copy()
    np.minimum.at(top, row, section)
    last_prose = group_max(article, np.where(prose > _PARAGRAPH_BYTES, rows, -1))
    sizes = np.bincount(article)
    place = (expand(sizes)[1] + 1) / sizes[article]
    return (top > last_prose) & ((last_prose >= 0) | (place[top] > _END))


def batches(wiki: OutlinedWiki, *more: str) -> Iterator[pa.Table]:
    """Of whole articles, with what `is_closing` needs."""
    prose = ["prose"] * ("prose" in OUTLINES.stored_columns(wiki.extraction))
    return wiki.article_batches("item", "title", "depth", "parent", "level", *prose, *more)


def nesting(wiki: OutlinedWiki, members: Columns) -> Columns:
    """How often each cluster's sections stand directly under those of its commonest parents."""
    cluster_of = np.full(wiki.main_count + 1, -1)
    cluster_of[members["title"]] = members["cluster"]
    counted = [{"key": np.empty(0, np.int64), "uses": np.empty(0, np.int64)}]
    for batch in wiki.article_batches("item", "title", "depth", "parent"):
        own, parents = cluster_of[wiki.ids_of(batch["title"].to_numpy())], parent_rows(batch)
        kept = (parents >= 0) & (own >= 0) & (own[parents] >= 0) & (own != own[parents])
        rows = {"key": pair_key(own, own[parents])[kept], "uses": np.ones(kept.sum(), np.int64)}
        counted = [add_up([*counted, rows])]
    [found] = counted
    cluster, parent = split_key(found["key"])
    is_usual = rank_within(cluster, -found["uses"], parent) <= _PARENTS
    return take({"cluster": cluster, "parent": parent, "uses": found["uses"]}, is_usual)


def write_outlines(wiki: OutlinedWiki, path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + outline_file.TABLES
        )
        ids = count()
        for batch in HEADINGS.batches(wiki.extraction, "title"):
            rows = zip(batch["title"].to_pylist(), ids, strict=False)
            db.executemany("INSERT INTO _titles(title, id) VALUES (?, ?)", rows)
        for table in (table for table in (ARTICLES, STUBS) if table.path(wiki.extraction).exists()):
            for batch in table.batches(wiki.extraction):
                size = "?" if table is STUBS else "1"
                sql = f"INSERT INTO _articles VALUES (?, ?, iif({size}, x'', NULL), x'')"
                db.executemany(sql, zip(*batch.to_pydict().values(), strict=True))
        for batch in batches(wiki):
            db.executemany(
                "UPDATE _articles SET headings = ?, levels = ? WHERE item = ?", _packed(batch)
            )
        db.executescript(outline_file.INDEXES)


def _packed(batch: pa.Table) -> Iterator[tuple[bytes, bytes, int]]:
    titles = batch["title"].to_numpy()
    marks = batch["level"].to_numpy() | is_closing(batch) * np.int8(outline_file.CLOSING)
    items, titles, marks = (c[titles >= 0] for c in (batch["item"].to_numpy(), titles, marks))
    starts = np.flatnonzero(is_first(items))
    every, levels = titles.astype("<i4").tobytes(), marks.astype(np.int8).tobytes()
    spans = zip(
        items[starts].tolist(), starts.tolist(), [*starts[1:].tolist(), len(items)], strict=False
    )
    return ((every[4 * start : 4 * stop], levels[start:stop], item) for item, start, stop in spans)
