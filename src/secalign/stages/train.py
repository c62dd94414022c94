"""The train stage: a model from the run's labels, registered in MLflow and used from here on."""

from collections.abc import Iterator, Sequence
from functools import partial

from secalign.digests import fingerprint
from secalign.errors import TransientError
from secalign.learning import trainer
from secalign.learning.evaluation.metrics import in_brief
from secalign.learning.labels import judged
from secalign.learning.labels.label_sources import load_labels
from secalign.learning.model import shipped_model
from secalign.learning.probability import calibration
from secalign.learning.ranker import boosting, pseudo_labels
from secalign.learning.registry import versions
from secalign.runtime.context import StageReport
from secalign.runtime.direction import Direction
from secalign.stages import train_comparing
from secalign.stages.directions import ready_directions
from secalign.stages.stage import Cost, Failures, Job, Run, Stage, once_per_run
from secalign.store.artifact import Artifact
from secalign.wikitext.spelling import fold

VERSION = 2


def _labelled(run: Run) -> list[Direction]:
    return trainer.require_labelled(ready_directions(run), run.labels)


def _unlabelled(run: Run) -> list[Direction]:
    if not run.method.self_training:
        return []
    return pseudo_labels.unlabelled_pairs(ready_directions(run), _labelled(run))


@once_per_run
def _withheld(run: Run) -> set[str]:
    """Those that the model will be tested on."""
    titles = []
    if run.method.self_training and run.test_labels_origin:
        labels = load_labels(run.context, run.test_labels_origin, run.selection.wikis)
        titles += [title for row in labels.translations for title in row[2:]]
    return set(map(fold, titles))


def _artifact(run: Run) -> Artifact:
    """Only the pairs that are learned from are inputs, so other wikis train nothing anew."""
    method, inputs = run.method, trainer.data_fingerprints(_labelled(run), run.labels)
    if method.self_training:
        inputs["unlabelled"] = {str(way): way.key for way in _unlabelled(run)}
        inputs["withheld"] = fingerprint(sorted(_withheld(run)))
    settings = boosting.parameters(method)
    if method.doubting:
        ways = ready_directions(run)
        sample = trainer.judged_sample(ways)
        inputs["judged"] = fingerprint(
            [
                sample,
                judged.rows_of(judged.OF_TOPICS, judged.FIT),
                judged.rows_of(judged.OF_TAIL, judged.FIT),
                [way.key for way in ways if sample],
            ]
        )
        settings |= {
            "blend": method.blend,
            "confidence": calibration.parameters(method, method.feature_names),
        }
        settings["safe_precision"] = calibration.SAFE_PRECISION
        settings["shipped"] = None if sample else shipped_model(method.name).key
    if texts := train_comparing.usable_texts(run):
        inputs["articles"] = train_comparing.fingerprints(run, texts)
    settings["features"] = [method.features_version, *method.feature_names]
    return run.context.workdir.artifact("train", method.name, VERSION, inputs, settings)


def job(run: Run) -> Job:
    return Job(run.method.name, _artifact(run))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    ways = ready_directions(run)
    trainer.train(
        run.context,
        _labelled(run),
        run.labels,
        _artifact(run),
        ways,
        _withheld(run),
        partial(train_comparing.fit, run),
    )
    return {}


def conclude(run: Run) -> None:
    """If MLflow is down the model is still used, and the next run registers it."""
    trained = _artifact(run)
    try:
        run.model, run.mlflow_path = versions.register(run.context, trained)
    except TransientError as error:
        run.context.reports["register"] = StageReport(failed={"MLflow": error})
        run.model = versions.resolve_model(run.context, str(trained.path))


def cost(run: Run) -> Cost:
    return Cost(0.1 * sum(map(len, run.labels.answers.values())), 2e6)


def describe(run: Run) -> Iterator[str]:
    model = run.require_model()
    yield f"Model {model.version}, cross-validated: {in_brief(model.card['cross_validation'])}."


STAGE = Stage(job, cost, build=build, conclude=conclude, describe=describe)
