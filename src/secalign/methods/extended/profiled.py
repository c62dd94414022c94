"""What is known of each title from its own wiki alone. The extended method compares these."""

from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
import pyarrow as pa
from anyascii import anyascii
from scipy import sparse

from secalign.arrays import (
    Columns,
    add_up,
    concatenate,
    distinct,
    expand,
    look_up,
    rank_within,
    ratio,
    take,
)
from secalign.store.tables import ITEM_BITS, Table
from secalign.store.wiki import Sections, Wiki

KEYS_PER_TITLE = 200
_LINK_SHARDS = 32

# A row for each main spelling, most used first, with the uses of all its spellings pooled.
TRAITS = Table.of(
    "traits",
    id=pa.int32(),
    share=pa.float32(),  # log of its uses over those of the wiki's most used title
    commonness=pa.float32(),  # the share of all sections whose titles are used less
    place=pa.float32(),
    bulk=pa.float32(),
    latin=pa.string(),  # transliterated, in lower case
    words=pa.float32(),  # log of their number
    length=pa.float32(),  # log of its transliterated length over the wiki's median
)
# Weighted keys for each row of TRAITS, scaled to unit length.
LINKS, TRIGRAMS = (
    Table.of(name, row=pa.int32(), key=pa.int64(), weight=pa.float32())
    for name in ("links", "trigrams")
)


class ProfiledWiki(Wiki):
    """Its profiles are computed here, unless they have been prepared."""

    @cached_property
    def traits(self) -> Columns:
        return self.prepared_table(TRAITS) or traits(self.titles)

    @cached_property
    def trait_rows(self) -> np.ndarray:
        """For each title id, the row of its main spelling in `traits`."""
        return np.searchsorted(self.traits["id"], self.titles["main_spelling"]).astype(np.int32)

    @cached_property
    def link_bags(self) -> Columns:
        return self.prepared_table(LINKS) or link_bags(self._link_uses(), len(self.traits["id"]))

    @cached_property
    def trigram_bags(self) -> Columns:
        return self.prepared_table(TRIGRAMS) or trigram_bags(self.traits["latin"])

    def _link_uses(self) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for batch in self.section_batches(self.items):
            sections = Sections.of(pa.table(batch))
            yield np.repeat(self.trait_rows[sections.title], sections.link_counts), sections.links


def traits(titles: Columns) -> Columns:
    used = titles["count"] > 0
    ids, row = np.unique(titles["main_spelling"][used], return_inverse=True)
    count = titles["count"][used]
    uses = np.bincount(row, count)
    level = np.unique(uses, return_inverse=True)[1]
    mass = np.bincount(level, uses)
    latin = np.array([anyascii(title).lower() for title in titles["title"][ids]], object)
    length = np.log([max(len(text), 1) for text in latin])
    numbers = {
        "share": np.log(uses / uses.max(initial=1)),
        "commonness": ((np.cumsum(mass) - mass / 2) / max(mass.sum(), 1))[level],
        "place": ratio(np.bincount(row, titles["place"][used] * count), uses),
        "bulk": ratio(np.bincount(row, titles["bulk"][used] * count), uses),
        "words": np.log([title.count(" ") + 1 for title in titles["title"][ids]]),
        "length": length - (np.median(length) if len(ids) else 0),
    }
    return {"id": ids, "latin": latin} | {k: v.astype(np.float32) for k, v in numbers.items()}


def link_bags(uses: Iterable[tuple[np.ndarray, np.ndarray]], rows: int) -> Columns:
    """From batches of (title's row, linked item), one for each link in the wiki.

    The links wait on disk, in shards by title, of which one at a time is in memory.
    """
    with ExitStack() as stack:
        shards = [stack.enter_context(TemporaryFile()) for _ in range(_LINK_SHARDS)]
        for row, item in uses:
            keys, shard_of = row.astype(np.int64) << ITEM_BITS | item, row % _LINK_SHARDS
            for at, shard in enumerate(shards):
                shard.write(keys[shard_of == at].tobytes())
        holders = add_up(
            {"key": item, "count": np.ones(len(item), np.int32)}
            for _, item, _ in map(_counted, shards)
        )
        bags = concatenate(
            [
                _weigh(row, item, count, rows / look_up(holders["key"], holders["count"], item, 1))
                for row, item, count in map(_counted, shards)
            ]
        )
    return take(bags, np.argsort(bags["row"], kind="stable"))


def _counted(shard: IO[bytes]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shard.seek(0)
    keys, counts = np.unique(np.frombuffer(shard.read(), np.int64), return_counts=True)
    row, item = np.divmod(keys, 2**ITEM_BITS)
    return row, item, counts


def trigram_bags(latin: np.ndarray) -> Columns:
    padded = (f" {text} ".encode() for text in latin)
    bags = [
        sorted({int.from_bytes(text[at : at + 3]) for at in range(len(text) - 2)})
        for text in padded
    ]
    row, _ = expand(np.array(list(map(len, bags)), np.int64))
    keys = np.array([key for bag in bags for key in bag], np.int64)
    _, which, holders = np.unique(keys, return_inverse=True, return_counts=True)
    return _weigh(row, keys, np.ones(len(keys)), len(latin) / holders[which])


def as_matrices(first: Columns, second: Columns, rows: tuple[int, int]) -> tuple[Any, Any]:
    """Two wikis' bags as sparse matrices over the keys that they share."""
    shared = np.intersect1d(distinct(first["key"]), distinct(second["key"]), assume_unique=True)

    def matrix(bags: Columns, height: int) -> Any:
        column = look_up(shared, np.arange(len(shared)), bags["key"], -1)
        kept = column >= 0
        cells = bags["weight"][kept], (bags["row"][kept], column[kept])
        return sparse.csr_array(cells, shape=(height, len(shared)))

    return matrix(first, rows[0]), matrix(second, rows[1])


def _weigh(row: np.ndarray, key: np.ndarray, count: np.ndarray, rarity: np.ndarray) -> Columns:
    """By TF-IDF, so that a key which few titles have counts most."""
    weight = np.sqrt(count) * np.log1p(rarity)
    kept = rank_within(row, -weight, key) <= KEYS_PER_TITLE
    row, key, weight = row[kept], key[kept], weight[kept]
    weight /= np.sqrt(np.bincount(row, weight**2))[row]
    return {"row": row.astype(np.int32), "key": key, "weight": weight.astype(np.float32)}
