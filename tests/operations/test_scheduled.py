"""The steps behind the DAGs, without Airflow."""

from datetime import UTC, datetime

import pytest

from secalign.errors import SecalignError
from secalign.wikimedia.http import Client
from secalign.workflow.scheduled import alignment, phases
from secalign.workflow.scheduled.task import Task, perform


@pytest.fixture
def plan(project, monkeypatch):
    for name in ("workdir", "dumps"):
        monkeypatch.setenv(f"SECALIGN_{name.upper()}", str(project / name.removesuffix("dir")))
    return phases.draft_plan({"sources": ["en", "fr"], "wait_days": 10}, "2026-12")


def test_a_run_waits_for_its_month_until_the_deadline(plan):
    def done(day, month="2026-12"):
        return phases.done_waiting(
            plan | {"settings": {"snapshot": month}},
            ["enwiki"],
            datetime.fromisoformat(day).replace(tzinfo=UTC),
        )

    assert not done("2026-12-10")
    assert done("2026-12-11")
    assert done("2026-11-02", "2026-11")


def test_all_wikis_fit_airflows_map_and_large_ones_go_alone(plan):
    groups = phases.wiki_groups(phases.draft_plan({"sources": ["all"]}, None))
    assert len({wiki for group in groups for wiki in group}) == sum(map(len, groups)) == 348
    assert len(groups) < 50
    assert ["dewiki"] in groups
    assert ["enwiki"] not in groups  # its dump here is known to be small


def test_each_pair_is_computed_by_one_task(context, monkeypatch):
    monkeypatch.setattr(phases, "_SECTIONS_PER_TASK", 1)
    plan = phases.draft_plan({"sources": ["en", "ru", "fr"], "targets": ["es", "fr", "en"]}, None)
    task = Task(context(), plan, None)
    wikis = task.selection.wikis
    refs = phases.embed(task, [phases.extract(task, wikis, phases.fetch(task, wikis)), None])
    for group in phases.pair_groups(task, refs, "target"):
        phases.features(task, refs, group)
    report = task.context.reports["features"]
    assert (len(report.computed), report.cached) == (6, [])


def test_only_transient_faults_are_worth_retrying(plan, server, monkeypatch):
    assert not perform(phases.fetch, plan, {"wikis": ["enwiki"]}, "run/fetch")[1].worth_retrying
    monkeypatch.setenv("SECALIGN_DUMPS", server.url)
    monkeypatch.setattr("secalign.stages.context.Client", lambda contact: Client(tries=1))
    server.faults["/enwiki/"] = [lambda handler, body: handler.answer(503)]
    _, report = perform(phases.fetch, plan, {"wikis": ["enwiki"]}, "run/fetch")
    assert report.worth_retrying
    assert report.label == "enwiki: enwiki failed"


def test_the_summary_notices_a_task_that_left_no_report(plan, context, tmp_path):
    with pytest.raises(
        SecalignError, match=r"0 of 2 databases[\s\S]*enwiki: A task that it needed"
    ):
        alignment.summarise(Task(context(), plan, tmp_path / "no reports"))
