"""Move the `champion` alias, but only to a model that is no worse."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from secalign.errors import SecalignError
from secalign.learning import registry, tracking
from secalign.learning.evaluation import evaluate
from secalign.learning.labels import Labels
from secalign.learning.metrics import ALL, Scores
from secalign.learning.model import Model
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.settings import Settings

LARGE_PAIR_SOURCES = 100
LEAST_SOURCES = 50
_MAX_UNTESTED = 0.1  # of the sources of the champion's tests; CX's smallest pairs come and go


@dataclass(frozen=True)
class Verdict:
    version: str
    accepted: bool
    reason: str
    champion: str | None = None  # the version that it was compared with
    run: str | None = None  # the path of its evaluation in MLflow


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


def judge(
    context: Context, directions: Sequence[Direction], labels: Labels, version: str
) -> Verdict:
    """Tests a version and the champion on the sources that neither was trained on."""
    challenger, champion = registry.usable_model(context, version), registry.champion(context)
    models = [challenger, champion] if champion and champion.reads_todays_features else [challenger]
    registry.check_encoder(context, models[-1])
    results = evaluate(directions, labels, models)
    runs = [tracking.log_evaluation(context.settings, results[0])]
    tested = f"{results[0].scores[ALL]['open']['sources']:,} held-out sources of {labels.origin}"
    number = registry.version_number(challenger)
    held = registry.version_number(champion) if champion else None
    if held == number:
        return Verdict(number, True, f"it was tested again on {tested}", held, runs[0])
    if lack := lack_of_evidence(results[0].scores, _champions_pairs(context, champion)):
        return Verdict(number, False, f"tested on {tested}, {lack}", held, runs[0])
    runs += [tracking.log_evaluation(context.settings, result) for result in results[1:]]
    if not champion:
        return Verdict(number, True, f"there was no champion; tested on {tested}", run=runs[0])
    ours, theirs = results[0].scores, results[-1].scores
    if champion not in models:  # it can't be run, so its record stands for it
        if recorded := tracking.recorded_scores(context.settings, champion.version, results[0]):
            theirs, tested = recorded, f"{tested}, by the champion's recorded test"
        else:
            ours, theirs = (model.card["cross_validation"] for model in (challenger, champion))
            tested = "their recorded cross-validations, as the champion reads other features"
    worse = regressions(ours, theirs)
    reason = f"against {champion.version}, on {tested}: {'; '.join(worse[:5]) or 'no worse'}"
    return Verdict(number, not worse, reason, held, runs[0])


def apply(settings: Settings, verdict: Verdict, force: bool = False) -> str:
    """Records the verdict on the version, which stays registered either way."""
    name, outcome = (
        registry.registered_name(settings.method),
        "promoted" if verdict.accepted else "rejected",
    )
    with tracking.connect(settings) as client:
        current = registry.aliases(client, settings.method).get(registry.CHAMPION)
        if current == verdict.version:  # its reason stays
            return f"{name}/{current} is the champion already: {verdict.reason}"
        if not force and current != verdict.champion:
            raise SecalignError(f"The champion became version {current} meanwhile. Evaluate again.")
        client.set_model_version_tag(
            name, verdict.version, "decision", f"{outcome}: {verdict.reason}"
        )
        if verdict.accepted:
            client.set_registered_model_alias(name, registry.CHAMPION, verdict.version)
    return f"{name}/{verdict.version} {outcome}: {verdict.reason}"
