"""The extended method's features. None is a raw count, so a model carries over between sizes."""

import numpy as np

from secalign.arrays import Columns, group_max, rank_within, ratio
from secalign.methods.extended.columns import SHARPNESS
from secalign.methods.extended.profiled import ProfiledWiki
from secalign.methods.method import Feature

# "…_vs_source" is a shortfall from the source's best candidate, "…_vs_target" from the target's.
FEATURES = (
    Feature("similarity", "meaning", 1),
    Feature("meaning", "meaning", 1),
    Feature("meaning_vs_source", "meaning", 1),
    Feature("meaning_vs_target", "meaning", 1),
    Feature("meaning_rank", "meaning", -1),
    Feature("target_given_source", "meaning", 1),
    Feature("source_given_target", "meaning", 1),
    Feature("source_best_meaning", "meaning"),
    Feature("target_best_meaning", "meaning"),
    Feature("encoder_fit", "meaning", stored_as="trust"),
    Feature("in_source_space", "co-occurrence", 1, stored_as="lent_by_source"),
    Feature("in_source_space_vs_source", "co-occurrence", 1, stored_as="lent_by_source_vs_source"),
    Feature("in_source_space_vs_target", "co-occurrence", 1, stored_as="lent_by_source_vs_target"),
    Feature("in_target_space", "co-occurrence", 1, stored_as="lent_by_target"),
    Feature("in_target_space_vs_source", "co-occurrence", 1, stored_as="lent_by_target_vs_source"),
    Feature("in_target_space_vs_target", "co-occurrence", 1, stored_as="lent_by_target_vs_target"),
    Feature("matched_of_source", "co-occurrence", 1),
    Feature("matched_of_target", "co-occurrence", 1),
    Feature("matched_when_together", "co-occurrence", 1),
    Feature("dice", "co-occurrence", 1),
    Feature("dice_vs_source", "co-occurrence", 1),
    Feature("dice_vs_target", "co-occurrence", 1),
    Feature("informed_of_source", "co-occurrence", 1),
    Feature("informed_of_target", "co-occurrence", 1),
    Feature("informed_when_together", "co-occurrence", 1),
    Feature("beyond_chance_of_source", "co-occurrence", 1),
    Feature("beyond_chance_of_target", "co-occurrence", 1),
    Feature("source_support", "co-occurrence"),
    Feature("target_support", "co-occurrence"),
    Feature("link_mean", "links", 1),
    Feature("link_profile", "links", 1),
    Feature("link_profile_vs_source", "links", 1),
    Feature("link_profile_vs_target", "links", 1),
    Feature("spelling", "spelling", 1),
    Feature("trigrams", "spelling", 1),
    Feature("trigrams_vs_source", "spelling", 1),
    Feature("trigrams_vs_target", "spelling", 1),
    Feature("copied", "spelling", 1),
    Feature("words_gap", "spelling", -1),
    Feature("length_gap", "spelling", -1),
    Feature("gap_when_together", "position", -1),
    Feature("place_gap", "position", -1),
    Feature("bulk_gap", "position", -1),
    Feature("source_commonness", "frequency"),
    Feature("target_commonness", "frequency"),
    Feature("share_gap", "frequency", -1),
    Feature("share_rise", "frequency"),
    Feature("share_vs_synonyms", "frequency", 1),
)

_SYNONYM_MARGIN = 0.1
_HALF_SUPPORT = 3  # uses in shared articles at which the evidence is half believed


def derive(pairs: Columns, source: ProfiledWiki, target: ProfiledWiki) -> Columns:
    own, other = (
        {
            name: values[wiki.trait_rows[pairs[side]]]
            for name, values in wiki.traits.items()
            if name != "latin"
        }
        for side, wiki in (("source", source), ("target", target))
    )
    features = _margins(pairs) | _co_occurrence(pairs)
    odds = SHARPNESS * pairs["meaning"]
    is_synonym = features["meaning_vs_source"] > -_SYNONYM_MARGIN
    commonest_synonym = group_max(pairs["source"], np.where(is_synonym, other["share"], -20))
    gaps = {
        f"{name}_gap": np.abs(own[name] - other[name])
        for name in ("words", "length", "place", "bulk", "share")
    }
    return (
        features
        | gaps
        | {
            "meaning_rank": rank_within(
                pairs["source"], -pairs["meaning"] - 0.1 * other["commonness"]
            ),
            "target_given_source": odds + other["share"] / 2 - pairs["source_log_partition"],
            "source_given_target": odds + own["share"] / 2 - pairs["target_log_partition"],
            # A common title that the other wiki has too, but rarely, was left untranslated there.
            "copied": np.where(pairs["spelling"] == 1, other["commonness"] - own["commonness"], 1),
            "source_commonness": own["commonness"],
            "target_commonness": other["commonness"],
            "share_rise": other["share"] - own["share"],
            "share_vs_synonyms": other["share"] - commonest_synonym,
        }
    )


def _margins(pairs: Columns) -> Columns:
    bests = {name: (name, name) for name in ("meaning", "link_profile", "trigrams")}
    bests |= {
        "in_source_space": ("own_space", "other_space"),
        "in_target_space": ("other_space", "own_space"),
    }
    return {
        f"{name}_vs_{side}": np.minimum(pairs[name] - pairs[f"{side}_best_{best}"], 0).round(4)
        for name, per_side in bests.items()
        for side, best in zip(("source", "target"), per_side, strict=True)
    }


def _co_occurrence(pairs: Columns) -> Columns:
    count, matched = pairs["count"], pairs["matched"]
    dice = 2 * pairs["informed"] / (pairs["source_uses"] + pairs["target_uses"] + 2)
    features = {
        "dice": dice,
        "matched_when_together": ratio(matched, count),
        "informed_when_together": ratio(pairs["informed"], count),
        "link_mean": ratio(pairs["link_sum"], count),
        "gap_when_together": np.where(count > 0, ratio(pairs["gap_sum"], count), 1),
    }
    by_chance = pairs["source_uses"] * pairs["target_uses"] / (pairs["articles"] + 1)
    for side in ("source", "target"):
        uses = pairs[f"{side}_uses"]
        features[f"informed_of_{side}"] = pairs["informed"] / (uses + 1)
        features[f"beyond_chance_of_{side}"] = (count - by_chance) / (uses + _HALF_SUPPORT)
        features[f"matched_of_{side}"] = matched / (uses + 1)
        features[f"dice_vs_{side}"] = ratio(dice, pairs[f"{side}_best_dice"]).round(4)
        features[f"{side}_support"] = uses / (uses + _HALF_SUPPORT)
    return features


def emphasis(candidates: Columns) -> np.ndarray:
    """Users meet common titles most, but each is only one label among thousands."""
    return 1 + 7 * candidates["source_commonness"] ** 4
