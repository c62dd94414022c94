"""What Spark's workers do for the topics: cluster the hubs' titles, and join a wiki's to those."""

import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from secalign.arrays import Columns, is_first, take
from secalign.methods.hub.untranslated import is_untranslated
from secalign.release import coverage
from secalign.store.artifact import Artifact
from secalign.store.npy import read_arrays, write_arrays
from secalign.store.tables import ARTICLES, MEMBERS, SCORES, STUBS
from secalign.store.vocabulary import OutlinedWiki
from secalign.topics.clusters import cluster
from secalign.topics.members import members
from secalign.topics.title_links import Titles, links
from secalign.wikitext.spelling import spelling_key

OUTLINES_FILE = "outlines.sqlite"

Scores = Mapping[tuple[str, str], Path]  # by source and target wiki


def _links(scores: Scores, wiki: str, other: str) -> Columns:
    both = scores[wiki, other], scores[other, wiki]
    return links(*(SCORES.columns(path, "source", "target", "probability") for path in both))


def cluster_hubs(
    hubs: Sequence[OutlinedWiki], scores: Scores, output: Artifact, scratch: Path
) -> None:
    between = {
        (a, b): _links(scores, hubs[a].name, hubs[b].name)
        for a, b in combinations(range(len(hubs)), 2)
    }
    found = cluster([Titles(replace(hub).placement) for hub in hubs], between)
    with output.build(scratch) as draft:
        write_arrays(draft.path, found)
        draft.counts = {"clusters": int((np.bincount(found["cluster"]) > 1).sum())}


def join_wiki(
    unread: OutlinedWiki, scores: Scores, clusters: Path, output: Artifact, scratch: Path
) -> None:
    wiki, hubs = replace(unread), [hub.name for hub in unread.hubs]
    to_hubs = {n: _links(scores, wiki.name, hub) for n, hub in enumerate(hubs) if hub != wiki.name}
    own_hub = hubs.index(wiki.name) if wiki.name in hubs else None
    found = members(Titles(wiki.placement), to_hubs, read_arrays(clusters), own_hub)
    # Such a title would otherwise name its topic in a wiki that has no word of its own for it.
    found = take(found, ~is_untranslated(wiki.placement)[found["title"]])
    ids = found["title"]
    columns = {name: wiki.titles[name][ids] for name in ("title", "uses", "level", "place")}
    columns |= {name: wiki.placement[name][ids] for name in ("item", "prose")}
    columns |= {"cluster": found["cluster"], "sureness": found["sureness"].astype(float).round(3)}
    folded = [spelling_key(title, wiki.name) for title in columns["title"]]
    with output.build(scratch) as draft:
        MEMBERS.write(draft.path, columns | {"folded": folded})
        _write_outlines(wiki, draft.path / OUTLINES_FILE)
        draft.counts = {
            "titles": len(ids),
            "uses": int(wiki.titles["uses"][: wiki.main_count].sum()),
        }


def _write_outlines(wiki: OutlinedWiki, path: Path) -> None:
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + coverage.TABLES)
        db.executemany(
            "INSERT INTO _titles VALUES (?, ?)", enumerate(wiki.titles["title"][: wiki.main_count])
        )
        for table in (table for table in (ARTICLES, STUBS) if table.path(wiki.extraction).exists()):
            for batch in table.batches(wiki.extraction):
                size = "?" if table is STUBS else "1"
                sql = f"INSERT INTO _articles VALUES (?, ?, iif({size}, x'', NULL))"
                db.executemany(sql, zip(*batch.to_pydict().values(), strict=True))
        for batch in wiki.article_batches("item", "title"):
            ids = wiki.ids_of(batch["title"].to_numpy())
            items, ids = batch["item"].to_numpy()[ids >= 0], ids[ids >= 0]
            starts = np.flatnonzero(is_first(items))
            outlines = (some.tobytes() for some in np.split(ids, starts[1:]))
            db.executemany(
                "UPDATE _articles SET headings = ? WHERE item = ?",
                zip(outlines, items[starts].tolist(), strict=False),
            )
        db.executescript(coverage.INDEXES)
