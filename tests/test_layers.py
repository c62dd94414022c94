import ast

import pytest
from support import ROOT

# Each may import those before it. Up to the server, no extra is needed.
LAYERS = """telemetry hardware errors progress bundles arrays scratch shipped_models wikitext
    wikimedia sheets corrections database compare api convert server store methods topics runtime
    learning stages pipeline scheduled translation demo cli""".split()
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
    assert folders == {path.parent.name for path in PACKAGE.glob("*/__init__.py")} | {"release"}
