"""From labels and features to a model, with its card."""

import json
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from secalign.compare.network import WEIGHTS
from secalign.digests import file_digest, fingerprint
from secalign.errors import SecalignError
from secalign.learning import curve_weights, model, report_estimate
from secalign.learning.comparing.weights import Comparing
from secalign.learning.evaluation.metrics import summarise
from secalign.learning.labels import judged
from secalign.learning.labels.translations import Labels, write_labels
from secalign.learning.probability import calibration, tail_fit
from secalign.learning.probability.confidence import Confidence
from secalign.learning.ranker import boosting
from secalign.learning.ranker.examples import Examples, Joiner, answers_for, labelled_directions
from secalign.learning.ranker.pseudo_labels import extra_examples, unlabelled_pairs, without_answers
from secalign.progress import log
from secalign.runtime import encoder
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.large_results import gather
from secalign.store.artifact import Artifact


def train(
    context: Context,
    labelled: Sequence[Direction],
    labels: Labels,
    output: Artifact,
    others: Sequence[Direction],
    withheld: Collection[str],
    comparing: Callable[[model.Model], Comparing | None],
) -> None:
    """`others` are all of the run's directions. `comparing` fits that part, given the rest."""
    method, joiner = labelled[0].method, Joiner(labels)
    examples = Examples.join([joiner.examples(direction) for direction in labelled])
    _check_enough(examples, labels, joiner.unmatched())
    unlabelled = unlabelled_pairs(others, labelled)
    taught = Examples.join(
        [examples, *more_examples(context, [*labelled, *unlabelled], joiner, withheld)]
    )
    counts = f"{len(taught.query):,}", f"{len(examples.queries):,}"
    log.info("Fitting %s candidates of %s sources", *counts)
    sample = _joined_sample(context, others)
    removed = [Examples.join([without_answers(way, joiner) for way in labelled])] if sample else []
    raw = boosting.cross_validate(
        method, examples, taught, *removed, *[sample.examples] if sample else []
    )
    slope, intercept = boosting.calibrate(examples, scores := raw[0])
    scored = [query[:3] not in labels.unscored for query in examples.queries]
    booster, blend = boosting.fit(method, taught)
    if sample:
        own, rest, on_sample = (slope * some + intercept for some in raw)
        whole = calibration.with_labels(
            method, sample, on_sample, (examples, own), (removed[0], rest)
        )
        confidence: Confidence | None = calibration.fit_confidence(method, *whole)
        origin = f"the labels and {len(sample.rows):,} judged answers"
        safe: float | None = calibration.fit_safe_threshold(method, *whole, len(sample.rows))
    else:
        confidence, origin = model.shipped_model(method.name).confidence, "the shipped model"
        safe = model.shipped_model(method.name).card.get("safe_threshold")
    with output.build(context.scratch) as draft:
        (draft.path / model.BOOSTER).write_text(booster.model_to_string(), "utf-8")
        write_labels(draft.path / model.LABELS, labels.standing())
        card = {
            "format": model.FORMAT_VERSION,
            "method": method.name,
            "features": method.ranking_names,
            "features_version": method.features_version,
            "booster_sha256": file_digest(draft.path / model.BOOSTER),
            "calibration": [slope, intercept],
            "adjustments": {name: round(slope * weight, 6) for name, weight in blend.items()},
            "adjustments_scale": method.blend_scale,
            **(_saved(confidence, origin, draft.path) if confidence else {}),
            **(curve_weights.fit_curves() if method.doubting else {}),
            **(
                {
                    "estimate": report_estimate.fit_weights(
                        judged.rows_of(judged.OF_WIKIS, judged.FIT)
                    )
                }
                if method.doubting
                else {}
            ),
            **({"safe_threshold": safe} if safe else {}),
            "constants": dict(method.constants),
            "wikis": {
                "sources": sorted({way.source.wiki for way in others}),
                "targets": sorted({way.target.wiki for way in others}),
                "named_hubs": list(filter(None, (context.settings.hubs or "").split(","))),
            },
            "parameters": boosting.parameters(method),
            "labels": labels.origin,
            "data": output.recipe["inputs"],
            "snapshots": {r.wiki: r.snapshot for d in labelled for r in (d.source, d.target)},
            "cross_validation": summarise(
                list(compress(examples.queries, scored)),
                examples.answer_ranks(scores)[scored],
                labels.from_cx,
            ),
            "encoder": encoder.encoder_id(context),
            "encoder_probe": " ".join(map(str, encoder.probe_vector(context).tolist())),
            "trained_on": " ".join(sorted(_hashes(taught if method.self_training else examples))),
        }
        (draft.path / model.CARD).write_text(json.dumps(card, indent=1) + "\n")
        if sample:
            tail_fit.add_to_model(context, draft.path, others)
            card = model.Model(draft.path, "draft").card
        if fitted := comparing(model.Model(draft.path, "draft")):
            fitted.save(draft.path)
            card["comparing"] = file_digest(draft.path / WEIGHTS)
            (draft.path / model.CARD).write_text(json.dumps(card, indent=1) + "\n")
        draft.counts = {"sources": len(examples.queries), "rows": len(examples.query)}
        draft.dropped = joiner.unmatched()


def judged_sample(directions: Sequence[Direction]) -> list[judged.Judgement]:
    """Those of these wikis, if they are enough to fit a confidence."""
    found = judged.among(directions, judged.FIT) if directions[0].method.doubting else []
    return found if len(found) >= calibration.LEAST_JUDGED else []


def _joined_sample(context: Context, directions: Sequence[Direction]) -> judged.Judged | None:
    if not (sample := judged_sample(directions)):
        return None
    found = judged.join(context, directions, sample)
    return found if len(found.rows) >= calibration.LEAST_JUDGED else None


def _saved(confidence: Confidence, origin: str, folder: Path) -> dict[str, Any]:
    """Its part of the card."""
    log.info("Probabilities are from %s.", origin)
    parts = asdict(replace(confidence, tail=None))
    del parts["tail"]
    (folder / model.CONFIDENCE).write_text(parts.pop("trees"), "utf-8")
    digest = file_digest(folder / model.CONFIDENCE)
    return {"confidence": parts, "confidence_sha256": digest, "confidence_from": origin}


def require_labelled(directions: Sequence[Direction], labels: Labels) -> list[Direction]:
    if labelled := labelled_directions(directions, labels):
        return labelled
    wikis = sorted({wiki for pair in labels.answers for wiki in pair})
    raise SecalignError(
        f"{labels.origin} has no labels for any pair of this run's wikis. "
        f"Name two of the wikis that it covers: {', '.join(wikis[:12]) or 'there are none'}."
    )


def data_fingerprints(labelled: Sequence[Direction], labels: Labels) -> dict[str, Any]:
    """Of what the labels say rather than of their file, so its layout doesn't matter."""
    answers = {
        str(direction): {
            title: sorted(found) for title, found in answers_for(direction, labels).items()
        }
        for direction in labelled
    }
    if labels.unscored:
        answers["unscored"] = {"": sorted(map(" ".join, labels.unscored))}
    return {"labels": fingerprint(answers), "features": {str(d): d.key for d in labelled}}


def describe_unmatched(unmatched: Counter[str]) -> str:
    reasons = "; ".join(f"{count:,} because {reason}" for reason, count in unmatched.most_common())
    return f"{unmatched.total():,} labels matched nothing" + (f": {reasons}." if reasons else ".")


def more_examples(
    context: Context, pairs: Sequence[Direction], joiner: Joiner, withheld: Collection[str] = ()
) -> list[Examples]:
    distinct = {way.key: way.in_order() for way in pairs if way.method.self_training}
    tasks = [(partial(extra_examples, w, joiner, withheld), w.weight) for w in distinct.values()]
    return [examples for found in gather(context, tasks) for examples in found]


def _check_enough(examples: Examples, labels: Labels, unmatched: Counter[str]) -> None:
    usable = len({examples.queries[n].title for n in np.unique(examples.query[examples.is_right])})
    if usable < boosting.MIN_SOURCES:
        raise SecalignError(
            f"{labels.origin} has {usable} source titles with a right answer among their "
            f"candidates, and training needs {boosting.MIN_SOURCES}. "
            f"{describe_unmatched(unmatched)} "
            "Add labels or wikis; the shipped model aligns without any. "
            "To mend a few rows, use --corrections."
        )
    log.info("%s", describe_unmatched(unmatched))


def _hashes(examples: Examples) -> set[str]:
    hashes = set()
    for source_wiki, target_wiki, title, answers, *_ in examples.queries:
        hashes.add(model.source_hash(source_wiki, title))
        hashes.update(model.label_hash(source_wiki, title, target_wiki, a) for a in answers)
    return hashes
