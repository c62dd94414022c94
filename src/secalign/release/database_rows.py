"""Put a source wiki's titles, and its rows for each target, into an empty database."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from itertools import count, repeat
from typing import NamedTuple, Protocol

import numpy as np

from secalign.arrays import Columns, distinct, look_up
from secalign.release import schema
from secalign.release.basis import Basis
from secalign.release.verdicts import Ruling, key_of
from secalign.wikitext.numbers import number_pattern
from secalign.wikitext.spelling import distinct_words, search_key, spelling_key

_ROWS_AT_ONCE, _TITLES_AT_ONCE = 2**16, 2**18
_ROW = "?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), ?, ?, ?, 0, ?, nullif(?, -1)"
_IF_ABSENT = {"doubts": 0, "owner": -1}


@dataclass(frozen=True)
class Origin:
    """Where a target's rows come from: the first columns of `targets`."""

    target_language: str
    source_snapshot: str
    target_snapshot: str
    method: str
    model_version: str
    fingerprint: str


class Source(NamedTuple):
    wiki: str
    titles: Columns  # by id: `title`, `count`, and `level` if that is known
    page_items: np.ndarray  # for each main spelling, that of the page which it names
    keeps_unanswered: bool  # whether a title without rows is stored too
    articles: Callable[[np.ndarray], Iterable[tuple[int, str]]]  # the titles of these items
    hub_titles: Callable[[np.ndarray], Iterable[tuple[str, str]]]  # each via's hub and title
    spellings: Callable[
        [str, Collection[str]], Iterable[tuple[int, str, int]]
    ]  # of a wiki's titles
    headings: Iterable[str]  # of any level, those that take no part too
    metadata: Mapping[str, str]  # what readers need of its model


class Target(Protocol):
    @property
    def origin(self) -> Origin: ...

    @property
    def basis(self) -> Basis: ...

    @property
    def measured(self) -> tuple[float | None, int | None]: ...

    def read(self, source: Source) -> tuple[Columns, Columns]:
        """Its scores, by source id and rank; and its wiki's titles, as `Source` has them."""

    def page_titles(self, source: Source, sources: np.ndarray) -> Iterable[tuple[int, str, int]]:
        """(id, title, item) of those that name a page which its wiki has, but not as a heading."""


def fill(
    db: sqlite3.Connection, source: Source, targets: Sequence[Target], judged: Sequence[Ruling]
) -> None:
    """The titles that are `judged` are stored with their spellings, even if no row has them."""
    known = np.full(len(source.titles["title"]), source.keeps_unanswered)
    if not known.all():
        known |= _among(source.titles, source.wiki, [one.source for one in judged])
    examples, hub_ids, first_id = np.empty(0, np.int64), _Ids(), 1
    for number, target in enumerate(sorted(targets, key=lambda t: t.origin.target_language), 1):
        name, (rows, titles) = target.origin.target_language, target.read(source)
        db.execute("INSERT INTO _wikis VALUES (?, ?, ?)", [number, name, source.wiki])
        db.executemany("INSERT INTO hubs VALUES (?, ?)", zip(repeat(name), target.basis.hubs))
        db.execute("INSERT INTO _basis VALUES (?, ?)", [name, target.basis.as_json()])
        used, rows["target"] = np.unique(rows["target"], return_inverse=True)
        rows["target"] += first_id
        named = zip(count(first_id), titles["title"][used], _levels(titles, used))
        first_id += len(used)
        db.executemany("INSERT INTO _targets VALUES (?, ?, ?)", named)
        given = [one.target for one in judged if one.target_language == name]
        _insert_spellings(db, source, name, np.r_[titles["title"][used], np.array(given, object)])
        for column in ("first_via", "second_via"):
            rows[column] = hub_ids.of(rows.get(column, np.full(len(rows["rank"]), -1)))
        _insert_rows(db, number, rows)
        _insert_summary(db, rows, source, target)
        _insert_page_titles(db, rows, source, target)
        known[rows["source"]] = True
        examples = distinct(np.r_[examples, rows["oldest_item"], rows["newest_item"]])
    for start in range(0, len(known), _TITLES_AT_ONCE):
        ids = start + np.flatnonzero(known[start : start + _TITLES_AT_ONCE])
        _insert_sources(db, source, ids)
        _insert_spellings(db, source, source.wiki, source.titles["title"][ids])
    words = distinct_words(source.headings, source.wiki)
    db.executemany("INSERT INTO _words VALUES (?)", zip(sorted(words)))
    db.executemany("INSERT INTO articles VALUES (?, ?)", source.articles(examples))
    hub_titles = enumerate(source.hub_titles(hub_ids.keys[1:]), 1)
    db.executemany("INSERT INTO _hub_titles VALUES (?, ?, ?)", ((n, *t) for n, t in hub_titles))


class _Ids:
    """Small numbers for keys, in the order in which they come. -1 gets 0."""

    def __init__(self) -> None:
        self.keys = np.array([-1])

    def of(self, keys: np.ndarray) -> np.ndarray:
        self.keys = np.r_[self.keys, np.setdiff1d(distinct(keys), self.keys, assume_unique=True)]
        order = np.argsort(self.keys)
        return look_up(self.keys[order], order, keys, 0)


def _levels(titles: Columns, ids: np.ndarray) -> Iterable[int | None]:
    return titles["level"][ids].tolist() if "level" in titles else repeat(None)


def _among(titles: Columns, wiki: str, typed: Sequence[str]) -> np.ndarray:
    keys = {key_of(title, wiki) for title in typed}
    return np.array([bool(keys) and spelling_key(t, wiki) in keys for t in titles["title"]], bool)


def _insert_spellings(
    db: sqlite3.Connection, source: Source, wiki: str, titles: np.ndarray
) -> None:
    rows = ((wiki, *row) for row in source.spellings(wiki, titles))
    db.executemany("INSERT OR IGNORE INTO _spellings VALUES (?, ?, ?, ?)", rows)


def _insert_sources(db: sqlite3.Connection, source: Source, ids: np.ndarray) -> None:
    titles, counts = source.titles["title"][ids], source.titles["count"][ids].tolist()
    keys = [search_key(title, source.wiki) for title in titles]
    columns = (
        ids.tolist(),
        titles,
        keys,
        counts,
        _levels(source.titles, ids),
        map(number_pattern, keys),
    )
    db.executemany("INSERT INTO _sources VALUES (?, ?, ?, ?, ?, ?)", zip(*columns, strict=False))


def _insert_rows(db: sqlite3.Connection, wiki: int, rows: Columns) -> None:
    columns = [
        *(rows[name] for name in ("source", "rank", "target")),
        np.rint(rows["probability"].astype(float) * 1e6) / 1e6,
        rows["count"],
        *(np.rint(100 * rows[name]).astype(int) for name in ("link_overlap", "similarity")),
        *(rows[name] for name in ("oldest_item", "newest_item")),
        *(rows[name] for name in ("drivers", "first_via", "second_via")),
        *(rows.get(n, np.full(len(rows["rank"]), v)) for n, v in _IF_ABSENT.items()),
    ]
    for start in range(0, len(rows["rank"]), _ROWS_AT_ONCE):
        some = (column[start : start + _ROWS_AT_ONCE].tolist() for column in columns)
        db.executemany(f"INSERT INTO _rows VALUES ({wiki}, {_ROW})", zip(*some, strict=True))


def _insert_page_titles(
    db: sqlite3.Connection, rows: Columns, source: Source, target: Target
) -> None:
    """For titles that have no confident answer."""
    titles, wiki = source.titles["title"], target.origin.target_language
    is_open = np.ones(len(titles), bool)
    is_open[rows["source"][rows["probability"] > schema.CONFIDENT]] = False
    pages = target.page_titles(source, np.flatnonzero(is_open))
    found = ((titles[number], wiki, *page) for number, *page in pages)
    db.executemany("INSERT INTO page_titles VALUES (?, ?, ?, ?)", found)


def _insert_summary(db: sqlite3.Connection, rows: Columns, source: Source, target: Target) -> None:
    first = rows["rank"] == 1
    probability, uses = rows["probability"][first], source.titles["count"][rows["source"][first]]
    confident = probability > schema.CONFIDENT
    coverage = round(float(uses[confident].sum() / max(source.titles["count"].sum(), 1)), 4)
    mean = round(float(probability[confident].mean()), 4) if confident.any() else None
    db.execute(
        "INSERT INTO targets VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            *astuple(target.origin),
            len(probability),
            coverage,
            mean,
            *target.measured,
            int(confident.sum()),
        ],
    )
