"""Move the `champion` alias, but only to a model that is no worse."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from secalign.errors import NotFoundError, SecalignError
from secalign.learning.evaluation.held_out import Evaluation, evaluate
from secalign.learning.evaluation.metrics import ALL, Scores
from secalign.learning.labels.translations import Labels
from secalign.learning.model import Model, shipped_model
from secalign.learning.registry import tracking, versions
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.settings import Settings

LARGE_PAIR_SOURCES = 100
LEAST_SOURCES = 50
_BRIER_TOLERANCE = 0.02
_MAX_UNTESTED = 0.1  # of the sources of the champion's tests; CX's smallest pairs come and go


@dataclass(frozen=True)
class Decision:
    version: str
    accepted: bool
    reason: str
    champion: str | None = None  # the version that it was compared with
    run: str | None = None  # the path of its evaluation in MLflow
    figures: Sequence[str] = ()  # of each model that was tested


def regressions(challenger: Scores, champion: Scores) -> list[str]:
    """Open precision at 5, overall and on each large pair. Overall, precision at 1 counts too."""
    both = [pair for pair in champion if pair in challenger]
    large = [pair for pair in both if champion[pair]["open"]["sources"] >= LARGE_PAIR_SOURCES]
    worse = []
    for pair, cutoff in dict.fromkeys([(ALL, 5), (ALL, 1), *((pair, 5) for pair in large)]):
        new, old = (s[pair]["open"][f"p_at_{cutoff}"]["value"] for s in (challenger, champion))
        if new < old:
            worse.append(f"precision@{cutoff} on {pair} falls from {old:.4f} to {new:.4f}")
    return worse


def lack_of_evidence(scores: Scores, champions_pairs: Mapping[str, int]) -> str | None:
    """A champion serves all wikis, so a narrow test must not replace it."""
    if scores[ALL]["open"]["sources"] < LEAST_SOURCES:
        return f"but promotion needs {LEAST_SOURCES}. Add wikis or test labels"
    tested = {pair for pair in scores if scores[pair]["open"]["sources"]}
    untested = sorted(champions_pairs.keys() - tested, key=lambda p: (-champions_pairs[p], p))
    if sum(champions_pairs[pair] for pair in untested) <= _MAX_UNTESTED * sum(
        champions_pairs.values()
    ):
        return None
    return (
        f"but not on {len(untested)} of the {len(champions_pairs)} pairs that the champion was "
        f"tested on, such as {', '.join(untested[:3])}. Add their wikis and test labels"
    )


def _champions_pairs(context: Context, champion: Model | None) -> Mapping[str, int]:
    """Of one that was promoted without a test, those of its cross-validation."""
    if not champion:
        return {}
    scores = champion.card["cross_validation"]
    own = {pair: scores[pair]["open"]["sources"] for pair in scores.keys() - {ALL}}
    return tracking.tested_pairs(context.settings, champion.version) or own


def worse_confidence(challenger: Evaluation, holder: Evaluation) -> list[str]:
    worse = [
        f"wrong answers above {threshold} rise from {old} to {new}"
        for threshold, old in holder.confident_errors.items()
        if (new := challenger.confident_errors[threshold]) > old
    ]
    if challenger.brier_score > holder.brier_score + _BRIER_TOLERANCE:
        scores = f"from {holder.brier_score:.3f} to {challenger.brier_score:.3f}"
        worse.append(f"calibration is worse: the Brier score rises {scores}")
    return worse


def judge(
    context: Context, directions: Sequence[Direction], labels: Labels, version: str
) -> Decision:
    """Tests a version beside the model that runs use: the champion, or else the shipped one."""
    challenger, champion = versions.usable_model(context, version), versions.champion(context)
    holder = champion or shipped_model(context.settings.method)
    can_run = holder.reads_todays_features and versions.has_its_encoder(context, holder)
    if champion and champion.reads_todays_features:
        versions.check_encoder(context, champion)
    results, caveat = _tested(directions, labels, challenger, holder if can_run else None, champion)
    ours = results[0]
    tested = f"{ours.scores[ALL]['open']['sources']:,} held-out sources of {labels.origin}{caveat}"
    held = versions.version_number(champion) if champion else None
    verdict = partial(
        Decision,
        versions.version_number(challenger),
        champion=held,
        run=tracking.log_evaluation(context.settings, ours),
        figures=[result.in_brief() for result in results],
    )
    if held == versions.version_number(challenger):
        return verdict(True, f"it was tested again on {tested}")
    if lack := lack_of_evidence(ours.scores, _champions_pairs(context, champion)):
        return verdict(False, f"tested on {tested}, {lack}")
    if can_run:
        tracking.log_evaluation(context.settings, results[1])
        worse = regressions(ours.scores, results[1].scores) + worse_confidence(ours, results[1])
    elif not champion:
        return verdict(True, f"the shipped model is for another encoder; tested on {tested}")
    elif recorded := tracking.recorded_scores(context.settings, champion.version, ours):
        worse = regressions(ours.scores, recorded)
        tested += ", by the champion's recorded test"
    else:
        worse = regressions(*(model.card["cross_validation"] for model in (challenger, champion)))
        tested = "their recorded cross-validations, as the champion reads other features"
    outcome = "; ".join(worse[:5]) or "no worse"
    return verdict(not worse, f"against {holder.version}, on {tested}: {outcome}")


def _tested(
    directions: Sequence[Direction],
    labels: Labels,
    challenger: Model,
    holder: Model | None,
    champion: Model | None,
) -> tuple[list[Evaluation], str]:
    """The shipped model has seen most common titles. Testing on those can only favour it."""
    models = [challenger, holder] if holder else [challenger]
    if champion or not holder:
        return evaluate(directions, labels, models), ""
    with suppress(NotFoundError):
        results = evaluate(directions, labels, models)
        if results[0].scores[ALL]["open"]["sources"] >= LEAST_SOURCES:
            return results, ""
    results = evaluate(directions, labels, models, unseen_by=[challenger])
    return results, ", some of which the shipped model was trained on"


def apply(settings: Settings, verdict: Decision, force: bool = False) -> str:
    """Records the verdict on the version, which stays registered either way."""
    name, outcome = (
        versions.registered_name(settings.method),
        "promoted" if verdict.accepted else "rejected",
    )
    with tracking.connect(settings) as client:
        current = versions.aliases(client, settings.method).get(versions.CHAMPION)
        if current == verdict.version:  # its reason stays
            return f"{name}/{current} is the champion already: {verdict.reason}"
        if not force and current != verdict.champion:
            raise SecalignError(f"The champion became version {current} meanwhile. Evaluate again.")
        client.set_model_version_tag(
            name, verdict.version, "decision", f"{outcome}: {verdict.reason}"
        )
        if verdict.accepted:
            client.set_registered_model_alias(name, versions.CHAMPION, verdict.version)
    return f"{name}/{verdict.version} {outcome}: {verdict.reason}"
