"""Place a wiki's titles in the hubs' space, and note all that a pair will ask of each title."""

from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np
from anyascii import anyascii

from secalign.arrays import Columns, concatenate, lengths, rank_within, split_key, unit
from secalign.methods.hub import jobs, search
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.siblings import MAX_MATCHED_SECTIONS, Hub, Siblings
from secalign.methods.hub.space import encoder_fit, own_weight
from secalign.methods.hub.spreading import spread
from secalign.methods.hub.witnesses import nearest_in_hubs
from secalign.store.vocabulary import OutlinedWiki
from secalign.wikitext.numbers import all_numbers, essential_numbers

ANCHORS = 8  # hub titles kept for each title
HUB_SHIFT = 24  # an anchor is its hub's number, and in the lower bits its title's id
_LATIN_BYTES = 40


class _Transliteration(dict[int, str]):
    """Several times quicker than calling anyascii for each title."""

    def __missing__(self, code: int) -> str:
        return self.setdefault(code, anyascii(chr(code)))


_LATIN = _Transliteration()


def place(
    wiki: OutlinedWiki, own: np.ndarray, hubs: Sequence[Hub], limit: int = MAX_MATCHED_SECTIONS
) -> Columns:
    """Arrays with a row for each placed title; and `encoder_fit` and `index`, of the whole.

    What a title's sections hold takes no placing, so the tail has that too.
    """
    titles, held = wiki.titles["title"][: len(own)], jobs.held(wiki)
    by_job = jobs.job_contexts(wiki, held[: len(own)])
    others = [number for number, hub in enumerate(hubs) if hub.wiki.name != wiki.name]
    siblings = Siblings(wiki, [hubs[number] for number in others], limit)
    # An own vector finds what it expects, so only a context found without it can contradict it.
    blind = by_job + siblings.contexts(by_job, rounds=3)
    fit = encoder_fit(blind, own)
    start = own_weight(fit) * own + by_job
    contexts = by_job + siblings.contexts(start, rounds=2 if own_weight(fit) == 1 else 4)
    itself = set(range(len(hubs))) - set(others)
    anchors = _anchors(siblings.matches(), np.array(others, int), itself, len(own))
    held[: len(own)] += siblings.borrowed
    del siblings
    placed = {
        "own": own.astype(np.float16),
        "spread": spread(titles, contexts).astype(np.float16),
        "context": unit(blind).astype(np.float16),
        "support": lengths(contexts),
        "encoder_fit": np.array([fit], np.float32),
    }
    placed |= jobs.profile(wiki, held, points(placed))
    return placed | anchors | searched(placed, hubs)


def searched(placed: Columns, hubs: Sequence[Hub]) -> Columns:
    """What follows from the titles' points."""
    return {"index": search.build_index(points(placed))} | nearest_in_hubs(points(placed), hubs)


def own_shares(placed: Columns) -> np.ndarray:
    """How much each own vector counts beside the spread context: less, the more that is known."""
    support = placed["support"]
    return own_weight(placed["encoder_fit"][0]) * (
        1 - 0.5 * support / (support + PLACING.half_own_support)
    )


def points(placed: Columns) -> np.ndarray:
    """What is searched."""
    return unit(own_shares(placed)[:, None] * placed["own"] + placed["spread"])


def _anchors(matches: Columns, others: np.ndarray, itself: set[int], count: int) -> Columns:
    """The hub titles that each title matches most. A hub's own title is its first anchor."""
    title, anchor = split_key(matches["key"])
    hub, hub_title = np.divmod(anchor, 2**HUB_SHIFT)
    group = title * len(others) + hub
    share = matches["matched"] / (np.bincount(group, matches["matched"])[group] + 1)
    nth = rank_within(title, -share, anchor) - 1 + len(itself)
    kept = nth < ANCHORS
    anchors, weights = (
        np.full((count, ANCHORS), -1, np.int32),
        np.zeros((count, ANCHORS), np.float16),
    )
    anchors[title[kept], nth[kept]] = (others[hub] << HUB_SHIFT | hub_title)[kept]
    weights[title[kept], nth[kept]] = share[kept]
    for number in itself:
        anchors[:, 0], weights[:, 0] = number << HUB_SHIFT | np.arange(count), 1
    return {"anchors": anchors, "anchor_weights": weights}


def written(titles: Iterable[str]) -> Columns:
    """What a title's text alone tells. `numbers` and `numerals` are hashes, and 0 for none."""
    rest = iter(titles)
    batches = iter(lambda: list(islice(rest, 2**16)), [])
    found = concatenate([_written(some) for some in chain([[]], batches)])
    return found | {
        "length": found["length"]
        - np.median(found["length"] if len(found["length"]) else np.float32(0))
    }


def _written(titles: Sequence[str]) -> Columns:
    latin = [title.translate(_LATIN).lower().encode() for title in titles]
    numbers, with_numerals = list(map(essential_numbers, titles)), map(all_numbers, titles)
    return {
        "latin": np.array(latin, f"S{_LATIN_BYTES}"),
        "length": np.log([max(len(text), 1) for text in latin], dtype=np.float32),
        "words": np.log([title.count(" ") + 1 for title in titles], dtype=np.float32),
        "numbers": np.array([hash(tuple(found)) if found else 0 for found in numbers], np.int64),
        "numerals": np.array(
            [hash(tuple(found)) if found else 0 for found in with_numerals], np.int64
        ),
        "has_year": np.array([max(found, default=0) >= 100 for found in numbers], bool),
    }
