import json
import os
import shutil
import tarfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import environment  # noqa: F401

# isort: split
import pytest
import shortcuts
from engines import InProcess
from filelock import FileLock
from hypothesis import settings
from release.pin import PLACEHOLDER, replace_text
from support import ROOT, SHARED, query, serve

from secalign.demo.sample import LANGUAGES, translations, write_sample
from secalign.pipeline.runner import run_to
from secalign.runtime import encoder
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.runtime.spark import Engine
from secalign.scratch import scratch_folder
from secalign.store.vectors import PROBE
from secalign.store.workdir import Workdir
from secalign.wikitext.spelling import fold

RELEASES = sorted(path.name.partition(".")[0] for path in ROOT.glob("tests/release/*.tar.xz"))
HOSTILE = ["<img src=x onerror=alert(1)>", "'); DROP TABLE alignments; --", '=HYPERLINK("x")']
USUAL_RUNS = [("hub", "en,fr"), ("hub", "en,es,fr"), ("published", "en,es,fr")]
# Those that tests add to the sample's.
OTHER_TITLES = {f"Rubrique {letter}" for letter in "abcdefgh"} | set(
    "1944,1945,2017 season,2018 season,Saison 2017,Saison 2018,Only once,Voir encore".split(",")
)
OTHER_TITLES |= {"Domestic policy", "Foreign policy", "Política exterior"}
OTHER_TITLES |= {"Politique intérieure", "Politique étrangère", "Note", "Riferimenti"}
OTHER_TITLES |= {"Geography and climate"}
OTHER_TITLES |= {"𐐨𐐩𐐪", "𐐫𐐬𐐭𐐮", "𐐯𐐰𐐱𐐲𐐳", "𐐴𐐵"}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")


def copy_or_link(original, copy):
    """The token vectors are large, and no test writes into them."""
    (os.link if original.endswith(".arrow") else shutil.copy2)(original, copy)


def pytest_collection_modifyitems(items):
    """Airflow's tests take longest, so they start first. Meanwhile go those without the sample."""
    waiting = {item.path for item in items if "sample" in item.fixturenames}
    items.sort(key=lambda item: (item.path.name != "test_airflow.py", item.path in waiting))


@pytest.fixture(scope="session", autouse=True)
def set_up_once():
    with pytest.MonkeyPatch.context() as patch:
        shortcuts.reuse_forests(patch)
        shortcuts.reuse_mlflows_schema(patch)
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real articles and format samples in ../shared/data are absent")
    return SHARED


@pytest.fixture(scope="session")
def real_spark(tmp_path_factory):
    """One for all tests in this process. It starts when a test first has work for it."""
    folder = tmp_path_factory.mktemp("spark")
    engine = Engine(load_settings(workdir=folder), folder)
    yield engine
    engine.stop()


@pytest.fixture(autouse=True)
def engine(request, tmp_path, monkeypatch):
    """Jobs run in this process, those of commands too, unless the test is marked `spark`."""
    if request.node.get_closest_marker("spark"):
        return request.getfixturevalue("real_spark")
    monkeypatch.setattr("secalign.runtime.context.Engine", InProcess)
    return InProcess(SimpleNamespace(workdir=tmp_path), tmp_path)


@pytest.fixture(scope="session")
def sample(tmp_path_factory, worker_id):
    """The invented sample after a run with LaBSE and the shipped model. Don't change it.

    The first of pytest's workers to ask builds it, and the artifacts of the tests' usual runs.
    """
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "sample"

    def new_context(**given):
        given = load_settings(workdir=folder / "work", dumps=str(folder / "dumps"), **given)
        scratch = tmp_path_factory.mktemp("tmp")
        return Context(given, Workdir.open(given.workdir), scratch, InProcess(given, scratch))

    with FileLock(folder.with_suffix(".lock")):
        if not (folder / "out/manifest.json").exists():
            write_sample(folder)
            titles = {
                title for row in [*translations(True), *translations(False)] for title in row[2:]
            }
            with encoder.open_store(context := new_context()) as store:
                encoder.fill(context, store, titles | OTHER_TITLES)
            for method, wikis in USUAL_RUNS:
                aside = new_context(method=method, out=base / "unused")
                run_to(aside, Selection.parse(wikis), "score")
            run_to(context := new_context(out=folder / "out"), Selection.parse(LANGUAGES))
            assert not context.failures
    return folder


@pytest.fixture(autouse=True)
def no_needless_encoder(request, monkeypatch):
    """Loading LaBSE takes ten seconds. A test that means to is marked `encodes`."""
    run_encoder = encoder._run_encoder

    def refuse(context, store, titles):
        assert not titles - {PROBE}, f"Add these to OTHER_TITLES: {sorted(titles)}"
        run_encoder(context, store, titles)

    if not request.node.get_closest_marker("encodes"):
        monkeypatch.setattr(encoder, "_run_encoder", refuse)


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
def project(request, tmp_path, sample) -> Path:
    """The sample's inputs and vectors; unless the test is marked `cold`, its artifacts too."""
    is_cold = request.node.get_closest_marker("cold")
    for folder in ("dumps", "work/vectors", *["work/artifacts"] * (not is_cold)):
        shutil.copytree(sample / folder, tmp_path / folder, copy_function=copy_or_link)
    if is_cold:
        tokens = "work/artifacts/tokens"
        shutil.copytree(sample / tokens, tmp_path / tokens, copy_function=copy_or_link)
    shutil.copy(sample / "labels.tsv", tmp_path)
    return tmp_path


@pytest.fixture
def context(project, bare_context):
    return bare_context


@pytest.fixture
def aligned(context, out):
    """As `context`, but the output folder holds the sample's databases."""
    return context


@pytest.fixture
def out(sample, tmp_path):
    return shutil.copytree(sample / "out", tmp_path / "out", copy_function=copy_or_link)


@pytest.fixture(params=HOSTILE)
def hostile(request, out):
    """Puts a title made of code in place of "Economy" and of its translations."""
    title, path = request.param, out / "enwiki.sqlite"
    rows = "SELECT target FROM _rows JOIN _sources AS s ON s.id = source WHERE s.title = 'Economy'"
    query(path, f"UPDATE _targets SET title = ? WHERE id IN ({rows})", title)
    query(
        path,
        "UPDATE _sources SET title = ?, folded = ? WHERE title = 'Economy'",
        title,
        fold(title),
    )
    query(path, "UPDATE _hub_titles SET title = ?", title)
    query(path, "UPDATE articles SET title = ?", title)
    return title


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
