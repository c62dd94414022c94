"""The form fields, assets and tasks that both DAGs have."""

import logging
import os
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Asset, Param, Variable, task, task_group
from airflow.sdk.exceptions import AirflowFailException

from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign_airflow.operator import StageOperator, StepOperator

DOWNLOADS, SPARK = "secalign_downloads", "secalign_spark"

EXTRACTIONS = Asset("secalign_extractions", uri="secalign://extractions")
VECTORS = Asset("secalign_vectors", uri="secalign://vectors")
DATABASES = Asset("secalign_databases", uri="secalign://databases")
MODELS = Asset("secalign_models", uri="secalign://models")
_OUTLETS = {
    table.entry("extract"): [EXTRACTIONS],
    table.entry("embed"): [VECTORS],
    table.entry("train"): [MODELS],
    table.entry("export"): [DATABASES],
}

BACKFILL_WARNING = (
    "In a backfill, Airflow ignores this whole form unless "
    '"Override parameters on existing runs" is ticked.'
)
DEFAULT_ARGS = {"retries": 3, "retry_delay": timedelta(minutes=1), "retry_exponential_backoff": 2}
LABELLED: dict[str, Any] = {"map_index_template": "{{ label | default('') }}"}


def wikis_field(title: str, description: str, **more: Any) -> Param:
    """Free text: Airflow's picker drops what it doesn't know, and its errors print every choice."""
    kinds = ["null", "array", "string"]
    return Param(
        None, type=kinds, items={"type": "string"}, title=title, description=description, **more
    )


def sources_field(title: str, variable: str, fallback: str, warning: str = "") -> Param:
    return wikis_field(
        title,
        f"Like en, frwiki or Welsh; default stands for 205 wikis. If empty, the Variable "
        f"{variable}, else {os.environ.get(variable.upper()) or fallback}. {warning}",
    )


def common_fields() -> dict[str, Param]:
    return {
        "snapshot": Param(
            None,
            type=["null", "string"],
            pattern=r"^(\d{4}-(0[1-9]|1[0-2]))?$",
            title="Snapshot",
            description="YYYY-MM. If empty, a triggered run takes the latest complete dumps.",
        ),
        "method": Param(
            os.environ.get("SECALIGN_METHOD") or None,
            type=["null", "string"],
            enum=["hub", "extended", "published", None],
            title="Method",
            description="If empty, hub; or extended, where only that has the model or a champion.",
        ),
        "hubs": wikis_field("Hubs", "If empty, up to 8 of the run's own wikis."),
        "corrections": Param(
            None,
            type=["null", "string"],
            title="Corrections",
            description="The path of a corrections file. If empty, SECALIGN_CORRECTIONS.",
        ),
    }


@task(retries=0)
def read_form(
    goal: str | None,
    variable: str,
    fallback: str,
    params: Any = None,
    dag_run: Any = None,
    logical_date: Any = None,
) -> dict[str, Any]:
    from secalign.pipeline.scheduled import form

    given: dict[str, Any] = dict(params) | {"goal": goal, "wikis_from": "the form"}
    if not given["sources"]:
        chosen = Variable.get(variable, default=None)
        given["sources"], given["wikis_from"] = form.default_wikis(variable, chosen, fallback)
    if dag_run.run_type == "backfill" and not dag_run.conf:
        given["wikis_from"] += ", as the backfill sent no parameters"
        logging.getLogger(__name__).warning(BACKFILL_WARNING)
    stands_for_a_month = dag_run.run_type in ("scheduled", "backfill")
    try:
        if dag_run.run_type == "scheduled" and not dag_run.clear_number:
            form.refuse_a_surprise(given["wikis_from"], datetime.now(UTC) - logical_date)
        return form.draft_request(given, f"{logical_date:%Y-%m}" if stands_for_a_month else None)
    except SecalignError as error:
        source = f" The source wikis come from {given['wikis_from']}."
        raise AirflowFailException(form.in_the_forms_words(error) + source) from None


@task.sensor(pool=DOWNLOADS, mode="reschedule", poke_interval=3600, timeout=32 * 86_400)
def wait_for_dumps(request: dict[str, Any], wikis: list[str]) -> bool:
    from secalign.pipeline.scheduled.common import done_waiting

    return done_waiting(request, wikis)


@task
def later_groups(state: dict[str, Any]) -> list[list[str]]:
    return state["groups"]


def stage_tasks(request: Any, entries: list[table.Entry]) -> tuple[Any, Any]:
    """A task for each stage, in order. Returns the last, and the run's state."""
    early = [entry for entry in entries if entry.scope is table.Scope.DUMP]

    def options(entry: table.Entry) -> dict[str, Any]:
        return {
            "task_id": entry.command,
            "stage": entry.name,
            "request": request,
            "pool": SPARK if entry.after else DOWNLOADS,
            "outlets": _OUTLETS.get(entry, []),
            **LABELLED,
        }

    @task_group
    def phase_1(wikis: Any) -> Any:
        step = StageOperator(wikis=wikis, **options(early[0]))
        wait_for_dumps(request, wikis) >> step
        for entry in early[1:]:
            step = StageOperator(wikis=wikis, state=step.output, **options(entry))
        return step.output

    grouped = StepOperator(task_id="group_wikis", step="common.group", request=request)
    last = StepOperator(
        task_id="gather",
        step="common.gather",
        request=request,
        inputs={"extracted": phase_1.expand(wikis=grouped.output)},
        trigger_rule="all_done",
    )
    state, groups = last.output, later_groups(last.output)
    for entry in entries[len(early) :]:
        given = options(entry) | {"state": state, "trigger_rule": "all_done"}
        if entry.one_task or entry.scope is table.Scope.RUN:
            last = last >> StageOperator(**given)
        else:
            last = last >> StageOperator.partial(**given).expand(wikis=groups)
    return last, state
