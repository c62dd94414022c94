"""Write rows to one file, which appears whole or not at all."""

import bz2
import gzip
import json
import lzma
import shutil
import sqlite3
from collections.abc import Iterable
from functools import partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

from secalign.convert import cxserver
from secalign.convert.cxserver import Row
from secalign.errors import SecalignError
from secalign.scratch import replacing
from secalign.sheets import write_table

_TYPES = {  # in Parquet, of all but text
    **dict.fromkeys(("probability", "sureness"), "float64"),
    **dict.fromkeys(("topic", "uses"), "int64"),
    **dict.fromkeys(("rank", "level"), "int32"),
    **dict.fromkeys(("corrected", "through_hubs", "is_name", "appendix"), "bool"),
}
_OPENERS: dict[str, Any] = {
    ".gz": partial(gzip.GzipFile, mtime=0),  # so that the same rows have the same checksum
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def write_whole(kind: str, destination: Path, *table: Any) -> None:
    try:
        with replacing(destination) as draft:
            _write(kind, draft, *table)
    except (OSError, sqlite3.OperationalError) as error:
        raise SecalignError(
            f"{destination} can't be written: {error}. Check the disk, or change --to."
        ) from error


def _write(kind: str, path: Path, columns: list[str], rows: Iterable[Row], provenance: Any) -> None:
    """Compressed, if its name says so."""
    opener = _OPENERS.get(path.suffix.lower(), open)
    if kind in ("tsv", "cxserver-mysql"):
        with TextIOWrapper(opener(path, "wb"), "utf-8", newline="") as file:
            if kind == "tsv":
                write_table(file, [columns])
                write_table(file, rows)
            else:
                cxserver.write_mysql(file, rows, provenance)
        return
    plain = path if opener is open else path.with_suffix(".plain")
    if kind == "parquet":
        _write_parquet(plain, columns, rows, provenance)
    else:
        cxserver.write_sqlite(plain, rows, provenance)
    if plain != path:
        with plain.open("rb") as source, opener(path, "wb") as file:
            shutil.copyfileobj(source, file)


def _write_parquet(path: Path, columns: list[str], rows: Iterable[Row], provenance: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = [(name, pa.type_for_alias(_TYPES.get(name, "string"))) for name in columns]
    schema = pa.schema(types, {"secalign": json.dumps(provenance)})
    remaining = iter(rows)
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        while batch := list(islice(remaining, 2**18)):
            writer.write_table(pa.table(list(zip(*batch, strict=True)), schema=schema))
