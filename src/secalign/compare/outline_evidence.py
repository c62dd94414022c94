"""What speaks for a place of the target covering a part of the source, apart from the text.

Each kind of evidence is a matrix, with a row for each part and a column for each place.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from heapq import nsmallest

import numpy as np

from secalign.compare.candidates import NO_LINK, Links
from secalign.compare.layout import Layout, Part
from secalign.wikitext.numbers import exclude_each_other

Evidence = dict[str, np.ndarray]  # each broadcasts to parts by places

_PARTS, _PLACES = 128, 256  # at once, so that the work is linear in the articles
_MAX_HOLDERS = 12  # a clue in more sections than this says nothing
_ANCHOR, _SAME_NUMBERS = 0.6, 0.9


class Side:
    """Some parts of one article, in order."""

    def __init__(self, layout: Layout, parts: Sequence[Part]) -> None:
        self.layout, self.parts = layout, parts
        facts = [(p.headings.start, p.headings.stop, p.number, p.size, p.prose) for p in parts]
        self.start, self.stop, self.number, self.size, self.prose = np.array(facts).T
        self.depth = np.array([len(part.above) for part in parts])
        self.is_sub = self.depth > 0
        self.has_content = np.array([part.has_content for part in parts])
        # Whether the row's part is the column's, or has it inside.
        self.holds = (self.start[:, None] <= self.start) & (self.stop[:, None] >= self.stop)
        self.is_apart = ~(self.holds | self.holds.T)
        self.is_beside = self.number[:, None] != self.number  # in another top-level section

    @cached_property
    def position(self) -> np.ndarray:
        return np.array(list(map(self.layout.position, self.parts)))

    @cached_property
    def prose_share(self) -> np.ndarray:
        return np.minimum(self.prose / np.maximum(self.size, 1), 1)

    @cached_property
    def is_bare(self) -> np.ndarray:
        """Only a template, as for footnotes."""
        few_clues = np.array([len(part.clues) < 2 for part in self.parts])
        return self.has_content & (self.size < 300) & (self.prose < 20) & few_clues

    def best_of(self, relation: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """For each row, each column's highest value among the related rows; at least 0."""
        return (relation[:, :, None] * matrix).max(axis=1, initial=0)


def windows(source: Layout, target: Layout, links: Links) -> Iterator[tuple[Side, Side]]:
    """The source's parts in turn, each time with the lead and the likeliest places.

    Those are the ones with their titles, then those with their clues, and then the nearest.
    """
    for at in range(0, len(source.parts), _PARTS):
        parts, places = source.parts[at : at + _PARTS], target.parts
        if len(places) > _PLACES:
            keys = {key for part in parts for key in links.get(part.key, ())}
            clues = set[Hashable]().union(*(part.clues for part in parts))
            middle = (at + len(parts) // 2) * len(places) // len(source.parts)
            remoteness = [
                (place.key not in keys, clues.isdisjoint(place.clues), abs(nth - middle), nth)
                for nth, place in enumerate(places)
            ]
            places = [places[nth] for nth in sorted(r[-1] for r in nsmallest(_PLACES, remoteness))]
        yield Side(source, parts), Side(target, [target.lead, *places])


def affinity(ours: Side, theirs: Side, links: Links) -> Evidence:
    title, words = _titles(ours, theirs, links)
    below = theirs.best_of(theirs.holds, title.T).T
    inner = ours.holds & ~np.eye(len(title), dtype=bool)
    anchors = (title >= _ANCHOR) & ~ours.is_sub[:, None]
    anchored = np.zeros(len(ours.layout.tops), bool)
    anchored[ours.number[anchors.any(axis=1)]] = True
    totals = [1 + sum(part.size for part in side.layout.tops) for side in (ours, theirs)]
    both_filled = ours.has_content[:, None] & theirs.has_content
    return _clues(ours, theirs) | {
        "title": np.sqrt(title),
        "title_words": np.maximum(words - title, 0),
        "subsections": 1 - np.exp(-(inner @ below)),
        "parents": ours.best_of(inner.T, theirs.best_of(theirs.holds.T, title.T).T),
        "place_is_taken": np.maximum(ours.best_of(ours.is_apart, title) - title, 0),
        "part_is_taken": title.max(axis=1, keepdims=True) - title,
        "in_order": in_order(ours, theirs, anchors),
        "position_gap": np.abs(ours.position[:, None] - theirs.position),
        "both_prose": np.minimum(ours.prose_share[:, None], theirs.prose_share),
        "prose_gap": np.abs(ours.prose_share[:, None] - theirs.prose_share) * both_filled,
        "both_bare": ours.is_bare[:, None] & theirs.is_bare,
        "part_is_empty": ~ours.has_content[:, None],
        "both_empty": ~ours.has_content[:, None] & ~theirs.has_content,
        "part_is_sub": ours.is_sub[:, None],
        "place_is_sub": theirs.is_sub,
        "place_is_lead": theirs.number < 0,
        "lead_is_all": (theirs.number < 0) * theirs.prose / (theirs.prose[0] + totals[1]),
        "part_size": np.log1p(ours.size / 200)[:, None] / 4,
        "place_size": np.log1p(theirs.size / 200) / 4,
        "articles_alike": np.array(anchored.sum() / (len(anchored) + 1)),
        "target_length": np.array(min(totals[1] / totals[0], 1) ** 0.5),
    }


def _titles(ours: Side, theirs: Side, links: Links) -> np.ndarray:
    """The probability between whole titles, and that between their words or numbers."""
    found, holders = np.zeros((2, len(ours.parts), len(theirs.parts))), defaultdict(list)
    for column, place in enumerate(theirs.parts):
        holders[place.key].append(column)
    for row, part in enumerate(ours.parts):
        for key, link in links.get(part.key, {}).items():
            for column in holders.get(key, ()):
                found[:, row, column] = link.strength, link.of_words
    for row, column in _numbered(ours, theirs):
        if ours.parts[row].numbers == theirs.parts[column].numbers:
            found[1, row, column] = max(found[1, row, column], _SAME_NUMBERS)
    return found


def _numbered(ours: Side, theirs: Side) -> Iterator[tuple[int, int]]:
    rows, columns = ([n for n, p in enumerate(s.parts) if p.numbers] for s in (ours, theirs))
    return ((row, column) for row in rows for column in columns)


def other_numbers(ours: Side, theirs: Side, links: Links) -> np.ndarray:
    """Where titles name separate things, like "Season 1" and "Saison 2"."""
    found = np.zeros((len(ours.parts), len(theirs.parts)), bool)
    for row, column in _numbered(ours, theirs):
        part, place = ours.parts[row], theirs.parts[column]
        is_vouched = links.get(part.key, {}).get(place.key, NO_LINK).corrected
        found[row, column] = exclude_each_other(part.numbers, place.numbers) and not is_vouched
    return found


def in_order(ours: Side, theirs: Side, anchors: np.ndarray) -> np.ndarray:
    """Whether the place lies between the anchors of the part's neighbours."""
    rows = np.flatnonzero(anchors.any(axis=1))
    low = np.r_[-1, theirs.number[anchors[rows].argmax(axis=1)]]
    high = np.r_[theirs.number[::-1][anchors[rows, ::-1].argmax(axis=1)], theirs.number[-1]]
    low = low[np.searchsorted(ours.number[rows], ours.number)]
    high = high[np.searchsorted(ours.number[rows], ours.number, "right")]
    return (low[:, None] <= theirs.number) & (theirs.number <= high[:, None])


def _clues(ours: Side, theirs: Side) -> Evidence:
    """A clue is split among the pairs of top-level sections that share it."""
    every = [set[Hashable]().union(*(part.clues for part in s.parts)) for s in (ours, theirs)]
    number = {clue: at for at, clue in enumerate(every[0] & every[1])}
    held = [np.zeros((len(side.parts), len(number))) for side in (ours, theirs)]
    for side, matrix in zip((ours, theirs), held, strict=True):
        for row, part in enumerate(side.parts):
            matrix[row, [number[clue] for clue in part.clues if clue in number]] = 1
    tops = [
        np.maximum(m[~s.is_sub].sum(axis=0), 1) for s, m in zip((ours, theirs), held, strict=True)
    ]
    # Whole numbers add up alike in any order.
    share = 5040 // (tops[0] * tops[1]) * (np.maximum(*tops) <= _MAX_HOLDERS)
    shared = (held[0] * share) @ held[1].T / 5040
    counts = [np.array([len(part.clues) for part in side.parts]) for side in (ours, theirs)]
    return {
        "clues": np.log1p(shared) / 3,
        "clues_of_part": shared / (shared[:, ~theirs.is_sub].sum(axis=1, keepdims=True) + 2),
        "clues_of_place": shared / (shared[~ours.is_sub].sum(axis=0) + 2),
        "clues_of_all": np.sqrt(shared / (counts[0][:, None] + 2)),
    }
