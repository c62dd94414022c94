"""Both DAGs under a real scheduler, started as `make airflow` starts them, driven by a browser."""

import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import local_airflow
import pytest
import requests
from playwright.sync_api import expect
from support import alignments, free_port, invoke, query, run

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages
from secalign.learning import tracking

SCREENSHOTS = os.environ.get("SCREENSHOTS")  # a folder, for the pictures in the docs


class Airflow:
    def __init__(self, home, env):
        self.home, self.env = home, env
        self.url, self.password = env["AIRFLOW__API__BASE_URL"], local_airflow.password(home)
        login = {"username": "admin", "password": self.password}
        token = requests.post(f"{self.url}/auth/token", json=login).json()["access_token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def api(self, path, method="GET", **options):
        return requests.request(
            method, f"{self.url}/api/v2/{path}", headers=self.headers, **options
        )

    def finished(self, dag, run_type, count):
        for _ in range(300):
            runs = self.api(f"dags/{dag}/dagRuns", params={"run_type": run_type}).json()["dag_runs"]
            if len(runs) == count and all(run["state"] in ("success", "failed") for run in runs):
                return runs
            time.sleep(2)
        pytest.fail(f"{dag} did not finish; see {self.home}")

    def tasks(self, run):
        found = self.api(f"dags/{run['dag_id']}/dagRuns/{run['dag_run_id']}/taskInstances").json()
        return {task["task_id"]: task for task in found["task_instances"]}


@pytest.fixture(scope="module")
def airflow(tmp_path_factory, sample):
    home = tmp_path_factory.mktemp("airflow")
    for folder in ("dumps", "work/vectors"):
        shutil.copytree(sample / folder, home / folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECALIGN_DUMPS", str(home / "dumps"))
        patch.setenv("SECALIGN_LABELS", str(sample / "labels.tsv"))
        patch.setenv("SECALIGN_WIKIS", "en,es,fr")
        patch.setenv("SECALIGN_TRAINING_WIKIS", "en,es,fr")
        with local_airflow.running(home, free_port(), free_port()) as (env, processes):
            family = [member for p in processes.values() for member in [p, *p.children(True)]]
            patch.undo()
            yield Airflow(home, env)
    assert not [member for member in family if member.is_running() and member.status() != "zombie"]


@pytest.fixture(scope="module")
def page(browser, airflow):
    page = browser.new_context(viewport={"width": 1400, "height": 900}).new_page()
    page.goto(airflow.url)
    page.locator("input[name=username]").fill("admin")
    page.locator("input[name=password]").fill(airflow.password)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Dags").first.wait_for()
    return page


def screenshot(page, name):
    if SCREENSHOTS:
        page.wait_for_timeout(3000)
        page.screenshot(path=Path(SCREENSHOTS, f"{name}.png"))


def trigger(page, airflow, dag, **fields):
    page.goto(f"{airflow.url}/dags/{dag}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    for name, value in fields.items():
        form.locator(f"#element_{name}").fill(value)
    deadline = time.monotonic() + 60
    with page.expect_response(lambda reply: reply.request.method == "POST"):
        form.get_by_role("button", name="Trigger").last.click()
    while airflow.api(f"dags/{dag}").json()["is_paused"]:
        assert time.monotonic() < deadline, "the form did not unpause the DAG"
        page.wait_for_timeout(500)
    page.goto("about:blank")  # the live view would take a core from the tasks


def follow(page, airflow, run, task, link):
    page.goto(f"{airflow.url}/dags/{run['dag_id']}/runs/{run['dag_run_id']}/tasks/{task}/details")
    page.goto(page.get_by_role("link", name=link, exact=True).get_attribute("href"))


@pytest.fixture(scope="module")
def training_run(page, airflow):
    trigger(page, airflow, "secalign_train", snapshot="2026-11")
    return airflow.finished("secalign_train", "manual", 1)[0]


def test_training_from_its_form_ends_with_a_champion(page, airflow, training_run):
    assert training_run["state"] == "success"
    assert re.search(
        r" 1 +champion", invoke("models", "list", "--workdir", airflow.home / "work").stdout
    )
    follow(page, airflow, training_run, "train", "MLflow run")
    expect(page.get_by_text(re.compile("^train hub")).first).to_be_visible()


def test_alignment_from_its_form_reuses_phase_one_and_agrees_with_the_cli(
    page, airflow, training_run, context, project
):
    trigger(page, airflow, "secalign_align", snapshot="2026-11")
    [aligned] = airflow.finished("secalign_align", "manual", 1)
    assert aligned["state"] == "success"
    assert airflow.tasks(aligned)["phase_1.extract"]["rendered_map_index"].endswith(": cached")
    page.goto(f"{airflow.url}/dags/secalign_align/runs/{aligned['dag_run_id']}")
    screenshot(page, "airflow")

    follow(page, airflow, aligned, "export/mapped/0", "Output")
    with page.expect_download() as download:
        page.get_by_role("link", name="out/enwiki.sqlite").click()
    [(version,)] = query(download.value.path(), "SELECT DISTINCT model_version FROM targets")
    assert version.endswith("/1")
    for route in (
        page.url.partition("/secalign/")[2],
        "",
        "api/pairs",
        "openapi.json",
        "web/main.js",
    ):
        assert requests.get(f"{airflow.url}/secalign/{route}").status_code == 401
    page.goto(f"{airflow.url}/plugin/alignments")
    explorer = page.frame_locator("iframe")
    explorer.get_by_label("Section title").fill("Climate")
    explorer.get_by_role("button", name="Look up").click()
    expect(explorer.locator("summary strong bdi[lang=es]")).to_have_text("Clima")
    assert airflow.api("assets/events").json()["total_entries"] >= 3

    [model] = (airflow.home / "work/artifacts/train").glob("*/*")
    run(context(model=str(model)), "en,es,fr")
    assert alignments(project / "out") == alignments(airflow.home / "out")


def test_two_models_line_up_in_mlflow(page, airflow, training_run, context, project):
    store = f"sqlite:///{airflow.home}/work/mlflow.db"
    run(
        context(method="published", tracking_uri=store, snapshot="2026-10"),
        "en,es,fr",
        labels=project / "labels.tsv",
    )
    page.goto(
        f"{airflow.env['SECALIGN_MLFLOW_UI']}/#/experiments/1/runs?searchFilter=tags.kind%3D'training'"
    )
    expect(page.get_by_role("link", name=re.compile("^train "))).to_have_count(2)
    page.locator(".ag-header-select-all:visible input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    for section in ("Visualizations", "Parameters"):
        page.get_by_role("button", name=section).first.click()
    expect(page.get_by_role("link", name="open_p_at_1").first).to_be_visible()
    expect(page.get_by_text("Comparing 2 Runs")).to_be_visible()
    screenshot(page, "mlflow")
    with tracking.connect(context(tracking_uri=store).settings) as client:
        first, second = client.search_runs(["1"], "tags.kind = 'training'")
    assert first.data.metrics.keys() == second.data.metrics.keys()


@pytest.mark.parametrize(
    "conf",
    [{"sources": ["xxwiki"]}, {"snapshot": "2026-13"}, {"method": "best"}, {"model": "{{ 1 }}"}],
)
def test_the_form_is_validated(airflow, conf):
    reply = airflow.api(
        "dags/secalign_align/dagRuns", "POST", json={"logical_date": None, "conf": conf}
    )
    assert reply.status_code == 400
    assert next(iter(conf)) in reply.text


@pytest.mark.slow
def test_the_optional_branch_tunes_a_translator(airflow, training_run):
    conf = {"snapshot": "2026-11", "translator": "google-t5/t5-small"}
    airflow.api("dags/secalign_train/dagRuns", "POST", json={"logical_date": None, "conf": conf})
    runs = sorted(
        airflow.finished("secalign_train", "manual", 2), key=lambda run: run["start_date"]
    )
    assert [airflow.tasks(run)["tune"]["state"] for run in runs] == ["skipped", "success"]
    assert list(airflow.home.glob("work/artifacts/tune/enwiki-frwiki/*/model.safetensors"))


def test_a_backfill_names_a_broken_wiki_and_a_rerun_after_its_repair_does_only_the_rest(airflow):
    for month in ("2025-01", "2025-02"):
        for language in ("en", "ja", "ru"):
            write_dump(airflow.home / "dumps", f"{language}wiki", month, sample_pages(language, 30))
    [broken] = (airflow.home / "dumps").rglob("jawiki-2025-01-01-*.bz2")
    broken.write_bytes(broken.read_bytes()[:-9])
    airflow.api("dags/secalign_align", "PATCH", json={"is_paused": False})
    arguments = [
        "--dag-id",
        "secalign_align",
        "--from-date",
        "2025-01-01",
        "--to-date",
        "2025-02-01",
    ]
    arguments += [
        "--run-backwards",
        "--max-active-runs",
        "1",
        "--dag-run-conf",
        '{"sources": ["ru", "ja"], "targets": ["en"], "hubs": ["en"]}',
    ]
    subprocess.run(["airflow", "backfill", "create", *arguments], env=airflow.env, check=True)

    january, february = sorted(
        airflow.finished("secalign_align", "backfill", 2), key=lambda run: run["logical_date"]
    )
    assert (january["state"], february["state"]) == ("failed", "success")
    tasks = airflow.tasks(january)
    assert {name: t["state"] for name, t in tasks.items() if t["state"] != "success"} == {
        "summary": "failed",
        "profiles": "skipped",
        "features": "skipped",
    }
    assert tasks["summary"]["try_number"] == 1
    summary = airflow.api(
        f"dags/secalign_align/dagRuns/{january['dag_run_id']}/taskInstances/summary/links"
    )
    report = requests.get(summary.json()["extra_links"]["Output"], headers=airflow.headers).text
    assert "1 of 2 databases" in report
    assert broken.name in report
    for folder, month in {"2025-01": "2025-01", "2025-02": "2025-02", ".": "2025-02"}.items():
        path = airflow.home / "out" / folder / "ruwiki.sqlite"
        assert query(path, "SELECT source_snapshot, target_snapshot FROM targets") == [
            (month, month)
        ]
    assert (airflow.home / "out/ruwiki.sqlite").samefile(airflow.home / "out/2025-02/ruwiki.sqlite")

    kept = {path: path.stat().st_mtime_ns for path in airflow.home.glob("work/artifacts/**/*.json")}
    write_dump(airflow.home / "dumps", "jawiki", "2025-01", sample_pages("ja", 30))
    for _ in range(60):  # the scheduler closes a backfill a little after its last run
        [backfill] = airflow.api("backfills?dag_id=secalign_align").json()["backfills"]
        if backfill["completed_at"]:
            break
        time.sleep(2)
    again = ["airflow", "backfill", "create", *arguments, "--reprocess-behavior", "failed"]
    subprocess.run(again, env=airflow.env, check=True)
    assert [run["state"] for run in airflow.finished("secalign_align", "backfill", 2)] == [
        "success",
        "success",
    ]
    assert query(airflow.home / "out/2025-01/jawiki.sqlite", "SELECT * FROM alignments")
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
