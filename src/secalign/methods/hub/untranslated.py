"""Signs that a title was left in another wiki's language."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from secalign.arrays import Columns, concatenate, take
from secalign.methods.hub import language
from secalign.store.vocabulary import OutlinedWiki

# A title counts as untranslated from this `foreign_spelling`; or from this `foreign_words`, in a
# wiki that has left this share of its prose so. Elsewhere such a word is mostly a loan.
_FOREIGN_SPELLING, _FOREIGN_WORDS, _MUCH_LEFT = 1.5, 0.45, 0.15
_COMMON = 2_000  # titles of a wiki
_TITLES_AT_ONCE, _PRIOR_PAIRS = 100_000, 5
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")  # too many to tell languages by, so they count as one


class _Letters:
    """How a wiki spells: the probability of each letter after the one before it."""

    def __init__(self, titles: Collection[str]) -> None:
        self._pairs = Counter(_pairs(" ".join(islice(titles, _COMMON))) if len(titles) else ())
        self._letters = Counter[str]()
        for (_, letter), count in self._pairs.items():
            self._letters[letter] += count
        self._total = self._letters.total()

    def log_likelihood(self, title: str, own: bool) -> float:
        """For each letter. If the title is among its `own`, as if it were not."""
        found = []
        for pair in _pairs(title):
            before, letter = (self._letters[one] - own for one in pair)
            alone = (letter + 0.1) / (self._total + 10)
            found.append((self._pairs[pair] - own + _PRIOR_PAIRS * alone) / (before + _PRIOR_PAIRS))
        return sum(map(math.log, found)) / len(found)


def _pairs(title: str) -> list[tuple[str, str]]:
    return list(pairwise(f" {_IDEOGRAPH.sub('字', title.lower())} "))


def signs(wiki: OutlinedWiki, hubs: Sequence[OutlinedWiki]) -> Columns:
    """In batches, each of which is held against the wiki's commonest titles."""
    every, batches = wiki.titles["title"], []
    for start in range(0, max(wiki.main_count, 1), _TITLES_AT_ONCE):
        common = every[: min(start, _COMMON)]
        titles = np.r_[common, every[start : min(start + _TITLES_AT_ONCE, wiki.main_count)]]
        found = by_prose(titles, wiki.extraction, [hub.extraction for hub in hubs])
        left = found.pop("left")
        batches.append(take(by_titles(titles, hubs) | found, np.arange(len(common), len(titles))))
    return concatenate(batches) | {"left": left}


def by_prose(titles: Collection[str], extraction: Path, hubs: Sequence[Path]) -> Columns:
    """By how much a hub's prose explains each title better than its own wiki's does
    (`foreign_words`), and the share of the wiki's prose that is in a hub's language (`left`)."""
    prose, languages = language.prose_of(extraction), list(map(language.hubs_language, hubs))
    words, left = np.zeros(len(titles), np.float32), 0.0
    if at_home := language.own_language(prose, languages):
        words = language.foreignness(titles, at_home, languages)
        left = 1 - at_home.total / sum(map(len, prose))
    return {"foreign_words": words, "left": np.array([left], np.float32)}


def by_titles(titles: Collection[str], hubs: Sequence[OutlinedWiki]) -> Columns:
    """For a title that is common in a hub: how common (`foreign`), and by how much that hub's
    spelling explains it better than its own wiki's (`foreign_spelling`)."""
    known: dict[str, tuple[float, int]] = {}
    for number, hub in enumerate(hubs):
        for title, commonness in zip(hub.titles["title"], hub.commonness[:_COMMON], strict=False):
            known[title.lower()] = max((commonness, number), known.get(title.lower(), (0, 0)))
    ours, theirs = _Letters(titles), cache(lambda number: _Letters(hubs[number].titles["title"]))
    foreign, spelling = np.zeros((2, len(titles)), np.float32)
    for at, title in enumerate(titles):
        if (found := known.get(title.lower())) and language.words_of(title):
            foreign[at], own = found[0], ours.log_likelihood(title, own=at < _COMMON)
            spelling[at] = max(theirs(found[1]).log_likelihood(title, own=True) - own, 0)
    return {
        "foreign": foreign,
        "foreign_spelling": spelling,
        "strangeness": strangeness(titles),
    }


def is_untranslated(placed: Columns) -> np.ndarray:
    is_left = (placed["foreign_words"] > _FOREIGN_WORDS) & (placed["left"][0] > _MUCH_LEFT)
    return is_left | (placed["foreign_spelling"] > _FOREIGN_SPELLING)


def strangeness(titles: Collection[str]) -> np.ndarray:
    """How unlike the wiki's other titles each one is spelled, as a quantile from 0 to 1."""
    text = np.frombuffer("".join(f"\n\n{t.lower()}" for t in titles).encode("utf-32-le"), np.uint32)
    text = np.r_[text, 10].astype(np.int64)
    owner = np.repeat(np.arange(len(titles)), [len(t.lower()) + 2 for t in titles])[1:]
    grams = [text[2:], text[1:-1] << 21 | text[2:], text[:-2] << 42 | text[1:-1] << 21 | text[2:]]
    surprise = np.zeros(len(owner))
    for gram in grams:
        _, which, counts = np.unique(gram, return_inverse=True, return_counts=True)
        surprise -= np.log(counts[which])
    mean = np.bincount(owner, surprise, len(titles)) / np.bincount(owner, None, len(titles))
    return (np.argsort(np.argsort(mean, kind="stable")) / max(len(titles), 1)).astype(np.float32)
