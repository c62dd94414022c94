"""Run Airflow and the MLflow UI on loopback, with embedded stores, until Ctrl-C.

Without SECALIGN_DUMPS, the DAGs are set up for the invented sample.
"""

import argparse
import json
import os
import secrets
import shlex
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import requests

from secalign import telemetry
from secalign.demo.sample import LANGUAGES, write_sample
from secalign.learning.registry.tracking import UI_MODE

ROOT = Path(__file__).resolve().parents[1]
STOP_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def environment(home: Path, airflow_port: int, mlflow_port: int) -> dict[str, str]:
    """What is already set in the caller's environment wins."""
    url = f"http://127.0.0.1:{airflow_port}"
    ours = {
        "AIRFLOW__API__HOST": "127.0.0.1",
        "AIRFLOW__API__PORT": str(airflow_port),
        "AIRFLOW__API__BASE_URL": url,
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "plugins"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW__CORE__PARALLELISM": "3",
        "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "600",
        **telemetry.OFF,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "SECALIGN_WORKDIR": str(home / "work"),
        "SECALIGN_OUT": str(home / "out"),
        "SECALIGN_MLFLOW_UI": f"http://127.0.0.1:{mlflow_port}",
    }
    if "SECALIGN_DUMPS" not in os.environ:
        today = datetime.now(UTC)
        last_month = today - timedelta(days=today.day)
        write_sample(home, (f"{last_month:%Y-%m}", f"{today:%Y-%m}"))
        ours["SECALIGN_DUMPS"] = str(home / "dumps")
        ours["SECALIGN_LABELS"] = str(home / "labels.tsv")
        ours["SECALIGN_WIKIS"] = ours["SECALIGN_TRAINING_WIKIS"] = ",".join(LANGUAGES)
    chosen = {name: os.environ.get(name, value) for name, value in ours.items()}
    return chosen | {"AIRFLOW_HOME": str(home)}


def password(home: Path) -> str:
    path = home / "simple_auth_manager_passwords.json.generated"
    if not path.exists():
        path.touch(0o600)
        path.write_text(json.dumps({"admin": secrets.token_urlsafe(12)}))
    return json.loads(path.read_text())["admin"]


@contextmanager
def service(log: Path, command: list[str], env: dict[str, str]) -> Iterator[subprocess.Popen]:
    with log.open("ab") as output:
        process = psutil.Popen(
            command, env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        yield process
    finally:
        family = [process, *process.children(recursive=True)] if process.poll() is None else []
        for send, patience in ((psutil.Process.terminate, 15), (psutil.Process.kill, 5)):
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    send(member)
            family = psutil.wait_procs(family, patience)[1]


def restarting(command: list[str], tries: int = 5) -> list[str]:
    return ["sh", "-c", " || ".join([shlex.join(command)] * tries)]


def wait_until_up(url: str, processes: dict[Path, subprocess.Popen]) -> None:
    for _ in range(300):
        check_alive(processes)
        with suppress(requests.RequestException):
            if requests.get(url, timeout=5).ok:
                return
        time.sleep(1)
    sys.exit(f"{url} did not answer. See the logs: {', '.join(map(str, processes))}")


def check_alive(processes: dict[Path, subprocess.Popen]) -> None:
    for log, process in processes.items():
        if process.poll() is not None:
            sys.exit(f"{log.stem} has stopped; {log} says why.")


@contextmanager
def running(
    home: Path, airflow_port: int, mlflow_port: int
) -> Iterator[tuple[dict[str, str], dict]]:
    """Yields the services' environment, and their processes by log file."""
    for port in (airflow_port, mlflow_port):
        try:
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            sys.exit(f"Port {port} is taken. Choose another with --airflow-port or --mlflow-port.")
    home.mkdir(parents=True, exist_ok=True)
    ours = environment(home, airflow_port, mlflow_port)
    (home / "env").write_text("".join(f"export {k}={shlex.quote(v)}\n" for k, v in ours.items()))
    env = (
        os.environ
        | ours
        | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    )
    workdir = Path(env["SECALIGN_WORKDIR"]).resolve()
    workdir.mkdir(parents=True, exist_ok=True)
    password(home)
    mlflow = [
        "mlflow",
        "server",
        "--host",
        "127.0.0.1",
        "--port",
        str(mlflow_port),
        "--workers",
        "1",
    ]
    mlflow += ["--artifacts-destination", str(workdir / "mlartifacts")]
    env.setdefault("MLFLOW_BACKEND_STORE_URI", f"sqlite:///{workdir}/mlflow.db")
    with ExitStack() as stack:
        processes = {}

        def start(name: str, command: list[str]) -> None:
            processes[home / f"{name}.log"] = stack.enter_context(
                service(home / f"{name}.log", command, env)
            )

        start("mlflow", mlflow)
        with (home / "setup.log").open("wb") as log:
            for step in (
                ["db", "migrate"],
                ["pools", "import", str(ROOT / "plugins/pools.json")],
                ["dags", "reserialize"],
            ):
                if subprocess.run(["airflow", *step], env=env, stdout=log, stderr=log).returncode:
                    sys.exit(f"`airflow {' '.join(step)}` failed; {log.name} says why.")
        start("api-server", ["airflow", "api-server"])
        start("dag-processor", ["airflow", "dag-processor"])
        wait_until_up(f"{env['AIRFLOW__API__BASE_URL']}/api/v2/version", processes)
        wait_until_up(f"http://127.0.0.1:{mlflow_port}/health", processes)
        # On SQLite, a backfill that is created while it works can crash it.
        start("scheduler", restarting(["airflow", "scheduler", "--skip-serve-logs"]))
        yield env, processes


def interrupt_once(*_: object) -> None:
    """make passes a signal on, and that second one would cut short the stopping of a service."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, default=Path(".airflow"))
    parser.add_argument("--airflow-port", type=int, default=8080)
    parser.add_argument("--mlflow-port", type=int, default=5000)
    given = parser.parse_args()
    home = given.home.resolve()
    for number in STOP_SIGNALS:
        signal.signal(number, interrupt_once)
    print("Starting Airflow and MLflow; this takes about a minute.", flush=True)
    with (
        suppress(KeyboardInterrupt),
        running(home, given.airflow_port, given.mlflow_port) as (env, processes),
    ):
        print(
            f"Airflow  {env['AIRFLOW__API__BASE_URL']}  (user admin, password {password(home)})\n"
            f"MLflow   {env['SECALIGN_MLFLOW_UI']}/#/experiments{UI_MODE}\n"
            f"For the airflow and secalign commands: source {home / 'env'}\n"
            "Ctrl-C stops both.",
            flush=True,
        )
        while True:
            check_alive(processes)
            time.sleep(2)
    print("Stopped.")


if __name__ == "__main__":
    main()
