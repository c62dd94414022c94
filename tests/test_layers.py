import ast
import re
import sys
import traceback
from itertools import islice
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from support import ROOT, invoke, run

from secalign.pipeline.table import STAGES
from secalign.server.app import create_app

# Each may import those before it. Up to the server, no extra is needed.
LAYERS = """telemetry hardware errors progress digests intervals bundles arrays scratch
    shipped_models wikitext wikimedia sheets release compare outline api convert server store
    methods topics runtime learning stages pipeline scheduled translation demo cli""".split()
PACKAGE = ROOT / "src/secalign"


def imported_layers(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    return {name.split(".")[1] for name in names if name.startswith("secalign.")}


@pytest.mark.parametrize(
    "source",
    [
        "from secalign import pipeline",
        "import secalign.pipeline.table",
        "def f():\n from secalign.pipeline import a",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert imported_layers(source) == {"pipeline"}


def test_imports_point_one_way():
    assert {path.stem for path in PACKAGE.glob("[!_]*")} == set(LAYERS)
    for number, layer in enumerate(LAYERS):
        for path in [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]:
            assert not imported_layers(path.read_text()) & set(LAYERS[number + 1 :]), path


def test_no_two_modules_share_a_name():
    names = [path.name for path in PACKAGE.glob("*/**/[!_]*.py")]
    assert {name for name in names if names.count(name) > 1} == set()


def test_the_tests_folders_mirror_the_packages():
    folders = {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    assert folders == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def test_nothing_else_asks_for_a_format_or_reaches_into_the_api():
    reading = re.compile(r"\._format\b|keeps_models_rows|alignments\._|\bDatabase\(")
    own = [*PACKAGE.rglob("*.py"), *ROOT.glob("plugins/**/*.py")]
    asking = [path.parent.name for path in own if "user_version" in path.read_text()]
    assert set(asking) == {"release", "store"}  # the second has the work directory's own formats
    for path in (path for path in own if path.parent.name != "release"):
        assert not reading.search(path.read_text()), path


def test_the_scheduled_steps_have_no_table_of_stages():
    names = {entry.name for entry in STAGES}
    for path in PACKAGE.glob("scheduled/*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            keys = node.keys if isinstance(node, ast.Dict) else ()
            assert len(names & {getattr(key, "value", None) for key in keys}) < 2, path


def test_only_the_release_touches_the_folder(context, project):
    """Python tells of every file that is opened, renamed, linked or removed."""
    out, touched = str(project / "out"), set()

    def note(event, arguments):
        is_of_file = event.startswith(("open", "os.", "shutil.", "sqlite3.connect"))
        if out and is_of_file and any(out in str(one) for one in arguments[:2]):
            files = (Path(f.f_code.co_filename) for f, _ in traceback.walk_stack(sys._getframe()))
            own = (path for path in files if PACKAGE in path.parents and path.stem != "digests")
            touched.update(path.parent for path in islice(own, 1))

    sys.addaudithook(note)
    (project / "c.csv").write_text(
        "source_language,target_language,source,target,verdict,scope\nen,fr,Cast,Rôles,right,topic"
    )
    try:
        run(context(match_from="en", gaps_from="en", pairs="hubs", hubs="en"), "en,es,fr", to=None)
        for line in (
            ["correct", project / "c.csv"],
            ["export", "--format", "cxserver", "--to", project / "cx.db"],
            ["gaps", "--from", "all", "--to", "es", "--save", "--workdir", project / "work"],
            ["coverage", "Q2", "--from", "en"],
        ):
            assert invoke(*line, "--out", out).exit_code == 0
        assert invoke("diff", out, out).exit_code == 0
        client = TestClient(create_app(Path(out)))
        for route in ("report", "api/pairs", "api/verdicts", "api/gaps?source=en&target=fr"):
            assert client.get(route).is_success
    finally:
        out = None  # a hook can't be removed
    assert touched == {PACKAGE / "release"}
