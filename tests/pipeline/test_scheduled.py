"""The steps behind the DAGs, without Airflow."""

import shutil
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from secalign.errors import SecalignError
from secalign.pipeline.scheduled import alignment, common
from secalign.pipeline.scheduled.step import Step, perform, resume
from secalign.wikimedia.http import Client


@pytest.fixture
def plan(project, monkeypatch):
    for name in ("workdir", "dumps"):
        monkeypatch.setenv(f"SECALIGN_{name.upper()}", str(project / name.removesuffix("dir")))
    return common.draft_request({"sources": ["en", "fr"], "wait_days": 10}, "2026-12")


def test_a_run_waits_for_its_month_until_the_deadline(plan):
    def done(day, month="2026-12"):
        return common.done_waiting(
            plan | {"settings": {"snapshot": month}},
            ["enwiki"],
            datetime.fromisoformat(day).replace(tzinfo=UTC),
        )

    assert not done("2026-12-10")
    assert done("2026-12-11")
    assert done("2026-11-02", "2026-11")


def test_all_wikis_fit_airflows_map_and_large_ones_go_alone(plan):
    groups = common.wiki_groups(common.draft_request({"sources": ["all"]}, None))
    assert len({wiki for group in groups for wiki in group}) == sum(map(len, groups)) == 348
    assert len(groups) < 50
    assert ["dewiki"] in groups
    assert ["enwiki"] not in groups  # its dump here is known to be small


def test_each_job_is_done_by_one_task(context, monkeypatch):
    monkeypatch.setattr(common, "_WIKIS_PER_WORKER", 0)
    form = {"sources": ["en", "ru", "fr"], "targets": ["es", "fr", "en"], "method": "extended"}
    request = common.draft_request(form, None)
    step = Step(resume(context(method="extended"), request, {}), request, None)
    common.stage(step, "download", step.run.selection.wikis)
    groups = common.gather(step, [common.stage(step, "extract"), None])["groups"]
    assert len(groups) == 4
    for name in ("embed", "profiles", "features"):
        for group in groups:
            common.stage(step, name, group)
    report = step.run.context.reports["features"]
    assert (len(report.computed), report.cached) == (6, [])


def test_a_run_that_cannot_fit_stops_in_its_first_task(plan, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
    assert (
        "needs about"
        in perform(alignment.plan, plan | {"settings": {}}, {}, "run/plan")[1].stopped_by
    )


def test_only_transient_faults_are_worth_retrying(plan, server, monkeypatch):
    assert not perform(common.stage, plan, {"name": "download", "wikis": ["enwiki"]}, "run/fetch")[
        1
    ].worth_retrying
    monkeypatch.setenv("SECALIGN_DUMPS", server.url)
    monkeypatch.setattr("secalign.runtime.context.Client", lambda contact: Client(tries=1))
    server.faults["/enwiki/"] = [lambda handler, body: handler.answer(503)]
    _, report = perform(common.stage, plan, {"name": "download", "wikis": ["enwiki"]}, "run/fetch")
    assert report.worth_retrying
    assert report.label == "enwiki: enwiki failed"


def test_the_summary_notices_a_task_that_left_no_report(plan, context, tmp_path):
    with pytest.raises(
        SecalignError, match=r"0 of 2 databases[\s\S]*enwiki: A task that it needed"
    ):
        alignment.summarise(Step(resume(context(), plan, {}), plan, tmp_path / "no reports"))
