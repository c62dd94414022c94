"""What a folder's rows rest on. Later runs keep to it, and cleaning leaves it alone."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from secalign.errors import SecalignError
from secalign.release.database import Database
from secalign.release.folder import Folder


class Basis(NamedTuple):
    """Of one direction. Formats before 3 hold no keys, so those are empty."""

    scores: str  # the key of that artifact
    extractions: dict[str, list[str]]  # month and key: of both wikis, and of the possible hubs
    hubs: list[str]
    possible_hubs: list[str]  # with any that were turned down
    hubs_were_named: bool = False
    model: str = ""  # which is stored in `targets`

    def as_json(self) -> str:
        return json.dumps(dict(zip(self._fields[:-1], self, strict=False)), separators=(",", ":"))


Bases = dict[tuple[str, str], Basis]  # by source and target wiki


def read_bases(folder: Folder) -> Bases:
    """A database that can't be read is passed over: exporting it says what is wrong."""
    found: Bases = {}
    for wiki in folder.wikis():
        with (
            suppress(SecalignError, OSError, ValueError, TypeError),
            Database(folder.path_of(wiki), wiki) as database,
        ):
            found |= {(wiki, target): one for target, one in _of(database)}
    return found


def _of(database: Database) -> Iterator[tuple[str, Basis]]:
    stored = dict(map(tuple, database.query("SELECT * FROM _basis")))
    for target, row in database.targets.items() if database.has_evidence else ():
        if target in stored:
            yield target, Basis(**json.loads(stored[target]), model=row["model_version"])
            continue
        hubs = database.column("SELECT hub FROM hubs WHERE target_language = ?", target)
        months = {wiki: [row["source_snapshot"], ""] for wiki in (*hubs, database.wiki)}
        months[target] = [row["target_snapshot"], ""]
        yield target, Basis("", months, hubs, hubs, model=row["model_version"])


class Months:
    """The months that a folder's answers are of."""

    def __init__(self, bases: Bases) -> None:
        self._bases, self._latest = bases, dict[str, str]()
        for way, basis in bases.items():
            for wiki in way:
                self._latest[wiki] = max(self._latest.get(wiki, ""), basis.extractions[wiki][0])

    def of(self, wikis: Collection[str]) -> dict[str, str]:
        """The latest of each; for a stored direction, its own."""
        pair = self._bases.get(tuple(wikis))  # type: ignore[arg-type]
        return {w: pair.extractions[w][0] if pair else self._latest.get(w, "") for w in wikis}

    def later_than(self, months: dict[str, str]) -> str | None:
        """If it has any of these wikis from a later month."""
        own = self.of(months)
        return max((own[wiki] for wiki in months if own[wiki] > months[wiki]), default=None)
