"""Keep the wikitext that a scan has put aside, under each article's item."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np

from secalign.arrays import look_up
from secalign.errors import TransientError
from secalign.stages.extract.scan import WIKITEXT
from secalign.stages.extract.titles import hashes_of
from secalign.store import wikitexts
from secalign.store.artifact import Artifact
from secalign.store.tables import ARTICLES, STUBS


def keep_text(parts: Path, extraction: Path, output: Artifact, scratch: Path) -> None:
    names, items = _items_by_name(extraction)
    try:
        with output.build(scratch) as draft:
            with closing(sqlite3.connect(draft.path / wikitexts.FILE)) as db, db:
                db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
                db.executescript(wikitexts.TABLES)
                for part in sorted(parts.glob("pages-*")):
                    rows = WIKITEXT.read(part)
                    own = look_up(names, items, hashes_of(rows["title"].combine_chunks()), 0)
                    rows = rows.add_column(0, "item", [own]).filter(own > 0)
                    values = zip(*rows.to_pydict().values(), strict=True)
                    db.executemany("INSERT INTO articles VALUES (?, ?, ?, ?, ?)", values)
                db.executescript(wikitexts.INDEXES)
            draft.counts = {"articles": len(items)}
    except sqlite3.OperationalError as error:
        raise TransientError(f"{output.path} can't be written: {error}. Check the disk.") from error


def _items_by_name(extraction: Path) -> tuple[np.ndarray, np.ndarray]:
    names, items = [np.empty(0, np.uint64)], [np.empty(0, np.int64)]
    for table in (table for table in (ARTICLES, STUBS) if table.path(extraction).exists()):
        for batch in table.batches(extraction, "item", "title"):
            names.append(hashes_of(batch["title"]))
            items.append(batch["item"].to_numpy())
    order = np.argsort(np.concatenate(names))
    return np.concatenate(names)[order], np.concatenate(items)[order]
