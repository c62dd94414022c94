import http.client
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from support import query

from secalign.compare import comparison


def get(site, route, **given):
    return requests.get(f"{site}/api/{route}", params=given)


def test_a_replaced_database_is_picked_up_without_an_error(site, out):
    def answer(_=None):
        return get(site, "explain", title="Climate", source="en", target="es").json()[0][
            "alignment"
        ]["target"]

    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(answer, range(120))
        for number in range(10):
            shutil.copy(out / "enwiki.sqlite", out / "next")
            query(out / "next", "UPDATE _targets SET title = ?", f"Version {number}")
            (out / "next").replace(out / "enwiki.sqlite")
        assert all(found.startswith(("Clima", "Version")) for found in answers)
    assert answer() == "Version 9"


def test_refusals_are_useful(site):
    unknown = get(site, "lookup", title="Climates of Mars", source="en")
    assert (unknown.status_code, "'Climate'" in unknown.json()["detail"]) == (404, True)
    assert "enwiki" in get(site, "lookup", title="A", source="../enwiki").json()["detail"]
    assert get(site, "lookup", title="A" * 501, source="en").status_code == 422
    assert "/api/compare" in requests.get(f"{site}/openapi.json").json()["paths"]
    connection = http.client.HTTPConnection(site.removeprefix("http://"))
    connection.request("POST", "/api/compare", headers={"Content-Length": str(2**30)})
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(
    "body",
    [
        '{"source":NaN}',
        '{"source":"\\ud800","target":"fr","source_wikitext":"","target_wikitext":""}',
        '{"source":"en","target":"fr","source_wikitext":"\\ud800","target_wikitext":""}',
        '{"source":"%s"}' % ("x" * 10**6),
        "{" + "y" * 10**6,
    ],
    ids=["NaN", "surrogate", "surrogate in the text", "long value", "no JSON"],
)
def test_an_invalid_body_gets_a_short_refusal(site, body):
    reply = requests.post(f"{site}/api/compare", body, headers={"Content-Type": "application/json"})
    assert (reply.status_code, len(reply.text) < 500) == (422, True)


def test_a_long_comparison_holds_up_no_lookup(site, monkeypatch):
    begun, looked_up = threading.Event(), threading.Event()
    join = comparison.join

    def long_join(*given):
        begun.set()
        assert looked_up.wait(30)
        return join(*given)

    monkeypatch.setattr(comparison, "join", long_join)
    texts = {"source_wikitext": "==History==", "target_wikitext": "==Histoire=="}
    with ThreadPoolExecutor(1) as pool:
        body = {"source": "en", "target": "fr"} | texts
        compared = pool.submit(requests.post, f"{site}/api/compare", json=body)
        assert begun.wait(30)
        assert get(site, "lookup", title="Climate", source="en").ok
        looked_up.set()
        assert compared.result().ok
