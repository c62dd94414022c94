"""From labels and features to a model, with its card."""

import json
import pickle
from collections import Counter
from collections.abc import Collection, Sequence
from functools import partial
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from secalign.errors import SecalignError
from secalign.learning import fitting, model
from secalign.learning.examples import Examples, Joiner, answers_for, labelled_directions
from secalign.learning.labels import Labels
from secalign.learning.metrics import summarise
from secalign.learning.pseudo_labels import extra_examples
from secalign.progress import log
from secalign.runtime import encoder
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.store.artifact import Artifact, file_digest, fingerprint


def train(
    context: Context,
    labelled: Sequence[Direction],
    labels: Labels,
    output: Artifact,
    unlabelled: Sequence[Direction],
    withheld: Collection[str],
) -> None:
    method, joiner = labelled[0].method, Joiner(labels)
    examples = Examples.join([joiner.examples(direction) for direction in labelled])
    _check_enough(examples, labels, joiner.unmatched())
    taught = Examples.join(
        [examples, *more_examples(context, [*labelled, *unlabelled], joiner, withheld)]
    )
    counts = f"{len(taught.query):,}", f"{len(examples.queries):,}"
    log.info("Fitting %s candidates of %s sources", *counts)
    scores = fitting.cross_validate(method, examples, taught)
    slope, intercept = method.recalibration.applied_to(*fitting.calibrate(examples, scores))
    scored = [query[:3] not in labels.unscored for query in examples.queries]
    booster = fitting.fit(method, taught)
    with output.build(context.scratch) as draft:
        (draft.path / model.BOOSTER).write_text(booster.model_to_string(), "utf-8")
        card = {
            "format": model.FORMAT_VERSION,
            "method": method.name,
            "features": method.feature_names,
            "features_version": method.features_version,
            "booster_sha256": file_digest(draft.path / model.BOOSTER),
            "calibration": [slope, intercept],
            "adjustments": {name: round(slope * weight, 6) for name, weight in method.blend.items()}
            | dict(method.recalibration.adjustments),
            "runner_up": method.recalibration.runner_up,
            "parameters": fitting.parameters(method),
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
        draft.counts = {"sources": len(examples.queries), "rows": len(examples.query)}
        draft.dropped = joiner.unmatched()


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
    """Workers leave them in files, since Spark's driver has little memory."""
    distinct = {way.key: way.in_order() for way in pairs if way.method.self_training}
    with TemporaryDirectory(dir=context.scratch) as folder:
        files = {Path(folder, f"{way}.pickle"): way for way in distinct.values()}
        tasks = [
            (partial(_save_extra_examples, path, way, joiner, withheld), way.weight)
            for path, way in files.items()
        ]
        for result in context.engine.run(tasks):
            if isinstance(result, SecalignError):
                raise result
        return [examples for path in files for examples in pickle.loads(path.read_bytes())]


def _save_extra_examples(
    path: Path, way: Direction, joiner: Joiner, withheld: Collection[str]
) -> None:
    path.write_bytes(pickle.dumps(extra_examples(way, joiner, withheld)))


def _check_enough(examples: Examples, labels: Labels, unmatched: Counter[str]) -> None:
    usable = len({examples.queries[n].title for n in np.unique(examples.query[examples.is_right])})
    if usable < fitting.MIN_SOURCES:
        raise SecalignError(
            f"{labels.origin} has {usable} source titles with a right answer among their "
            f"candidates, and training needs {fitting.MIN_SOURCES}. "
            f"{describe_unmatched(unmatched)} "
            "Add labels or wikis; the shipped model aligns without any. "
            "To mend a few rows, use --corrections."
        )
    log.info("%s", describe_unmatched(unmatched))


def _hashes(examples: Examples) -> set[str]:
    hashes = set()
    for source_wiki, target_wiki, title, answers, _ in examples.queries:
        hashes.add(model.source_hash(source_wiki, title))
        hashes.update(model.label_hash(source_wiki, title, target_wiki, a) for a in answers)
    return hashes
