"""A wiki whose titles have their place."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from secalign.arrays import Columns, lengths
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.placing import own_shares
from secalign.methods.hub.siblings import Hub
from secalign.methods.hub.space import Space
from secalign.store.vocabulary import OutlinedWiki, tail_uses


@dataclass
class PlacedWiki(OutlinedWiki):
    hubs: tuple[OutlinedWiki, ...] = ()

    def own_vectors(self) -> np.ndarray:
        arrays = self.arrays("hubs")
        if self.name in arrays:
            return arrays[self.name]
        return Space(arrays["mean"], arrays["axes"]).own(self.vectors)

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
        titles = {name: column[: self.main_count] for name, column in self.titles.items()}
        uses, placed = np.maximum(titles["uses"] / tail_uses(titles["uses"]), 1), self.placement
        numbers = {
            "share": np.maximum(np.log(uses / uses.max(initial=1)), PLACING.least_share),
            "commonness": self.commonness,
            "untranslated": np.maximum(placed["foreign"] - self.commonness, 0)
            * (1 - self.commonness),
            "repeated": 1 - 1 / uses,
            "support": placed["support"] / (placed["support"] + 2),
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
        return {name: column.astype(np.float32) for name, column in numbers.items()}
