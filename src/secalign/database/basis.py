"""What a folder's rows rest on. Later runs keep to it, and cleaning leaves it alone."""

import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from secalign.database.reader import Database
from secalign.errors import SecalignError
from secalign.wikimedia.wikis import database_name


class Basis(NamedTuple):
    """Of one direction. Formats before 3 hold no keys, so those are empty."""

    scores: str  # the key of that artifact
    extractions: dict[str, list[str]]  # month and key: of both wikis, and of the possible hubs
    hubs: list[str]
    possible_hubs: list[str]  # with any that were turned down
    hubs_were_named: bool = False

    def as_json(self) -> str:
        return json.dumps(self._asdict(), separators=(",", ":"))


Bases = dict[tuple[str, str], Basis]  # by source and target wiki


def read_bases(folder: Path) -> Bases:
    """A database that can't be read is passed over: exporting it says what is wrong."""
    found: Bases = {}
    for path in sorted(folder.glob("*.sqlite")):
        if database_name(path.stem) == path.stem:
            with (
                suppress(SecalignError, ValueError, TypeError),
                closing(Database(path)) as database,
            ):
                found |= {(path.stem, target): one for target, one in _of(database, path.stem)}
    return found


def _of(database: Database, source: str) -> Iterator[tuple[str, Basis]]:
    has_table = "_basis" in database.tables
    stored = dict(map(tuple, database.query("SELECT * FROM _basis"))) if has_table else {}
    for target, row in database.targets.items() if database.is_ours else ():
        if target in stored:
            yield target, Basis(**json.loads(stored[target]))
            continue
        sql = "SELECT hub FROM hubs WHERE target_language = ?"
        hubs = [hub for (hub,) in database.query(sql, target)] if database.has_hubs else []
        months = dict.fromkeys([*hubs, source], row["source_snapshot"])
        months[target] = row["target_snapshot"]
        yield target, Basis("", {wiki: [month, ""] for wiki, month in months.items()}, hubs, hubs)
