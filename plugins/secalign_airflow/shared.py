"""The form fields, assets and tasks that both DAGs have."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import Asset, Param, task, task_group
from airflow.sdk.exceptions import AirflowFailException

from secalign.errors import SecalignError
from secalign.pipeline import table
from secalign.wikimedia.wikis import cx_code, parse_wikis, wikis_in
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

DEFAULT_ARGS = {"retries": 3, "retry_delay": timedelta(minutes=1), "retry_exponential_backoff": 2}
LABELLED = {"map_index_template": "{{ label | default('') }}"}


def wikis_field(default: str | None, title: str, description: str) -> Param:
    """`default` is in the command line's syntax. Without one, the field may stay empty."""
    choices = ["default", "all", *wikis_in("all")]
    names = choices + [cx_code(wiki) for wiki in wikis_in("all")]
    return Param(
        default and ([default] if default in choices else parse_wikis(default)),
        type="array" if default else ["null", "array"],
        items={"type": "string", "enum": names},
        examples=choices,
        minItems=1 if default else 0,
        title=title,
        description=description,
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
        "hubs": wikis_field(None, "Hubs", "If empty, up to 8 of the run's own wikis."),
    }


@task(retries=0)
def read_form(
    goal: str | None, params: Any = None, dag_run: Any = None, logical_date: Any = None
) -> dict[str, Any]:
    from secalign.pipeline.scheduled.common import draft_request

    stands_for_a_month = dag_run.run_type in ("scheduled", "backfill")
    try:
        return draft_request(
            dict(params) | {"goal": goal}, f"{logical_date:%Y-%m}" if stands_for_a_month else None
        )
    except SecalignError as error:
        raise AirflowFailException(str(error)) from None


@task
def group_wikis(request: dict[str, Any]) -> list[list[str]]:
    from secalign.pipeline.scheduled.common import wiki_groups

    return wiki_groups(request)


@task.sensor(mode="reschedule", poke_interval=3600, timeout=32 * 86_400)
def wait_for_dumps(request: dict[str, Any], wikis: list[str]) -> bool:
    from secalign.pipeline.scheduled.common import done_waiting

    return done_waiting(request, wikis)


@task
def later_groups(state: dict[str, Any]) -> list[list[str]]:
    return state["groups"]


def stage_tasks(request: Any, entries: list[table.Entry]) -> Any:
    """A task for each stage, in order. Returns the last."""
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

    last = StepOperator(
        task_id="gather",
        step="common.gather",
        request=request,
        inputs={"extracted": phase_1.expand(wikis=group_wikis(request))},
        trigger_rule="all_done",
    )
    state, groups = last.output, later_groups(last.output)
    for entry in entries[len(early) :]:
        given = options(entry) | {"state": state, "trigger_rule": "all_done"}
        if entry.one_task or entry.scope is table.Scope.RUN:
            last = last >> StageOperator(**given)
        else:
            last = last >> StageOperator.partial(**given).expand(wikis=groups)
    return last
