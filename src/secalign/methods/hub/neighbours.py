"""A pair of wikis: a search in each direction, and a few light measures of what it finds."""

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from secalign.arrays import (
    Columns,
    common,
    distinct,
    group_max,
    look_up,
    pair_key,
    rows_or_zeros,
    split_key,
)
from secalign.methods.hub import search
from secalign.methods.hub.co_occurrences import count_co_occurrences
from secalign.methods.hub.jobs import doing_one_job
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.tail import Meetings, in_tail
from secalign.methods.method import sided

MAX_SHARED_ARTICLES = 100_000  # those with the lowest items, which are the oldest subjects
# A neighbour this far behind a title's best next to never passes the floor.
_MAX_SHORTFALL = 0.5
_PAIRS_AT_ONCE = 2**12

SIDES = sided("found", "uses") | {
    ("first_own_context", "second_own_context"): ("source_own_context", "target_own_context"),
    ("first_own_spread", "second_own_spread"): ("source_own_spread", "target_own_spread"),
}


def pair(first: PlacedWiki, second: PlacedWiki) -> Columns:
    """A row for each pair of titles of which one is a neighbour of the other."""
    items = common(first.placement["article_item"], second.placement["article_item"])
    met = Meetings(first, second, items)
    forwards = pair_key(*_neighbours(first, second, met.of_source(0)))
    backwards = pair_key(*_neighbours(second, first, met.of_source(1))[::-1])
    keys = distinct(np.r_[forwards, backwards])
    i, j = split_key(keys)
    columns = {"first": i, "second": j} | met.evidence(keys)
    for name, found in (("first_found", forwards), ("second_found", backwards)):
        columns[name] = np.zeros(len(keys), bool)
        columns[name][np.searchsorted(keys, np.sort(found))] = True
    del met, forwards, backwards
    _release(first, second)
    columns |= _together(first, second, keys, items)
    _release(first, second)
    columns["spelling"] = _spelling(first.placement["latin"], second.placement["latin"], i, j)
    return columns | _products(first, second, i, j)


def _release(*wikis: PlacedWiki) -> None:
    for wiki in (wiki for wiki in wikis if wiki.has_tail):
        wiki.release_pages()


def _spelling(ours: np.ndarray, theirs: np.ndarray, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    likeness = np.empty(len(i), np.float32)
    for start in range(0, len(i), 2**16):
        some = slice(start, start + 2**16)
        latin = ours[i[some]].tolist(), theirs[j[some]].tolist()
        likeness[some] = cpdist(*latin, scorer=Indel.normalized_similarity, dtype=np.float32)
    return likeness


def _together(
    first: PlacedWiki, second: PlacedWiki, keys: np.ndarray, items: np.ndarray
) -> Columns:
    """Placed titles need only some of the shared articles to show how often they meet."""
    sides = first.placement, second.placement
    found = count_co_occurrences(*sides, keys, items[:MAX_SHARED_ARTICLES])
    is_rare = in_tail(first, second, *split_key(keys))
    if len(items) > MAX_SHARED_ARTICLES and is_rare.any():
        for name, column in count_co_occurrences(*sides, keys[is_rare], items).items():
            found[name][is_rare] = column
    return found


def _neighbours(
    source: PlacedWiki, target: PlacedWiki, met: Columns
) -> tuple[np.ndarray, np.ndarray]:
    """What a placed title has `met` in the tail counts only if a search would have found it."""
    found, least = [], np.full(source.main_count, -np.inf, np.float32)
    bonus, index = target.bonus[: target.placed_count], target.placement["index"]
    for start, ids, scores in search.nearest(source.points, target.points, bonus, index):
        near = (scores >= scores[:, :1] - _MAX_SHORTFALL) & (scores > bonus[ids])
        found.append((start + np.nonzero(near)[0], ids[near]))
        least[start : start + len(ids)] = scores.min(axis=1, initial=np.inf)
    score = met["cosine"] + target.bonus[met["target"]]
    near = score >= least[met["source"]]
    near &= score + met["matched"] >= group_max(met["source"], score) - _MAX_SHORTFALL
    found.append((met["source"][near], met["target"][near]))
    for name, find in (("item", _naming_one_page), ("usual", doing_one_job)):
        found.append(find(*(one.placement[name][: one.placed_count] for one in (source, target))))
    i, j = map(np.concatenate, zip(*found, strict=True))
    kept = ~numbers_differ(source.placement, target.placement, i, j)
    return i[kept], j[kept]


def _naming_one_page(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of our titles that names a page, with their most used title for that page's item."""
    items, first = np.unique(theirs, return_index=True)
    named = np.flatnonzero(ours)
    other = look_up(items, first, ours[named], -1)
    return named[other >= 0], other[other >= 0]


def numbers_differ(ours: Columns, theirs: Columns, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """A small number may be written as a word, so only a year has to stand on both sides."""
    numbers, numerals = ((ours[name][i], theirs[name][j]) for name in ("numbers", "numerals"))
    # Two titles that both write their months as numbers must agree in those too.
    is_whole = (numbers[0] == numerals[0]) | (numbers[1] == numerals[1])
    same = (numerals[0] == numerals[1]) | (
        (numbers[0] == numbers[1]) & (numbers[0] != 0) & is_whole
    )
    both = (numerals[0] != 0) & (numerals[1] != 0)
    return ~same & (both | ours["has_year"][i] | theirs["has_year"][j])


def _products(first: PlacedWiki, second: PlacedWiki, i: np.ndarray, j: np.ndarray) -> Columns:
    grid, anchors = np.empty((len(i), 3, 3), np.float32), np.empty(len(i), np.float32)
    for start in range(0, len(i), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        (left, rows), (right, columns) = _facets(first, i[some]), _facets(second, j[some])
        cells = np.broadcast_arrays(rows[:, :, None], columns[:, None, :])
        grid[some] = search.products(left, right, *cells)
        anchors[some] = shared_anchors(first, second, i[some], j[some]).sum(axis=1)
    near = np.einsum("na,nab,nb->n", first.mixture_of(i), grid, second.mixture_of(j))
    own, context, spread = range(3)
    return {
        "near": near,
        "anchors": anchors,
        "similarity": grid[:, own, own],
        "contexts": grid[:, context, context],
        "spreads": grid[:, spread, spread],
        "first_own_context": grid[:, own, context],
        "second_own_context": grid[:, context, own],
        "first_own_spread": grid[:, own, spread],
        "second_own_spread": grid[:, spread, own],
    }


def _facets(wiki: PlacedWiki, titles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A table of vectors, and each title's three rows in it."""
    table = wiki.facets
    if titles.max() >= wiki.placed_count:
        ids, titles = np.unique(titles, return_inverse=True)
        table = wiki.facets_of(ids)
    return table.reshape(-1, table.shape[2]), 3 * titles[:, None].astype(int) + np.arange(3)


def shared_anchors(
    ours: PlacedWiki, theirs: PlacedWiki, i: np.ndarray, j: np.ndarray
) -> np.ndarray:
    """For each anchor of our title, how strongly both titles hold it."""
    (anchors, weights), (other_anchors, other_weights) = (
        [rows_or_zeros(wiki.placement[name], ids) for name in ("anchors", "anchor_weights")]
        for wiki, ids in ((ours, i), (theirs, j))
    )
    other_anchors[other_weights == 0] = -2
    row, mine, other = np.unravel_index(
        np.flatnonzero(anchors[:, :, None] == other_anchors[:, None, :]),
        (*anchors.shape, anchors.shape[1]),
    )
    strength = np.zeros(anchors.shape, np.float32)
    strength[row, mine] = weights[row, mine] * other_weights[row, other]
    return strength
