import threading
import time

import pytest
import uvicorn
from support import free_port

from secalign.server.app import create_app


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
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.on("request", lambda sent: sent.url.startswith(site) or faults.append(sent.url))
        yield page
        assert faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
