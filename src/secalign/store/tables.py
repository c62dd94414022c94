"""The Parquet tables inside artifacts: each one's columns, and checked reading and writing."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from secalign.arrays import Columns, is_among
from secalign.errors import DamagedArtifactError
from secalign.store.artifact import Artifact
from secalign.store.lazy import LazyColumns

ITEM_BITS = 40  # an item number and a row number fit in one 64-bit key


@dataclass(frozen=True)
class Table:
    name: str
    schema: pa.Schema

    @classmethod
    def of(cls, name: str, /, **types: pa.DataType) -> "Table":
        return cls(name, pa.schema(types.items()))

    def path(self, folder: Path) -> Path:
        return folder / f"{self.name}.parquet"

    def build(self, columns: Mapping[str, Any]) -> pa.Table:
        return pa.Table.from_pydict(dict(columns), schema=self.schema)

    def writer(self, folder: Path) -> pq.ParquetWriter:
        return pq.ParquetWriter(
            self.path(folder),
            self.schema,
            compression="zstd",
            use_dictionary=False,
            write_statistics=False,
            write_page_checksum=True,
        )

    def write(self, folder: Path, columns: Mapping[str, Any]) -> None:
        with self.writer(folder) as writer:
            writer.write_table(self.build(columns))

    def write_rows(self, folder: Path, rows: Sequence[Sequence[Any]]) -> None:
        names = enumerate(self.schema.names)
        self.write(folder, {name: [row[at] for row in rows] for at, name in names})

    def read(self, folder: Path, *names: str) -> pa.Table:
        with self._open(folder) as file:
            return file.read(list(names) or None, use_threads=False)

    def stored_columns(self, folder: Path) -> list[str]:
        """An earlier release may have written fewer."""
        with self._open(folder) as file:
            return file.schema_arrow.names

    def columns(self, folder: Path, *names: str) -> Columns:
        table = self.read(folder, *names)
        return {name: table[name].to_numpy() for name in table.column_names}

    def lazy_columns(self, folder: Path) -> Columns:
        return LazyColumns(self.schema.names, partial(self._column, folder))

    def _column(self, folder: Path, name: str) -> pa.ChunkedArray:
        return self.read(folder, name)[name]

    def batches(self, folder: Path, *names: str) -> Iterator[pa.RecordBatch]:
        with self._open(folder) as file:
            yield from file.iter_batches(2**16, columns=list(names) or None, use_threads=False)

    def of_items(
        self, folder: Path, items: np.ndarray | None, *names: str
    ) -> Iterator[pa.RecordBatch]:
        """The rows of these sorted items, or of all, in at least one batch."""
        yield pa.RecordBatch.from_pylist([], self.schema).select(names or self.schema.names)
        for batch in self.batches(folder, *names):
            yield (
                batch if items is None else batch.filter(is_among(np.asarray(batch["item"]), items))
            )

    def rows_of(self, folder: Path, items: np.ndarray, *names: str) -> pa.Table:
        return pa.Table.from_batches(self.of_items(folder, items, *names))

    @contextmanager
    def _open(self, folder: Path) -> Iterator[pq.ParquetFile]:
        try:
            with (
                pa.OSFile(str(self.path(folder))) as opened,
                pq.ParquetFile(opened, page_checksum_verification=True, pre_buffer=False) as file,
            ):
                yield file
        except (OSError, pa.ArrowInvalid) as error:
            if not isinstance(error, OSError) or error.errno is None:  # not the system's fault
                Artifact(folder).discard()
            raise DamagedArtifactError(
                f"{self.path(folder)} is damaged or gone ({error}). Run again to rebuild it."
            ) from error


# One row per distinct top-level title, most used first. A title's id is its row number.
TITLES = Table.of(
    "titles",
    title=pa.string(),
    count=pa.int64(),
    main_spelling=pa.int32(),
)
# The same for titles at any level. Their ids are not those of TITLES.
HEADINGS = Table.of(
    "headings",
    title=pa.string(),
    count=pa.int64(),
    main_spelling=pa.int32(),
    at_top=pa.int64(),  # its uses at depth 0
    one_down=pa.int64(),  # and at depth 1
    place=pa.float32(),  # its mean position in its articles, from 0 (top) to 1
)
# The titles of HEADINGS that the hub method works on: main spellings first, most used first.
VOCABULARY = Table.of(
    "vocabulary",
    title=pa.string(),
    count=pa.int64(),
    main_spelling=pa.int32(),
    heading=pa.int32(),  # its id in HEADINGS
    # The rest are of all its spellings together.
    uses=pa.int64(),
    level=pa.int8(),  # where the wiki usually puts it: 2, 3, or 4 for any lower
    at_top=pa.float32(),  # the share of its uses at depth 0
    place=pa.float32(),
)
# One row per heading, at any level, of an article that has an item; in order, as below.
OUTLINES = Table.of(
    "outlines",
    item=pa.int64(),
    title=pa.int32(),  # in HEADINGS; -1 if it was left out
    level=pa.int8(),
    depth=pa.int8(),  # 0 at the top of the article's contents
    parent=pa.int16(),  # its number among the article's rows, or -1
    place=pa.float32(),
    size=pa.int32(),  # bytes up to the next heading; links and marks end there too
    prose=pa.int32(),  # those of them in paragraphs; since version 3
    holds=pa.int8(),  # one of `Holds`; since version 7
    links=pa.list_(pa.int64()),
    marks=pa.list_(pa.uint32()),
)
# One row per top-level section of an article with an item; an article's are together, in order.
SECTIONS = Table.of(
    "sections",
    item=pa.int64(),
    title=pa.int32(),
    from_top=pa.int16(),
    from_bottom=pa.int16(),
    links=pa.list_(pa.int64()),
)
ARTICLES = Table.of("articles", item=pa.int64(), title=pa.string())

# Since version 7: some paragraphs of the articles with most bytes of `prose`.
PROSE = Table.of("prose", prose=pa.int32(), name=pa.uint64(), text=pa.string())

# Since version 4: the titles of HEADINGS that also name a page, or a redirect to one.
DICTIONARY = Table.of("dictionary", main_spelling=pa.int32(), item=pa.int64())

# Since version 3: articles that have an item but no heading; since version 4, blank ones too.
STUBS = Table.of("stubs", item=pa.int64(), title=pa.string(), size=pa.int32())

# Since version 3: each way in which a title is typed, markup included, if there is more than one.
SPELLINGS = Table.of(
    "spellings",
    main_spelling=pa.int32(),  # in HEADINGS
    spelling=pa.string(),
    count=pa.int64(),  # of its uses at the top level, which may be 0
)
# The best targets of each source title, with the evidence that an export keeps.
SCORES = Table.of(
    "scores",
    source=pa.int32(),
    target=pa.int32(),
    rank=pa.int8(),
    probability=pa.float32(),
    count=pa.int32(),
    link_overlap=pa.float32(),
    similarity=pa.float32(),
    oldest_item=pa.int64(),
    newest_item=pa.int64(),
    drivers=pa.binary(),
    first_via=pa.int32(),  # hub titles, or -1; the first release wrote neither column
    second_via=pa.int32(),
    doubts=pa.int8(),  # a bit for each of DOUBTS; the first two releases wrote neither column
    owner=pa.int32(),  # the source title that the target belongs to instead, or -1
)
# The titles of one wiki that belong to a cluster of the hubs' titles.
MEMBERS = Table.of(
    "members",
    folded=pa.string(),
    cluster=pa.int64(),
    title=pa.string(),
    uses=pa.int64(),
    level=pa.int8(),
    sureness=pa.float64(),
    item=pa.int64(),
    prose=pa.float32(),
    place=pa.float32(),
)
_OF_A_TITLE = {"folded": pa.string(), "cluster": pa.int64(), "title": pa.string()}
NAMES = Table.of("names", **_OF_A_TITLE, level=pa.int8(), sureness=pa.float64())
PARTS = Table.of("parts", **_OF_A_TITLE, sureness=pa.float64())
NESTING = Table.of("nesting", cluster=pa.int64(), parent=pa.int64(), uses=pa.int64())
TRANSLATIONS = Table.of(
    "translations",
    **dict.fromkeys(("source_language", "target_language", "source", "target"), pa.string()),
)
