"""A wiki whose titles have their place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from secalign.arrays import Columns, Remembered, distinct, lengths, rows_or_zeros, unit
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.placing import own_shares
from secalign.methods.hub.siblings import Hub
from secalign.methods.hub.space import Space, own_weight
from secalign.store.vocabulary import OutlinedWiki, tail_uses


@dataclass
class PlacedWiki(OutlinedWiki):
    hubs: tuple[OutlinedWiki, ...] = ()

    def own_vectors(self) -> np.ndarray:
        arrays = self.arrays("hubs")
        if self.name in arrays:
            return arrays[self.name]
        return self._space.own(self.vectors)

    @cached_property
    def _space(self) -> Space:
        return Space(*(self.arrays("hubs")[name] for name in Space._fields))

    def centre(self) -> np.ndarray:
        return self._space.centre(self._space.projected(self.vectors, np.arange(self.placed_count)))

    def read_tail(self, ids: np.ndarray) -> np.ndarray:
        return unit(self._space.projected(self.vectors, ids) - self.placement["centre"])

    @cached_property
    def _tail(self) -> Remembered:
        return Remembered(self.main_count, self.placement["own"].shape[1])

    def points_of(self, ids: np.ndarray) -> np.ndarray:
        """A title of the tail has only its own vector."""
        points = rows_or_zeros(self.points, ids)
        if (in_tail := ids >= self.placed_count).any():
            points[in_tail] = self._tail.rows(ids[in_tail], self.read_tail)
        return points

    def facets_of(self, ids: np.ndarray) -> np.ndarray:
        facets = rows_or_zeros(self.facets, ids)
        if (in_tail := ids >= self.placed_count).any():
            facets[in_tail, 0] = self._tail.rows(ids[in_tail], self.read_tail)
        return facets

    def mixture_of(self, ids: np.ndarray) -> np.ndarray:
        mixture = rows_or_zeros(self.mixture, ids)
        mixture[ids >= self.placed_count, 0] = own_weight(self.placement["encoder_fit"][0])
        return mixture

    def release_pages(self) -> None:
        """And the facets, which only a pair's statistics read."""
        super().release_pages()
        vars(self).pop("facets", None)
        pa.default_memory_pool().release_unused()

    @cached_property
    def tail_items(self) -> np.ndarray:
        """Those of the articles with a title of the tail, sorted."""
        if not self.has_tail:
            return np.empty(0, np.int64)
        placed = self.placement
        before = np.r_[
            np.int32(0), np.cumsum(placed["row_title"] >= self.placed_count, dtype=np.int32)
        ]
        start = placed["article_start"]
        return placed["article_item"][before[start + placed["article_count"]] > before[start]]

    @cached_property
    def named_items(self) -> np.ndarray:
        """Those of the pages that its titles name, sorted."""
        return distinct(self.placement["item"])

    def read_hubs(self) -> list[Hub]:
        vectors = self.arrays("hubs")
        return [Hub(replace(hub), vectors[hub.name]) for hub in self.hubs]

    @cached_property
    def mixture(self) -> np.ndarray:
        """For each title, how much of each facet its point in the space holds."""
        shares = own_shares(self.placement)
        mixture = np.column_stack([shares, 0 * shares, np.ones_like(shares)])
        summed = np.einsum("nf,nfd->nd", mixture, self.facets)
        return mixture / np.maximum(lengths(summed), 1e-6)[:, None]

    @cached_property
    def points(self) -> np.ndarray:
        return np.einsum("nf,nfd->nd", self.mixture, self.facets)

    @cached_property
    def facets(self) -> np.ndarray:
        """For each title: its own vector, its context and its spread context."""
        parts = [self.placement[name] for name in ("own", "context", "spread")]
        return np.stack(parts, axis=1, dtype=np.float32)

    @cached_property
    def bonus(self) -> np.ndarray:
        """The wiki's own usage: between equally near titles, the one used more comes first."""
        return (
            PLACING.use_bonus * self.traits["share"]
            - PLACING.untranslated_penalty * self.traits["untranslated"]
        ).astype(np.float32)

    @cached_property
    def top_bonus(self) -> np.ndarray:
        """As `bonus`, but a use as a subheading counts for little."""
        return self.bonus + PLACING.use_bonus * np.log(self.traits["at_top"] + 0.1)

    @cached_property
    def traits(self) -> Columns:
        titles = {n: self.titles[n][: self.main_count] for n in ("uses", "place", "at_top")}
        support = rows_or_zeros(self.placement["support"], np.arange(self.main_count))
        uses, placed = np.maximum(titles["uses"] / tail_uses(titles["uses"]), 1), self.placement
        numbers = {
            "share": np.maximum(np.log(uses / uses.max(initial=1)), PLACING.least_share),
            "commonness": self.commonness,
            "untranslated": np.maximum(placed["foreign"] - self.commonness, 0)
            * (1 - self.commonness),
            "repeated": 1 - 1 / uses,
            "support": support / (support + 2),
            **{name: titles[name] for name in ("place", "at_top")},
            **{
                name: placed[name]
                for name in (
                    "words",
                    "length",
                    "prose",
                    "closing",
                    "foreign_spelling",
                    "foreign_words",
                )
            },
        }
        return {name: np.asarray(column, np.float32) for name, column in numbers.items()}
