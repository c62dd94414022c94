"""### Train a model

Trains on labels, registers the model in MLflow, and tests it beside the model that alignments
use: the champion, or else the shipped one. It becomes the champion only if it is no worse, in ranks
and in confident errors. The Output link of `promote` has the figures, and names the model in use.
A rejected model stays registered, with the reason.

If the form names a translator, that is then tuned on the champion's alignments.
"""

import os
from typing import Any

from airflow.sdk import DAG, Param, task
from secalign_airflow import shared
from secalign_airflow.operator import StepOperator

from secalign.pipeline import table

WIKIS = "secalign_training_wikis", "ar,en,es,fr,ja,ru"  # a Variable, and what stands in for it
FORM = {
    "sources": shared.sources_field("Source wikis", *WIKIS, "Name those that the labels cover."),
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
    "translate_from": Param("enwiki", type="string", title="From", section="Translation"),
    "translate_to": Param("frwiki", type="string", title="Into", section="Translation"),
}


@task.short_circuit
def wants_translator(request: dict[str, Any]) -> bool:
    return bool(request["translator"])


with DAG(
    "secalign_train",
    doc_md=__doc__,
    schedule=None,
    max_active_runs=1,
    params=FORM,
    default_args=shared.DEFAULT_ARGS,
    tags=["secalign"],
):
    request = StepOperator(
        task_id="labels",
        step="scheduled.training.plan",
        request=shared.read_form("train", *WIKIS),
        pool=shared.DOWNLOADS,
    ).output
    trained = {"state": shared.stage_tasks(request, table.leading_to("train"))["train"].output}
    evaluate = StepOperator(
        task_id="evaluate", step="scheduled.training.evaluate", request=request, inputs=trained
    )
    promote = StepOperator(
        task_id="promote",
        step="scheduled.training.promote",
        request=request,
        inputs={"verdict": evaluate.output},
        outlets=[shared.MODELS],
    )
    tune = StepOperator(
        task_id="tune",
        step="translation.scheduled_tuning.tune",
        request=request,
        inputs=trained,
        pool=shared.SPARK,
        outlets=[shared.MODELS],
    )
    promote >> wants_translator(request) >> tune
