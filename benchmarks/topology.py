"""Run docker-compose.yaml's services as plain processes on loopback, and compare their results.

The command line, a Spark cluster that loses a worker, and the DAG must give the same rows.
Needs Debian's postgresql and the `postgres` extra.
"""

import getpass
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import click
import psutil
import pyspark

from benchmarks.report import rows_by_database
from scripts.local_airflow import running, service


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for(condition: Callable[[], object], seconds: int = 1800) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("Gave up waiting; see the logs in --folder.")
        time.sleep(1)


@contextmanager
def postgres() -> Iterator[str]:
    """Yields a URL to which a database's name is added."""
    binaries, port, password = (
        max(Path("/usr/lib/postgresql").glob("*/bin")),
        free_port(),
        secrets.token_hex(),
    )
    user = "postgres" if getpass.getuser() == "root" else getpass.getuser()
    with tempfile.TemporaryDirectory() as folder:
        shutil.chown(folder, user)
        Path(folder, "password").write_text(password)

        def call(program: str, *arguments: str) -> None:
            env = os.environ | {
                "PGPASSWORD": password,
                "PGDATA": f"{folder}/data",
                "PGPORT": str(port),
            }
            subprocess.run(
                [binaries / program, *arguments],
                user=user,
                cwd=folder,
                env=env,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        call(
            "initdb", "-U", "secalign", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8"
        )
        call("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -k {folder}")
        try:
            for name in ("airflow", "mlflow"):
                call("createdb", "-h", "127.0.0.1", "-U", "secalign", name)
            yield f"postgresql+psycopg2://secalign:{password}@127.0.0.1:{port}"
        finally:
            call("pg_ctl", "stop", "-m", "fast")


@click.command(help=__doc__)
@click.option("--dumps", required=True, type=click.Path(exists=True, resolve_path=True))
@click.option("--wikis", required=True)
@click.option("--folder", required=True, type=click.Path(path_type=Path, resolve_path=True))
@click.option(
    "--vectors", type=click.Path(exists=True), help="A work directory's vectors/, to reuse."
)
def main(dumps: str, wikis: str, folder: Path, vectors: str | None) -> None:
    for name in ("cli", "cluster", "dag"):
        (folder / name / "work").mkdir(parents=True)
        if vectors:
            shutil.copytree(vectors, folder / name / "work/vectors")
    os.environ |= {"SECALIGN_DUMPS": dumps, "SECALIGN_WIKIS": wikis, "SPARK_LOCAL_IP": "127.0.0.1"}
    run = [sys.executable, "-m", "secalign", "run", "--wikis", wikis]
    subprocess.run(run, cwd=folder / "cli", check=True)

    port = free_port()
    os.environ["SECALIGN_SPARK_MASTER"] = master = f"spark://127.0.0.1:{port}"
    with ExitStack() as stack:

        def spark(name: str, role: str, *arguments: str) -> psutil.Popen:
            command = [
                f"{pyspark.__path__[0]}/bin/spark-class",
                f"org.apache.spark.deploy.{role}",
                *arguments,
            ]
            command += ["--host", "127.0.0.1", "--webui-port", str(free_port())]
            return stack.enter_context(service(folder / f"{name}.log", command, dict(os.environ)))

        def worker(name: str) -> psutil.Popen:
            return spark(
                name, "worker.Worker", master, "--cores", "1", "--work-dir", str(folder / name)
            )

        spark("master", "master.Master", "--port", str(port))
        _, doomed = worker("worker-1"), worker("worker-2")
        on_cluster = subprocess.Popen(run, cwd=folder / "cluster")
        wait_for(lambda: list(folder.glob("cluster/work/artifacts/place/*/*")))
        for process in [*doomed.children(recursive=True), doomed]:
            process.kill()
        click.echo("Killed a worker and its executor.")
        if on_cluster.wait():
            sys.exit("The run on the cluster failed.")
        worker("worker-3")

        database, airflow_port, mlflow_port = (
            stack.enter_context(postgres()),
            free_port(),
            free_port(),
        )
        os.environ["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"] = f"{database}/airflow"
        os.environ["MLFLOW_BACKEND_STORE_URI"] = f"{database}/mlflow"
        os.environ["SECALIGN_TRACKING_URI"] = f"http://127.0.0.1:{mlflow_port}"
        env, _ = stack.enter_context(running(folder / "dag", airflow_port, mlflow_port))
        for action in (["unpause"], ["trigger", "--run-id", "compared"]):
            subprocess.run(
                ["airflow", "dags", *action, "secalign_align"],
                env=env,
                check=True,
                capture_output=True,
            )
        wait_for(lambda: list(folder.glob("dag/work/reports/*/summary_0.json")))

    rows = {name: rows_by_database(folder / name / "out") for name in ("cli", "cluster", "dag")}
    if not rows["cli"] or not rows["cli"] == rows["cluster"] == rows["dag"]:
        sys.exit(f"The results differ: {json.dumps(rows, indent=1)}")
    click.echo(f"All three gave the same rows in {len(rows['cli'])} databases.")


main()
