import re

from support import ROOT

# A package may import those before it.
LAYERS = """wikitext wikimedia results store methods runtime learning stages translation pipeline
    demo cli""".split()


def test_imports_point_one_way():
    package = ROOT / "src/secalign"
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set(LAYERS)
    for number, layer in enumerate(LAYERS):
        for path in (package / layer).rglob("*.py"):
            imported = set(re.findall(r"(?:from|import) secalign\.(\w+)", path.read_text()))
            assert not imported & set(LAYERS[number + 1 :]), path


def test_no_two_modules_share_a_name():
    names = [path.name for path in (ROOT / "src").rglob("[!_]*.py")]
    assert {name for name in names if names.count(name) > 1} == set()


def test_the_tests_folders_mirror_the_packages():
    folders = {path.parent.name for path in (ROOT / "tests").glob("*/test_*.py")}
    assert folders == {*LAYERS, "release"}
