"""Labelled wikis made to look like the small ones, which have no labels.

Labels exist only for large wikis in languages that the encoder knows well. Training also on
augmented copies teaches a model what to rely on when that is not so.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from secalign.arrays import Columns
from secalign.methods.extended.profiled import ProfiledWiki
from secalign.methods.extended.spaces import unit_rows

_STRAYS = 200


@dataclass
class Thinned(ProfiledWiki):
    """A share of the articles. Wikis keep the same items, so shared articles thin out evenly."""

    share: float = 1

    @cached_property
    def items(self) -> np.ndarray:
        items = super().items
        return items[items % 1009 * 617 % 1009 < 1009 * self.share]

    @cached_property
    def titles(self) -> Columns:
        counts = np.zeros(self.title_count, np.int64)
        for batch in self.section_batches(self.items):
            counts += np.bincount(batch["title"].to_numpy(), minlength=self.title_count)
        return super().titles | {"count": counts}


@dataclass
class Garbled(ProfiledWiki):
    """In a language that the encoder half knows, with some headings left untranslated."""

    strays_from: ProfiledWiki = field(kw_only=True)

    @cached_property
    def _strays(self) -> np.ndarray:
        rare = np.arange(self.title_count * 2 // 3, self.title_count)
        return np.random.default_rng(0).permutation(rare)[
            : min(_STRAYS, self.strays_from.title_count)
        ]

    @cached_property
    def titles(self) -> Columns:
        texts = super().titles["title"].copy()
        texts[self._strays] = self.strays_from.titles["title"][: len(self._strays)]
        return super().titles | {"title": texts}

    @cached_property
    def vectors(self) -> np.ndarray:
        chance, true = (
            np.random.default_rng(1),
            np.asarray(super().vectors[: self.title_count], np.float32),
        )
        confusion = np.clip(chance.uniform(-0.2, 1.1, (len(true), 1)), 0, 0.9)
        vectors = unit_rows((1 - confusion) * true + confusion * chance.permutation(true))
        vectors[self._strays] = self.strays_from.vectors[: len(self._strays)]
        return vectors


@dataclass
class Unreadable(ProfiledWiki):
    """In a script that the encoder lacks: it sees only how many unknown words a title has."""

    @cached_property
    def titles(self) -> Columns:
        scrambled = [
            re.sub(r"\S", lambda c: chr(97 + ord(c[0]) * 7 % 26), t)
            for t in super().titles["title"]
        ]
        return super().titles | {"title": np.array(scrambled, object)}

    @cached_property
    def vectors(self) -> np.ndarray:
        words = np.array([title.count(" ") for title in self.titles["title"]], np.int64)
        return super().vectors[self.title_count - 1 - words % self.title_count]


def augmented(kind: type[ProfiledWiki], wiki: ProfiledWiki, **more: Any) -> ProfiledWiki:
    """Only the pool's worth of titles, which bounds the cost of training on large wikis."""
    titles = min(wiki.title_count, wiki.pool_titles)
    return kind(wiki.name, wiki.extraction, wiki.vectors_file, titles, wiki.pool_titles, **more)


def augmentations(
    first: ProfiledWiki, second: ProfiledWiki
) -> Iterator[tuple[ProfiledWiki, ProfiledWiki]]:
    yield augmented(Thinned, first, share=0.25), augmented(Thinned, second, share=0.25)
    yield first, augmented(Unreadable, second)
    yield first, augmented(Garbled, second, strays_from=first)
    yield augmented(Garbled, first, strays_from=second), augmented(Thinned, second, share=0.5)
