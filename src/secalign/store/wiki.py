"""One wiki's artifacts, read as far as a task needs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns
from secalign.store.npy import read_arrays
from secalign.store.tables import ARTICLES, SECTIONS, TITLES


@dataclass
class Sections:
    """Sorted by item, then from the top. Section `n` links to `links[ends[n]:ends[n + 1]]`."""

    item: np.ndarray
    title: np.ndarray
    from_top: np.ndarray
    from_bottom: np.ndarray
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
    artifacts: Mapping[str, Path] = field(default_factory=dict)  # of later stages, by stage
    hubs: tuple["Wiki", ...] = ()

    @cached_property
    def titles(self) -> Columns:
        table = TITLES.read(self.extraction)[: self.title_count]
        return {name: table[name].to_numpy() for name in table.column_names}

    @cached_property
    def vectors(self) -> np.ndarray:
        return read_arrays(self.vectors_file.parent)[self.vectors_file.stem]

    @cached_property
    def items(self) -> np.ndarray:
        return np.sort(ARTICLES.columns(self.extraction, "item")["item"])

    def arrays(self, stage: str) -> Columns:
        return read_arrays(self.artifacts[stage])

    def section_batches(self, items: np.ndarray) -> Iterator[pa.RecordBatch]:
        """The sections of these articles, in at least one batch. The whole wiki is never held."""
        for batch in SECTIONS.of_items(self.extraction, items, *SECTIONS.schema.names):
            yield batch.filter(batch["title"].to_numpy() < self.title_count)

    def sections(self, items: np.ndarray) -> Sections:
        table = pa.Table.from_batches(self.section_batches(items))
        return Sections.of(table.take(np.argsort(table["item"].to_numpy(), kind="stable")))


def shared_sections(first: Wiki, second: Wiki) -> tuple[Sections, Sections]:
    shared = np.intersect1d(first.items, second.items, assume_unique=True)
    return first.sections(shared), second.sections(shared)
