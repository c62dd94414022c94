"""The operator that runs one step from `secalign.scheduled`."""

import hashlib
import logging
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from airflow.sdk import BaseOperator, BaseOperatorLink, Context, SkipMixin, Variable, conf
from airflow.sdk.exceptions import AirflowFailException
from airflow.task.priority_strategy import PriorityWeightStrategy

from secalign.errors import SecalignError, TransientError
from secalign.pipeline import table

if TYPE_CHECKING:
    from secalign.scheduled.step import Report


def base_path() -> str:
    """Without a host, since the login holds only for the one in the browser's address."""
    return urlsplit(conf.get("api", "base_url", fallback="")).path.rstrip("/")


class OutputLink(BaseOperatorLink):
    name = "Output"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return operator.links.get(self.name) or ""


class MlflowLink(OutputLink):
    name = "MLflow run"


class StepOperator(BaseOperator):
    """Transient faults retry. A wiki that still fails is reported, and holds back no other."""

    template_fields: Sequence[str] = ("request", "inputs", "wikis")
    operator_extra_links: Sequence[BaseOperatorLink] = (OutputLink(), MlflowLink())

    def __init__(
        self,
        *,
        step: str,
        request: Any,
        inputs: dict[str, Any] | None = None,
        wikis: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.step, self.request, self.inputs, self.wikis = step, request, inputs or {}, wikis
        self.links: dict[str, str | None] = {}

    def render_template(self, content: Any, *args: Any, **kwargs: Any) -> Any:
        # Only references to other tasks are resolved. What a user typed is never run as Jinja.
        return (
            content
            if isinstance(content, str)
            else super().render_template(content, *args, **kwargs)
        )

    def perform(self, context: Context, name: str) -> tuple[Any, "Report"]:
        from secalign.scheduled.step import perform

        inputs = self.inputs | ({"wikis": self.wikis} if self.wikis else {})
        return perform(resolve_name(f"secalign.{self.step}"), self.request, inputs, name)

    def execute(self, context: Context) -> Any:
        from secalign.scheduled.form import in_the_forms_words

        def reword(record: logging.LogRecord) -> bool:
            record.msg, record.args = in_the_forms_words(record.getMessage()), ()
            return True

        logging.getLogger("secalign").setLevel(logging.INFO)
        logging.getLogger("secalign").addFilter(reword)
        instance = context["ti"]
        run = hashlib.sha256(f"{instance.dag_id}/{instance.run_id}".encode()).hexdigest()[:16]
        name = f"{run}/{instance.task_id}_{max(instance.map_index or 0, 0)}"
        try:
            value, report = self.perform(context, name)
        except TransientError as error:
            raise TransientError(in_the_forms_words(error)) from None
        except SecalignError as error:
            raise AirflowFailException(in_the_forms_words(error)) from None

        self.links = {
            "Output": f"{base_path()}/secalign/reports/{name}",
            "MLflow run": report.mlflow_url,
        }
        context["label"] = report.label
        self.log.info("%s. %s", report.about, report.note or report.label)
        failures = [f"{wiki}: {cause}" for wiki, cause in report.failed.items()]
        for failure in failures:
            self.log.error(failure)
        if report.worth_retrying and instance.try_number <= instance.max_tries:
            raise TransientError(report.stopped_by or "\n".join(failures))
        if report.stopped_by:
            raise AirflowFailException(report.stopped_by)
        for asset in self.outlets:
            counts = {
                stage: {k: len(v) for k, v in done.items()} for stage, done in report.stages.items()
            }
            context["outlet_events"][asset].extra = counts | {
                "note": report.note,
                "report": self.links["Output"],
            }
        return value


class FormOperator(StepOperator):
    """Turns the form into a request. Its Output has the whole of a refusal."""

    def __init__(self, *, goal: str | None, variable: str, fallback: str, **kwargs: Any) -> None:
        super().__init__(step="scheduled.form.read", request=None, retries=0, **kwargs)
        self.goal, self.variable, self.fallback = goal, variable, fallback

    def perform(self, context: Context, name: str) -> tuple[Any, "Report"]:
        from secalign.scheduled import form, step

        run = context["dag_run"]
        facts = {"type": run.run_type, "conf": run.conf, "was_cleared": run.clear_number}
        chosen = Variable.get(self.variable, default=None)
        try:
            request = form.read(
                dict(context["params"]) | {"goal": self.goal},
                facts | {"logical_date": run.logical_date},
                form.default_wikis(self.variable, chosen, self.fallback),
            )
        except SecalignError as error:
            refusal = step.Report(label="not started", stopped_by=form.in_the_forms_words(error))
            return None, step.save_report(refusal, name)
        return request, step.save_report(step.Report(note="The form is in order."), name)


class StageOperator(StepOperator):
    """One stage of the table."""

    template_fields = ("request", "wikis", "state")

    def __init__(self, *, stage: str, state: Any = None, **kwargs: Any) -> None:
        self.stage = table.entry(stage).name
        super().__init__(step="scheduled.shared_steps.stage", inputs={"name": stage}, **kwargs)
        self.state = state

    def execute(self, context: Context) -> Any:
        self.inputs = self.inputs | {"state": self.state}
        return super().execute(context)


class SkipUnusedOperator(StepOperator, SkipMixin):
    """Skips the tasks that a run has no use for, before they queue for a pool."""

    inherits_from_skipmixin = True
    operator_extra_links = ()

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(step="", **kwargs)

    def execute(self, context: Context) -> None:
        unused = [task for task in self.downstream_list if task.task_id in self.request["unused"]]
        self.skip(context["ti"], unused)


class OldestRunFirst(PriorityWeightStrategy):
    """Airflow's own rule favours a run's early tasks, and so lets later runs overtake."""

    def get_weight(self, ti: Any) -> int:
        """A task is weighed before it knows its run, but a run's id usually holds its time."""
        written = re.search(r"\d{4}-\d\d-\d\dT[\d:.]{8,15}\+00:00", ti.run_id or "")
        time = datetime.fromisoformat(written[0]) if written else datetime.now(UTC)
        return int((datetime(2050, 1, 1, tzinfo=UTC) - time).total_seconds())
