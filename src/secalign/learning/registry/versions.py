"""Which model a run uses. Each method has a registered model, with its own `champion`."""

import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from secalign.digests import fingerprint
from secalign.errors import SecalignError
from secalign.learning.model import CARD, Model, shipped_model
from secalign.learning.registry import tracking
from secalign.progress import log
from secalign.runtime import encoder
from secalign.runtime.context import Context
from secalign.runtime.settings import Settings
from secalign.store.artifact import Artifact
from secalign.store.vectors import is_same_encoder

CHAMPION = "champion"
SHIPPED = "shipped"


def registered_name(method: str) -> str:
    return f"secalign-{method}"


def register(context: Context, trained: Artifact) -> tuple[Model, str]:
    """The model under its registry version, and its run's path."""
    name = registered_name(context.settings.method)
    record = partial(tracking.log_training, context.settings, Model(trained.path, ""), name)
    logged = logged_once(context, trained, name, record)
    return Model(trained.path, f"{name}/{logged['version']}"), logged["run"]


def logged_once(
    context: Context, trained: Artifact, name: str, record: Callable[[], dict[str, str]]
) -> dict[str, str]:
    """What `record` returned when this model was registered, unless that was deleted since."""
    inputs = [trained.key, fingerprint(tracking.tracking_uri(context.settings))]
    receipt = context.workdir.artifact("register", trained.recipe["name"], 1, inputs)
    path, checked = receipt.path / "receipt.json", receipt.path / "checked"
    with context.workdir.lock("register"):
        if receipt.is_ready():
            state = _store_state(context)
            if state and checked.exists() and checked.read_text() == str(state):
                return json.loads(path.read_bytes())
            if not tracking.is_registered(context.settings, name, json.loads(path.read_bytes())):
                receipt.discard()
        if not receipt.is_ready():
            with receipt.build(context.scratch) as draft:
                (draft.path / path.name).write_text(json.dumps(record()))
        checked.write_text(str(_store_state(context)))
    return json.loads(path.read_bytes())


def _store_state(context: Context) -> list[int] | None:
    """Importing MLflow takes seconds, so an answer stands until the embedded store changes."""
    store = tracking.embedded_store(context.settings)
    return [store.stat().st_mtime_ns, store.stat().st_size] if store and store.exists() else None


def _is_folder(choice: str) -> bool:
    return "/" in choice or (Path(choice) / CARD).exists()


def resolve_model(context: Context, choice: str | None) -> Model:
    """A version number, an alias, a folder or `shipped`; by default the champion, else shipped."""
    method = context.settings.method
    model: Model | None
    if choice is None:
        model = champion(context) or shipped_model(method)
    elif choice == SHIPPED:
        model = shipped_model(method)
    elif _is_folder(choice):
        folder = Path(choice).expanduser().resolve()
        model = Model(folder, f"local-{Model(folder, '').key[:8]}")
    else:
        model = _registered(context, choice)
    if model is None:
        raise SecalignError(f"The {method} method has no champion yet. Leave out --model.")
    if model.card["method"] != method:
        raise SecalignError(
            f"Model {model.version} is for the {model.card['method']} method, not {method}. "
            f"Add --method {model.card['method']}, or choose another model."
        )
    return model


def find_version(client: Any, method: str, choice: str) -> Any:
    if choice.isdecimal():
        return client.get_model_version(registered_name(method), choice)
    return client.get_model_version_by_alias(registered_name(method), choice)


def aliases(client: Any, method: str) -> dict[str, str]:
    name = registered_name(method)
    if not client.search_registered_models(f"name = '{name}'"):
        return {}
    return {
        alias: str(version) for alias, version in client.get_registered_model(name).aliases.items()
    }


def champion(context: Context) -> Model | None:
    return None if tracking.store_is_absent(context.settings) else _registered(context, CHAMPION)


def _registered(context: Context, choice: str) -> Model | None:
    method, state = context.settings.method, _store_state(context)
    memo = context.workdir.root / "resolved" / fingerprint([method, choice])
    with suppress(FileNotFoundError, ValueError):
        known_state, run_id, number = json.loads(memo.read_bytes())
        if state and known_state == state and not run_id:
            return None
        if state and known_state == state and _copy(context, run_id).is_ready():
            return Model(_copy(context, run_id).path, f"{registered_name(method)}/{number}")
    with tracking.connect(context.settings) as client:
        if choice == CHAMPION and CHAMPION not in aliases(client, method):
            model, answer = None, [None, None]
        else:
            version = find_version(client, method, choice)
            model, answer = _download(context, client, version), [version.run_id, version.version]
    memo.parent.mkdir(exist_ok=True)
    memo.write_text(json.dumps([state, *answer]))
    return model


def version_number(model: Model) -> str:
    """Empty for a model that is not from the registry."""
    return model.version.partition("/")[2]


def run_path(context: Context, model: Model) -> str | None:
    """Where MLflow's UI shows the run that trained a model."""
    if not version_number(model):
        return None
    with tracking.connect(context.settings) as client:
        version = find_version(client, context.settings.method, version_number(model))
        run = tracking.find_run(client, version)
        return run and tracking.run_path(run.info)


def _registered_methods(client: Any) -> list[str]:
    """Translators have their direction in their names."""
    names = (one.name for one in client.search_registered_models("name LIKE 'secalign-%'"))
    return sorted(name.removeprefix("secalign-") for name in names if name.count("-") == 1)


def describe_versions(settings: Settings) -> list[dict[str, Any]]:
    if tracking.store_is_absent(settings):
        return []
    rows = []
    with tracking.connect(settings) as client:
        for method in _registered_methods(client):
            named = aliases(client, method)
            versions = client.search_model_versions(f"name = '{registered_name(method)}'")
            for version in sorted(versions, key=lambda version: int(version.version)):
                run = tracking.find_run(client, version)
                metrics = run.data.metrics if run else {}
                rows.append(
                    {"method": method, "version": int(version.version)}
                    | {"aliases": ",".join(a for a in named if named[a] == str(version.version))}
                    | {"labels": version.tags.get("labels")}
                    | {name: metrics.get(name) for name in ("open_p_at_1", "open_p_at_5")}
                    | {"decision": version.tags.get("decision", "")}
                )
    return rows


def usable_model(context: Context, choice: str | None) -> Model:
    """As `resolve_model`, and refused if it doesn't fit this run's features or encoder."""
    model = resolve_model(context, choice)
    model.check_features()
    check_encoder(context, model)
    if model.confidence and not model.confidence.trees:
        log.warning(
            "Model %s is of an earlier release, and is often confident of a near miss. "
            "Use --model shipped, or train and promote a new one.",
            model.version,
        )
    return model


def has_its_encoder(context: Context, model: Model) -> bool:
    """By its vectors, not by its name. For the right name, the encoder isn't loaded just yet."""
    if encoder.encoder_id(context) == model.card["encoder"] and not encoder.has_probe(context):
        return True
    expected = np.array(model.card["encoder_probe"].split(), float)
    return is_same_encoder(expected, encoder.probe_vector(context))


def check_encoder(context: Context, model: Model) -> None:
    if not has_its_encoder(context, model):
        name = context.settings.encoder
        other = "as it was before it changed" if name == model.card["encoder"] else f"not {name}"
        raise SecalignError(
            f"Model {model.version} was trained with the encoder {model.card['encoder']}, {other}. "
            "Use that encoder, or train a model with --labels."
        )


def _copy(context: Context, run_id: str) -> Artifact:
    return context.workdir.artifact("model", context.settings.method, 1, run_id)


def _download(context: Context, client: Any, version: Any) -> Model:
    copy = _copy(context, version.run_id)
    if not copy.is_ready():
        with copy.build(context.scratch) as draft:
            fetched = client.download_artifacts(version.run_id, "secalign", str(draft.path))
            for path in Path(fetched).iterdir():
                shutil.move(path, draft.path)
            Path(fetched).rmdir()
    return Model(copy.path, f"{version.name}/{version.version}")
