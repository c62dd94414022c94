"""Write the databases' rows in another format."""

import csv
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from secalign.errors import SecalignError
from secalign.progress import log
from secalign.results.cxserver import Row, write_cxserver
from secalign.results.reader import Database, locate_databases

COLUMNS = ("source", "target", "source_language", "target_language", "probability", "rank")


def write_table(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """TSV. An apostrophe goes before text that a spreadsheet would run as a formula."""

    def as_text(cell: Any) -> Any:
        return (
            f"'{cell}"
            if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
            else cell
        )

    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(
        map(as_text, row) for row in rows
    )


def _write_tsv(path: Path, rows: Iterable[Row]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        write_table(file, [COLUMNS])
        write_table(file, rows)


def _write_parquet(path: Path, rows: Iterable[Row]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    schema, remaining = (
        pa.schema(zip(COLUMNS, [pa.string()] * 4 + [pa.float64(), pa.int32()], strict=True)),
        iter(rows),
    )
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, 2**18)):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))


WRITERS: dict[str, Callable[[Path, Iterable[Row]], None]] = {
    "cxserver": write_cxserver,
    "parquet": _write_parquet,
    "tsv": _write_tsv,
}


def convert(place: Path, kind: str, destination: Path, threshold: float) -> int:
    """Returns the number of rows. The file appears whole or not at all."""
    paths = locate_databases(place, {})
    if destination.resolve() in map(Path.resolve, paths.values()):
        raise SecalignError(f"{destination} is one of the databases being read. Change --to.")
    count = 0

    def rows() -> Iterator[Row]:
        nonlocal count
        for number, (wiki, path) in enumerate(sorted(paths.items()), 1):
            log.info("%s (%d of %d)", wiki, number, len(paths))
            with closing(Database(path).select(wiki)) as database:
                for row in database.query(
                    "SELECT * FROM alignments WHERE probability >= ?", threshold
                ):
                    count += 1
                    yield tuple(row)

    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".secalign-") as aside:
        WRITERS[kind](Path(aside, "draft"), rows())
        Path(aside, "draft").replace(destination)
    return count
