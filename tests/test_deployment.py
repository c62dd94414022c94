"""What can be checked of the containers without Docker, and of the declared versions."""

import os
import re
import subprocess
import tomllib

import local_airflow
import yaml
from fastapi import FastAPI
from fastapi.testclient import TestClient
from support import ROOT


def test_mlflow_accepts_a_browser_behind_a_proxy(monkeypatch):
    from mlflow.server.fastapi_security import init_fastapi_security

    given = {"MLFLOW_URL": "https://mlflow.example", "MLFLOW_ALLOWED_HOSTS": "mlflow.example"}
    service = yaml.safe_load((ROOT / "docker-compose.yaml").read_text())["services"]["mlflow"]
    for name, value in service["environment"].items():
        if name.startswith("MLFLOW_SERVER"):
            monkeypatch.setenv(
                name, re.sub(r"\$\{(\w+):-.*\}", lambda found: given[found[1]], value)
            )
    app = FastAPI()
    app.post("/api/2.0/mlflow/runs/search")(lambda: {})
    init_fastapi_security(app)
    client = TestClient(app, base_url=given["MLFLOW_URL"])
    statuses = [
        client.post("/api/2.0/mlflow/runs/search", headers={"Origin": origin}).status_code
        for origin in (given["MLFLOW_URL"], "https://other.example")
    ]
    assert statuses == [200, 403]


def test_the_image_takes_torchs_cpu_build_before_anything_can_pull_another():
    first, *_ = re.findall(r"pip install .*", (ROOT / "Dockerfile").read_text())
    assert re.search(r"--no-deps .*constraints.txt --index-url .* torch", first)


def test_the_pipeline_declares_a_torch_with_get_capabilities():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
        "optional-dependencies"
    ]
    [least] = (
        line.removeprefix("torch>=") for line in extras["pipeline"] if line.startswith("torch")
    )
    assert tuple(map(int, least.split("."))) >= (2, 13)


def test_the_hosts_inputs_are_mounted_wherever_they_are_read():
    services = yaml.safe_load((ROOT / "docker-compose.yaml").read_text())["services"]
    for name in (name for name in services if name.startswith(("airflow", "spark-worker"))):
        mounts = [re.sub(r"\$\{(\w+):-.*?\}", r"\1", one) for one in services[name]["volumes"]]
        assert "SECALIGN_INPUTS:SECALIGN_INPUTS:ro" in mounts, name


def test_a_path_that_the_containers_cannot_see_stops_their_start(tmp_path):
    def start(**given):
        env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"} | given
        line = ["bash", ROOT / "scripts/compose_init.sh"]
        return subprocess.run(line, env=env, capture_output=True, text=True)

    (tmp_path / "airflow").write_text("#!/bin/sh\nexit 7")
    (tmp_path / "airflow").chmod(0o755)
    assert start(SECALIGN_DUMPS="https://a.example", SECALIGN_CORRECTIONS=tmp_path).returncode == 7
    assert "set SECALIGN_INPUTS" in start(SECALIGN_DUMPS=tmp_path / "absent").stderr


def test_a_service_that_crashes_is_started_again_but_not_for_ever(tmp_path):
    def starts(crashes):
        log = tmp_path / f"{crashes} crashes"
        script = 'echo >> "$0"; test "$(wc -l < "$0")" -gt "$1"'
        subprocess.run(local_airflow.restarting(["sh", "-c", script, str(log), str(crashes)]))
        return len(log.read_text())

    assert [starts(crashes) for crashes in (0, 2, 99)] == [1, 3, 5]
