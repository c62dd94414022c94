"""What can be measured of one wiki's answers without any label."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

from secalign.learning import report_estimate
from secalign.learning.model import Model
from secalign.methods.hub.placed import PlacedWiki
from secalign.release.rating import LEAST_SIBLINGS, SHARED_ITEMS
from secalign.release.schema import CONFIDENT
from secalign.runtime.direction import Direction
from secalign.store.artifact import Artifact
from secalign.store.tables import OUTLINES, SCORES
from secalign.store.vocabulary import OutlinedWiki

FACTS = "facts.json"
SAMPLED, _DOUBTFUL, _WATCHED, _SHARED_ARTICLES = 50, 20, 200, 1_000
_MOST_USED, _DOUBTFUL_FROM = 20, 0.2

Share = list[int]  # how many, of how many


class Firsts:
    """One direction's first answers, by the source's id."""

    def __init__(self, scores: Path) -> None:
        rows = SCORES.columns(scores, "source", "target", "rank", "probability")
        first = np.flatnonzero(rows["rank"] == 1)
        first = first[np.argsort(rows["source"][first])]
        self.source, self.target, self.probability = (
            rows[name][first] for name in ("source", "target", "probability")
        )


def measure(
    way: Direction,
    scores: Sequence[Path],
    partners: Sequence[OutlinedWiki],
    model: Path,
    output: Artifact,
    scratch: Path,
) -> None:
    """`way` leads from the first hub into the wiki. `scores` are its, and those of the way back."""
    hub, wiki = cast(tuple[PlacedWiki, PlacedWiki], way.wikis())
    there, back = map(Firsts, scores)
    counts = Artifact(wiki.extraction).manifest()["counts"]
    used, fit = Model(model, model.name), round(float(wiki.placement["encoder_fit"][0]), 2)
    is_exported = there.probability >= used.safe_threshold
    probability, uses = (
        there.probability[is_exported],
        hub.titles["uses"][there.source[is_exported]],
    )
    by_title, by_use = (
        round(float(probability @ weight / max(weight.sum(), 1)), 4)
        for weight in (np.ones(len(uses)), uses)
    )
    facts = {
        "estimate": report_estimate.estimate(used.weights("estimate"), by_title, fit),
        "estimate_by_use": report_estimate.estimate(used.weights("estimate"), by_use, fit),
        "snapshot": way.target.snapshot,
        "hub": hub.name,
        "hub_items": len(hub.items),
        "counts": {
            "pages": counts["pages"],
            "articles": counts["articles"],
            "headings": counts["headings"],
            SHARED_ITEMS: len(np.intersect1d(hub.items, wiki.items)),
        },
        "coverage": {"into": _covered(hub, there), "from": _covered(wiki, back)},
        "took_part": _took_part(wiki, partners),
        "encoder_fit": fit,
        "confident_answers": len(probability),
        "mean_probability": by_title,
        "siblings": _siblings_agree(wiki, partners),
        **listed_answers(hub, wiki, there, used.safe_threshold),
    }
    with output.build(scratch) as draft:
        (draft.path / FACTS).write_text(json.dumps(facts, ensure_ascii=False), "utf-8")


def _share(flags: np.ndarray) -> Share:
    return [int(flags.sum()), len(flags)]


def _covered(source: PlacedWiki, answers: Firsts) -> float:
    """As the table `targets` has it, which the report goes by where the folder holds the pair."""
    count, answered = source.titles["count"], answers.source[answers.probability > CONFIDENT]
    covered = count[np.isin(source.titles["main_spelling"], answered)]
    return round(float(covered.sum() / max(count.sum(), 1)), 4)


def _took_part(wiki: OutlinedWiki, partners: Sequence[OutlinedWiki]) -> float:
    """The share of top-level sections whose title was placed, or met a partner's headings."""
    sections = (wiki.titles["uses"] * wiki.titles["at_top"])[: wiki.main_count]
    asked = np.r_[: wiki.placed_count, wiki.tail_with_siblings(partners)]
    return round(float(sections[asked].sum() / max(sections.sum(), 1)), 4)


def _siblings_agree(wiki: OutlinedWiki, partners: Sequence[OutlinedWiki]) -> Share:
    """The best with any partner, whose own items may be wrong."""
    shares = [_pointing_to_siblings(replace(other), wiki) for other in partners]
    return max(shares, key=lambda one: (one[1] >= LEAST_SIBLINGS, one[0] / max(one[1], 1)))


def _pointing_to_siblings(first: OutlinedWiki, second: OutlinedWiki) -> Share:
    """Of articles with marks that only one of the other wiki's has: those whose most such marks
    are their sibling's. The shorter articles are asked, since a long one holds the marks of many.
    """
    shared = np.intersect1d(first.items, second.items)
    items = shared[:: len(shared) // _SHARED_ARTICLES + 1]
    marks = []
    for side in (first, second):
        rows = OUTLINES.rows_of(side.extraction, items, "item", "marks")
        found = defaultdict[int, set[int]](set)
        for item, own in zip(rows["item"].to_pylist(), rows["marks"].to_pylist(), strict=True):
            found[item].update(own)
        marks.append([found[item] for item in items.tolist()])
    asked, known = sorted(marks, key=lambda side: sum(map(len, side)))
    uses = Counter(chain(*known))
    owner = {mark: at for at, own in enumerate(known) for mark in own if uses[mark] == 1}
    votes = [Counter(owner[mark] for mark in own & owner.keys()) for own in asked]
    return _share(np.array([v[at] == max(v.values()) for at, v in enumerate(votes) if v], bool))


def listed_answers(
    hub: PlacedWiki, wiki: PlacedWiki, there: Firsts, threshold: float, sampled: int = SAMPLED
) -> dict[str, Any]:
    """Ids follow use. The sample goes by a title's hash, so that it lasts from month to month."""
    titles, answers = hub.titles["title"][there.source], wiki.titles["title"][there.target]

    def rows(chosen: Any) -> list[dict[str, Any]]:
        return [
            {
                "source": titles[at],
                "target": answers[at],
                "probability": round(float(there.probability[at]), 3),
                "uses": int(hub.titles["uses"][there.source[at]]),
            }
            for at in chosen
        ]

    confident = np.flatnonzero(there.probability >= threshold)
    drawn = sorted(confident, key=lambda at: zlib.crc32(f"{wiki.name} {titles[at]}".encode()))
    doubtful = np.flatnonzero(
        (there.probability < threshold) & (there.probability > _DOUBTFUL_FROM)
    )
    return {
        "most_used": rows(confident[:_MOST_USED]),
        "sample": rows(drawn[:sampled]),
        "doubtful": rows(doubtful[: 10 * _DOUBTFUL]),
        "first_answers": {titles[at]: answers[at] for at in confident[:_WATCHED]},
    }
