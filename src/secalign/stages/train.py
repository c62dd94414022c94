"""The train stage: a model from the run's labels, registered in MLflow and used from here on."""

from collections.abc import Sequence

from secalign.errors import TransientError
from secalign.learning import fitting, registry, trainer
from secalign.runtime.context import StageReport
from secalign.runtime.direction import Direction
from secalign.stages.directions import ready_directions
from secalign.stages.stage import Cost, Failures, Job, Run, Stage
from secalign.store.artifact import Artifact

VERSION = 1


def _labelled(run: Run) -> list[Direction]:
    return trainer.require_labelled(ready_directions(run), run.labels)


def _artifact(run: Run) -> Artifact:
    """Only labelled pairs are inputs, so adding an unlabelled wiki trains nothing anew."""
    method, inputs = run.method, trainer.data_fingerprints(_labelled(run), run.labels)
    settings = fitting.parameters(method)
    if method.features_version > 1:  # keys of the first version never named it
        settings["features_version"] = method.features_version
    return run.context.workdir.artifact("train", method.name, VERSION, inputs, settings)


def job(run: Run) -> Job:
    return Job(run.method.name, _artifact(run))


def build(run: Run, jobs: Sequence[Job]) -> Failures:
    trainer.train(run.context, _labelled(run), run.labels, _artifact(run))
    return {}


def conclude(run: Run) -> None:
    """If MLflow is down the model is still used, and the next run registers it."""
    trained = _artifact(run)
    try:
        run.model, run.mlflow_path = registry.register(run.context, trained)
    except TransientError as error:
        run.context.reports["register"] = StageReport(failed={"MLflow": error})
        run.model = registry.resolve_model(run.context, str(trained.path))


def cost(run: Run) -> Cost:
    return Cost(0.1 * sum(map(len, run.labels.answers.values())), 2e6)


STAGE = Stage(job, cost, build, conclude)
