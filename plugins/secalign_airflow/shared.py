"""The form fields, assets and tasks that both DAGs have."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import Asset, Param, task, task_group

from secalign.pipeline import table
from secalign_airflow.operator import FormOperator, SkipUnusedOperator, StageOperator, StepOperator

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

BACKFILL_HINT = (
    'A backfill needs them named here, and "Override parameters on existing runs" ticked.'
)
DEFAULT_ARGS = {
    "retries": 3,
    "retry_delay": timedelta(minutes=1),
    "retry_exponential_backoff": 2,
    "weight_rule": "secalign_airflow.operator.OldestRunFirst",
}
UNCHOSEN = {"null": "default"}  # what a picker shows for None
LABELLED: dict[str, Any] = {"map_index_template": "{{ label | default('') }}"}


def wikis_field(title: str, description: str, **more: Any) -> Param:
    """Free text: Airflow's picker drops what it doesn't know, and its errors print every choice."""
    kinds = ["null", "array", "string"]
    return Param(
        None, type=kinds, items={"type": "string"}, title=title, description=description, **more
    )


def sources_field(title: str, variable: str, fallback: str, hint: str = "") -> Param:
    return wikis_field(
        title,
        f"Like en, frwiki or Welsh; default stands for 205 wikis. If empty, the Variable "
        f"{variable}, else {os.environ.get(variable.upper()) or fallback}. {hint}",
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
            None,
            type=["null", "string"],
            enum=["hub", "published", None],
            values_display=UNCHOSEN,
            title="Method",
            description="The default is SECALIGN_METHOD, else hub.",
        ),
        "hubs": wikis_field(
            "Hubs", "If empty, those of the output folder, or up to 8 large wikis."
        ),
        "corrections": Param(
            None,
            type=["null", "string"],
            title="Corrections",
            description="A file's path. It adds to those kept. If empty, SECALIGN_CORRECTIONS.",
        ),
    }


def read_form(goal: str | None, variable: str, fallback: str) -> Any:
    given: dict[str, Any] = {"goal": goal, "variable": variable, "fallback": fallback}
    return FormOperator(task_id="read_form", **given, **LABELLED).output


@task.sensor(pool=DOWNLOADS, mode="reschedule", poke_interval=3600, timeout=32 * 86_400)
def wait_for_dumps(request: dict[str, Any], wikis: list[str]) -> bool:
    from secalign.scheduled.shared_steps import done_waiting

    return done_waiting(request, wikis)


@task
def later_groups(state: dict[str, Any]) -> list[list[str]]:
    return state["groups"]


def stage_tasks(request: Any, entries: list[table.Entry]) -> dict[str, Any]:
    """A task for each stage, after those of its inputs. Returns those past extraction, by name."""
    early = [entry for entry in entries if entry.scope is table.Scope.DUMP]

    def options(entry: table.Entry) -> dict[str, Any]:
        return {
            "task_id": entry.command,
            "stage": entry.name,
            "request": request,
            "pool": SPARK if entry.inputs else DOWNLOADS,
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

    grouped = StepOperator(
        task_id="group_wikis", step="scheduled.shared_steps.group", request=request
    )
    gather = StepOperator(
        task_id="gather",
        step="scheduled.shared_steps.gather",
        request=request,
        inputs={"extracted": phase_1.expand(wikis=grouped.output)},
        trigger_rule="all_done_min_one_success",
    )
    groups = later_groups(gather.output)
    skip_unused = gather >> SkipUnusedOperator(task_id="skip_unused", request=request)
    tasks: dict[str, Any] = {}
    for entry in entries[len(early) :]:
        given = options(entry) | {"state": gather.output, "trigger_rule": "none_failed"}
        if entry.one_task or entry.scope is table.Scope.RUN:
            tasks[entry.name] = StageOperator(**given)
        else:
            tasks[entry.name] = StageOperator.partial(**given).expand(wikis=groups)
        before = [
            tasks[source.name] for source in table.named(entry.inputs) if source.name in tasks
        ]
        [skip_unused, *before] >> tasks[entry.name]
    return tasks
