"""Copies of a wiki that are harder to align, so that a model learns what to rely on then."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from secalign.arrays import Columns, unit
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.placing import HUB_SHIFT, place, searched, written
from secalign.methods.hub.search import build_index
from secalign.methods.hub.siblings import MAX_MATCHED_SECTIONS

_BORROWED = 150  # of the other wiki's commonest titles
_OF_AN_UNTRANSLATED_TITLE = """own context spread foreign foreign_spelling foreign_words
    strangeness item latin words length numbers numerals has_year""".split()
_OF_PLACING = """own context spread support anchors anchor_weights witness witness_share
    witness_cosine""".split()


def augmented_pairs(
    first: PlacedWiki, second: PlacedWiki
) -> Iterator[tuple[PlacedWiki, PlacedWiki]]:
    """One wiki of the pair at a time; the one with fewer titles takes the worst."""
    step = 1 if first.main_count >= second.main_count else -1
    large, small = (first, second)[::step]
    if small.main_count:
        for pair in (
            (large, unreadable(small)),
            (large, unreadable(small, siblings=0)),
            (large, _with_untranslated(_garbled(small, large))),
            (large, _with_untranslated(small)),
        ):
            yield pair if step == 1 else (pair[1], pair[0])


def unreadable(wiki: PlacedWiki, siblings: int = MAX_MATCHED_SECTIONS) -> PlacedWiki:
    """In a script that the encoder lacks: it sees only how many unknown words a title has."""
    titles = wiki.titles["title"][: wiki.main_count]
    words = np.array([title.count(" ") for title in titles[: wiki.placed_count]])
    own = wiki.placement["own"].astype(np.float32)[-1 - words % len(words)]
    scrambled = [
        "".join(chr(97 + ord(c) * 7 % 26) if c.isalpha() else c for c in t) for t in titles
    ]
    unknown = {
        name: np.zeros_like(wiki.placement[name])
        for name in ("foreign", "foreign_spelling", "foreign_words", "item")
    }
    return _placed_again(wiki, own, unknown | {"latin": written(scrambled)["latin"]}, siblings)


def limited(wiki: PlacedWiki, share: float) -> PlacedWiki:
    """As under a lower --max-titles."""
    copy = replace(wiki, title_count=max(int(share * wiki.placed_count), 1))
    copy.placement = wiki.placement | {
        name: wiki.placement[name][: copy.placed_count] for name in _OF_PLACING
    }
    copy.placement["index"] = build_index(copy.points)
    copy.read_tail = lambda ids: wiki.facets_of(ids)[:, 0]  # type: ignore[method-assign]
    return copy


def _garbled(wiki: PlacedWiki, other: PlacedWiki) -> PlacedWiki:
    """In a language that the encoder half knows, and with false friends of the other's titles."""
    rng, true = np.random.default_rng(1), wiki.placement["own"].astype(np.float32)
    confusion = np.clip(rng.uniform(-0.2, 1.1, (len(true), 1)), 0, 0.9).astype(np.float32)
    own = unit((1 - confusion) * true + confusion * rng.permutation(true))
    latin = np.array(wiki.placement["latin"])
    count = min(_BORROWED, len(true), other.placed_count)
    friends, looks = (rng.permutation(count)[: count // 6] for _ in range(2))
    own[friends], latin[friends] = other.placement["own"][looks], other.placement["latin"][looks]
    return _placed_again(wiki, own, {"latin": latin})


def _with_untranslated(wiki: PlacedWiki) -> PlacedWiki:
    """Some rare titles become the hubs' common ones, as if left untranslated."""
    rng, hubs = (
        np.random.default_rng(0),
        [h for h in wiki.read_hubs() if h.wiki.name != wiki.name],
    )
    rare = rng.permutation(np.flatnonzero(wiki.traits["repeated"][: wiki.placed_count] <= 0.5))
    placement = wiki.placement | {
        name: np.array(wiki.placement[name]) for name in _OF_AN_UNTRANSLATED_TITLE
    }
    for number, (hub, vectors) in enumerate(hubs):
        untranslated = rare[: len(rare) // 4][number :: len(hubs)][
            : min(_BORROWED, hub.placed_count) // 2
        ]
        taken = rng.permutation(2 * len(untranslated))[: len(untranslated)]
        context = unit(vectors[taken] + 0.5 * placement["context"][untranslated])
        copied = written(hub.titles["title"][taken]) | {
            "own": vectors[taken],
            "context": context,
            "spread": context * rng.uniform(0, 0.6, (len(untranslated), 1)),
            "foreign": hub.commonness[taken],
            "foreign_spelling": rng.uniform(0, 3, len(taken)),
            "foreign_words": rng.uniform(0.3, 1.5, len(taken)),
            "strangeness": rng.uniform(0.5, 1, len(taken)),
            "item": np.zeros(len(taken), int),
        }
        for name in _OF_AN_UNTRANSLATED_TITLE:
            placement[name][untranslated] = copied[name]
    return _with_placement(wiki, placement | searched(placement, wiki.read_hubs()))


def _placed_again(
    wiki: PlacedWiki, own: np.ndarray, changes: Columns, siblings: int = MAX_MATCHED_SECTIONS
) -> PlacedWiki:
    placement = wiki.placement | place(wiki, own, wiki.read_hubs(), siblings) | changes
    if not siblings:  # nor does any article share a subject
        placement["article_item"] = placement["article_item"] + 2**40
        placement["sample"] = np.where(placement["sample"] > 0, placement["sample"] + 2**40, 0)
    for number, hub in enumerate(wiki.hubs):
        if hub.name == wiki.name:  # a wiki like this would be no hub
            placement["anchors"][placement["anchors"] >> HUB_SHIFT == number] = -1
    return _with_placement(wiki, placement)


def _with_placement(wiki: PlacedWiki, placement: Columns) -> PlacedWiki:
    copy = replace(wiki)
    copy.placement = placement
    return copy
