"""Downloads from a server on loopback that misbehaves on cue."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from email.utils import formatdate
from types import SimpleNamespace

import pytest

from secalign.digests import file_digest
from secalign.errors import SecalignError, TransientError
from secalign.runtime.downloads import download_file
from secalign.wikimedia.http import Client
from secalign.wikimedia.snapshots import DumpFile

CONTENT = b"BZh" + random.Random(0).randbytes(200_000)


def status(code, **headers):
    return lambda handler, body: handler.answer(code, **headers)


def dropped(handler, body):
    handler.answer(200, body[:100_000], Content_Length=len(body))


def trickling(handler, body):
    """Never silent for as long as the timeout."""
    dropped(handler, body)
    with suppress(OSError):
        for at in range(100_000, 100_200):
            handler.wfile.write(body[at : at + 1])
            threading.Event().wait(0.1)
        handler.server.trickled_to_the_end = True


def stalled(handler, body):
    dropped(handler, body)
    threading.Event().wait(1.5)


def whole(handler, body):
    handler.answer(200, body)


def corrupt(handler, body):
    handler.answer(200, body[:-1] + b"x")


def html(handler, body):
    handler.answer(200, b"<html>Our servers are under maintenance</html>")


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr("tenacity.nap.time", SimpleNamespace(sleep=seconds.append))
    return seconds


@pytest.fixture
def download(tmp_path, server, bare_context, waits):
    (tmp_path / "dumps/a.bz2").write_bytes(CONTENT)
    context = bare_context()
    context.client = Client("me@example.org", tries=3, timeout=0.5)

    def attempt(*faults, listed=True):
        server.faults["a.bz2"] = list(faults)
        digest = file_digest(tmp_path / "dumps/a.bz2") if listed else None
        file = DumpFile(name="a.bz2", location=f"{server.url}/a.bz2", digest=digest)
        return download_file(context, file, tmp_path / "cache/a.bz2").read_bytes()

    return attempt


def test_a_file_is_fetched_once_under_our_name(download, server):
    assert download() == download() == CONTENT
    [(_, headers)] = server.requests
    assert headers["User-Agent"] == "secalign/0.1.0 (me@example.org)"


@pytest.mark.parametrize("code", [429, 503])
def test_a_busy_server_is_waited_for(download, waits, code):
    assert download(status(code, Retry_After=7), status(code)) == CONTENT
    assert waits == [7, 4]


def test_retry_after_may_be_a_date_and_is_capped(download, waits):
    tomorrow = formatdate(time.time() + 86_400, usegmt=True)
    assert download(status(503, Retry_After=tomorrow)) == CONTENT
    assert waits == [600]


@pytest.mark.parametrize("fault", [dropped, stalled])
def test_a_broken_connection_resumes(download, server, fault):
    assert download(fault) == CONTENT
    assert server.requests[1][1]["Range"] == "bytes=100000-"


def test_a_server_that_ignores_range_starts_the_file_over(download):
    assert download(dropped, whole) == CONTENT


@pytest.mark.parametrize("left_over", [CONTENT, b"BZh stale", CONTENT + b"more"], ids=len)
def test_a_partial_file_from_an_earlier_run(download, tmp_path, left_over):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/a.bz2.part").write_bytes(left_over)
    assert download() == CONTENT


@pytest.mark.parametrize(
    ("fault", "listed", "cause"),
    [(corrupt, True, "checksum"), (html, True, "HTML page"), (html, False, "HTML page")],
)
def test_nothing_unverified_enters_the_cache(download, tmp_path, fault, listed, cause):
    with pytest.raises(SecalignError, match=f"a.bz2 arrived twice with .*{cause}"):
        download(fault, fault, listed=listed)
    assert not list((tmp_path / "cache").iterdir())


def test_tries_are_bounded(download, server):
    with pytest.raises(TransientError, match=r"503.*Gave up after 3 tries"):
        download(*[status(503)] * 9)
    assert len(server.requests) == 3


@pytest.mark.parametrize("code", [403, 404])
def test_a_permanent_refusal_is_not_retried(download, server, code):
    with pytest.raises(SecalignError, match=str(code)) as caught:
        download(status(code))
    assert not isinstance(caught.value, TransientError)
    assert len(server.requests) == 1


def test_a_trickle_is_cut_off_and_resumed(download, server):
    assert download(trickling) == CONTENT
    assert not hasattr(server, "trickled_to_the_end")


def test_all_runs_in_a_work_directory_share_three_connections(server, bare_context):
    open_now, most = [], []

    def slow(handler, _):
        open_now.append(handler)
        most.append(len(open_now))
        threading.Event().wait(0.2)
        open_now.remove(handler)
        handler.answer(200)

    server.faults["/"] = [slow] * 8
    clients = [bare_context().client for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda client: client.read(f"{server.url}/"), clients))
    assert (len(most), max(most) <= 3) == (8, True)
