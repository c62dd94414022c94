"""Both DAGs under a real scheduler, started as `make airflow` starts them, driven by a browser."""

import os
import re
import shutil
import time
from pathlib import Path

import local_airflow
import pytest
import requests
from playwright.sync_api import expect
from requests.adapters import HTTPAdapter, Retry
from support import alignments, extraction, free_port, invoke, query, run

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages
from secalign.learning.registry import tracking
from secalign.release.folder import Folder
from secalign.release.gap_lists import Gap, GapList, save_gaps

SCREENSHOTS = os.environ.get("SCREENSHOTS")  # a folder, for the pictures in the docs
BUSY = (500, 503)  # Airflow's answers while its SQLite store is locked; its own UI asks again
# Tasks are forked from the scheduler, and would each take two seconds to import these.
PRELOAD = """
import sys
if "scheduler" in sys.argv:
    import lightgbm, mlflow, secalign.scheduled.alignment, secalign.scheduled.training
"""


class Airflow:
    def __init__(self, home, env):
        self.home, self.env = home, env
        # Not the host of its base URL, so that a link which names that loses the login.
        self.url = env["AIRFLOW__API__BASE_URL"].replace("127.0.0.1", "localhost")
        self.password = local_airflow.password(home)
        login = {"username": "admin", "password": self.password}
        token = requests.post(f"{self.url}/auth/token", json=login).json()["access_token"]
        self.headers = {"Authorization": f"Bearer {token}"}

    def api(self, path, method="GET", **options):
        retry = Retry(3, status_forcelist=BUSY, allowed_methods=None, backoff_factor=1)
        with requests.Session() as session:
            session.mount(self.url, HTTPAdapter(max_retries=retry))
            return session.request(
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
    for folder in ("dumps", "work/vectors", "work/artifacts"):
        shutil.copytree(sample / folder, home / folder)
    (home / "config").mkdir()
    (home / "config/airflow_local_settings.py").write_text(PRELOAD)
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
    sign_in(page, airflow)
    page.get_by_role("link", name="Dags").first.wait_for()
    return page


def sign_in(page, airflow):
    page.locator("input[name=username]").fill("admin")
    page.locator("input[name=password]").fill(airflow.password)
    page.keyboard.press("Enter")


def screenshot(page, name):
    if SCREENSHOTS:
        page.wait_for_timeout(3000)
        page.screenshot(path=Path(SCREENSHOTS, f"{name}.png"))


def submit(page, button, route):
    with page.expect_response(
        lambda reply: (
            reply.request.method == "POST"
            and reply.url.endswith(route)
            and reply.status not in BUSY
        )
    ) as sent:
        button.click()
    assert sent.value.ok, sent.value.text()
    return sent.value.json()


def trigger(page, airflow, dag, **fields):
    page.goto(f"{airflow.url}/dags/{dag}")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    for name, value in fields.items():
        form.locator(f"#element_{name}").fill(value)
    expect(form.get_by_text("default", exact=True).first).to_be_attached()
    expect(form.get_by_text("null", exact=True)).to_have_count(0)
    deadline = time.monotonic() + 60
    submit(page, form.get_by_role("button", name="Trigger").last, "/dagRuns")
    while airflow.api(f"dags/{dag}").json()["is_paused"]:
        assert time.monotonic() < deadline, "the form did not unpause the DAG"
        page.wait_for_timeout(500)
    page.goto("about:blank")  # the live view would take a core from the tasks


def follow(page, airflow, run, task, link):
    page.goto(f"{airflow.url}/dags/{run['dag_id']}/runs/{run['dag_run_id']}/tasks/{task}/details")
    page.goto(page.get_by_role("link", name=link, exact=True).evaluate("link => link.href"))


@pytest.fixture(scope="module")
def training_run(page, airflow):
    trigger(page, airflow, "secalign_train", snapshot="2026-11")
    return airflow.finished("secalign_train", "manual", 1)[0]


def test_training_from_its_form_ends_with_a_champion(page, airflow, training_run):
    assert training_run["state"] == "success"
    assert airflow.tasks(training_run)["tune"]["state"] == "skipped"
    assert re.search(
        r" 1 +champion", invoke("models", "list", "--workdir", airflow.home / "work").stdout
    )
    follow(page, airflow, training_run, "train", "MLflow run")
    expect(page.get_by_text(re.compile("^train hub")).first).to_be_visible()
    page.goto(f"{airflow.env['SECALIGN_MLFLOW_UI']}/#/experiments/1{tracking.UI_MODE}")
    expect(page).to_have_url(re.compile(r"experiments/1/runs"))
    for task, told in {
        "train": "open precision",
        "promote": "Alignments use secalign-hub/1",
    }.items():
        follow(page, airflow, training_run, task, "Output")
        expect(page.locator("body")).to_contain_text(told)


def compute_ahead(context, airflow, wikis, month, **given):
    """Each task that has work starts a JVM, so the export is left as the only one."""
    places = {"workdir": airflow.home / "work", "dumps": str(airflow.home / "dumps")}
    out = airflow.home / "ahead" / month
    if (airflow.home / "out").exists():
        shutil.copytree(airflow.home / "out", out, copy_function=os.link)
    run(context(**places, **given, out=out, snapshot=month), wikis, to=None)


def test_alignment_from_its_form_reuses_phase_one_and_agrees_with_the_cli(
    page, airflow, training_run, context, project
):
    compute_ahead(context, airflow, "en,es,fr", "2026-11", gaps_from="en")
    trigger(
        page,
        airflow,
        "secalign_align",
        snapshot="2026-11",
        sources="English, es\nfrwiki",
        gaps_from="en",
    )
    [aligned] = airflow.finished("secalign_align", "manual", 1)
    assert aligned["state"] == "success"
    assert "3 computed" in airflow.tasks(aligned)["export"]["rendered_map_index"]
    assert airflow.tasks(aligned)["phase_1.extract"]["rendered_map_index"].endswith(": cached")
    unused = airflow.tasks(aligned)["features"]
    assert (unused["state"], unused["queued_when"]) == ("skipped", None)
    page.goto(f"{airflow.url}/dags/secalign_align/runs/{aligned['dag_run_id']}")
    screenshot(page, "airflow")

    follow(page, airflow, aligned, "summary", "Output")
    expect(page.get_by_text("Month 2026-11, method hub, model secalign-hub/1")).to_be_visible()
    with page.context.browser.new_context() as signed_out:
        visitor = signed_out.new_page()
        visitor.goto(page.url)
        sign_in(visitor, airflow)
        expect(visitor.get_by_role("heading", name="Databases")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="out/enwiki.sqlite").click()
    [(version,)] = query(download.value.path(), "SELECT DISTINCT model_version FROM targets")
    assert version.endswith("/1")
    with page.expect_download() as download:
        page.get_by_role("link", name="out/gaps/enwiki-frwiki.json").click()
    assert "frwiki" in download.value.path().read_text()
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
    explorer.get_by_role("search").get_by_label("Section title").fill("Climate")
    explorer.get_by_role("button", name="Look up").click()
    expect(explorer.locator("summary strong bdi[lang=es]")).to_have_text("Clima")
    explorer.get_by_role("link", name="Gaps").click()
    expect(explorer.get_by_role("status")).to_contain_text("worth translating")
    assert_the_explorer_works_in_its_frame(page, airflow, explorer)
    assert airflow.api("assets/events").json()["total_entries"] >= 3

    [model] = (airflow.home / "work/artifacts/train").glob("*/*")
    run(context(model=str(model)), "en,es,fr")
    assert alignments(project / "out") == alignments(airflow.home / "out")


def assert_the_explorer_works_in_its_frame(page, airflow, explorer):
    facts = None, None, False, 900, 800, 3, 4, 0.95, 1, "enwiki", ["enwiki"]
    gap = Gap("Oban", "Oban", "Q1", "History", *facts)
    save_gaps(
        Folder(airflow.home / "out"), GapList("enwiki", "eswiki", {"enwiki": "2026-11"}, [gap])
    )
    page.context.route("https://*.wikipedia.org/**", lambda route: route.fulfill(body="Oban"))
    page.reload()
    explorer.get_by_role("link", name="Gaps").click()
    explorer.locator("#gaps select[name=target]").select_option("eswiki")
    expect(explorer.locator("#gaps li")).to_contain_text(["Oban"])
    with page.context.expect_page() as opened:
        explorer.locator("#gaps li a").first.click()
    opened.value.wait_for_url("https://en.wikipedia.org/wiki/Oban#History")
    opened.value.close()
    explorer.get_by_role("link", name="Review").click()
    explorer.locator("#review select[name=mode]").select_option("pair")
    explorer.get_by_label("With no answer above").select_option("1")
    for button in ("No counterpart", "Forget my verdicts", "Yes, forget them"):
        explorer.get_by_role("button", name=button).click()
    expect(explorer.get_by_text("0 titles reviewed")).to_be_visible()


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
    [{"snapshot": "2026-13"}, {"method": "best"}, {"model": "{{ 1 }}"}],
)
def test_the_form_is_validated(airflow, conf):
    reply = airflow.api(
        "dags/secalign_align/dagRuns", "POST", json={"logical_date": None, "conf": conf}
    )
    assert reply.status_code == 400
    assert next(iter(conf)) in reply.text


def red_tasks(airflow, run):
    return [name for name, task in airflow.tasks(run).items() if task["state"] == "failed"]


def test_a_mistyped_wiki_turns_one_task_red_whose_output_has_the_remedy(
    page, airflow, training_run
):
    form = {"logical_date": None, "conf": {"sources": ["en", "jp"]}}
    run = airflow.api("dags/secalign_train/dagRuns", "POST", json=form).json()
    states = {run["state"] for run in airflow.finished("secalign_train", "manual", 2)}
    assert (states, red_tasks(airflow, run)) == ({"success", "failed"}, ["read_form"])
    follow(page, airflow, run, "read_form", "Output")
    expect(page.locator("body")).to_contain_text("Nearest: jawiki (Japanese)")


def backfill(page, airflow, **fields):
    """January and February 2025, from the form. Returns their runs."""
    page.goto(f"{airflow.url}/dags/secalign_align")
    page.get_by_role("button", name="Trigger").first.click()
    form = page.get_by_role("dialog")
    form.get_by_text("Backfill", exact=True).click()
    for day in ("2025/01/01", "2025/02/01"):
        form.get_by_text("Select date and time").first.click()
        date = page.locator("input[placeholder^=YYYY]:visible")
        date.fill(day)
        form.get_by_text("Date Range").click()
        expect(date).to_have_count(0)
    form.get_by_text("Override parameters on existing runs", exact=True).click()
    expect(form.get_by_text("A backfill needs them named here")).to_be_attached()
    for name, value in fields.items():
        form.locator(f"#element_{name}").fill(value)
    expect(form.get_by_text("2 runs will be triggered")).to_be_visible()
    created = submit(page, form.get_by_role("button", name="Run Backfill"), "/backfills")
    path = f"backfills/{created['id']}"
    page.goto("about:blank")
    airflow.api("dags/secalign_align", "PATCH", json={"is_paused": False})
    for _ in range(300):
        if airflow.api(path).json()["completed_at"]:
            break
        time.sleep(2)
    return sorted(
        airflow.finished("secalign_align", "backfill", 2), key=lambda run: run["logical_date"]
    )


def test_a_backfill_from_the_form_fails_for_a_month_without_dumps(page, airflow, bare_context):
    def write(month, *languages):
        for language in languages:
            write_dump(airflow.home / "dumps", f"{language}wiki", month, sample_pages(language, 30))

    def report(run, task):
        follow(page, airflow, run, task, "Output")
        return page.locator("body")

    write("2025-01", "ru")
    write("2025-02", "ru", "ja")
    january = bare_context(
        workdir=airflow.home / "work", dumps=str(airflow.home / "dumps"), snapshot="2025-01"
    )
    extraction(january, "ruwiki")
    compute_ahead(bare_context, airflow, "ru,ja", "2025-02")
    airflow.api("variables", "POST", json={"key": "secalign_wikis", "value": "ru,ja"})
    january, february = backfill(page, airflow, sources="ru, ja")
    assert (january["state"], february["state"]) == ("failed", "success")
    in_vain = [t for t in airflow.tasks(january).values() if t["pool"] == "secalign_spark"]
    assert [t["task_id"] for t in in_vain if t["queued_when"]] == ["phase_1.extract"]
    weights = [airflow.tasks(run)["embed"]["priority_weight"] for run in (january, february)]
    assert weights[0] > weights[1]
    told = r"\(ruwiki, jawiki\), from the form.* about"
    expect(report(february, "plan")).to_contain_text(re.compile(told))
    told = r"0 of 2 databases.*jawiki has no complete.*“Snapshot”.*ruwiki is sound"
    expect(report(january, "summary")).to_contain_text(re.compile(told, re.S))
    screenshot(page, "failed")
    assert (airflow.home / "out/ruwiki.sqlite").samefile(airflow.home / "out/2025-02/ruwiki.sqlite")

    report(february, "summary")
    link = page.get_by_role("link", name="out/ruwiki.sqlite").evaluate("link => link.href")
    assert page.request.get(link).status == 200
    shutil.copy(airflow.home / "out/2025-02/jawiki.sqlite", airflow.home / "later")
    (airflow.home / "later").replace(airflow.home / "out/ruwiki.sqlite")
    assert "replaced or removed since" in page.request.get(link).text()
