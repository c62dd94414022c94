"""Write the databases' rows in another format."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from secalign.errors import SecalignError
from secalign.results.cxserver import Row, write_cxserver
from secalign.results.database import Database, database_paths

WRITERS: dict[str, Callable[[Path, Iterable[Row]], None]] = {"cxserver": write_cxserver}


def convert(folder: Path, kind: str, destination: Path, threshold: float) -> int:
    """Returns the number of rows. The file appears whole or not at all."""
    paths = database_paths(folder)
    if destination.resolve() in map(Path.resolve, paths.values()):
        raise SecalignError(f"{destination} is one of the databases being read. Change --to.")
    count = 0

    def rows() -> Iterator[Row]:
        nonlocal count
        for path in paths.values():
            with closing(Database(path)) as database:
                for row in database.query(
                    "SELECT * FROM alignments WHERE probability >= ?", [threshold]
                ):
                    count += 1
                    yield tuple(row)

    destination.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=destination.parent, prefix=".secalign-") as aside:
        WRITERS[kind](Path(aside, "draft"), rows())
        Path(aside, "draft").replace(destination)
    return count
