"""The first promise: a program written against a release keeps working."""

import json
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from release import surface
from support import ROOT, invoke

from secalign.compare.folder_weights import weights_in
from secalign.release.folder import TOKENS, Folder
from secalign.runtime.settings import Settings
from secalign.server.app import create_app

# The changelog has the upgrade step for these.
REMOVED_METHOD, REMOVED_STAGE, REMOVED_FLAG = "extended", "profiles", "--pool-titles"
VARIABLES_WITHOUT_A_FLAG = {"connections", "spark_conf", "mlflow_ui"}


def assert_extends(now, then, same_values=True, where="$"):
    """Keys may be added. Without `same_values`, only the kinds of values must stay."""
    if isinstance(then, dict):
        assert then.keys() <= now.keys(), where
        for key, value in then.items():
            assert_extends(now[key], value, same_values, f"{where}.{key}")
    elif isinstance(then, list):
        for at, pair in enumerate(zip(now, then, strict=True)):
            assert_extends(*pair, same_values, f"{where}[{at}]")
    else:
        assert now == then if same_values else type(now) is type(then), where


def as_expected_now(then):
    """A comparison's weights were fitted again since, and one reason was reworded."""
    for section in (one for one in then["sections"] if "confidence" in one):
        section["confidence"] = pytest.approx(section["confidence"], abs=0.1)
        section["reasons"] = [
            t.replace("no section fits", "nothing fits") for t in section["reasons"]
        ]
    if "warnings" in then and not Path("out", TOKENS).exists():
        then["warnings"].append(weights_in(Folder(Path("out"))).warning)
    return then


def test_commands_flags_and_variables(released):
    now = surface.commands()
    for name, options in released["commands"].items():
        for flag, then in options.items() if name != REMOVED_STAGE else ():
            if flag == REMOVED_FLAG:
                continue
            found = now[name][flag]
            assert found["flag"] == then["flag"] and found["required"] <= then["required"]
            assert set(found["choices"]) >= set(then["choices"])
        assert not [
            f for f, new in now.get(name, {}).items() if new["required"] and f not in options
        ]
    flags = released["commands"]["run"].keys() - {"--wikis", "--targets", "--labels", REMOVED_FLAG}
    variables = {flag[2:].replace("-", "_") for flag in flags} | VARIABLES_WITHOUT_A_FLAG
    assert variables <= Settings.model_fields.keys()


def test_python_names_keep_their_arguments_and_gain_only_optional_ones(released):
    now = surface.python_names()
    for name, then in released["python"].items():
        assert now[name][: len(then)] == then, name
        assert all(default is not None for _, default in now[name][len(then) :]), name


def test_dag_ids_and_parameters(released):
    now = surface.dag_parameters(ROOT)
    for dag, parameters in released["dags"].items():
        for name, accepted in parameters.items():
            for kind, values in accepted.items():
                allowed = now[dag][name][kind] or values  # none listed means any
                assert set(values) - {REMOVED_METHOD} <= set(allowed), (dag, name)


def test_commands_that_read_give_the_same_json(released):
    for name in ("lookup", "lookup --file", "explain", "missing", "sections", "models list"):
        answer = json.loads(invoke(*surface.ANSWERS[name]).stdout)
        then = released["answers"][name]
        if name == "models list":  # in any order
            answer, then = (sorted(rows, key=lambda row: row["method"]) for rows in (answer, then))
        assert_extends(answer, as_expected_now(then) if name == "missing" else then, where=name)
    for name in ("plan", "evaluate", "translate"):
        answer = json.loads(invoke(*surface.ANSWERS[name]).stdout)
        # Headings that were left untranslated are no longer among CX's labels.
        assert_extends(answer, released["answers"][name], False, name)
        if name == "plan":
            assert answer["wikis"] == released["answers"][name]["wikis"]


@pytest.mark.parametrize("name", ["train", "tune"])
def test_commands_that_learn_give_the_same_keys(released, name):
    result = invoke(*surface.ANSWERS[name])
    assert result.exit_code == 0, result.stderr
    assert_extends(json.loads(result.stdout), released["answers"][name], False, name)


def test_routes_give_the_same_json(released):
    client = TestClient(create_app(Path("out")))
    for route, then in released["routes"].items():
        reply = client.request("POST" if then["body"] else "GET", f"api/{route}", json=then["body"])
        expected = as_expected_now(then["answer"]) if then["body"] else then["answer"]
        assert_extends(reply.json(), expected, where=route)
    assert client.get("openapi.json").status_code == client.get("/").status_code == 200
