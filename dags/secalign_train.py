"""### Train a model

Trains on labels, registers the model in MLflow, and tests it beside the champion on sources that
neither was trained on. The `champion` alias moves only if the new model is no worse. A rejected
model stays registered, with the reason; see `secalign models list`.

If the form names a translator, that is then tuned on the champion's alignments.
"""

import os
from typing import Any

from airflow.sdk import DAG, Param, task
from secalign_airflow import shared
from secalign_airflow.operator import Step

from secalign.wikimedia.wikis import wikis_in

FORM = {
    "sources": shared.wikis_field(
        os.environ.get("SECALIGN_TRAINING_WIKIS") or "ar,en,es,fr,ja,ru",
        "Wikis",
        "Those that the labels cover.",
    ),
    "labels": Param(
        os.environ.get("SECALIGN_LABELS") or "crowd",
        type="string",
        minLength=1,
        title="Training labels",
        description="A file's path, crowd (the public set of 2018) or cx (Content Translation).",
    ),
    "test_labels": Param(
        "cx", type="string", minLength=1, title="Test labels", description="As the training labels."
    ),
    **shared.common_fields(),
    "translator": Param(
        None,
        type=["null", "string"],
        title="Translator to tune",
        description="A seq2seq model, like facebook/m2m100_418M. If empty, none is tuned.",
        section="Translation",
    ),
    "translate_from": Param("enwiki", enum=wikis_in("all"), title="From", section="Translation"),
    "translate_to": Param("frwiki", enum=wikis_in("all"), title="Into", section="Translation"),
}


@task.short_circuit
def wants_translator(plan: dict[str, Any]) -> bool:
    return bool(plan["translator"])


with DAG(
    "secalign_train",
    doc_md=__doc__,
    schedule=None,
    max_active_runs=1,
    params=FORM,
    default_args=shared.DEFAULT_ARGS,
    tags=["secalign"],
):
    plan = Step(
        task_id="labels", step="training.plan", plan=shared.read_form(), pool=shared.DOWNLOADS
    ).output
    refs, features = shared.up_to_features(plan)
    train = Step(
        task_id="train",
        step="training.train",
        plan=plan,
        inputs={"refs": refs},
        outlets=[shared.MODELS],
    )
    evaluate = Step(
        task_id="evaluate",
        step="training.evaluate",
        plan=plan,
        inputs={"refs": refs, "version": train.output},
    )
    promote = Step(
        task_id="promote",
        step="training.promote",
        plan=plan,
        inputs={"verdict": evaluate.output},
        outlets=[shared.MODELS],
    )
    tune = Step(
        task_id="tune",
        step="translation.tune",
        plan=plan,
        inputs={"refs": refs},
        pool=shared.SPARK,
        outlets=[shared.MODELS],
    )
    features >> train
    promote >> wants_translator(plan) >> tune
