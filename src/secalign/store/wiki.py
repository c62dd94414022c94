"""One wiki's artifacts, read as far as a task needs them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, common
from secalign.store.npy import read_arrays
from secalign.store.tables import ARTICLES, SECTIONS, TITLES
from secalign.store.vectors import Vectors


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


class Embedding(NamedTuple):
    """What the embed stage made of a wiki."""

    folder: Path
    store: Path
    of_tail: tuple[Path, ...] = ()  # says that the store has the tail's vectors too


@dataclass
class Wiki:
    name: str
    extraction: Path
    embedding: Embedding
    title_count: int  # those that the method searches among
    artifacts: Mapping[str, Path] = field(default_factory=dict)  # of later stages, by stage
    hubs: tuple["Wiki", ...] = ()

    @cached_property
    def titles(self) -> Columns:
        return TITLES.lazy_columns(self.extraction)

    @property
    def placed_count(self) -> int:
        """So many of the first titles surely have a vector."""
        return self.title_count

    @property
    def vectors(self) -> Vectors:
        folder, store, of_tail = self.embedding
        return Vectors(store, self.titles["title"], self.placed_count, [folder, *of_tail])

    @cached_property
    def items(self) -> np.ndarray:
        return np.sort(ARTICLES.columns(self.extraction, "item")["item"])

    def shared_items(self, other: "Wiki") -> np.ndarray:
        return common(self.items, other.items)

    def arrays(self, stage: str) -> Columns:
        return read_arrays(self.artifacts[stage])

    def release_pages(self) -> None:
        """Of what it has mapped, which otherwise adds up in the process's memory."""

    def section_batches(self, items: np.ndarray) -> Iterator[pa.RecordBatch]:
        """The sections of these articles, in at least one batch. The whole wiki is never held."""
        return SECTIONS.of_items(self.extraction, items, *SECTIONS.schema.names)

    def sections(self, items: np.ndarray) -> Sections:
        table = pa.Table.from_batches(self.section_batches(items))
        return Sections.of(table.take(np.argsort(table["item"].to_numpy(), kind="stable")))


def shared_sections(first: Wiki, second: Wiki) -> tuple[Sections, Sections]:
    shared = first.shared_items(second)
    return first.sections(shared), second.sections(shared)
