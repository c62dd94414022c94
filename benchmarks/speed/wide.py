"""205 tiny invented wikis, from the command line and from the DAG."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import requests

from benchmarks.report import rows_by_database
from benchmarks.speed.measure import measure
from scripts import local_airflow

MONTH, AIRFLOW_PORT, MLFLOW_PORT = "2026-11", 18080, 15000


def compare(folder: Path) -> list[dict[str, Any]]:
    """Both start with the titles' vectors in their store."""
    shutil.rmtree(folder, ignore_errors=True)
    dumps, home = folder / "dumps", folder / "airflow"
    subprocess.run([sys.executable, "-m", "benchmarks.backfill_mirror", dumps, MONTH], check=True)
    line = ["--wikis", "default", "--dumps", dumps]
    measure("secalign", "embed", *line, "--workdir", folder / "seed")
    for work in (folder / "work", home / "work"):
        shutil.copytree(folder / "seed/vectors", work / "vectors")
    direct = measure(
        "secalign", "run", *line, "--workdir", folder / "work", "--out", folder / "out"
    )
    with (
        patch.dict(os.environ, SECALIGN_DUMPS=str(dumps), SECALIGN_WIKIS="en,fr"),
        local_airflow.running(home, AIRFLOW_PORT, MLFLOW_PORT) as (env, _),
    ):
        scheduled = _run_dag(env["AIRFLOW__API__BASE_URL"], local_airflow.password(home))
    if rows_by_database(folder / "out") != rows_by_database(home / "out"):
        sys.exit("The DAG's databases differ from the command line's.")
    times = {"Command line": f"{direct.seconds:.0f} s", "DAG": f"{scheduled:.0f} s"}
    return [times | {"Ratio": f"{scheduled / direct.seconds:.2f}"}]


def _run_dag(url: str, password: str) -> float:
    session, dag = requests.Session(), f"{url}/api/v2/dags/secalign_align"
    token = session.post(f"{url}/auth/token", json={"username": "admin", "password": password})
    session.headers["Authorization"] = f"Bearer {token.json()['access_token']}"
    form = {"logical_date": None, "conf": {"sources": ["default"], "snapshot": MONTH}}
    run = session.post(f"{dag}/dagRuns", json=form).json()["dag_run_id"]
    session.patch(dag, json={"is_paused": False})
    started = time.monotonic()
    while (state := session.get(f"{dag}/dagRuns/{run}").json()["state"]) not in (
        "success",
        "failed",
    ):
        if time.monotonic() > started + 7200:
            sys.exit("The DAG did not finish in two hours.")
        time.sleep(3)
    if state == "failed":
        sys.exit("The DAG failed.")
    return time.monotonic() - started
