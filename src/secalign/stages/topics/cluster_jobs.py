"""What Spark's workers do for the topics: cluster the hubs' titles, and join a wiki's to those."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

from secalign.arrays import Columns, pair_key, rank_within, take
from secalign.methods.hub.untranslated import is_untranslated
from secalign.release.schema import IN_TAIL
from secalign.stages.topics.outlines import OUTLINES_FILE, nesting, write_outlines
from secalign.store.artifact import Artifact
from secalign.store.npy import read_arrays, write_arrays
from secalign.store.tables import MEMBERS, NAMES, NESTING, PARTS, SCORES
from secalign.store.vocabulary import OutlinedWiki
from secalign.topics.clusters import cluster
from secalign.topics.members import is_plausible, members, with_synonyms
from secalign.topics.merging import merged
from secalign.topics.names import is_shared, names
from secalign.topics.parts import parts
from secalign.topics.title_links import Titles, links
from secalign.wikitext.spelling import spelling_key

_WORTH_A_VOTE = 0.2

Scores = Mapping[tuple[str, str], Path]  # by source and target wiki


def _rows(path: Path) -> Columns:
    """Topics are of the placed titles."""
    flags = ["doubts"] * ("doubts" in SCORES.stored_columns(path))
    rows = SCORES.columns(path, "source", "target", "probability", "rank", *flags)
    doubts = rows.pop("doubts", 0 * rows["rank"])
    return take(rows, doubts & IN_TAIL == 0)


def _links(scores: Scores, wiki: str, other: str) -> Columns:
    return links(_rows(scores[wiki, other]), _rows(scores[other, wiki]))


def _answers(path: Path) -> Columns:
    rows = _rows(path)
    return take(rows, rows["probability"] > _WORTH_A_VOTE)


def _titles(wiki: OutlinedWiki) -> Titles:
    placed = slice(wiki.placed_count)
    placement = wiki.placement | {"item": wiki.placement["item"][placed]}
    return Titles(placement, wiki.titles["uses"][placed], ~is_untranslated(placement)[placed])


def cluster_hubs(
    hubs: Sequence[OutlinedWiki], scores: Scores, output: Artifact, scratch: Path
) -> None:
    wikis, numbers = [hub.name for hub in hubs], range(len(hubs))
    titles = [_titles(replace(hub)) for hub in hubs]
    found = cluster(
        titles, {(a, b): _links(scores, wikis[a], wikis[b]) for a, b in combinations(numbers, 2)}
    )
    answers = {(a, b): _answers(scores[wikis[a], wikis[b]]) for a, b in permutations(numbers, 2)}
    # A merged topic has more voters, and so may get the names of a further one.
    found = merged(titles, answers, merged(titles, answers, found))
    with output.build(scratch) as draft:
        write_arrays(draft.path, found)
        draft.counts = {"clusters": int((np.bincount(found["cluster"]) > 1).sum())}


def join_wiki(
    unread: OutlinedWiki, scores: Scores, folder: Path, output: Artifact, scratch: Path
) -> None:
    wiki, hubs, clusters = replace(unread), [hub.name for hub in unread.hubs], read_arrays(folder)
    others = {number: hub for number, hub in enumerate(hubs) if hub != wiki.name}
    to_hubs = {number: _links(scores, wiki.name, hub) for number, hub in others.items()}
    answers = {number: _answers(scores[hub, wiki.name]) for number, hub in others.items()}
    titles, own_hub = _titles(wiki), hubs.index(wiki.name) if wiki.name in hubs else None
    shared = is_shared(clusters)
    found = members(titles, to_hubs, clusters, own_hub)
    found = with_synonyms(titles, found, to_hubs, clusters)
    named = names(titles, answers, clusters, own_hub)
    named = take(named, is_plausible(titles.uses, named, clusters))
    found, named = _agreeing(take(found, titles.is_own[found["title"]]), named, shared)
    texts = wiki.titles["title"][: wiki.placed_count]
    known = take(found, shared[found["cluster"]])
    further = parts(texts.tolist(), titles, known, to_hubs, clusters)
    further = take(further, shared[further["cluster"]])
    with output.build(scratch) as draft:
        for table, rows in ((MEMBERS, found), (NAMES, named), (PARTS, further)):
            table.write(draft.path, _described(wiki, rows))
        NESTING.write(draft.path, nesting(wiki, found))
        write_outlines(wiki, draft.path / OUTLINES_FILE)
        draft.counts = {"titles": len(found["title"]), "uses": int(wiki.titles["count"].sum())}


def _agreeing(found: Columns, named: Columns, shared: np.ndarray) -> tuple[Columns, Columns]:
    """One hub's title alone gives no name but a member's. A name without a topic joins its own."""
    names, members = (pair_key(rows["title"], rows["cluster"]) for rows in (named, found))
    is_member = np.isin(names, members)
    named = take(named, is_member | shared[named["cluster"]])
    joining = take(named, ~np.isin(named["title"], found["title"]))
    joining = take(
        joining, rank_within(joining["title"], -joining["sureness"], joining["cluster"]) == 1
    )
    return {name: np.r_[found[name], joining[name]] for name in found}, named


def _described(wiki: OutlinedWiki, rows: Columns) -> Columns:
    ids = rows["title"]
    columns = {name: wiki.titles[name][ids] for name in ("title", "uses", "level", "place")}
    columns |= {name: wiki.placement[name][ids] for name in ("item", "prose")}
    columns["folded"] = np.array([spelling_key(t, wiki.name) for t in columns["title"]], object)
    return columns | {
        "cluster": rows["cluster"],
        "sureness": rows["sureness"].astype(float).round(3),
    }
