"""What the text says: how alike a part of the source and a place of the target are in meaning."""

from typing import NamedTuple

import numpy as np

from secalign.arrays import unit
from secalign.compare.layout import Text
from secalign.compare.outline_evidence import Evidence, Side, in_order

_ANCHOR = 0.5


class _Read(NamedTuple):
    spans: np.ndarray  # each part's first passage, and the one past its last
    shares: np.ndarray  # by part and passage: of the part's tokens
    tokens: np.ndarray
    wholes: np.ndarray  # a unit vector for each part
    plain: np.ndarray
    titles: np.ndarray

    @classmethod
    def of(cls, side: Side, text: Text) -> "_Read":
        passage = np.arange(len(text.lengths))
        spans = text.starts[np.c_[side.start, side.stop]]
        members = (spans[:, :1] <= passage) & (passage < spans[:, 1:])
        lengths = (members * text.lengths).astype(np.float32)
        tokens = lengths.sum(axis=1)
        wholes, plain = (unit(members.astype(np.float32) @ some) for some in text[:2])
        shares = lengths / np.maximum(tokens, 1)[:, None]
        return cls(spans, shares, tokens, wholes, plain, text.titles[side.start])

    def highest(self, matrix: np.ndarray) -> np.ndarray:
        """For each part, each column's highest value among the rows of its passages."""
        padded = np.vstack([matrix, np.zeros((1, matrix.shape[1]), matrix.dtype)])
        found = np.maximum.reduceat(padded, self.spans.ravel())[::2]
        return np.maximum(found, 0) * (self.spans[:, :1] < self.spans[:, 1:])


class Likeness:
    """Of two articles' passages."""

    def __init__(self, source: Text, target: Text) -> None:
        self._texts = source, target
        self._units = unit(source.vectors), unit(target.vectors)
        self._cosines = cosines = self._units[0] @ self._units[1].T
        self._best = cosines.max(axis=1, initial=0), cosines.max(axis=0, initial=0)
        self._second = np.where(cosines < self._best[1], cosines, 0).max(axis=0, initial=0)
        is_best = cosines >= self._best[0][:, None]
        self._chosen = is_best * cosines
        self._mutual = self._chosen * (cosines >= self._best[1])
        # High where the target's passages are translations of the source's.
        self._shares = target.lengths / max(target.lengths.sum(), 1)
        self._translated = self._best[1] @ self._shares
        self._plain = unit(source.plain) @ unit(target.plain).T

    def evidence(self, ours: Side, theirs: Side) -> Evidence:
        part, place = map(_Read.of, (ours, theirs), self._texts)
        whole = part.wholes @ place.wholes.T
        nearest = place.highest(self._cosines.T).T  # by the source's passage, and place
        inside = place.highest(self._units[1] @ part.wholes.T).T
        mutual = place.highest(self._mutual.T).T
        taken = np.maximum(self._best[1] - part.highest(self._cosines), 0)
        rivals = ours.best_of(ours.is_apart, whole), theirs.best_of(theirs.is_beside, whole.T).T
        anchors = (whole > _ANCHOR) & (whole > np.maximum(*rivals)) & ~ours.is_sub[:, None]
        sizes = [np.log1p(text.lengths.sum()) for text in self._texts]
        ratio = np.log1p(place.tokens) - np.log1p(part.tokens)[:, None] + sizes[0] - sizes[1]
        plain = part.plain @ place.plain.T
        lead = slice(self._texts[0].starts[1])
        of_lead = unit(self._texts[0].vectors[lead].sum(axis=0, keepdims=True)) @ place.wholes.T
        unclaimed = np.maximum(self._cosines - self._second, 0)
        return {
            "lead_is_rival": np.maximum(of_lead - whole, 0),
            "ahead": part.highest(place.highest(unclaimed.T).T),
            "plain": plain,
            "plain_rival": ours.best_of(ours.is_apart, plain),
            "plain_passages": part.shares @ place.highest(self._plain.T).T,
            "plain_translated": np.array(self._plain.max(axis=0, initial=0) @ self._shares),
            "whole": whole,
            "rival_part": rivals[0],
            "rival_place": rivals[1],
            "inside": inside,
            "inside_rival": ours.best_of(ours.is_apart, inside),
            "around": part.highest(self._units[0] @ place.wholes.T),
            "passages": part.shares @ nearest,
            "best_passage": part.highest(nearest),
            "anywhere": (part.shares @ self._best[0])[:, None],
            "chosen": part.shares @ place.highest(self._chosen.T).T,
            "mutual": part.shares @ mutual,
            "best_mutual": part.highest(mutual),
            "mutual_of_place": part.highest(self._mutual) @ place.shares.T,
            "passages_taken": taken @ place.shares.T,
            "place_unmatched": place.shares @ (1 - self._best[1]),
            "title_meaning": part.titles @ place.titles.T,
            "title_in_place": part.titles @ place.wholes.T,
            "title_in_part": part.wholes @ place.titles.T,
            "text_in_order": in_order(ours, theirs, anchors),
            "length_ratio": ratio.clip(-4, 4) / 4,
            "length_gap": np.abs(ratio).clip(0, 4) / 4,
            "part_length": np.log1p(part.tokens / 20)[:, None] / 4,
            "place_length": np.log1p(place.tokens / 20) / 4,
            "translated": np.array(self._translated),
        }
