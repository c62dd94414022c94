import http.client
import shutil
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
import requests
from playwright.sync_api import expect
from support import query

from secalign import Translator
from secalign.wikimedia.wikis import wikis_in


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


def test_search_and_evidence_by_keyboard_on_a_narrow_screen(page, site):
    page.goto(site)
    expect(page.get_by_label("Section title")).to_be_focused()
    page.keyboard.type("climat")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Matched Climate in 5 wikis")
    arabic = page.locator("summary strong bdi[lang=ar]")
    expect(arabic).to_have_text("المناخ")
    expect(arabic).to_have_css("direction", "rtl")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".evidence").first).to_contain_text("as in Invented town")
    expect(page.locator(".via").first).to_contain_text("Met through")


def test_two_articles_are_joined(page, site):
    page.goto(f"{site}/#compare")
    page.get_by_label("Target wiki", exact=False).first.select_option("ruwiki")
    page.get_by_label("Source wikitext").fill("== History ==\n== Climate ==")
    page.get_by_label("Target wikitext").fill("== История ==")
    page.get_by_role("button", name="Join sections").click()
    expect(page.locator("li.joined")).to_contain_text("История")
    expect(page.locator("li.missing")).to_contain_text("Suggested: Климат")


@pytest.mark.parametrize("translator", [Translator("google-t5/t5-small")])
def test_generated_titles_are_marked(page, site):
    page.goto(f"{site}/#search?title=The+river+and+the+bridge&source=enwiki")
    for wiki, expected in (("jawiki", "can't translate into"), ("frwiki", "pontgenerated")):
        page.get_by_label("No confident answer in").select_option(wiki)
        page.get_by_role("button", name="Generate a title").click()
        expect(page.locator("output")).to_contain_text(expected)
    page.goto(f"{site}/#compare")
    page.get_by_label("Target wiki", exact=False).first.select_option("frwiki")
    page.get_by_label("Source wikitext").fill("== Climate ==\n== The river and the bridge ==")
    page.get_by_role("button", name="Join sections").click()
    expect(page.locator("li.missing:has(.generated)")).to_contain_text(["pont"])


def test_a_title_made_of_code_stays_text(hostile, page, site):
    page.goto(f"{site}/#search?{urlencode({'title': hostile, 'source': 'enwiki'})}")
    expect(page.locator("summary strong").first).to_have_text(hostile)
    page.locator("summary").first.click()
    expect(page.locator(".evidence").first).to_contain_text(f"as in {hostile}")
    page.goto(f"{site}/#compare")
    page.get_by_label("Source wikitext").fill(f"== <nowiki>{hostile}</nowiki> ==")
    page.get_by_role("button", name="Join sections").click()
    expect(page.locator("li.missing strong")).to_have_text(hostile)
    assert page.locator("img").count() == 0


def test_the_map_at_205_wikis(page, site, out):
    wikis = wikis_in("default")
    template = (out / "enwiki.sqlite").rename(out / "template")
    for table in ("_rows", "targets"):
        query(template, f"DELETE FROM {table}")
    values = ",".join(f"('{wiki}', {number / 205})" for number, wiki in enumerate(wikis))
    query(template, f"INSERT INTO targets(target_language, coverage) VALUES {values}")
    query(template, "VACUUM")
    for wiki in wikis:
        shutil.copy(template, out / f"{wiki}.sqlite")
    page.goto(f"{site}/#map")
    expect(page.locator(".rows div")).to_have_count(205)
    assert page.locator(".rows div").first.bounding_box()["height"] >= 13
    page.get_by_label("Only these wikis").fill("en fr")
    page.locator("canvas").press("ArrowDown")
    expect(page.get_by_role("status")).to_have_text(
        f"French (fr) → French (fr): coverage {wikis.index('frwiki') / 205:.2f}"
    )
