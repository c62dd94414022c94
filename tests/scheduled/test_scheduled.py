"""The steps behind the DAGs, without Airflow."""

import re
import shutil
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from support import alignments, query

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages
from secalign.errors import SecalignError
from secalign.pipeline.table import STAGES
from secalign.release.folder import Folder
from secalign.scheduled import alignment, form, shared_steps, training
from secalign.scheduled import step as steps
from secalign.scheduled.form import (
    default_wikis,
    draft_request,
    in_the_forms_words,
    refuse_a_surprise,
)
from secalign.scheduled.step import Step, perform, resume
from secalign.wikimedia.http import Client


@pytest.fixture
def plan(project, monkeypatch):
    for name in ("workdir", "dumps"):
        monkeypatch.setenv(f"SECALIGN_{name.upper()}", str(project / name.removesuffix("dir")))
    return draft_request({"sources": ["en", "fr"], "wait_days": 10}, "2026-12")


def test_a_run_waits_for_its_month_until_the_deadline(plan):
    def done(day, month="2026-12"):
        return shared_steps.done_waiting(
            plan | {"settings": {"snapshot": month}},
            ["enwiki"],
            datetime.fromisoformat(day).replace(tzinfo=UTC),
        )

    assert not done("2026-12-10")
    assert done("2026-12-11")
    assert done("2026-11-02", "2026-11")


def test_all_wikis_fit_airflows_map_and_large_ones_go_alone(plan):
    groups, _ = perform(
        shared_steps.group, draft_request({"sources": ["all"]}, None), {}, "run/group"
    )
    assert len({wiki for group in groups for wiki in group}) == sum(map(len, groups)) == 348
    assert len(groups) < 50
    assert ["dewiki"] in groups
    assert ["enwiki"] not in groups  # its dump here is known to be small


@pytest.mark.cold
def test_each_job_is_done_by_one_task(context, monkeypatch, tmp_path):
    monkeypatch.setattr(shared_steps, "_WIKIS_PER_WORKER", 0)
    form = {"sources": ["en", "ru", "fr"], "targets": ["es", "fr", "en"], "method": "published"}
    request = draft_request(form, None)
    step = Step(resume(context(method="published"), request, {}), request, tmp_path)
    shared_steps.stage(step, "download", step.run.selection.wikis)
    groups = shared_steps.gather(step, [shared_steps.stage(step, "extract"), None])["groups"]
    assert len(groups) == 4
    for name in ("embed", "features"):
        for group in groups:
            shared_steps.stage(step, name, group)
    report = step.run.context.reports["features"]
    assert (len(report.computed), report.cached) == (6, [])


@pytest.mark.cold
def test_a_run_that_cannot_fit_stops_in_its_first_task(plan, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
    assert (
        "needs about"
        in perform(alignment.plan, plan | {"settings": {}}, {}, "run/plan")[1].stopped_by
    )


def test_only_transient_faults_are_worth_retrying(plan, server, monkeypatch):
    assert not perform(
        shared_steps.stage, plan, {"name": "download", "wikis": ["enwiki"]}, "run/fetch"
    )[1].worth_retrying
    monkeypatch.setenv("SECALIGN_DUMPS", server.url)
    monkeypatch.setattr("secalign.runtime.context.Client", lambda *_, **__: Client(tries=1))
    server.faults["/enwiki/"] = [lambda handler, body: handler.answer(503)]
    _, report = perform(
        shared_steps.stage, plan, {"name": "download", "wikis": ["enwiki"]}, "run/fetch"
    )
    assert report.worth_retrying
    assert report.label == "enwiki: enwiki failed"


def test_the_summary_notices_a_task_that_left_no_report(plan, context, tmp_path):
    with pytest.raises(
        SecalignError, match=r"0 of 2 databases[\s\S]*enwiki: A task that it needed"
    ):
        alignment.summarise(Step(resume(context(), plan, {}), plan, tmp_path / "no reports"))


@pytest.fixture
def align(context, monkeypatch):
    """The steps in the DAG's order, on the tests' Spark. Returns each one's report."""
    monkeypatch.setattr(
        steps,
        "open_context",
        lambda given: nullcontext(
            context(**{name: getattr(given, name) for name in given.model_fields_set})
        ),
    )

    def run(month, before_the_summary=lambda: None, **form):
        request, reports = draft_request({"sources": ["en", "fr"]} | form, month), {}

        def do(name, action, /, **inputs):
            value, reports[name] = perform(action, request, inputs, f"{month}/{name}")
            return value

        request, extracted = do("plan_0", alignment.plan), []
        for n, wikis in enumerate(do("group_wikis_0", shared_steps.group)):
            found = do(f"phase_1.fetch_{n}", shared_steps.stage, name="download", wikis=wikis)
            given = {"name": "extract", "state": found, "wikis": wikis}
            extracted.append(found and do(f"phase_1.extract_{n}", shared_steps.stage, **given))
        state = do("gather_0", shared_steps.gather, extracted=extracted)
        for entry in STAGES[2:] if state else ():
            if entry.command not in request["unused"]:
                do(f"{entry.command}_0", shared_steps.stage, name=entry.name, state=state)
                if reports[f"{entry.command}_0"].stopped_by:
                    break
        before_the_summary()
        do("summary_0", alignment.summarise)
        return reports

    return run


def test_the_plan_says_which_wikis_from_where_and_at_what_cost(plan):
    request = draft_request({"sources": "en, French", "wikis_from": "the Variable v"}, "2026-11")
    note = perform(alignment.plan, request, {}, "run/plan")[1].note
    assert re.match(
        r"2 source wikis \(enwiki, frwiki\), from the Variable v.*about \d+ s and .*B of disk", note
    )


@pytest.mark.cold
def test_a_month_whose_dumps_are_still_to_come_is_costed_by_the_latest(plan):
    def note(month, *wikis):
        return perform(alignment.plan, draft_request({"sources": wikis}, month), {}, "a/b")[1].note

    cost = note("2026-11", "en", "fr").partition("What is left")[2]
    assert note("2026-12", "en", "fr").endswith(f"by their latest. What is left{cost}")
    assert note("2026-12", "de", "it").endswith("their cost is unknown.")


def test_a_late_scheduled_run_does_not_take_all_wikis_unasked():
    unchosen, chosen = (default_wikis("v", value, "default")[1] for value in (None, "en,fr"))
    refuse_a_surprise(unchosen, timedelta(hours=1))
    refuse_a_surprise(chosen, timedelta(days=25))
    with pytest.raises(SecalignError, match=r"25 days late.*clear this run"):
        refuse_a_surprise(unchosen, timedelta(days=25))


def test_a_month_that_had_no_dumps_turns_green_once_it_has(plan, align, project):
    failed = align("2025-01")["summary_0"].stopped_by
    assert "“Snapshot”" in failed and "--" not in failed
    write_dump(project / "dumps", "enwiki", "2025-01", sample_pages("en", 30))
    assert "enwiki is sound, but waits for frwiki" in align("2025-01")["summary_0"].stopped_by
    write_dump(project / "dumps", "frwiki", "2025-01", sample_pages("fr", 30))
    summary = align("2025-01", gaps_from=["en"])["summary_0"]
    assert (summary.stopped_by, summary.label) == (None, "2 of 2 databases")
    assert summary.about.startswith("Month 2025-01, method hub, model shipped-hub")
    assert (project / "out/gaps/enwiki-frwiki.json").exists()


def test_an_older_month_goes_into_its_own_folder_alone(plan, align, project):
    align("2026-11", keep_month=True)
    summary = align("2026-10", keep_month=True)["summary_0"]
    assert summary.stopped_by is None and "2 left at a later month" in summary.note
    assert summary.label == "2 of 2 databases" and "0 of 2" not in summary.note
    for folder, month in {"2026-10": "2026-10", "2026-11": "2026-11", ".": "2026-11"}.items():
        path = project / "out" / folder / "enwiki.sqlite"
        assert query(path, "SELECT source_snapshot, target_snapshot FROM targets") == [
            (month, month)
        ]


def test_an_older_month_says_that_it_wrote_nothing_and_offers_nothing(plan, align):
    align("2026-11")
    summary = align("2026-10", keep_month=False)["summary_0"]
    assert re.match(
        "0 of 2 databases .* 2 left at a later month.*Keep the month", summary.stopped_by
    )
    assert [database["sha256"] for database in summary.databases] == [None, None]


def test_a_wiki_that_changed_too_much_is_held_back_until_it_is_released(plan, align, project):
    align("2026-10")
    before = alignments(project / "out")
    pages = [
        p._replace(text=p.text.replace("Voir aussi", "Voir encore")) for p in sample_pages("fr", 64)
    ]
    write_dump(project / "dumps", "frwiki", "2026-11", pages)
    form = {"keep_month": True}
    held = align("2026-11", max_changed=0.01, **form)["summary_0"]
    assert re.search("enwiki: It was held back.*To release it.*“Max changed”", held.stopped_by)
    assert "Voir encore" in held.diffs["enwiki"] and "clear" not in held.stopped_by
    assert alignments(project / "out")["enwiki.sqlite"] == before["enwiki.sqlite"]
    assert not align("2026-11", **form)["summary_0"].stopped_by
    assert alignments(project / "out") == alignments(project / "out/2026-11") != before


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (["de", "en,fr"], "de en fr"),
        (["Scottish Gaelic", "FRENCH"], "gd fr"),
        ("en; gawiki", "en ga"),
    ],
)
def test_wikis_as_people_type_them(typed, meant):
    assert draft_request({"sources": typed}, None)["sources"] == [
        f"{code}wiki" for code in meant.split()
    ]


@pytest.mark.parametrize(
    ("typed", "nearest"),
    [
        ("eswikki", "eswiki"),
        ("frnch", "frwiki"),
        ("xxwiki", ""),
        ("jp", "Japanese"),
        ("ua", "Ukrainian"),
        ("cn", "Chinese"),
    ],
)
def test_an_unknown_wiki_gets_a_short_message_with_the_nearest(typed, nearest):
    with pytest.raises(
        SecalignError,
        match=f"^In “Target wikis”: '{typed}' is not a Wikipedia.{{,55}}{nearest}.{{,90}}$",
    ):
        draft_request({"sources": ["en"], "targets": ["fr", typed]}, None)


def test_remedies_name_fields_and_variables():
    said = in_the_forms_words(
        "Add --force, change --max-titles, or run `secalign extract --wikis a--b`."
    )
    assert (
        said == "Set “Force”, change SECALIGN_MAX_TITLES, or run `secalign extract --wikis a--b`."
    )


@pytest.mark.parametrize("row", ["en,fr,Cast,Acteurs", "fr,en,Distribution,Cast"])
def test_test_labels_that_were_trained_on_are_refused_before_any_work(plan, project, row):
    form = {"sources": ["en", "fr"]}
    for name, line in {"labels": "en,fr,Cast,Distribution", "test_labels": row}.items():
        (project / name).write_text(f"source_language,target_language,source,target\n{line}")
        form[name] = str(project / name)
    request = draft_request(form, None)
    assert (
        "leaves nothing to test" in perform(training.plan, request, {}, "run/labels")[1].stopped_by
    )


@pytest.mark.parametrize("sent", [None, {}, {"sources": None, "force": True}])
def test_no_backfill_starts_on_wikis_that_were_not_chosen_for_it(sent):
    backfill = {"type": "backfill", "conf": sent, "logical_date": datetime(2025, 1, 1, tzinfo=UTC)}
    with pytest.raises(SecalignError, match="Override parameters on existing runs"):
        form.read({"sources": None}, backfill, ("en,fr", "the Variable v"))


def test_a_corrupt_dump_is_called_neither_late_nor_cached(plan, align, project):
    [path] = project.glob("dumps/other/*/eswiki/2026-11-01/xml/bzip2/*.bz2")
    path.write_bytes(path.read_bytes()[:-9])
    reports = align("2026-11", sources=["en", "fr", "es"])
    assert "no dump yet" not in reports["plan_0"].note
    assert "checksum" in reports["plan_0"].notices[0]
    label = reports["phase_1.extract_0"].label
    assert re.fullmatch("enwiki, frwiki: .*; eswiki failed earlier", label)


def test_a_run_whose_hub_failed_names_it_and_blames_no_other_wiki(plan, align, project):
    align("2026-10", sources=["en", "fr", "es"])
    next(project.glob("dumps/other/*/eswiki/2026-11-01/xml/bzip2/*.bz2")).write_bytes(b"BZh")
    told = align("2026-11", sources=["en", "fr", "es"])["summary_0"].stopped_by
    assert "The hub eswiki failed" in told and "“Force”" in told and "frwiki" not in told


def test_databases_that_a_later_run_replaced_are_not_called_this_runs(plan, align):
    summary = align("2026-10", lambda: align("2026-11"), keep_month=True)["summary_0"]
    assert re.match("0 of 2 .*2 replaced by a later run since. 2 are in .*2026-10", summary.note)


def test_a_months_folder_gets_the_corrections_that_are_kept(plan, align, project):
    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict\nen,fr,References,Sources,right"
    )
    align("2026-10", keep_month=True, corrections=str(project / "c.csv"))
    align("2026-11", keep_month=True)
    database = project / "out/2026-11/enwiki.sqlite"
    assert query(database, "SELECT target FROM answers WHERE corrected") == [("Sources",)]
    assert database.samefile(project / "out/enwiki.sqlite")


def test_a_source_that_is_the_only_target_needs_no_database(plan, align):
    summary = align("2026-11", sources=["en", "es"], targets=["es"])["summary_0"]
    assert (summary.stopped_by, summary.label) == (None, "1 of 1 databases")


def test_every_mistyped_wiki_is_named():
    with pytest.raises(SecalignError) as refusal:
        draft_request({"sources": "en, frnch, xxwiki", "hubs": ["jp"]}, None)
    assert re.findall("“(.*?)”: '(.*?)'", str(refusal.value)) == [
        ("Source wikis", "frnch"),
        ("Source wikis", "xxwiki"),
        ("Hubs", "jp"),
    ]


def test_promote_says_what_each_method_uses(plan, context, monkeypatch, tmp_path):
    champion = SimpleNamespace(version="secalign-hub/4", card={"method": "hub"})
    monkeypatch.setattr(
        training.versions, "champion", lambda c: champion if c.settings.method == "hub" else None
    )
    monkeypatch.setattr(training.promotion, "apply", lambda *_: "rejected")
    step = Step(resume(context(method="published"), plan, {}), plan, tmp_path)
    training.promote(step, {"version": "1", "accepted": False, "reason": ""})
    assert step.label == "alignments use secalign-hub/4"
    assert "ask for the published method use shipped-published" in step.note


def test_every_file_is_made_once_and_offered_from_both_folders(plan, align, project):
    reports = align("2026-11", keep_month=True, match_from=["en"], gaps_from=["en"])
    offered = {(one["folder"], one["name"]): one["sha256"] for one in reports["summary_0"].files}
    for folder in map(Folder, (project / "out", project / "out/2026-11")):
        others = {name for name in folder.manifest.files if "/" in name and "outlines" not in name}
        assert {name.partition("/")[0] for name in others} >= {"matches", "contents", "gaps"}
        assert all(offered[str(folder.path), n] == folder.entry(n)["sha256"] for n in others)
    assert len(list(project.glob("work/artifacts/match/*/*/*"))) == 1
