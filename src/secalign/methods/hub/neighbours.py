"""A pair of wikis: a search in each direction, and a few light measures of what it finds."""

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from secalign.arrays import Columns, distinct, look_up
from secalign.methods.hub import search
from secalign.methods.hub.co_occurrences import count_co_occurrences
from secalign.methods.hub.jobs import doing_one_job
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.method import sided
from secalign.methods.pairing import split_key, title_pair_key

# A neighbour this far behind a title's best next to never passes the floor.
_MAX_SHORTFALL = 0.5
_PAIRS_AT_ONCE = 2**7  # their vectors stay in the processor's cache

SIDES = sided("found", "uses") | {
    ("first_own_context", "second_own_context"): ("source_own_context", "target_own_context"),
    ("first_own_spread", "second_own_spread"): ("source_own_spread", "target_own_spread"),
}


def pair(first: PlacedWiki, second: PlacedWiki) -> Columns:
    """A row for each pair of titles of which one is a neighbour of the other."""
    forwards = title_pair_key(*_neighbours(first, second))
    backwards = title_pair_key(*_neighbours(second, first)[::-1])
    keys = distinct(np.r_[forwards, backwards])
    i, j = split_key(keys)
    columns = {"first": i, "second": j}
    for name, found in (("first_found", forwards), ("second_found", backwards)):
        columns[name] = np.zeros(len(keys), bool)
        columns[name][np.searchsorted(keys, np.sort(found))] = True
    latin = (
        np.array(w.placement["latin"].tolist(), object)[at] for w, at in ((first, i), (second, j))
    )
    columns["spelling"] = cpdist(*latin, scorer=Indel.normalized_similarity, dtype=np.float32)
    sizes = first.main_count, second.main_count
    return (
        columns
        | _products(first, second, i, j)
        | count_co_occurrences(first.placement, second.placement, keys, sizes)
    )


def _neighbours(source: PlacedWiki, target: PlacedWiki) -> tuple[np.ndarray, np.ndarray]:
    found = [(np.empty(0, int), np.empty(0, int))]
    index = target.placement["index"]
    for start, ids, scores in search.nearest(source.points, target.points, target.bonus, index):
        near = (scores >= scores[:, :1] - _MAX_SHORTFALL) & (scores > target.bonus[ids])
        found.append((start + np.nonzero(near)[0], ids[near]))
    found.append(_naming_one_page(source.placement["item"], target.placement["item"]))
    found.append(doing_one_job(source.placement["usual"], target.placement["usual"]))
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
        grid[some] = first.facets[i[some]] @ second.facets[j[some]].transpose(0, 2, 1)
    for start in range(0, len(i), 2**12):
        some = slice(start, start + 2**12)
        anchors[some] = shared_anchors(first, second, i[some], j[some]).sum(axis=1)
    near = np.einsum("na,nab,nb->n", first.mixture[i], grid, second.mixture[j])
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


def shared_anchors(
    ours: PlacedWiki, theirs: PlacedWiki, i: np.ndarray, j: np.ndarray
) -> np.ndarray:
    """For each anchor of our title, how strongly both titles hold it."""
    a, b = ours.placement, theirs.placement
    width, other_anchors = a["anchors"].shape[1], b["anchors"][j]
    other_anchors[other_anchors < 0] = -2
    equal = np.flatnonzero(a["anchors"][i][:, :, None] == other_anchors[:, None, :])
    row, mine, other = np.unravel_index(equal, (len(i), width, width))
    strength = np.zeros((len(i), width), np.float32)
    strength[row, mine] = a["anchor_weights"][i[row], mine] * b["anchor_weights"][j[row], other]
    return strength
