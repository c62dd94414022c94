"""### Align section titles

From Wikimedia's dumps to one SQLite database per source wiki. A scheduled or backfilled run takes
its own month's dumps; a triggered run takes the latest, unless the form names a month.

A wiki that fails holds back no other. `summary` then fails and names it, and running the month
again computes only what is missing.

- **Wikis and cost:** the Output link of `plan`, under the task's Details.
- **Databases to download, and what changed in them:** the Output link of `summary`.
- **Backfills** need their wikis in the form, which Airflow sends only if "Override parameters on
  existing runs" is ticked. After a backfill, Airflow also starts the current month, with the wikis
  of the Variable `secalign_wikis`, unless you pause the DAG.
"""

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, CronTriggerTimetable, Param
from secalign_airflow import shared
from secalign_airflow.operator import StepOperator

from secalign.pipeline import table

WIKIS = "secalign_wikis", "default"  # a Variable, and what stands in for it
FORM = {
    "sources": shared.sources_field("Source wikis", *WIKIS, shared.BACKFILL_HINT),
    "targets": shared.wikis_field("Target wikis", "If empty, the source wikis."),
    **shared.common_fields(),
    "model": Param(
        None,
        type=["null", "string"],
        pattern=r"^[\w-]*$",
        title="Model",
        description="A version, an alias or shipped. If empty, the champion, else shipped.",
    ),
    "pairs": Param(
        None,
        type=["null", "string"],
        enum=["all", "hubs", None],
        values_display=shared.UNCHOSEN,
        title="Pairs",
        description="With hubs, other pairs are answered through those. If empty, as before.",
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
        20,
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
    "max_changed": Param(
        None,
        type=["null", "number"],
        minimum=0,
        maximum=1,
        title="Max changed",
        description="Hold back a wiki if more than this share of any pair changes, like 0.05.",
    ),
    "force": Param(
        False,
        type="boolean",
        title="Force",
        description="Replace an export that is newer or much larger, or whose hub failed.",
    ),
    "gaps_from": shared.wikis_field(
        "Gaps from", "List the sections worth translating from these wikis, or from all."
    ),
    "match_from": shared.wikis_field(
        "Match from", "Match the sections of these wikis' articles with each target's."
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
        task_id="plan",
        step="scheduled.alignment.plan",
        request=shared.read_form(None, *WIKIS),
        **shared.LABELLED,
    ).output
    tasks = shared.stage_tasks(request, [e for e in table.STAGES if e.when != "labels"])
    summary = StepOperator(
        task_id="summary",
        step="scheduled.alignment.summarise",
        request=request,
        **shared.LABELLED,
    )
    [*tasks.values()] >> EmptyOperator(task_id="all_done", trigger_rule="all_done") >> summary
