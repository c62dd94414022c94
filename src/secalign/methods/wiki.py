"""One wiki's phase-1 artifacts, read as far as a task needs them."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import look_up
from secalign.store.tables import ARTICLES, SECTIONS, TITLES, Columns


@dataclass
class Sections:
    """Sorted by item, then from the top. Section `n` links to `links[ends[n]:ends[n + 1]]`."""

    item: np.ndarray
    title: np.ndarray
    from_top: np.ndarray
    from_bottom: np.ndarray
    bulk: np.ndarray
    links: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, table: pa.Table) -> "Sections":
        links = table["links"].combine_chunks()
        lengths = links.value_lengths().to_numpy()
        plain = {name: table[name].to_numpy() for name in table.column_names if name != "links"}
        return cls(**plain, links=links.flatten().to_numpy(), ends=np.r_[0, np.cumsum(lengths)])

    @cached_property
    def link_counts(self) -> np.ndarray:
        return np.diff(self.ends)


@dataclass
class Wiki:
    name: str
    extraction: Path
    vectors_file: Path
    title_count: int  # only titles with an id below this take part

    @cached_property
    def titles(self) -> Columns:
        table = TITLES.read(self.extraction)[: self.title_count]
        return {name: table[name].to_numpy() for name in table.column_names}

    @cached_property
    def alphabetical(self) -> np.ndarray:
        return np.argsort(self.titles["title"])

    @cached_property
    def vectors(self) -> np.ndarray:
        return np.load(self.vectors_file, mmap_mode="r")

    @cached_property
    def items(self) -> np.ndarray:
        return np.sort(ARTICLES.columns(self.extraction, "item")["item"])

    def sections(self, items: np.ndarray) -> Sections:
        """The sections of these articles. The rest of the wiki is never in memory at once."""
        present = np.ones(len(items), np.int8)
        kept = [
            batch.filter(
                look_up(items, present, batch["item"].to_numpy(), 0).astype(bool)
                & (batch["title"].to_numpy() < self.title_count)
            )
            for batch in SECTIONS.batches(self.extraction)
        ]
        table = pa.Table.from_batches(kept, SECTIONS.schema)
        return Sections.of(table.take(np.argsort(table["item"].to_numpy(), kind="stable")))


def shared_sections(first: Wiki, second: Wiki) -> tuple[Sections, Sections]:
    shared = np.intersect1d(first.items, second.items, assume_unique=True)
    return first.sections(shared), second.sections(shared)
