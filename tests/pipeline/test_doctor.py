import re

import pytest
from support import invoke

from secalign.pipeline import doctor


@pytest.fixture
def examine(project, server, monkeypatch):
    def states(*more, imports="pass", lightgbm="pass"):
        monkeypatch.setattr(doctor, "_LIGHTGBM", lightgbm)
        monkeypatch.setattr(doctor, "_IMPORTS", imports)
        monkeypatch.setattr(doctor, "_LEAST_DISK", 1)
        result = invoke(
            "doctor",
            "--dumps",
            server.url,
            "--workdir",
            project / "work",
            "--contact",
            "a@b.example",
            *more,
        )
        lines = re.findall(r"(?m)^(\w+) +(\w+) +(.*)", result.stdout)
        assert len(lines) == 13
        assert result.exit_code == any(state == "FAILED" for state, _, _ in lines)
        return {check: f"{state}: {said}" for state, check, said in lines if state != "ok"}

    return states


def test_a_sound_machine_and_mirror(examine):
    assert (
        examine(imports=doctor._IMPORTS, lightgbm=doctor._LIGHTGBM) == examine("--wiki", "ja") == {}
    )


def test_each_broken_assumption_is_named_with_a_remedy(examine, project, server, monkeypatch):
    monkeypatch.setenv("JAVA_HOME", str(project))
    (project / "dumps/other/contenttranslation").rename(project / "gone")
    next(project.glob("dumps/arwiki/20261101/*.gz")).write_bytes(b"<html>Sorry")
    server.faults[".xml.bz2"] = [lambda handler, body: handler.answer(200, body)] * 2
    found = examine("--model", project, imports="import absent")
    expected = {
        "Java": "FAILED: Spark needs Java 17",
        "encoder": "FAILED: .*'absent'. Install",
        "registry": "FAILED: .*is not a model",
        "checksums": "FAILED: .*an HTML page.*Try another",
        "Range": "warning: The server ignores it",
        "items": "FAILED: .*can't be read",
        "CX": "warning: .*holds no Content Translation corpora",
    }
    assert found.keys() == expected.keys()
    assert [check for check in found if not re.match(expected[check], found[check])] == []


def test_what_is_only_named_or_listed_does_not_pass(examine, project, server):
    (project / "empty").mkdir()
    server.faults[".xml.bz2"] = [lambda handler, _: handler.answer(404)] * 9
    server.faults[".json.gz"] = [lambda handler, _: handler.answer(200, b"<html>")]
    found = examine("--encoder", project / "empty", "--out", project / "labels.tsv/out")
    assert "holds no model" in found["encoder"] and "Choose another --out" in found["disk"]
    assert "It is listed, so try later" in found["pages"] and "is not gzip" in found["CX"]


def test_a_mirror_that_refuses_fails_once(examine, server):
    server.faults["/"] = [lambda handler, _: handler.answer(403)] * 9
    found = examine()
    assert "403" in found["listing"]
    assert found["pages"] == "warning: Not checked, since the listing failed."


def test_a_missing_openmp_is_named(examine, tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp\\n  Reason')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert re.match(
        "FAILED: .*not loaded: libomp.*brew install libomp",
        examine(lightgbm=doctor._LIGHTGBM)["LightGBM"],
    )
