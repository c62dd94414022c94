"""What can be checked of the containers without Docker, and of the declared versions."""

import re
import tomllib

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
