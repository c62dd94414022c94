"""How likely a word is in a wiki's language, learned from the wiki's own prose."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from secalign.arrays import expand
from secalign.store.tables import PROSE
from secalign.wikitext.prose import passages

_ORDER, _CELL_BITS, _PRIOR_RUNS = 4, 18, 8
_UNSEEN_WORD = 1e-6
_DISTINCT = 1  # log-odds a word: about 4 for a language of its own, and 0 for a hub's
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")  # too many to tell languages by, so they count as one
_WORD = re.compile(r"[^\s\d!-@\[-`{-~«»“”„’–—·]{2,}")


def words_of(text: str) -> list[str]:
    return _WORD.findall(_IDEOGRAPH.sub("字", text.lower()))


class Words:
    """Distinct words as hashes: for each letter, of the runs of letters that end in it."""

    def __init__(self, words: Collection[str]) -> None:
        self.words = words
        letters = np.frombuffer("".join(f"{w} " for w in words).encode("utf-32-le"), np.uint32)
        self.owner = np.repeat(np.arange(len(words)), [len(word) + 1 for word in words])
        opens_a_word = np.diff(self.owner, prepend=-1) > 0
        runs, self.runs = np.zeros(len(letters), np.uint32), []
        for order in range(_ORDER):
            before = np.where(opens_a_word, np.uint32(bool(order) << 31), np.roll(runs, 1))
            runs = (before * np.uint32(0x01000193) ^ letters) * np.uint32(0x9E3779B1)
            self.runs.append((before >> 32 - _CELL_BITS, runs >> 32 - _CELL_BITS))


class Language:
    """A word is as likely as it was frequent, or else as its spelling makes it."""

    def __init__(self, texts: Sequence[Sequence[str]]) -> None:
        self.counts = Counter(chain(*texts))
        self.total = self.counts.total()
        self._runs = [
            [np.bincount(cells, minlength=2**_CELL_BITS).astype(np.float32) for cells in both]
            for both in Words(self.counts).runs
        ]

    def log_likelihoods(self, asked: Words) -> np.ndarray:
        chance = np.full(len(asked.owner), 1e-3)
        for (starts, wholes), (before, run) in zip(self._runs, asked.runs, strict=True):
            seen = starts[before]
            chance = (np.minimum(wholes[run], seen) + _PRIOR_RUNS * chance) / (seen + _PRIOR_RUNS)
        spelled = np.bincount(asked.owner, np.log(chance), len(asked.words))
        counts = np.array([self.counts[word] for word in asked.words]) + 1e-300
        new_words = len(self.counts) + 1
        return np.logaddexp(np.log(counts), spelled + np.log(new_words)) - np.log(
            self.total + new_words
        )


def prose_of(extraction: Path) -> list[list[str]]:
    """Each passage's words. An earlier release kept none."""
    texts = PROSE.columns(extraction, "text")["text"] if PROSE.path(extraction).exists() else ()
    return list(map(words_of, dict.fromkeys(chain(*map(passages, texts)))))


@lru_cache(maxsize=8)
def hubs_language(extraction: Path) -> Language:
    return Language(prose_of(extraction))


def own_language(prose: Sequence[Sequence[str]], hubs: Sequence[Language]) -> Language | None:
    """Without the passages that were left in a hub's language.

    None if it can't be told from a hub's, as Simple English can't.
    """
    own, ids = Counter(chain(*prose)), dict[str, int]()
    openings = [words[:20] for words in prose]
    which = np.array([ids.setdefault(word, len(ids)) for word in chain(*openings)], int)
    lengths = np.array(list(map(len, openings)), int)

    def fit(counts: Counter[str], of: int, itself: int = 0) -> np.ndarray:
        seen = np.zeros(len(ids))
        for word in ids.keys() & counts.keys():
            seen[ids[word]] = counts[word] - itself
        chances = np.log(seen / (of + 1) + _UNSEEN_WORD)[which]
        return np.bincount(expand(lengths)[0], chances, len(prose)) / np.maximum(lengths, 1)

    if not (hubs and prose):
        return None
    leads = fit(own, own.total(), 1) - np.max([fit(hub.counts, hub.total) for hub in hubs], axis=0)
    if np.quantile(leads, 0.75) < _DISTINCT:
        return None
    return Language([words for words, one in zip(prose, leads, strict=True) if one >= 0])


def foreignness(titles: Collection[str], own: Language, hubs: Sequence[Language]) -> np.ndarray:
    """For each title: by how much a hub's language explains it better, in log-odds a letter."""
    words, ids = list(map(words_of, titles)), dict[str, int]()
    which = np.array([ids.setdefault(word, len(ids)) for word in chain(*words)], int)
    owner, asked = np.repeat(np.arange(len(words)), list(map(len, words))), Words(ids)
    at_home, best = own.log_likelihoods(asked), np.zeros(len(words))
    for hub in (hub for hub in hubs if hub.total):
        gain = (hub.log_likelihoods(asked) - at_home)[which]
        best = np.maximum(best, np.bincount(owner, gain, len(words)))
    return (best / [sum(map(len, some)) + _ORDER for some in words]).astype(np.float32)
