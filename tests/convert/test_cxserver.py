"""Wikimedia's own cxserver, with our export beside people's rows in MariaDB."""

import json
import shutil
import subprocess
import tarfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
import requests
import yaml
from support import SHARED, free_port, invoke, query, run

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages

PEER = SHARED.parent / "peers/cxserver-ef92bce.tar.gz"
# As they are typed, and as MediaWiki renders them.
RENDERED = {
    "Awards & honours": "Awards &amp; honours",
    "''Works''": "<i>Works</i>",
    "''Œuvres''": "<i>Œuvres</i>",
    "Climat : saisons": "Climat&#160;: saisons",
    "Mort&nbsp;et obsèques": "Mort&#160;et obsèques",
}
ENGLISH = ["History", "Awards & honours", "''Works''", "Climate", "Death", "Economy", "𠀀 sign"]
FRENCH = ["Historique", "Distinctions", "''Œuvres''", "Climat : saisons", "Mort&nbsp;et obsèques"]
ARTICLES = {"Town": ENGLISH, "Ville": [*FRENCH, "Commerce"], "Stub": ENGLISH, "Ébauche": ["Autre"]}
IN_FRENCH = {"Town": "Ville", "Stub": "Ébauche"}
SITE = {
    "general": {"legaltitlechars": " A-Za-z\\x80-\\xFF", "lang": "en", "case": "first-letter"},
    "namespaces": {"0": {"id": 0, "name": "", "case": "first-letter"}},
    "namespacealiases": [],
}
PEOPLES_ROWS = """
CREATE TABLE titles(source_language BLOB, target_language BLOB, source_title BLOB,
                    target_title BLOB, frequency INTEGER);
INSERT INTO titles VALUES ('en', 'fr', 'History', 'Histoire', 90),
    ('en', 'fr', 'History', 'Historique', 60), ('en', 'fr', 'Economy', 'Commerce', 1);"""


class MediaWiki(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        asked = dict(parse_qsl(f"{urlsplit(self.path).query}&{sent}"))
        if asked.get("action") == "parse":
            lines = (RENDERED.get(title, title) for title in ARTICLES[asked["page"]])
            reply = {"parse": {"sections": [{"toclevel": 1, "line": line} for line in lines]}}
        else:
            titles = filter(None, asked.get("titles", "").split("|"))
            reply = {"query": SITE | {"pages": list(map(self.page, titles))}}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def do_POST(self):
        self.do_GET()

    def page(self, title):
        text = "".join(f"== {heading} ==\nText\n" for heading in ARTICLES[title])
        links = [{"*": IN_FRENCH.get(title), "title": IN_FRENCH.get(title)}]
        return {
            "title": title,
            "langlinks": links,
            "revisions": [{"slots": {"main": {"content": text}}}],
        }

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def installed(pytestconfig):
    """cxserver's folder, with Node 24 in it. It is kept from one run of the tests to the next."""
    if not (PEER.exists() and shutil.which("npm")):
        pytest.skip("needs npm, and cxserver's source in ../shared/peers")
    folder = pytestconfig.cache.mkdir("cxserver")
    if not (folder / "ready").exists():
        with tarfile.open(PEER) as archive:
            archive.extractall(folder, filter="data")
        subprocess.run(["npm", "install", "--prefix", ".", "node@24"], cwd=folder, check=True)
        flags = "--omit=dev --ignore-scripts --save-exact sentencex@1.0.17"
        subprocess.run(["npm", "install", *flags.split()], cwd=folder / "cxserver", check=True)
        (folder / "ready").touch()
    return folder


@pytest.fixture
def cxserver(installed, mariadb, tmp_path):
    """Gives an article's present and missing sections, by each of the two routes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), MediaWiki) as api:
        threading.Thread(target=api.serve_forever, args=[0.02], daemon=True).start()
        port, mock = free_port(), f"http://127.0.0.1:{api.server_port}"
        asking = {"method": "{{request.method}}", "headers": {"user-agent": "test"}}
        settings = {
            "port": port,
            "interface": "127.0.0.1",
            "logging": {"level": "error"},
            "user_agent": "test",
            "mwapi_req": asking
            | {"body": "{{request.body}}", "query": "{{ default(request.query, {}) }}"}
            | {"uri": f"{mock}/{{domain}}/api.php"},
            "restbase_req": asking | {"uri": f"{mock}/rest/{{+path}}"},
            "jwt": {"secret": "", "algorithms": ["HS256"]},
            "languages": "config/languages.yaml",
            "sectionmapping": {"type": "mysql"} | mariadb.login,
            "mt": {},
        }
        (tmp_path / "conf.yaml").write_text(yaml.dump(settings))

        def ask(title):
            address = f"http://127.0.0.1:{port}/v2/suggest/sections"
            [batch] = requests.get(f"{address}/en/fr?titles={title}", timeout=20).json()["results"]
            return requests.get(f"{address}/{title}/en/fr", timeout=20).json()["sections"], batch

        line = [installed / "node_modules/.bin/node", "server.js", "-c", tmp_path / "conf.yaml"]
        with subprocess.Popen(line, cwd=installed / "cxserver") as server:
            try:
                while server.poll() is None and not _answers(port):
                    time.sleep(0.2)
                yield ask
            finally:
                server.kill()
                api.shutdown()


def _answers(port):
    try:
        return requests.get(f"http://127.0.0.1:{port}/_info")
    except requests.ConnectionError:
        return False


@pytest.mark.encodes
def test_the_import_only_adds_to_what_editors_get(cxserver, mariadb, context, project):
    for language, titles in {"en": ENGLISH, "fr": FRENCH}.items():
        page = SamplePage("Odd", "".join(f"== {title} ==\nText\n" for title in titles), 9000)
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", [*sample_pages(language, 64), page]
        )
    meant = {
        "Awards & honours": "Distinctions",
        "Works": "Œuvres",
        "Climate": "Climat : saisons",
        "Death": "Mort et obsèques",
    }
    rows = "".join(f"en\tfr\t{source}\t{target}\tright\n" for source, target in meant.items())
    (project / "right.tsv").write_text(
        f"source_language\ttarget_language\tsource\ttarget\tverdict\n{rows}"
    )
    run(context(corrections=project / "right.tsv"), "en,fr", to=None)
    for kind, name in {"cxserver": "cx.db", "cxserver-mysql": "cx.sql"}.items():
        invoke("export", "--format", kind, "--out", project / "out", "--to", project / name)
    ours = "SELECT target_title FROM titles WHERE source_title = ? AND source_language = 'en'"
    assert ("Histoire",) in query(project / "cx.db", ours, "History")
    assert ("Climat",) not in query(project / "cx.db", ours, "Climate")

    mariadb.run(PEOPLES_ROWS)
    before = cxserver("Town")
    mariadb.run((project / "cx.sql").read_text() + mariadb.documented_view)
    for earlier, now, form in zip(before, cxserver("Town"), (RENDERED, {}), strict=True):
        assert earlier["present"] == {"History": "Historique", "Economy": "Commerce"}
        pairs = zip(ENGLISH[1:], FRENCH[1:], strict=False)
        added = {form.get(ours, ours): form.get(theirs, theirs) for ours, theirs in pairs}
        assert now["present"] == earlier["present"] | added
        assert list(now["missing"]) == ["𠀀 sign"]
    for found in cxserver("Stub"):
        offered = list(found["missing"].values())
        assert offered == ["Histoire", *meant.values(), "Commerce", "𠀀 sign"]
