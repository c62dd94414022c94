import json
import os
import shutil
import tarfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import settings
from release.pin import PLACEHOLDER, replace_text
from support import ROOT, SHARED, serve

from secalign.demo.sample import LANGUAGES, write_sample
from secalign.pipeline.runner import run_to
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.runtime.spark import Engine
from secalign.scratch import scratch_folder
from secalign.store.workdir import Workdir

RELEASES = sorted(path.name.partition(".")[0] for path in ROOT.glob("tests/release/*.tar.xz"))

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

for variable in list(os.environ):
    if variable.startswith(("SECALIGN_", "MLFLOW_TRACKING")):
        del os.environ[variable]


def pytest_collection_modifyitems(items):
    """Airflow's tests take one process nearly the whole time, so they start first."""
    items.sort(key=lambda item: item.path.name != "test_airflow.py")


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real articles and format samples in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def engine(tmp_path_factory):
    """One Spark for all tests in this process. It starts when a test first has work for it."""
    folder = tmp_path_factory.mktemp("spark")
    engine = Engine(load_settings(workdir=folder), folder)
    yield engine
    engine.stop()


@pytest.fixture(scope="session")
def sample(tmp_path_factory, engine):
    """The invented sample after a run with LaBSE and the shipped model. Don't change it."""
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    given = load_settings(workdir=folder / "work", dumps=str(folder / "dumps"), out=folder / "out")
    context = Context(given, Workdir.open(given.workdir), tmp_path_factory.mktemp("tmp"), engine)
    run_to(context, Selection.parse(LANGUAGES))
    assert not context.failures
    return folder


@pytest.fixture
def bare_context(tmp_path, engine):
    """Makes a context, as a new run would, on this test's dumps, work and out folders."""
    with ExitStack() as stack:

        def make(**given):
            places = {
                "workdir": tmp_path / "work",
                "out": tmp_path / "out",
                "dumps": str(tmp_path / "dumps"),
            }
            chosen = load_settings(**places | given)
            scratch = stack.enter_context(scratch_folder(chosen.workdir / "tmp"))
            return Context(chosen, Workdir.open(chosen.workdir), scratch, engine)

        yield make


@pytest.fixture
def project(tmp_path, sample) -> Path:
    """The sample's inputs, and its vectors so that LaBSE need not load again."""
    shutil.copytree(sample / "dumps", tmp_path / "dumps")
    shutil.copytree(sample / "work/vectors", tmp_path / "work/vectors")
    shutil.copy(sample / "labels.tsv", tmp_path)
    return tmp_path


@pytest.fixture
def context(project, bare_context):
    return bare_context


@pytest.fixture
def aligned(sample, tmp_path, bare_context):
    """As `context`, but the project begins as the sample's whole run left it."""
    shutil.copytree(sample, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("releases"))
    return bare_context


@pytest.fixture
def server(tmp_path):
    (tmp_path / "dumps").mkdir(exist_ok=True)
    with serve(tmp_path / "dumps") as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("the browser tests need chromium on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(params=RELEASES)
def released(request, tmp_path, monkeypatch):
    """The current folder, with all that a released commit wrote. Returns its interface."""
    with tarfile.open(ROOT / f"tests/release/{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    replace_text(tmp_path, PLACEHOLDER, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("surface.json").read_bytes())
