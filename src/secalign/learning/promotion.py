"""Move the `champion` alias, but only to a model that is no worse."""

from collections.abc import Sequence
from dataclasses import dataclass

from secalign.errors import SecalignError
from secalign.learning import registry, tracking
from secalign.learning.evaluation import evaluate
from secalign.learning.labels import Labels
from secalign.learning.metrics import ALL, Scores
from secalign.runtime.context import Context
from secalign.runtime.direction import Direction
from secalign.runtime.settings import Settings

LARGE_PAIR_SOURCES = 100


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


def judge(
    context: Context, directions: Sequence[Direction], labels: Labels, version: str
) -> Verdict:
    """Tests a version and the champion on the sources that neither was trained on."""
    challenger, champion = registry.usable_model(context, version), registry.champion(context)
    models = [challenger, champion] if champion and champion.reads_todays_features else [challenger]
    registry.check_encoder(context, models[-1])
    results = evaluate(directions, labels, models)
    runs = [tracking.log_evaluation(context.settings, result) for result in results]
    tested = f"{results[0].scores[ALL]['open']['sources']:,} held-out sources of {labels.origin}"
    number = registry.version_number(challenger)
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
    return Verdict(number, not worse, reason, registry.version_number(champion), runs[0])


def apply(settings: Settings, verdict: Verdict, force: bool = False) -> str:
    """Records the verdict on the version, which stays registered either way."""
    name, outcome = (
        registry.registered_name(settings.method),
        "promoted" if verdict.accepted else "rejected",
    )
    with tracking.connect(settings) as client:
        current = registry.aliases(client, settings.method).get(registry.CHAMPION)
        if not force and current not in (verdict.champion, verdict.version):
            raise SecalignError(f"The champion became version {current} meanwhile. Evaluate again.")
        client.set_model_version_tag(
            name, verdict.version, "decision", f"{outcome}: {verdict.reason}"
        )
        if verdict.accepted:
            client.set_registered_model_alias(name, registry.CHAMPION, verdict.version)
    return f"{name}/{verdict.version} {outcome}: {verdict.reason}"
