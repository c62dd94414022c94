"""The hub method, retrained without one part."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any
from unittest.mock import patch

import numpy as np
import pyarrow as pa

from secalign.learning.labels.judged import Judged
from secalign.learning.ranker.examples import Examples
from secalign.methods.hub import HUB, doubts, placing
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.method import Method
from secalign.release.schema import DRIVERS
from secalign.runtime.direction import Direction
from secalign.store.vocabulary import OutlinedWiki


def of_training(taught: Examples) -> Iterator[tuple[str, Method, Examples]]:
    yield "nothing", HUB, taught
    yield "the blend", replace(HUB, blend=()), taught
    names = {"mined": "pseudo-labels", "augmented": "augmented wikis", "removed": "removed answers"}
    for tag, name in names.items():
        yield name, HUB, taught.only(np.array([tag not in kind.split() for kind in taught.kind]))
    for driver in DRIVERS:
        kept = np.array([feature.driver != driver for feature in HUB.features], np.float32)
        yield f"{driver} features", HUB, replace(taught, matrix=taught.matrix * kept)


def of_confidence(sample: Judged) -> Iterator[tuple[str, Judged]]:
    """The ranker stays, so what it has drawn from a kind of evidence stays too."""
    # These features of the ranker are of the same kinds.
    also = {
        "dictionary": ("same_item", "other_item"),
        "content": (
            "prose_gap",
            "same_holdings",
            "other_job",
            "usual_for_both",
            "usual_for_source",
        ),
        "way back": ("way_back",),
        "spelling": ("foreign_spelling", "foreign_words", "left_in_kind"),
    }
    kinds = {kind: {*names, *also.get(kind, ())} for kind, names in doubts.KINDS.items()}
    del kinds["tail"]  # these wikis have none
    for name, gone in (
        {"nothing": set()} | kinds | {"all of those": set().union(*kinds.values())}
    ).items():
        kept = np.array([feature not in gone for feature in HUB.feature_names], np.float32)
        yield (
            name,
            sample._replace(
                examples=replace(sample.examples, matrix=sample.examples.matrix * kept)
            ),
        )


def _altering_outlines(alter: Callable[[pa.Table], pa.Table]) -> Any:
    whole = OutlinedWiki.outlines
    return patch.object(OutlinedWiki, "outlines", lambda wiki, items: alter(whole(wiki, items)))


def _emptied(column: str) -> Any:
    def alter(table: pa.Table) -> pa.Table:
        empty = pa.array([[]] * len(table), table.schema.field(column).type)
        return table.set_column(table.schema.get_field_index(column), column, empty)

    return _altering_outlines(alter)


def _untitled_subsections(table: pa.Table) -> pa.Table:
    titles = np.where(table["depth"].to_numpy() > 0, -1, table["title"].to_numpy())
    return table.set_column(table.schema.get_field_index("title"), "title", pa.array(titles))


def of_placing() -> Mapping[str, Any]:
    """Patches under which the wikis are placed again."""
    return {
        "nothing": _altering_outlines(lambda table: table),
        "subheadings as evidence": _altering_outlines(_untitled_subsections),
        "marks": _emptied("marks"),
        "links": _emptied("links"),
        "spreading": patch.object(
            placing, "spread", lambda _, c: c / (placing.lengths(c)[:, None] + 1)
        ),
    }


class _PlacedAgain(Direction):
    def wikis(self) -> tuple[Any, Any]:
        return self.unread


def placed_again(directions: Sequence[Direction], wikis: set[str]) -> list[Direction]:
    placed: dict[str, PlacedWiki] = {}
    for wiki in (wiki for way in directions for wiki in way.wikis()):
        if wiki.name in wikis - placed.keys():
            wiki.placement = wiki.placement | placing.place(
                wiki, wiki.own_vectors(), wiki.read_hubs()
            )
            placed[wiki.name] = wiki
    return [
        _PlacedAgain(**vars(way) | {"unread": (placed[way.source.wiki], placed[way.target.wiki])})
        for way in directions
        if {way.source.wiki, way.target.wiki} <= placed.keys()
    ]
