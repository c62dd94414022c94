"""Match each article's sections, softly and one to one, with those of its siblings in the hubs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import sparse

from secalign.arrays import (
    Columns,
    add_up,
    expand,
    is_first,
    lengths,
    look_up,
    rank_within,
    starts_of,
)
from secalign.methods.hub.articles import Articles, scrambled
from secalign.methods.hub.constants import PLACING
from secalign.store.tables import OUTLINES
from secalign.store.vocabulary import OutlinedWiki
from secalign.wikitext.holdings import Holds

MAX_MATCHED_SECTIONS = 150_000  # of a wiki; this bounds the time and the memory of placing it
# An outline of many empty sections is a template that was pasted in. Its sections match by position
# alone, so each further copy would only repeat the same mistakes.
_EMPTY_BYTES, _SKELETON_SECTIONS = 60, 8
BALANCING_ROUNDS, _ARTICLES_AT_ONCE = 6, 2_000
_WIDTHS = np.array([2, 4, 6, 8, 12, 16, 24, 32, 48, 64])  # articles are padded to one of these
_MAX_CLUE_PAIRS = 64  # a clue that more pairs of sections share says nothing


def _likeness_of_holdings() -> np.ndarray:
    """Works and other lists stand under all of these too, so they count for neither side."""
    likeness = np.zeros((len(Holds), len(Holds)), np.float32)
    others = [kind for kind in Holds if kind not in (Holds.NOTHING, Holds.WORKS, Holds.LIST)]
    for job in (Holds.FOOTNOTES, Holds.RELATED_PAGES, Holds.OUTSIDE_LINKS, Holds.GALLERY):
        likeness[job, others] = likeness[others, job] = -1
        likeness[job, job] = 1
    return likeness


_LIKE_HOLDINGS = _likeness_of_holdings()


class Hub(NamedTuple):
    wiki: OutlinedWiki
    vectors: np.ndarray  # of its titles, in the shared space


class _Block(NamedTuple):
    """Pairs of articles of one padded shape."""

    hub: int
    ours: np.ndarray  # (article, section): its number in the batch; padding is -1
    theirs: np.ndarray  # (article, section): its title in the hub
    affinity: np.ndarray  # (article, our section, their section), by all but their titles
    weight: np.ndarray  # likewise: how much a match says
    holds: np.ndarray  # (article, their section)


@dataclass
class _Batch:
    articles: Articles
    blocks: list[_Block] = field(default_factory=list)
    siblings: np.ndarray = field(init=False)  # for each article

    def __post_init__(self) -> None:
        self.siblings = np.zeros(len(self.articles.item))


class Siblings:
    """What attracts sections to each other is worked out once, for any number of rounds."""

    def __init__(
        self, wiki: OutlinedWiki, hubs: Sequence[Hub], limit: int = MAX_MATCHED_SECTIONS
    ) -> None:
        self._hubs, self._titles = hubs, wiki.placed_count
        items = _chosen_items(wiki, hubs, limit)
        self._batches = list(map(_Batch, _in_batches(wiki, items)))
        for number, hub in enumerate(hubs):
            for batch, theirs in zip(self._batches, _in_batches(hub.wiki, items), strict=True):
                batch.blocks += _blocks(number, batch, theirs)
        self._matches: list[Columns] = []
        # For each title's blank sections: what the sections that they matched hold.
        self.borrowed = np.zeros((self._titles, len(Holds)), np.float32)

    def contexts(self, start: np.ndarray, rounds: int) -> np.ndarray:
        """For each title, the sum of the hub vectors that its sections match.

        A title is believed to be `start` plus what it matched in other articles the round before.
        """
        total = np.zeros_like(start)
        gains: list[np.ndarray | int] = [0] * len(self._batches)
        for left in reversed(range(rounds)):
            belief, total, self._matches = start + total, np.zeros_like(start), []
            self.borrowed[:] = 0
            for number, batch in enumerate(self._batches):
                titles = batch.articles.title
                elsewhere = belief[titles] - gains[number]  # an article doesn't vouch for itself
                elsewhere /= lengths(elsewhere)[:, None] + PLACING.doubt
                gained = self._gains(batch, elsewhere, record=not left)
                gains[number] = gained if left else 0
                present, row = np.unique(titles, return_inverse=True)
                ones = np.ones(len(row), np.float32), (row, np.arange(len(row)))
                total[present] += sparse.csr_array(ones, (len(present), len(row))) @ gained
        return total

    def matches(self) -> Columns:
        """Of the last round: (title, hub, hub's title) as a `key`, and how much they `matched`."""
        return add_up([{"key": np.empty(0, np.int64), "matched": np.empty(0)}, *self._matches])

    def _gains(self, batch: _Batch, belief: np.ndarray, record: bool) -> np.ndarray:
        gained = np.zeros((len(belief) + 1, belief.shape[1]), np.float32)
        found = []
        for block in batch.blocks:
            vectors = self._hubs[block.hub].vectors[block.theirs]
            agreement = belief[block.ours] @ vectors.transpose(0, 2, 1)
            matched = _balanced(
                block.affinity * np.exp(PLACING.agreement * np.maximum(agreement - 0.1, 0))
            )
            gained[block.ours] += (matched * np.sqrt(matched) * block.weight) @ vectors
            if record:
                article, i, j = np.nonzero(matched > 0.2)
                title = batch.articles.title[block.ours[article, i]].astype(np.int64)
                key = title << 32 | block.hub << 24 | block.theirs[article, j]
                found.append((key, matched[article, i, j]))
                is_blank = batch.articles.holds[block.ours[article, i]] == Holds.NOTHING
                cells = title[is_blank], block.holds[article, j][is_blank]
                np.add.at(self.borrowed, cells, matched[article, i, j][is_blank] / len(self._hubs))
        if found:
            keys, amounts = map(np.concatenate, zip(*found, strict=True))
            self._matches.append({"key": keys, "matched": amounts})
        shares = np.repeat(np.maximum(batch.siblings, 1) ** -0.5, batch.articles.count)
        return gained[:-1] * shares[:, None].astype(np.float32)


def _balanced(affinity: np.ndarray) -> np.ndarray:
    """Sinkhorn's scaling: each section ends with at most one match to give."""
    left = np.ones(affinity.shape[:2], np.float32)
    for _ in range(BALANCING_ROUNDS):
        right = 1 / (np.einsum("an,anm->am", left, affinity) + PLACING.slack)
        left = 1 / (np.einsum("anm,am->an", affinity, right) + PLACING.slack)
    return affinity * left[:, :, None] * right[:, None, :]


def _chosen_items(wiki: OutlinedWiki, hubs: Sequence[Hub], limit: int) -> np.ndarray:
    """Articles with a sibling. Past the limit, a draw that favours those with a rare title."""
    has_sibling, present = np.zeros(len(wiki.items), bool), np.ones(1, bool)
    for hub in hubs:
        items = hub.wiki.items
        has_sibling |= look_up(items, np.broadcast_to(present, len(items)), wiki.items, False)
    items = wiki.items[has_sibling]
    rarest, sections = np.full(len(items), np.inf, np.float32), np.zeros(len(items), np.int32)
    numbers = np.arange(len(items), dtype=np.int32)
    skeleton, empty = np.zeros(len(items), np.int64), np.zeros(len(items), np.int32)
    for batch in OUTLINES.of_items(wiki.extraction, None, "item", "title", "size"):
        article = look_up(items, numbers, batch["item"].to_numpy(), -1)
        title = wiki.placed_ids_of(batch["title"].to_numpy())
        columns = article, title, batch["size"].to_numpy() < _EMPTY_BYTES
        article, title, is_empty = (column[(article >= 0) & (title >= 0)] for column in columns)
        np.add.at(skeleton, article, scrambled(title + 1) ** 2 >> 8)
        np.add.at(empty, article, is_empty.astype(np.int32))
        np.minimum.at(rarest, article, wiki.titles["uses"][title].astype(np.float32))
        np.add.at(sections, article, np.int32(1))
    pasted = np.flatnonzero((empty >= _SKELETON_SECTIONS) & (2 * empty > sections))
    sections[pasted[rank_within(skeleton[pasted], pasted) > 1]] = 0
    order = np.argsort(rarest * (scrambled(items) + 1), kind="stable")
    order = order[(np.cumsum(sections[order]) <= limit) & (sections[order] > 0)]
    return np.sort(items[order])


def _in_batches(wiki: OutlinedWiki, items: np.ndarray) -> Iterator[Articles]:
    outlines = wiki.outlines(items)
    starts = np.searchsorted(outlines["item"].to_numpy(), items[::_ARTICLES_AT_ONCE])
    for start, stop in zip(starts, [*starts[1:], len(outlines)], strict=False):
        yield Articles.of(wiki, outlines[start:stop])


def _blocks(hub: int, batch: _Batch, theirs: Articles) -> Iterator[_Block]:
    ours = batch.articles
    _, i, j = np.intersect1d(ours.item, theirs.item, assume_unique=True, return_indices=True)
    i, j = (side[theirs.count[j] > 0] for side in (i, j))
    batch.siblings[i] += 1
    height, width = (_WIDTHS[np.searchsorted(_WIDTHS, n)] for n in (ours.count[i], theirs.count[j]))
    order = np.lexsort((width, height))
    i, j, height, width = i[order], j[order], height[order], width[order]
    offsets = np.r_[0, np.cumsum(height * width)]
    every_shared = _shared_clues(ours, theirs, i, j, offsets, width)
    cuts = np.flatnonzero(is_first(height * 100 + width))
    for start, stop in zip(cuts, [*cuts[1:], len(i)], strict=False):
        a, b = (
            _padded(ours, i[start:stop], height[start]),
            _padded(theirs, j[start:stop], width[start]),
        )
        shared = every_shared[offsets[start] : offsets[stop]].reshape(*a.shape, -1)
        shared /= np.sqrt((shared.sum(2, keepdims=True) + 1) * (shared.sum(1, keepdims=True) + 1))
        attraction = PLACING.clues * shared
        for name, weight in (("position", PLACING.position), ("bulk", PLACING.bulk)):
            gap = getattr(ours, name)[a][:, :, None] - getattr(theirs, name)[b][:, None, :]
            attraction -= weight * np.abs(gap)
        attraction -= np.float32(PLACING.depth) * (
            ours.is_top[a][:, :, None] != theirs.is_top[b][:, None, :]
        )
        kinds = ours.holds[a][:, :, None], theirs.holds[b][:, None, :]
        attraction += np.float32(PLACING.holdings) * _LIKE_HOLDINGS[kinds]
        affinity = np.exp(attraction) * ((a >= 0)[:, :, None] & (b >= 0)[:, None, :])
        yield _Block(hub, a, theirs.title[b], affinity, 1 + 3 * shared, theirs.holds[b])


def _padded(articles: Articles, chosen: np.ndarray, width: int) -> np.ndarray:
    nth = np.arange(width, dtype=np.int32)
    first = starts_of(articles.count)[chosen, None].astype(np.int32)
    return np.where(nth < articles.count[chosen, None], first + nth, -1)


def _shared_clues(
    ours: Articles,
    theirs: Articles,
    i: np.ndarray,
    j: np.ndarray,
    offsets: np.ndarray,
    width: np.ndarray,
) -> np.ndarray:
    """For each cell of the pairs of articles (i, j). A clue is split among those that share it."""
    pair_of = np.full(len(ours.item), -1)
    pair_of[i] = np.arange(len(i))
    pair = pair_of[ours.clues >> 32]
    at = np.flatnonzero(pair >= 0)
    pair, first = pair[at], is_first(ours.clues[at])
    wanted = j[pair] << 32 | ours.clues[at] & (2**32 - 1)
    low = np.searchsorted(theirs.clues, wanted)
    found = np.searchsorted(theirs.clues, wanted, "right") - low
    clue = np.cumsum(first) - 1
    cells = found * np.bincount(clue)[clue]
    hit, nth = expand(np.where(cells <= _MAX_CLUE_PAIRS, found, 0))
    rows, columns = ours.holders[at[hit]], theirs.holders[low[hit] + nth]
    cell = offsets[pair[hit]] + rows * width[pair[hit]] + columns
    return np.bincount(cell, 1 / cells[hit], offsets[-1]).astype(np.float32)
