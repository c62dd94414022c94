"""The form fields, assets and tasks that both DAGs have."""

import os
from datetime import timedelta
from typing import Any

from airflow.sdk import Asset, Param, task, task_group
from airflow.sdk.exceptions import AirflowFailException

from secalign.errors import SecalignError
from secalign.wikimedia.wikis import cx_code, parse_wikis, wikis_in
from secalign_airflow.operator import Step

DOWNLOADS, SPARK = "secalign_downloads", "secalign_spark"

EXTRACTIONS = Asset("secalign_extractions", uri="secalign://extractions")
VECTORS = Asset("secalign_vectors", uri="secalign://vectors")
DATABASES = Asset("secalign_databases", uri="secalign://databases")
MODELS = Asset("secalign_models", uri="secalign://models")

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
            os.environ.get("SECALIGN_METHOD") or "extended",
            type="string",
            enum=["extended", "published"],
            title="Method",
        ),
    }


@task(retries=0)
def read_form(params: Any = None, dag_run: Any = None, logical_date: Any = None) -> dict[str, Any]:
    from secalign.workflow.scheduled.phases import draft_plan

    stands_for_a_month = dag_run.run_type in ("scheduled", "backfill")
    try:
        return draft_plan(dict(params), f"{logical_date:%Y-%m}" if stands_for_a_month else None)
    except SecalignError as error:
        raise AirflowFailException(str(error)) from None


@task
def group_wikis(plan: dict[str, Any]) -> list[list[str]]:
    from secalign.workflow.scheduled.phases import wiki_groups

    return wiki_groups(plan)


@task.sensor(mode="reschedule", poke_interval=3600, timeout=32 * 86_400)
def wait_for_dumps(plan: dict[str, Any], wikis: list[str]) -> bool:
    from secalign.workflow.scheduled.phases import done_waiting

    return done_waiting(plan, wikis)


def up_to_features(plan: Any) -> tuple[Any, Any]:
    """Returns the references to the extracted wikis, and the features task."""

    @task_group
    def phase_1(wikis: Any) -> Any:
        shared = {"plan": plan, "wikis": wikis, **LABELLED}
        fetch = Step(task_id="fetch", step="phases.fetch", pool=DOWNLOADS, **shared)
        wait_for_dumps(plan, wikis) >> fetch
        return Step(
            task_id="extract",
            step="phases.extract",
            inputs={"dumps": fetch.output},
            pool=SPARK,
            outlets=[EXTRACTIONS],
            **shared,
        ).output

    refs = Step(
        task_id="embed",
        step="phases.embed",
        plan=plan,
        inputs={"extracted": phase_1.expand(wikis=group_wikis(plan))},
        trigger_rule="all_done",
        pool=SPARK,
        outlets=[VECTORS],
    ).output
    return refs, per_group("phases.features", plan, refs, group_pairs(plan, refs, "target"))


def group_pairs(plan: Any, refs: Any, side: str) -> Any:
    inputs = {"refs": refs, "side": side}
    return Step(
        task_id=f"group_{side}s", step="phases.pair_groups", plan=plan, inputs=inputs
    ).output


def per_group(step: str, plan: Any, refs: Any, groups: Any, **options: Any) -> Any:
    return Step.partial(
        task_id=step.rpartition(".")[2],
        step=step,
        plan=plan,
        inputs={"refs": refs},
        pool=SPARK,
        **LABELLED,
        **options,
    ).expand(wikis=groups)
