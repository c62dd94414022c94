"""Planning a run, refusing one that can't fit, and giving room back."""

import json
import shutil
from types import SimpleNamespace

import pytest
from support import alignments, invoke, run

from secalign.errors import SecalignError
from secalign.scratch import scratch_folder
from secalign.stages import extract
from secalign.stages.stage import Cost

pytestmark = pytest.mark.cold


def plan(project, wikis, *more):
    places = ["--workdir", project / "work", "--out", project / "out"]
    result = invoke("plan", "--wikis", wikis, "--json", *places, *more)
    return json.loads(result.stdout)


def counts(found):
    return {name: (stage["cached"], stage["to_do"]) for name, stage in found["stages"].items()}


def clean(project, *more):
    return invoke("clean", "--workdir", project / "work", *more)


def test_the_plan_tells_cached_from_missing_and_downloads_nothing(context, project, server):
    run(context(dumps=server.url, hubs="en"), "en,fr", to=None)
    server.requests.clear()
    found = plan(project, "en,fr,es", "--dumps", server.url, "--hubs", "en")
    assert not [path for path, _ in server.requests if path.endswith((".bz2", ".gz"))]
    assert counts(found) == {
        "download": (2, 1),
        "extract": (2, 1),
        "embed": (2, 1),
        "hubs": (1, 0),
        "place": (2, 1),
        "score": (2, 4),
        "topics": (0, 1),
        "export": (2, 4),
        "tokens": (1, 0),
        "report": (0, 1),
    }
    assert found["hubs"] == ["enwiki"]
    run(context(dumps=server.url, hubs="en"), "en,fr,es", to=None)
    downloaded = sum(p.stat().st_size for p in (project / "work/downloads/eswiki").glob("*/*"))
    assert [wiki["download_bytes"] for wiki in found["wikis"]] == [0, downloaded, 0]
    after = plan(project, "en,fr,es", "--dumps", server.url, "--hubs", "en")["stages"].values()
    assert {(stage["to_do"], stage["disk_bytes"], stage["seconds"]) for stage in after} == {
        (0, 0, 0)
    }


def test_a_run_that_cannot_fit_says_so_first(context, project, server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=20_000))
    with pytest.raises(SecalignError, match=r"needs about .* has 20.0kB free"):
        run(context(dumps=server.url), "en,fr")
    assert not (project / "work/downloads").exists()
    assert plan(project, "en,fr", "--dumps", server.url)["fits"] is False
    assert run(context(dumps=server.url, skip_disk_check=True), "en,fr")["export"]
    assert run(context(dumps=server.url), "en,fr") == {}


def test_dumps_are_deleted_as_they_are_extracted(context, project, server, monkeypatch):
    monkeypatch.setattr(extract, "WAVE_BYTES", 1)
    on_disk = []

    def look(handler, body):
        on_disk.extend(project.glob("work/downloads/enwiki/*/*"))
        handler.answer(200, body)

    server.faults["frwiki-20261101-page_props.sql.gz"] = last_wave = [look]
    assert run(context(dumps=server.url, delete_dumps=True), "en,fr")["export"]
    assert (last_wave, on_disk, list(project.glob("work/downloads/*/*/*"))) == ([], [], [])
    assert run(context(dumps=server.url), "en,fr") == {}

    tree = sorted((project / "dumps").rglob("*"))
    assert run(context(delete_dumps=True), "en,es")["extract"] == ["eswiki"]
    assert sorted((project / "dumps").rglob("*")) == tree


def test_clean_removes_old_months_and_nothing_that_the_latest_needs(context, project, server):
    def artifacts():
        return set(project.glob("work/artifacts/**/manifest.json"))

    run(context(dumps=server.url, snapshot="2026-11"), "en,fr")
    latest, rows = artifacts(), alignments(project / "out")
    run(context(dumps=server.url, snapshot="2026-10", out=project / "october"), "en,fr")
    both = artifacts()
    assert "A run is using" in clean(project).stderr
    shutil.rmtree(project / "work/tmp")  # this test's runs have ended

    assert "nothing to delete" in clean(project).stdout
    shutil.rmtree(project / "october")
    assert "Would free" in clean(project, "--dry-run").stdout
    assert "nothing to delete" in clean(project, "--keep", "2").stdout
    assert artifacts() == both > latest
    assert "Freed" in clean(project).stdout
    assert artifacts() == latest
    assert {path.name for path in project.glob("work/downloads/*/*")} == {"2026-11"}
    assert alignments(project / "out") == rows


def test_clean_refuses_another_folder(tmp_path):
    with scratch_folder(tmp_path / "work/tmp"):
        assert "not a work directory" in clean(tmp_path).stderr


def test_clean_removes_what_this_month_has_superseded(context, project):
    run(context(method="published"), "en,fr")
    run(context(), "en,fr")
    wanted = set(project.glob("work/artifacts/**/manifest.json"))
    run(context(max_titles=25), "en,fr")
    run(context(top=2), "en,fr")
    run(context(), "en,fr")
    shutil.rmtree(project / "work/tmp")
    assert "Freed" in clean(project).stdout
    assert set(project.glob("work/artifacts/**/manifest.json")) == wanted


def test_more_workers_than_large_tasks_save_no_time():
    stage = Cost.of_all([Cost(60, 1, task_seconds=60), Cost(20, 2, 3, task_seconds=20)])
    assert (stage.seconds(1), stage.seconds(32), stage.disk_bytes) == (83, 63, 3)
