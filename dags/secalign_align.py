"""### Align section titles

From Wikimedia's dumps to one SQLite database per source wiki. A scheduled or backfilled run takes
its own month's dumps; a triggered run takes the latest, unless the form names a month.

A wiki that fails holds back no other. `summary` then fails and names it, and running the month
again computes only what is missing.
"""

import os

from airflow.sdk import DAG, CronTriggerTimetable, Param
from secalign_airflow import shared
from secalign_airflow.operator import StepOperator

from secalign.pipeline import table

FORM = {
    "sources": shared.wikis_field(
        os.environ.get("SECALIGN_WIKIS") or "default",
        "Source wikis",
        "default stands for 205 wikis.",
    ),
    "targets": shared.wikis_field(None, "Target wikis", "If empty, the source wikis."),
    **shared.common_fields(),
    "model": Param(
        None,
        type=["null", "string"],
        pattern=r"^[\w-]*$",
        title="Model",
        description="A version, an alias or shipped. If empty, the champion, else shipped.",
    ),
    "floor": Param(
        None,
        type=["null", "number"],
        minimum=0,
        maximum=1,
        title="Floor",
        description="The hub method leaves out answers below this probability.",
    ),
    "wait_days": Param(
        10,
        type="integer",
        minimum=0,
        maximum=28,
        title="Days to wait",
        description="Counted from the start of the month. Then the run goes on without late wikis.",
    ),
    "keep_month": Param(
        True,
        type="boolean",
        title="Keep the month",
        description="Also write a named month's databases to a folder of their own.",
    ),
}

with DAG(
    "secalign_align",
    doc_md=__doc__,
    schedule=CronTriggerTimetable("0 0 1 * *", timezone="UTC"),
    catchup=False,
    max_active_runs=2,
    params=FORM,
    default_args=shared.DEFAULT_ARGS,
    tags=["secalign"],
):
    request = StepOperator(
        task_id="plan", step="alignment.plan", request=shared.read_form(None)
    ).output
    stages = shared.stage_tasks(request, [e for e in table.STAGES if not e.needs_labels])
    stages >> StepOperator(
        task_id="summary", step="alignment.summarise", request=request, trigger_rule="all_done"
    )
