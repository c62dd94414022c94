import getpass
import re
import secrets
import shutil
import subprocess
import time
from types import SimpleNamespace

import pytest
from support import ROOT


@pytest.fixture
def mariadb(tmp_path):
    """A server with the database `cx`. cxserver knows only the usual port, so it gets an address
    of its own on loopback."""
    if not shutil.which("mariadbd"):
        pytest.skip("needs MariaDB's server on PATH")
    own = ["--no-defaults", f"--datadir={tmp_path}/data", f"--user={getpass.getuser()}"]
    socket, password = f"--socket={tmp_path}/socket", secrets.token_hex()
    host = f"127.83.{secrets.randbelow(250)}.{1 + secrets.randbelow(250)}"
    subprocess.run(["mariadb-install-db", *own], check=True, capture_output=True)
    [view] = re.findall(r"(?s)```sql(.*?)```", (ROOT / "docs/releases.md").read_text())

    def run(sql, database="cx"):
        line = [
            "mariadb",
            "--no-defaults",
            socket,
            "--default-character-set=utf8mb4",
            "-N",
            "--raw",
        ]
        done = subprocess.run([*line, database], input=sql, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    line = ["mariadbd", *own, socket, f"--bind-address={host}", "--skip-name-resolve"]
    with subprocess.Popen(line) as server:
        try:
            while server.poll() is None and not (tmp_path / "socket").exists():
                time.sleep(0.1)
            run(f"CREATE DATABASE cx; GRANT ALL ON cx.* TO cx IDENTIFIED BY '{password}';", "mysql")
            login = {"host": host, "user": "cx", "password": password, "database": "cx"}
            yield SimpleNamespace(run=run, login=login, documented_view=view)
        finally:
            server.terminate()
