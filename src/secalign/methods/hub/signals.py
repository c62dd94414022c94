"""The ranker's features: shares, cosines and margins, so that they carry over between wikis."""

from collections.abc import Iterator

import numpy as np

from secalign.arrays import Columns, group_best, group_lead, group_max, group_sum, ratio, take
from secalign.methods.hub import jobs
from secalign.methods.hub.constants import PLACING
from secalign.methods.hub.placed import PlacedWiki
from secalign.methods.method import IN_TAIL, SOURCE_IN_TAIL, TARGET_IN_TAIL, Feature

# "…_vs_source" is a shortfall from the source's best candidate, "…_vs_target" from the target's.
_WITH_MARGINS = {
    "near": "meaning",
    "similarity": "meaning",
    "source_own_context": "co-occurrence",
    "target_own_context": "co-occurrence",
    "spreads": "co-occurrence",
    "anchors": "co-occurrence",
    "dice": "co-occurrence",
    "spelling": "spelling",
}
FEATURES = (
    *(
        Feature(name + margin, driver, 1)
        for name, driver in _WITH_MARGINS.items()
        for margin in ("", "_vs_source", "_vs_target")
    ),
    Feature("target_given_source", "meaning", 1),
    Feature("source_given_target", "meaning", 1),
    Feature("literal_target_given_source", "meaning", 1),
    Feature("literal_source_given_target", "meaning", 1),
    Feature("mutual", "meaning", 1),
    Feature("encoder_fit", "meaning"),
    Feature("contexts", "co-occurrence", 1),
    Feature("source_own_spread", "co-occurrence", 1),
    Feature("target_own_spread", "co-occurrence", 1),
    Feature("source_support", "co-occurrence"),
    Feature("target_support", "co-occurrence"),
    Feature("beyond_chance_of_source", "co-occurrence", 1),
    Feature("beyond_chance_of_target", "co-occurrence", 1),
    Feature("contradicted", "co-occurrence", -1),
    Feature("link_mean", "links", 1),
    Feature("copied", "spelling", 1),
    Feature("stray", "spelling", -1),
    Feature("same_numbers", "spelling", 1),
    Feature("words_gap", "spelling", -1),
    Feature("length_gap", "spelling", -1),
    Feature("source_length", "spelling"),
    Feature("source_best_similarity", "meaning"),
    Feature("source_best_near", "meaning"),
    Feature("source_best_repeated", "frequency"),
    Feature("source_repeated", "frequency"),
    Feature("gap_when_together", "position", -1),
    Feature("place_gap", "position", -1),
    Feature("at_top_gap", "position", -1),
    Feature("target_at_top", "position", 1),
    Feature("source_commonness", "frequency"),
    Feature("target_commonness", "frequency"),
    Feature("target_repeated", "frequency", 1),
    Feature("share_gap", "frequency", -1),
    Feature("share_rise", "frequency"),
    Feature("share_vs_synonyms", "frequency", 1),
    Feature("way_back", "meaning", 1),
    Feature("same_item", "meaning", 1),
    Feature("other_item", "meaning", -1),
    Feature("foreign_spelling", "spelling", -1),
    Feature("prose_gap", "position", -1),
    Feature("foreign_words", "spelling", -1),
    Feature("left_in_kind", "spelling", -1),
    Feature("same_holdings", "position", 1),
    Feature("other_job", "position", -1),
    Feature("goes_first", "frequency", 1),
    Feature("gives_way", "frequency"),
    Feature("usual_for_both", "frequency", 1),
    Feature("usual_for_source", "frequency", 1),
    Feature("usual_for_target", "frequency", 1),
    Feature("usual_vs_source", "frequency", 1),
)

_SYNONYM_MARGIN = 0.2
_HALF_SUPPORT = 3  # uses in shared articles at which the evidence is half believed


def with_features(
    pairs: Columns, source: PlacedWiki, target: PlacedWiki, wanted: np.ndarray
) -> Columns:
    """The `wanted` rows. Margins are measured against all rows."""
    pairs = pairs | {"dice": 2 * pairs["count"] / (pairs["source_uses"] + pairs["target_uses"] + 2)}
    found = take(pairs, wanted)
    ids = {side: pairs[side].astype(np.intp) for side in ("source", "target")}
    # A title left untranslated is as near as can be, and must not set the standard for the others.
    untranslated = {
        "source": target.traits["untranslated"][ids["target"]] / 2,
        "target": source.traits["untranslated"][ids["source"]] / 2,
    }
    for name in _WITH_MARGINS:
        for side in ids:
            rivals = pairs[name] - untranslated[side]
            found[f"{name}_vs_{side}"] = (rivals - group_max(ids[side], rivals))[wanted]
    for name, asked, answer, wiki in (
        ("target_given_source", "source", "target", target),
        ("source_given_target", "target", "source", source),
    ):
        literal = pairs["similarity"] + wiki.top_bonus[ids[answer]]
        for prefix, cosine in (
            ("", pairs["near"] + wiki.bonus[ids[answer]]),
            ("literal_", literal),
        ):
            odds = PLACING.sharpness * cosine
            total = group_sum(ids[asked], np.exp(odds))
            found[prefix + name] = odds[wanted] - np.log(total[wanted])
    found[IN_TAIL] = (
        SOURCE_IN_TAIL * (found["source"] >= source.placed_count)
        | TARGET_IN_TAIL * (found["target"] >= target.placed_count)
    ).astype(np.int8)
    found["mutual"] = found["target_given_source"] + found["source_given_target"]
    found |= {
        name: all_rows[wanted] for name, all_rows in _of_rivals(pairs["near"], ids, source, target)
    }
    found |= jobs.of_pairs(source, target, found["source"], found["target"])
    usual = found["usual_for_source"]
    found["usual_vs_source"] = usual - group_max(found["source"], usual)
    return found | _of_co_occurrences(found) | _of_titles(found, source, target)


def _of_rivals(
    near: np.ndarray, ids: Columns, source: PlacedWiki, target: PlacedWiki
) -> Iterator[tuple[str, np.ndarray]]:
    """The source's own `choice`, the target's best `rival`, and its `owner`: the source that it
    would choose."""
    sources, targets, odds = ids["source"], ids["target"], PLACING.sharpness * near
    choice = group_best(sources, near + target.bonus[targets], targets)
    second = group_best(sources, near + target.bonus[targets] - 9 * (targets == choice), targets)
    yield "choice", choice
    yield "rival", np.where(targets == choice, second, choice)
    del choice, second
    yield "owner", group_best(targets, near + source.bonus[sources], sources)
    yield "way_back", odds - np.log(group_sum(targets, np.exp(odds)))
    yield "lead", group_lead(sources, near, 0)
    yield "lead_back", group_lead(targets, near, 0)
    yield "crowding", group_sum(sources, near) / np.bincount(sources)[sources]


def _of_co_occurrences(pairs: Columns) -> Columns:
    count = pairs["count"]
    surplus = count - pairs["source_uses"] * pairs["target_uses"] / (pairs["articles"] + 1)
    return {
        "link_mean": ratio(pairs["link_sum"], count),
        "gap_when_together": np.where(count > 0, ratio(pairs["gap_sum"], count), 1),
        "beyond_chance_of_source": surplus / (pairs["source_uses"] + _HALF_SUPPORT),
        "beyond_chance_of_target": surplus / (pairs["target_uses"] + _HALF_SUPPORT),
    }


def _of_titles(pairs: Columns, source: PlacedWiki, target: PlacedWiki) -> Columns:
    own, other = take(source.traits, pairs["source"]), take(target.traits, pairs["target"])
    is_synonym = pairs["near_vs_source"] > -_SYNONYM_MARGIN
    commonest_synonym = group_max(pairs["source"], np.where(is_synonym, other["share"], -20))
    fit = min(wiki.placement["encoder_fit"][0] for wiki in (source, target))
    ours, theirs = (
        source.placement["numerals"][pairs["source"]],
        target.placement["numerals"][pairs["target"]],
    )
    items = source.placement["item"][pairs["source"]], target.placement["item"][pairs["target"]]
    compared = ("words", "length", "place", "share", "at_top")
    return {f"{name}_gap": np.abs(own[name] - other[name]) for name in compared} | {
        # In steps, so that the model can't tell the wikis that it was trained on by this.
        "encoder_fit": np.full(len(is_synonym), np.digitize(fit, [0.15, 0.5]), np.float32),
        "prose_gap": np.nan_to_num(np.abs(own["prose"] - other["prose"])),  # 0 if unknown
        "same_item": (items[0] == items[1]) & (items[0] > 0),
        "other_item": (items[0] != items[1]) & (items[0] > 0) & (items[1] > 0),
        "foreign_spelling": other["foreign_spelling"],
        "foreign_words": other["foreign_words"],
        # In a wiki that leaves whole articles untranslated, a foreign word is seldom a loan.
        "left_in_kind": other["foreign_words"] * target.placement["left"][0],
        # Both titles are well seen, and seen to be used for different things.
        "contradicted": np.minimum(own["support"], other["support"]) * (1 - pairs["contexts"]),
        # A common title that the other wiki has too, but rarely, was left untranslated there.
        "copied": np.where(pairs["spelling"] == 1, other["commonness"] - own["commonness"], 1),
        "stray": other["untranslated"],
        "same_numbers": np.where(ours == theirs, ours != 0, -1),
        "source_best_similarity": group_max(pairs["source"], pairs["similarity"]),
        "source_best_near": group_max(pairs["source"], pairs["near"]),
        "source_best_repeated": group_sum(
            pairs["source"], np.exp(pairs["target_given_source"]) * other["repeated"]
        ),
        "source_repeated": own["repeated"],
        "source_length": own["length"],
        "source_support": own["support"],
        "target_support": other["support"],
        "target_at_top": other["at_top"],
        "source_commonness": own["commonness"],
        "target_commonness": other["commonness"],
        "target_repeated": other["repeated"],
        "share_rise": other["share"] - own["share"],
        "share_vs_synonyms": other["share"] - commonest_synonym,
    }
