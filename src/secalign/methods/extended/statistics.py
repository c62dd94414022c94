"""Gather a pair of wikis' candidates from several bounded pools, and measure each of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist
from scipy import sparse

from secalign.arrays import Columns, distinct, look_up, rank_within
from secalign.methods.extended.columns import POOLS
from secalign.methods.extended.matching import match_titles
from secalign.methods.extended.profiled import ProfiledWiki, as_matrices
from secalign.methods.extended.spaces import Neighbours, Space, unit_rows
from secalign.methods.pairing import split_key, title_pair_key

_SIDES = ("first", "second")
_TITLES_FOR_FIT = 100


class _Centred(NamedTuple):
    """Taking away a wiki's mean vector takes away what says only which language a title is in."""

    mean: np.ndarray
    lengths: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, wiki: ProfiledWiki) -> "_Centred":
        vectors = np.array(wiki.vectors[wiki.traits["id"]], np.float32)
        mean = vectors.mean(axis=0) if len(vectors) > 10 else np.zeros(vectors.shape[1], np.float32)
        vectors -= mean
        lengths = np.maximum(np.sqrt(np.einsum("nd,nd->n", vectors, vectors)), 1e-6)
        vectors /= lengths[:, None]
        return cls(mean, lengths, vectors)


def pair(first: ProfiledWiki, second: ProfiledWiki) -> Columns:
    wikis = first, second
    centred = [_Centred.of(wiki) for wiki in wikis]
    units = [vectors.units for vectors in centred]
    meaning = Space(*units)
    totals, *uses = match_titles(first, second, meaning)
    met = split_key(totals["key"])
    dice = 2 * totals["informed"] / (uses[0][met[0]] + uses[1][met[1]] + 2)
    spaces = {"meaning": meaning} | _spaces(wikis, units, met, totals["informed"], uses)

    nominated: list[dict[str, np.ndarray]] = []
    per_title: list[Columns] = []
    for side in (0, 1):
        near = dict(_neighbours(spaces, side, wikis[1 - side]))
        strongest = rank_within(met[side], -dice, met[1 - side]) <= POOLS["co_occurrence"]
        keys = {
            name: title_pair_key(*(found.row, found.column)[:: 1 - 2 * side])
            for name, found in near.items()
        }
        nominated.append(keys | {"co_occurrence": totals["key"][strongest]})
        best_dice = np.zeros(len(uses[side]))
        np.maximum.at(best_dice, met[side], dice)
        per_title.append(
            {f"best_{name}": found.best for name, found in near.items()}
            | {
                "best_dice": best_dice,
                "log_partition": near["meaning"].log_partition,
                "uses": uses[side],
            }
        )

    key = distinct(np.concatenate([keys for pools in nominated for keys in pools.values()]))
    rows = split_key(key)
    columns = {name: look_up(totals["key"], column, key, 0) for name, column in totals.items()}
    columns |= {name: space.similarity(*rows) for name, space in spaces.items()}
    for side, name in enumerate(_SIDES):
        columns[name] = wikis[side].traits["id"][rows[side]]
        columns |= {
            f"{name}_{fact}": values[rows[side]] for fact, values in per_title[side].items()
        }
        columns[f"{name}_pools"] = np.zeros(len(key), np.uint8)
        for bit, pool in enumerate(POOLS):
            columns[f"{name}_pools"][np.searchsorted(key, nominated[side][pool])] |= 1 << bit
    latin = (wiki.traits["latin"][at] for wiki, at in zip(wikis, rows, strict=True))
    encoder_fit = min(
        _encoder_fit(wiki, facts["best_meaning"])
        for wiki, facts in zip(wikis, per_title, strict=True)
    )
    return columns | {
        "similarity": _uncentred(columns["meaning"], centred, *rows),
        "spelling": cpdist(*latin, scorer=Indel.normalized_similarity, dtype=np.float32),
        "articles": np.full(
            len(key), len(np.intersect1d(first.items, second.items, assume_unique=True))
        ),
        "encoder_fit": np.full(len(key), encoder_fit),
    }


def _uncentred(
    meaning: np.ndarray, centred: list[_Centred], i: np.ndarray, j: np.ndarray
) -> np.ndarray:
    """The encoder's own cosines, from the centred ones and so without another product."""
    first, second = centred
    return (
        first.lengths[i] * second.lengths[j] * meaning
        + (first.lengths * (first.units @ second.mean))[i]
        + (second.lengths * (second.units @ first.mean))[j]
        + first.mean @ second.mean
    )


def _spaces(
    wikis: tuple[ProfiledWiki, ProfiledWiki],
    centred: list[np.ndarray],
    met: tuple[np.ndarray, np.ndarray],
    matched: np.ndarray,
    uses: list[np.ndarray],
) -> dict[str, Space]:
    sizes = len(centred[0]), len(centred[1])

    def contexts(side: int) -> np.ndarray:
        """The other wiki's titles, each as the mean of the titles on this side that it matches.

        Comparing these needs the encoder to know one of the two languages only.
        """
        weights = (matched**2 / (uses[side][met[side]] + 1)).astype(np.float32)
        matches = sparse.csr_array(
            (weights, (met[1 - side], met[side])), shape=(sizes[1 - side], sizes[side])
        )
        return unit_rows(matches @ centred[side])

    return {
        "in_first_space": Space(centred[0], contexts(0)),
        "in_second_space": Space(contexts(1), centred[1]),
        "link_profile": Space(*as_matrices(wikis[0].link_bags, wikis[1].link_bags, sizes)),
        "trigrams": Space(*as_matrices(wikis[0].trigram_bags, wikis[1].trigram_bags, sizes)),
    }


def _neighbours(
    spaces: dict[str, Space], side: int, other: ProfiledWiki
) -> Iterator[tuple[str, Neighbours]]:
    """Named from this side's point of view, so that both sides have the same pools."""
    bonus = 0.1 * other.traits["commonness"][: other.pool_titles]
    own, others = _SIDES[side], _SIDES[1 - side]
    names = {f"in_{own}_space": "own_space", f"in_{others}_space": "other_space"}
    for name, space in spaces.items():
        pool = names.get(name, name)
        by_encoder = pool in ("meaning", "own_space", "other_space")
        log_weights = other.traits["share"] / 2 if pool == "meaning" else None
        yield pool, space.neighbours(side, POOLS[pool], bonus * by_encoder, log_weights)


def _encoder_fit(wiki: ProfiledWiki, best_meaning: np.ndarray) -> float:
    """How close the encoder brings this wiki's commonest titles to any title of the other wiki."""
    weights = np.exp(wiki.traits["share"][:_TITLES_FOR_FIT] / 2)
    return float(best_meaning[:_TITLES_FOR_FIT] @ weights / max(weights.sum(), 1))
