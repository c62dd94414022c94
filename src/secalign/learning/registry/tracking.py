"""MLflow: where it is, and what a training or an evaluation leaves in it."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from secalign import __version__
from secalign.digests import fingerprint
from secalign.errors import SecalignError, TransientError
from secalign.learning import flavor
from secalign.learning.evaluation.held_out import Evaluation
from secalign.learning.evaluation.metrics import Scores, flat_metrics, table_rows
from secalign.learning.model import Model
from secalign.runtime.settings import Settings
from secalign.store.workdir import Workdir

EXPERIMENT = "secalign"
UI_MODE = "?workflowType=machine_learning"  # without it, the UI shows its pages for GenAI traces

_QUIET_AND_QUICK = {
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
}


def embedded_store(settings: Settings) -> Path | None:
    configured = settings.tracking_uri or os.environ.get("MLFLOW_TRACKING_URI")
    return None if configured else settings.workdir / "mlflow.db"


def store_is_absent(settings: Settings) -> bool:
    store = embedded_store(settings)
    return bool(store and not store.exists())


def tracking_uri(settings: Settings) -> str:
    if store := embedded_store(settings):
        return f"sqlite:///{store}"
    return settings.tracking_uri or os.environ["MLFLOW_TRACKING_URI"]


def ui_link(settings: Settings, path: str | None) -> str | None:
    """An address in MLflow's UI, if it is known where a browser finds that."""
    base = settings.mlflow_ui or tracking_uri(settings)
    return f"{base.rstrip('/')}/{path}{UI_MODE}" if path and base.startswith("http") else None


@contextmanager
def connect(settings: Settings) -> Iterator[Any]:
    """An MlflowClient. Runs take turns, since MLflow can't create its tables twice at once."""
    for name, value in _QUIET_AND_QUICK.items():
        os.environ.setdefault(name, value)
    logging.getLogger("alembic").setLevel(logging.WARNING)
    import mlflow
    from sqlalchemy.exc import SQLAlchemyError

    uri = tracking_uri(settings)
    try:
        with Workdir.open(settings.workdir).lock("mlflow"):
            yield mlflow.MlflowClient(uri, uri)
    except (mlflow.MlflowException, SQLAlchemyError) as error:
        address = embedded_store(settings) or urlsplit(uri).netloc.rpartition("@")[2] or uri
        cause = str(error).partition("\n")[0][:200]
        if getattr(error, "error_code", "INTERNAL_ERROR") in {
            "INTERNAL_ERROR",
            "TEMPORARILY_UNAVAILABLE",
        }:
            raise TransientError(
                f"MLflow at {address} failed: {cause}. Check it and --tracking-uri, "
                "then run again: finished work is kept."
            ) from error
        raise SecalignError(
            f"MLflow at {address} refused: {cause}. See `secalign models list`."
        ) from error


@contextmanager
def new_run(settings: Settings, name: str, tags: dict[str, str]) -> Iterator[Any]:
    """The `mlflow` module, with a run active."""
    # MLflow copies its addresses into the environment, where they would pass for the user's.
    with connect(settings) as client, patch.dict(os.environ):
        import mlflow

        mlflow.set_tracking_uri(tracking_uri(settings))
        mlflow.set_registry_uri(tracking_uri(settings))
        tags = tags | {"secalign.version": __version__}
        with mlflow.start_run(
            experiment_id=_experiment(client, settings), run_name=name, tags=tags
        ):
            yield mlflow


def _experiment(client: Any, settings: Settings) -> str:
    """A deleted experiment keeps its name, so the next free one is taken."""
    for name in chain([EXPERIMENT], (f"{EXPERIMENT}-{number}" for number in count(2))):
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            break
        if experiment.lifecycle_stage == "active":
            return experiment.experiment_id
    is_server = tracking_uri(settings).startswith(("http", "databricks"))
    files = None if is_server else (settings.workdir / "mlartifacts").as_uri()
    kind = {"mlflow.experimentKind": "custom_model_development"}
    return client.create_experiment(name, files, kind)


def log_training(settings: Settings, model: Model, registered_name: str) -> dict[str, str]:
    from secalign.learning.evaluation.plots import importance_plot

    card = model.card
    with new_run(
        settings, f"train {card['method']} {model.key[:8]}", {"kind": "training"}
    ) as mlflow:
        from mlflow.models import Model as LoggedModel

        constants = {f"placing.{name}": value for name, value in card["constants"].items()}
        mlflow.log_params(card["parameters"] | constants | {"encoder": card["encoder"]})
        _log_scores(mlflow, card["method"], card["labels"], card["data"], card["cross_validation"])
        for kind in ("gain", "split"):
            mlflow.log_figure(importance_plot(model.booster, kind), f"importance_{kind}.png")
        for path in (*model.files, model.labels):
            mlflow.log_artifact(path, "secalign")
        metadata = {name: card[name] for name in ("format", "method", "encoder", "calibration")}
        logged = LoggedModel.log(None, flavor, name="model", metadata=metadata, model=model)
        tags = {"encoder": card["encoder"], "labels": card["labels"], "key": model.key}
        return add_version(
            mlflow, registered_name, logged.model_uri, tags=tags, model_id=logged.model_id
        )


def log_report(settings: Settings, entries: dict[str, dict[str, Any]], page: str) -> None:
    month, model = max((entry["snapshot"], entry["model"]) for entry in entries.values())
    metrics: dict[str, float] = Counter(f"wikis to {e['verdict']}" for e in entries.values())  # type: ignore[assignment]
    for wiki, entry in entries.items():
        right, judged = entry["speaker"]["right"], entry["speaker"]["judged"]
        figures = {"speaker": right / judged} if judged else {}
        figures |= {
            n: entry[n] for n in entry.keys() & {"estimate", "estimate_by_use", "encoder_fit"}
        }
        figures |= {"coverage": entry["coverage"]["into"], "headings": entry["counts"]["headings"]}
        metrics.update({f"{wiki}/{name}": value for name, value in figures.items()})
    with new_run(settings, f"report {month} {model}", {"kind": "report"}) as mlflow:
        mlflow.log_params({"snapshot": month, "model": model})
        mlflow.log_metrics(metrics)
        mlflow.log_text(page, "report.html")


def add_version(mlflow: Any, name: str, source: str, **more: Any) -> dict[str, str]:
    """Registers a model of the active run. Returns its version's number and the run's address."""
    client, run = mlflow.MlflowClient(), mlflow.active_run().info
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    version = client.create_model_version(name, source, run.run_id, **more)
    return {"version": str(version.version), "run": run_path(run)}


def log_evaluation(settings: Settings, evaluation: Evaluation) -> str:
    """Returns the run's path in MLflow's UI."""
    with new_run(
        settings, f"evaluate {evaluation.model_version}", {"kind": "evaluation"}
    ) as mlflow:
        mlflow.log_params({"model": evaluation.model_version, "left_out": evaluation.left_out})
        _log_scores(
            mlflow, evaluation.method, evaluation.labels, evaluation.data, evaluation.scores
        )
        errors = {f"wrong_above_{at}": n for at, n in evaluation.confident_errors.items()}
        mlflow.log_metrics(errors | {"brier_score": evaluation.brier_score})
        mlflow.log_metric("never_asked", sum(row["never_asked"] for row in evaluation.by_use))
        mlflow.log_dict(asdict(evaluation), "evaluation.json")
        return run_path(mlflow.active_run().info)


def recorded_scores(settings: Settings, version: str, like: Evaluation) -> Scores | None:
    """Of a model's latest evaluation against the same labels."""
    wanted = f"params.model = '{version}' and params.labels_fingerprint = '{like.data['labels']}'"
    with connect(settings) as client, TemporaryDirectory() as folder:
        experiment = _experiment(client, settings)
        for run in client.search_runs([experiment], f"{wanted} and attributes.status = 'FINISHED'"):
            path = client.download_artifacts(run.info.run_id, "evaluation.json", folder)
            return json.loads(Path(path).read_bytes())["scores"]
    return None


def tested_pairs(settings: Settings, version: str) -> dict[str, int]:
    """Each pair's most sources in any of a model's evaluations."""
    found: Counter[str] = Counter()
    wanted = f"params.model = '{version}' and tags.kind = 'evaluation'"
    with connect(settings) as client:
        experiment = _experiment(client, settings)
        for run in client.search_runs([experiment], wanted):
            metrics = run.data.metrics.items()
            found |= Counter(
                {k.split("/")[1]: int(n) for k, n in metrics if k.endswith("/open_sources")}
            )
    return found


def is_registered(settings: Settings, name: str, logged: dict[str, str]) -> bool:
    """Whether what `add_version` returned still holds. Users can delete either in MLflow's UI."""
    with connect(settings) as client:
        for version in client.search_model_versions(f"name = '{name}'"):
            if str(version.version) == logged["version"] and (run := find_run(client, version)):
                return run.info.lifecycle_stage == "active" and run_path(run.info) == logged["run"]
    return False


def find_run(client: Any, version: Any) -> Any:
    """None once `mlflow gc` has removed it."""
    from mlflow import MlflowException

    try:
        return client.get_run(version.run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def run_path(run: Any) -> str:
    return f"#/experiments/{run.experiment_id}/runs/{run.run_id}"


def _log_scores(
    mlflow: Any, method: str, labels: str, data: dict[str, Any], scores: Scores
) -> None:
    from secalign.learning.evaluation.plots import pairs_plot

    fingerprints = {
        "labels_fingerprint": data["labels"],
        "features_fingerprint": fingerprint(data["features"]),
    }
    mlflow.log_params({"method": method, "labels": labels} | fingerprints)
    mlflow.log_dict(data, "data.json")
    mlflow.log_metrics(flat_metrics(scores))
    rows = table_rows(scores)
    mlflow.log_table({column: [row[column] for row in rows] for column in rows[0]}, "pairs.json")
    mlflow.log_figure(pairs_plot(scores), "pairs.png")
