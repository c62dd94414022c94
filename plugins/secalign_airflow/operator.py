"""The operator that runs one step from `secalign.pipeline.scheduled`."""

import hashlib
import logging
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

from airflow.sdk import BaseOperator, BaseOperatorLink, Context, conf
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from secalign.errors import SecalignError, TransientError
from secalign.pipeline import table

STEPS = "secalign.pipeline.scheduled"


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
    operator_extra_links = (OutputLink(), MlflowLink())

    def __init__(
        self,
        *,
        step: str,
        request: Any,
        inputs: dict[str, Any] | None = None,
        wikis: Any = None,
        only_if: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.step, self.request, self.inputs, self.wikis = step, request, inputs or {}, wikis
        self.only_if = only_if  # a field of the form
        self.links: dict[str, str | None] = {}

    def render_template(self, content: Any, *args: Any, **kwargs: Any) -> Any:
        # Only references to other tasks are resolved. What a user typed is never run as Jinja.
        return (
            content
            if isinstance(content, str)
            else super().render_template(content, *args, **kwargs)
        )

    def execute(self, context: Context) -> Any:
        from secalign.pipeline.scheduled.form import in_the_forms_words
        from secalign.pipeline.scheduled.step import perform

        def reword(record: logging.LogRecord) -> bool:
            record.msg, record.args = in_the_forms_words(record.getMessage()), ()
            return True

        logging.getLogger("secalign").setLevel(logging.INFO)
        logging.getLogger("secalign").addFilter(reword)
        if self.request is None:
            raise AirflowFailException(
                "The run was not planned. The log of read_form, or of the task after it, says why."
            )
        if self.only_if and not self.request[self.only_if]:
            raise AirflowSkipException(f"The form's {self.only_if} is empty.")
        instance = context["ti"]
        run = hashlib.sha256(f"{instance.dag_id}/{instance.run_id}".encode()).hexdigest()[:16]
        name = f"{run}/{instance.task_id}_{max(instance.map_index or 0, 0)}"
        inputs = self.inputs | ({"wikis": self.wikis} if self.wikis else {})
        try:
            value, report = perform(
                resolve_name(f"{STEPS}.{self.step}"), self.request, inputs, name
            )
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


class StageOperator(StepOperator):
    """One stage of the table. It is skipped if the run's method has no such stage."""

    template_fields = ("request", "wikis", "state")

    def __init__(self, *, stage: str, state: Any = None, **kwargs: Any) -> None:
        self.stage = table.entry(stage).name
        super().__init__(step="common.stage", inputs={"name": stage}, **kwargs)
        self.state = state

    def execute(self, context: Context) -> Any:
        if self.request and not table.entry(self.stage).is_used_by(self.request["method"]):
            raise AirflowSkipException(f"The {self.request['method']} method has no such stage.")
        if self.state is None and table.entry(self.stage) is not table.STAGES[0]:
            raise AirflowFailException("An earlier task failed. See its log.")
        self.inputs = self.inputs | {"state": self.state}
        return super().execute(context)
