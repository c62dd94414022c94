"""How strongly two wikis' titles answer each other, and what keeps one wiki's titles apart."""

from dataclasses import dataclass

import numpy as np

from secalign.arrays import Columns, add_up, expand, pair_key, split_key
from secalign.methods.hub.articles import scrambled
from secalign.methods.hub.usage import side_by_side

JOINED = 0.5  # the mean probability at which titles are one topic
_APART = 0.05  # the share of the rarer title's articles from which two are used side by side
_SAMPLED_ARTICLES, _ARTICLES_AT_ONCE = 64, 2**18


def in_steps(strength: np.ndarray) -> np.ndarray:
    """Smaller differences are noise."""
    return np.floor(10 * strength).clip(0, 9)


def links(forwards: Columns, backwards: Columns) -> Columns:
    """From a pair's scores: `ours`, `theirs`, the probability `forwards`, and the mean of both."""
    halves = [
        {
            "key": pair_key(scores[ours], scores[theirs]),
            "strength": scores["probability"] / 2,
            "forwards": scores["probability"] * (scores is forwards),
        }
        for scores, ours, theirs in (
            (forwards, "source", "target"),
            (backwards, "target", "source"),
        )
    ]
    found = add_up(halves)
    return dict(zip(("ours", "theirs"), split_key(found.pop("key")), strict=True)) | found


@dataclass
class Titles:
    """One wiki's. The most used has id 0."""

    placement: Columns
    uses: np.ndarray
    is_own: np.ndarray  # not left untranslated

    def __post_init__(self) -> None:
        """Samples far more of each title's articles than scoring does."""
        placed = self.placement
        sample = np.zeros((len(self), _SAMPLED_ARTICLES), np.int64)
        for start in range(0, len(placed["article_item"]), _ARTICLES_AT_ONCE):
            some = slice(start, start + _ARTICLES_AT_ONCE)
            article, nth = expand(placed["article_count"][some].astype(int))
            item = placed["article_item"][some][article]
            title = placed["row_title"][placed["article_start"][some][article] + nth]
            item, title = item[title < len(self)], title[title < len(self)]
            np.maximum.at(sample, (title, scrambled(item) % _SAMPLED_ARTICLES), item)
        self.placement = placed | {"sample": sample}

    def __len__(self) -> int:
        return len(self.placement["item"])

    @property
    def can_name(self) -> np.ndarray:
        return self.is_own & (self.uses > 1)

    def differ_in_numbers(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self.placement["numerals"][one] != self.placement["numerals"][other]

    def are_apart(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Whether they are used side by side, or hold different numbers."""
        are_beside = side_by_side(self.placement, one, other) >= _APART
        return are_beside | self.differ_in_numbers(one, other)
