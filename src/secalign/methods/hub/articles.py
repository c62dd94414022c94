"""Outlines as arrays: each section's title, position, size and clues."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from secalign.arrays import distinct, expand, group_sum, is_first, starts_of
from secalign.store.vocabulary import OutlinedWiki

MAX_SECTIONS = 64  # of an article; those at the top come first
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def scrambled(values: np.ndarray) -> np.ndarray:
    """A 32-bit hash of each."""
    return (values.astype(np.uint64) * _GOLDEN >> np.uint64(32)).astype(np.int64)


@dataclass
class Articles:
    """The sections whose titles are placed. Each includes its subsections' text."""

    item: np.ndarray  # for each article, sorted
    count: np.ndarray  # of its sections
    title: np.ndarray  # for each section
    position: np.ndarray
    bulk: np.ndarray
    is_top: np.ndarray
    holds: np.ndarray
    # Linked items and marks: (article, hash) as one sorted number, and its section's number.
    clues: np.ndarray
    holders: np.ndarray

    @classmethod
    def of(cls, wiki: OutlinedWiki, outlines: pa.Table) -> "Articles":
        rows = {n: outlines[n].to_numpy() for n in ("item", "title", "depth", "size")}
        first = is_first(rows["item"])
        article, is_top = np.cumsum(first) - 1, rows["depth"] == 0
        title = wiki.placed_ids_of(rows["title"])
        kept = title >= 0
        by_depth = np.flatnonzero(kept)[np.lexsort((~is_top[kept], article[kept]))]
        kept[by_depth[expand(np.bincount(article[by_depth]))[1] >= MAX_SECTIONS]] = False

        row, section = with_ancestors(outlines)
        size = np.log1p(np.bincount(section, rows["size"][row], len(title)))
        tops = np.maximum(group_sum(article, is_top), 1)
        count = np.bincount(article[kept], minlength=first.sum())
        nth = np.cumsum(kept) - 1 - starts_of(count)[article]
        row, section = row[kept[section]], section[kept[section]]
        owner, clue = _clues(outlines, row)
        keys = distinct((article[section][owner] << 32 | clue) << 6 | nth[section][owner])
        return cls(
            rows["item"][first],
            count,
            title[kept],
            _positions(article, is_top, tops)[kept].astype(np.float32),
            (size - group_sum(article, size * is_top) / tops)[kept].astype(np.float32),
            is_top[kept],
            holdings_of(outlines)[kept],
            keys >> 6,
            (keys & 63).astype(np.int8),
        )


def holdings_of(outlines: pa.Table) -> np.ndarray:
    if "holds" in outlines.column_names:
        return outlines["holds"].to_numpy()
    return np.zeros(len(outlines), np.int8)


def with_ancestors(outlines: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Each row with itself, and with every section that holds it, up to one at the top."""
    first, nth = is_first(outlines["item"].to_numpy()), outlines["parent"].to_numpy()
    has_parent = (nth >= 0) & (outlines["depth"].to_numpy() > 0)
    parent = np.where(has_parent, np.flatnonzero(first)[np.cumsum(first) - 1] + nth, -1)
    row = section = np.arange(len(parent))
    found = [(row, section)]
    while (has := parent[section] >= 0).any():
        row, section = row[has], parent[section[has]]
        found.append((row, section))
    return np.concatenate([r for r, _ in found]), np.concatenate([s for _, s in found])


def _positions(article: np.ndarray, is_top: np.ndarray, tops: np.ndarray) -> np.ndarray:
    """From 0 to 1. Subsections share out their section's position, however many there are."""
    opens = is_top | is_first(article)
    group = np.cumsum(opens) - 1
    members = np.bincount(group)
    before = np.cumsum(is_top) - is_top
    nth = before[opens][group] - before[is_first(article)][article]
    within = np.where(is_top, 0.5, expand(members)[1] / members[group])
    return (nth + within) / tops


def _clues(outlines: pa.Table, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of these rows' links and marks, each with its row's index in `rows`."""
    owners, hashes = [], []
    for column in ("links", "marks"):
        lists = outlines[column].combine_chunks().take(rows)
        owners.append(np.repeat(np.arange(len(rows)), lists.value_lengths().to_numpy()))
        hashes.append(scrambled(lists.flatten().to_numpy()))
    return np.concatenate(owners), np.concatenate(hashes)
