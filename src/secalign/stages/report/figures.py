"""What can be measured of one wiki's answers without any label."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np

from secalign.arrays import look_up
from secalign.learning import report_estimate
from secalign.learning.model import Model
from secalign.methods.hub.placed import PlacedWiki
from secalign.release.rating import LEAST_SIBLINGS, SHARED_ITEMS
from secalign.release.schema import CONFIDENT
from secalign.runtime.direction import Direction
from secalign.stages.score import best_rows
from secalign.store.artifact import Artifact
from secalign.store.tables import SCORES
from secalign.store.vocabulary import OutlinedWiki

FACTS = "facts.json"
SAMPLED, _DOUBTFUL, _WATCHED, _SHARED_ARTICLES = 50, 20, 200, 1_000
_DOUBTFUL_FROM = 0.2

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
        self.is_confident = self.probability > CONFIDENT

    def of(self, sources: np.ndarray, confident: bool = False) -> np.ndarray:
        kept = self.is_confident | (not confident)
        return look_up(self.source[kept], self.target[kept], sources, -1)


def measure(
    way: Direction,
    scores: Mapping[tuple[str, str], Path],
    partners: Sequence[OutlinedWiki],
    model: Path,
    output: Artifact,
    scratch: Path,
) -> None:
    """`way` leads from the first hub into the wiki."""
    hub, wiki = cast(tuple[PlacedWiki, PlacedWiki], way.wikis())
    firsts = {names: Firsts(path) for names, path in scores.items()}
    there, back = firsts[hub.name, wiki.name], firsts[wiki.name, hub.name]
    sources, targets = there.source[there.is_confident], there.target[there.is_confident]
    third = [0, 0]
    for other in sorted({target for source, target in firsts if source == hub.name} - {wiki.name}):
        around = firsts[other, wiki.name].of(firsts[hub.name, other].of(sources, True), True)
        third = [third[0] + int((around == targets).sum()), third[1] + int((around >= 0).sum())]
    counts = Artifact(wiki.extraction).manifest()["counts"]
    used, fit = Model(model, model.name), round(float(wiki.placement["encoder_fit"][0]), 2)
    weights = used.weights("estimate")
    mean = round(float(there.probability[there.is_confident].sum()) / max(len(sources), 1), 4)
    facts = {
        "estimate": report_estimate.estimate(weights, mean, fit),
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
        "encoder_fit": fit,
        "confident_answers": len(sources),
        "mean_probability": mean,
        "there_and_back": _share(there.of(back.of(targets)) == targets),
        "third_wikis": third,
        "page_titles": _on_page_titles(way, used),
        "siblings": _siblings_agree(wiki, partners),
        **listed_answers(hub, wiki, there),
    }
    with output.build(scratch) as draft:
        (draft.path / FACTS).write_text(json.dumps(facts, ensure_ascii=False), "utf-8")


def _share(flags: np.ndarray) -> Share:
    return [int(flags.sum()), len(flags)]


def _covered(source: PlacedWiki, answers: Firsts) -> float:
    uses = source.titles["uses"][: source.main_count]
    return round(float(uses[answers.source[answers.is_confident]].sum() / max(uses.sum(), 1)), 4)


def _on_page_titles(way: Direction, model: Model) -> Share:
    """Of headings that name one page in both wikis. The model is not told of any page."""
    source, target = cast(tuple[PlacedWiki, PlacedWiki], way.wikis())
    ours, theirs = source.page_items, target.page_items
    asked = np.flatnonzero(np.isin(ours, theirs) & (ours > 0))
    if not len(asked):
        return [0, 0]
    for side in (source, target):
        vars(side)["placement"] = side.placement | {"item": 0 * side.placement["item"]}
    candidates = way.method.candidates(way.statistics(source, target), source, target, asked)
    rows = best_rows(model, candidates, source, target, 1, CONFIDENT)
    return _share(ours[rows["source"]] == theirs[rows["target"]])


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
        rows, found = replace(side).outlines(items), defaultdict[int, set[int]](set)
        for item, own in zip(rows["item"].to_pylist(), rows["marks"].to_pylist(), strict=True):
            found[item].update(own)
        marks.append([found[item] for item in items.tolist()])
    asked, known = sorted(marks, key=lambda side: sum(map(len, side)))
    uses = Counter(chain(*known))
    owner = {mark: at for at, own in enumerate(known) for mark in own if uses[mark] == 1}
    votes = [Counter(owner[mark] for mark in own & owner.keys()) for own in asked]
    return _share(np.array([v[at] == max(v.values()) for at, v in enumerate(votes) if v], bool))


def listed_answers(
    hub: PlacedWiki, wiki: PlacedWiki, there: Firsts, sampled: int = SAMPLED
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

    confident = np.flatnonzero(there.is_confident)
    drawn = sorted(confident, key=lambda at: zlib.crc32(f"{wiki.name} {titles[at]}".encode()))
    doubtful = np.flatnonzero(~there.is_confident & (there.probability > _DOUBTFUL_FROM))
    return {
        "sample": rows(drawn[:sampled]),
        "doubtful": rows(doubtful[: 10 * _DOUBTFUL]),
        "first_answers": {titles[at]: answers[at] for at in confident[:_WATCHED]},
    }
