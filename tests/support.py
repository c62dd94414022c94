"""Helpers that tests share."""

import re
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from click.testing import CliRunner

from secalign.cli import main
from secalign.demo.sample import sample_pages
from secalign.pipeline.runner import run_to
from secalign.runtime.selection import Selection
from secalign.store.tables import SECTIONS, TITLES

ROOT = Path(__file__).parents[1]
WITHOUT_SPARK = (str(ROOT / "tests/engines.py"),)  # a program, in place of `-m secalign`
SHARED = ROOT.parent / "shared/data"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def invoke(*arguments):
    """A command in this process."""
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def command(*arguments, python=(), program=("-m", "secalign"), **options):
    line = [sys.executable, *python, *program, *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, **options)


def run(context, sources, targets=None, labels=None, to="export"):
    """What a run computed, by stage. It stops after the stage `to`; with None, at the end."""
    run_to(context, Selection.parse(sources, targets), to, labels and str(labels))
    return {
        stage: sorted(report.computed)
        for stage, report in context.reports.items()
        if report.computed and stage not in ("find", "download")
    }


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(sql, values).fetchall()


def alignments(folder):
    return {
        path.name: sorted(query(path, "SELECT * FROM alignments"))
        for path in sorted(folder.glob("*.sqlite"))
    }


def extraction(context, wiki):
    """A wiki's manifest, title counts, and sections as (item, title, top, bottom, links)."""
    done = run_to(context, Selection([wiki], []), "extract")
    for error in context.failures.values():
        raise error
    artifact = done.extraction(wiki)
    titles = TITLES.read(artifact.path).to_pydict()
    sections = [
        (
            row["item"],
            titles["title"][row["title"]],
            row["from_top"],
            row["from_bottom"],
            row["links"],
        )
        for row in SECTIONS.read(artifact.path).to_pylist()
    ]
    counts = dict(zip(titles["title"], titles["count"], strict=True))
    return artifact.manifest(), counts, sorted(sections)


class _Handler(SimpleHTTPRequestHandler):
    """Serves a folder with Range support. `server.faults` maps a path's end to its next answers."""

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        faults = next((f for end, f in self.server.faults.items() if self.path.endswith(end)), [])
        path = Path(self.translate_path(self.path))
        if faults:
            faults.pop(0)(self, path.read_bytes() if path.is_file() else b"")
        elif "Range" in self.headers:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
            rest = path.read_bytes()[start:]
            self.answer(206 if rest else 416, rest)
        else:
            super().do_GET()

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serve(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=folder)) as server:
        server.url, server.requests, server.faults = (
            f"http://127.0.0.1:{server.server_port}",
            [],
            {},
        )
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()


def titled_like(language, shift):
    """The sample's articles with each title swapped for another, which misleads the encoder."""
    pages = sample_pages(language, 64)
    titles = sorted({title for page in pages for title in re.findall("== (.*) ==", page.text)})
    other = dict(zip(titles, titles[shift:] + titles[:shift], strict=True))
    return [
        page._replace(text=re.sub("== (.*) ==", lambda m: f"== {other[m[1]]} ==", page.text))
        for page in pages
    ]
