import re

from support import ROOT

# A package may import those before it.
LAYERS = [
    "wikitext",
    "wikimedia",
    "results",
    "store",
    "methods",
    "stages",
    "model",
    "translation",
    "workflow",
    "demo",
    "cli",
]


def test_imports_point_one_way():
    package = ROOT / "src/secalign"
    assert {path.parent.name for path in package.glob("*/__init__.py")} == set(LAYERS)
    for number, layer in enumerate(LAYERS):
        for path in (package / layer).rglob("*.py"):
            imported = set(re.findall(r"(?:from|import) secalign\.(\w+)", path.read_text()))
            assert not imported & set(LAYERS[number + 1 :]), path
