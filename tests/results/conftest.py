import shutil
import threading
import time

import pytest
import uvicorn
from support import free_port, query

from secalign.results.server import create_app
from secalign.wikitext.spelling import fold

HOSTILE = ["<img src=x onerror=alert(1)>", "'); DROP TABLE alignments; --", '=HYPERLINK("x")']


@pytest.fixture
def out(sample, tmp_path):
    return shutil.copytree(sample / "out", tmp_path / "out")


@pytest.fixture(params=HOSTILE)
def hostile(request, out):
    """Puts a title made of code in place of "Economy" and of its translations."""
    title, path = request.param, out / "enwiki.sqlite"
    rows = "SELECT target FROM _rows JOIN _sources AS s ON s.id = source WHERE s.title = 'Economy'"
    query(path, f"UPDATE _targets SET title = ? WHERE id IN ({rows})", title)
    query(
        path,
        "UPDATE _sources SET title = ?, folded = ? WHERE title = 'Economy'",
        title,
        fold(title),
    )
    query(path, "UPDATE _hub_titles SET title = ?", title)
    query(path, "UPDATE articles SET title = ?", title)
    return title


@pytest.fixture
def translator():
    return None


@pytest.fixture
def site(out, translator):
    """The address of a running server."""
    app = create_app(out, translator=translator)
    server = uvicorn.Server(uvicorn.Config(app, port=free_port(), log_level="warning"))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    while not server.started and thread.is_alive():
        time.sleep(0.01)
    yield f"http://127.0.0.1:{server.config.port}"
    server.should_exit = True
    thread.join()


@pytest.fixture
def page(browser, site):
    with browser.new_context(viewport={"width": 360, "height": 700}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda sent: sent.url.startswith(site) or faults.append(sent.url))
        yield page
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
