"""Write one source wiki's database: the new targets, and the old one's other targets."""

import os
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path

import numpy as np
from filelock import FileLock

from secalign import __version__
from secalign.arrays import Columns, distinct, expand
from secalign.errors import SecalignError, TransientError
from secalign.results import schema
from secalign.runtime.direction import Direction
from secalign.store.artifact import fingerprint
from secalign.store.tables import ARTICLES, SCORES
from secalign.store.wiki import Wiki
from secalign.wikitext.spelling import fold

SHRINK_LIMIT = 0.5
_ROWS_AT_ONCE = 2**17


@dataclass(frozen=True)
class Target:
    direction: Direction
    scores: Path
    model_version: str
    measured: tuple[float | None, int | None]  # open precision at 1, and its number of sources

    @property
    def wiki(self) -> str:
        return self.direction.target.wiki

    @property
    def snapshots(self) -> tuple[str, str]:
        return self.direction.source.snapshot, self.direction.target.snapshot

    @property
    def fingerprint(self) -> str:
        return target_fingerprint(self.scores, self.model_version)


def target_fingerprint(scores: Path, model_version: str) -> str:
    return fingerprint([scores.name, model_version])


def stored_targets(path: Path) -> dict[str, sqlite3.Row]:
    if not path.exists():
        return {}
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as db:
            db.row_factory = sqlite3.Row
            if db.execute("PRAGMA user_version").fetchone()[0] > schema.FORMAT_VERSION:
                raise SecalignError(
                    f"{path} was made by a newer secalign. Upgrade, or change --out."
                )
            return {row["target_language"]: row for row in db.execute("SELECT * FROM targets")}
    except sqlite3.DatabaseError as error:
        raise _unusable(path, error) from error


def is_superseded(target: Target, stored: sqlite3.Row | None) -> bool:
    """Whether the database has this target from a later month."""
    source_month, target_month = target.snapshots
    return stored is not None and (
        source_month < stored["source_snapshot"] or target_month < stored["target_snapshot"]
    )


def write_database(path: Path, targets: Sequence[Target], force: bool) -> None:
    """Writers take turns, and readers see the old file or the new one."""
    private = path.parent / ".secalign"
    private.mkdir(parents=True, exist_ok=True)
    draft = private / f"{path.stem}.draft"
    with FileLock(private / f"{path.stem}.lock"):
        stored = stored_targets(path)
        targets = [t for t in targets if force or not is_superseded(t, stored.get(t.wiki))]
        if not targets:
            return
        try:
            draft.unlink(missing_ok=True)
            with closing(sqlite3.connect(draft.as_uri(), uri=True)) as db:
                _fill(db, path, targets, force)
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        except sqlite3.OperationalError as error:
            raise TransientError(f"{path} can't be written: {error}. Check the disk.") from error
        except sqlite3.DatabaseError as error:
            raise _unusable(path, error) from error
        finally:
            draft.unlink(missing_ok=True)


def _unusable(path: Path, error: sqlite3.Error) -> SecalignError:
    return SecalignError(
        f"{path} is damaged or not secalign's ({error}). Move it away and run again."
    )


def _fill(db: sqlite3.Connection, path: Path, targets: Sequence[Target], force: bool) -> None:
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + schema.TABLES)
    source, _ = targets[0].direction.wikis()
    used, examples = np.zeros(source.title_count, bool), np.empty(0, np.int64)
    for target in sorted(targets, key=lambda target: target.wiki):
        rows = _rows(target, source)
        _insert_rows(db, rows, source, target)
        _insert_summary(db, rows, source, target)
        used[rows["source"]] = True
        examples = distinct(np.r_[examples, rows["oldest_item"], rows["newest_item"]])
    titles, counts = source.titles["title"][used], source.titles["count"][used].tolist()
    db.executemany(
        "INSERT INTO sources VALUES (?, ?, ?)", zip(titles, map(fold, titles), counts, strict=True)
    )
    for batch in ARTICLES.batches(source.extraction):
        articles = batch.filter(np.isin(batch["item"].to_numpy(), examples))
        db.executemany(
            "INSERT INTO articles VALUES (?, ?)", zip(*articles.to_pydict().values(), strict=True)
        )
    db.commit()
    if path.exists():
        db.execute("ATTACH ? AS old", [f"{path.as_uri()}?mode=ro"])
        if not force:
            _refuse_shrinking(db, path)
        _keep_other_targets(db)
    _insert_metadata(db, source.name)
    db.executescript(schema.INDEXES)


def _rows(target: Target, source: Wiki) -> Columns:
    """Scores in title order. Where spellings were pooled, each one gets its pool's rows."""
    scores = SCORES.columns(target.scores)
    pooled = target.direction.method.pools_spellings
    stands_for = source.titles["main_spelling"] if pooled else np.arange(source.title_count)
    order = np.lexsort((scores["rank"], scores["source"]))
    low, high = (
        np.searchsorted(scores["source"][order], stands_for[source.alphabetical], side)
        for side in ("left", "right")
    )
    title, nth = expand(high - low)
    rows = {name: column[order[low[title] + nth]] for name, column in scores.items()}
    return rows | {"source": source.alphabetical[title]}


def _insert_rows(db: sqlite3.Connection, all_rows: Columns, source: Wiki, target: Target) -> None:
    target_titles = target.direction.wikis()[1].titles["title"]
    for start in range(0, len(all_rows["rank"]), _ROWS_AT_ONCE):
        rows = {name: column[start : start + _ROWS_AT_ONCE] for name, column in all_rows.items()}
        titles, ranks = source.titles["title"][rows["source"]], rows["rank"].tolist()
        probability = rows["probability"].astype(float).round(6).tolist()
        db.executemany(
            "INSERT INTO alignments VALUES (?, ?, ?, ?, ?, ?)",
            zip(
                titles,
                target_titles[rows["target"]],
                repeat(source.name),
                repeat(target.wiki),
                probability,
                ranks,
            ),
        )
        percents = (
            np.rint(100 * rows[name]).astype(int).tolist()
            for name in ("link_overlap", "similarity")
        )
        items = (rows[name].tolist() for name in ("oldest_item", "newest_item"))
        db.executemany(
            "INSERT INTO evidence VALUES (?, ?, ?, ?, ?, ?, NULLIF(?, 0), NULLIF(?, 0), ?)",
            zip(
                repeat(target.wiki),
                titles,
                ranks,
                rows["count"].tolist(),
                *percents,
                *items,
                rows["drivers"],
            ),
        )


def _insert_summary(db: sqlite3.Connection, rows: Columns, source: Wiki, target: Target) -> None:
    first = rows["rank"] == 1
    probability, uses = rows["probability"][first], source.titles["count"][rows["source"][first]]
    confident = probability > schema.CONFIDENT
    coverage = round(float(uses[confident].sum() / max(source.titles["count"].sum(), 1)), 4)
    mean = round(float(probability[confident].mean()), 4) if confident.any() else None
    origin = [
        *target.snapshots,
        target.direction.method_name,
        target.model_version,
        target.fingerprint,
    ]
    db.execute(
        "INSERT INTO targets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [target.wiki, *origin, len(probability), coverage, mean, *target.measured],
    )


def _refuse_shrinking(db: sqlite3.Connection, path: Path) -> None:
    """Methods differ in reach by design, so only exports of the same method are compared."""
    shrunk = db.execute(
        """SELECT target_language, was.sources, now.sources
           FROM old.targets was JOIN main.targets now USING (target_language, method)
           WHERE now.sources < was.sources * ?""",
        [SHRINK_LIMIT],
    ).fetchone()
    if shrunk:
        raise SecalignError(
            f"{path} aligns {shrunk[1]:,} titles to {shrunk[0]}, and the new export only "
            f"{shrunk[2]:,}, so it was left as it is. Check the dumps, or add --force."
        )


def _keep_other_targets(db: sqlite3.Connection) -> None:
    kept = "target_language NOT IN (SELECT target_language FROM main.targets)"
    if db.execute(f"SELECT 1 FROM old.targets WHERE {kept}").fetchone():
        for table in ("alignments", "evidence", "targets"):
            db.execute(f"INSERT INTO main.{table} SELECT * FROM old.{table} WHERE {kept}")
        for table in ("sources", "articles"):
            db.execute(f"INSERT OR IGNORE INTO main.{table} SELECT * FROM old.{table}")


def _insert_metadata(db: sqlite3.Connection, wiki: str) -> None:
    """Where targets differ in a value, all values are listed; `targets` says which has which."""
    metadata = {"source_language": wiki, "licence": schema.LICENCE, "secalign_version": __version__}
    for key, column in (("snapshot", "source_snapshot"), ("method",) * 2, ("model_version",) * 2):
        values = db.execute(f"SELECT DISTINCT {column} FROM main.targets ORDER BY 1")
        metadata[key] = ", ".join(value for (value,) in values)
    db.executemany("INSERT INTO main.metadata VALUES (?, ?)", metadata.items())
    db.commit()
