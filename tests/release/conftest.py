import json
import tarfile
from pathlib import Path

import pytest
from release.pin import PLACEHOLDER, replace_text

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name.partition(".")[0])
def released(request, tmp_path, monkeypatch):
    """The current folder, with all that a released commit wrote. Returns its interface."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    replace_text(tmp_path, PLACEHOLDER, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("surface.json").read_bytes())
