"""The hub method: place each title once, in one space for all wikis. A pair is then a search."""

import numpy as np

from secalign.arrays import Columns, group_max, rows_or_zeros
from secalign.methods.hub import doubts
from secalign.methods.hub.augmentation import augmented_pairs, limited
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.neighbours import SIDES, pair, shared_anchors
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.hub.signals import FEATURES, with_features
from secalign.methods.hub.untranslated import is_untranslated
from secalign.methods.hub.usage import side_by_side
from secalign.methods.method import Doubting, Ids, Method, Pairwise, SelfTraining

PAIRWISE = Pairwise(1, None, pair, SIDES)
_SYNONYM_COSINE = 0.65


def candidates(
    statistics: Columns, source: PlacedWiki, target: PlacedWiki, only: Ids | None
) -> Columns:
    pairs = PAIRWISE.directed(statistics, source, target, None)
    wanted = pairs["source_found"] & (only is None or np.isin(pairs["source"], only))
    return with_features(pairs, source, target, np.flatnonzero(wanted))


def confident(pairs: Columns, first: PlacedWiki, second: PlacedWiki) -> np.ndarray:
    """Each title is the other's first choice, and two kinds of evidence agree."""
    i, j = pairs["first"], pairs["second"]
    mutual = np.ones(len(i), bool)
    for ids, score in ((i, pairs["near"] + second.bonus[j]), (j, pairs["near"] + first.bonus[i])):
        mutual &= score == group_max(ids, score)
    dice = 2 * pairs["count"] / (pairs["first_uses"] + pairs["second_uses"] + 2)
    by_structure = (pairs["contexts"] > 0.5) | (pairs["anchors"] > 0.1)
    by_meaning = (pairs["similarity"] > 0.7) & (by_structure | (pairs["similarity"] > 0.85))
    by_use = by_structure & (pairs["near"] > 0.7) & (dice > 0.4) & (pairs["count"] >= 5)
    apart = np.abs(first.traits["commonness"][i] - second.traits["commonness"][j])
    mutual &= (i < first.placed_count) & (j < second.placed_count)
    return mutual & (by_meaning | by_use) & (apart < 0.35)


def synonyms(wiki: PlacedWiki, titles: np.ndarray, others: np.ndarray) -> np.ndarray:
    is_near = np.einsum("nd,nd->n", *map(wiki.points_of, (titles, others))) > _SYNONYM_COSINE
    return is_near & (side_by_side(wiki.placement, titles, others) == 0)


def via(rows: Columns, source: PlacedWiki, target: PlacedWiki) -> Columns:
    """The two hub titles that both titles hold most strongly; -1 where there are fewer."""
    strength = shared_anchors(source, target, rows["source"], rows["target"])
    best = np.argsort(-strength, axis=1, kind="stable")[:, :2]
    anchors = np.take_along_axis(
        rows_or_zeros(source.placement["anchors"], rows["source"]), best, 1
    )
    anchors[np.take_along_axis(strength, best, 1) == 0] = -1
    return {"first_via": anchors[:, 0], "second_via": anchors[:, 1]}


def emphasis(rows: Columns) -> np.ndarray:
    """Users meet common titles most, but each is only one label among thousands."""
    return 1 + 7 * rows["source_commonness"] ** 4


HUB = Method(
    name="hub",
    features=FEATURES + doubts.FEATURES,
    features_version=1,
    parameters={
        "num_iterations": 300,
        "learning_rate": 0.09,
        "num_leaves": 6,
        "lambda_l2": 50.0,
        "min_data_in_leaf": 40,
        "feature_fraction": 0.12,
        "max_bin": 63,
    },
    candidates=candidates,
    pairwise=PAIRWISE,
    wiki_type=PlacedWiki,
    reads_outlines=True,
    has_floor=True,
    pools_spellings=True,
    candidates_per_title=10,
    emphasis=emphasis,
    self_training=SelfTraining(confident, synonyms, augmented_pairs, limited),
    blend=(
        "near",
        "target_given_source",
        "literal_target_given_source",
        "source_own_context",
        "target_own_context",
        "anchors",
        "target_repeated",
        "target_at_top",
        "share_vs_synonyms",
    ),
    blend_scale="source_repeated",  # it favours a wiki's usual titles, which suit usual sources
    precedence=("goes_first", "gives_way"),
    doubting=Doubting(
        doubts.evidence,
        doubts.reasons,
        is_untranslated,
        ("source_best_near", "source_repeated"),
        {
            "num_iterations": 500,
            "learning_rate": 0.06,
            "num_leaves": 10,
            "lambda_l2": 1.0,
            "min_data_in_leaf": 10,
            "feature_fraction": 0.5,
            "extra_trees": True,
            "max_bin": 63,
        },
    ),
    constants=PLACING._asdict(),
    via=via,
)
