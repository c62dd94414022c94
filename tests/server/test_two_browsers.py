"""Review is one log, in two browsers, before and after the folder gets it."""

import json

import pytest
from playwright.sync_api import expect
from support import invoke

from secalign import Alignments
from secalign.release.folder import Folder
from secalign.release.reporting import read_report


@pytest.fixture
def other(browser, site):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def send(out, tmp_path):
    """Downloads a browser's file, and gives it to the folder."""

    def apply(page, name="said.tsv"):
        with page.expect_download() as started:
            page.get_by_role("button", name="Download corrections").click()
        started.value.save_as(tmp_path / name)
        assert invoke("correct", tmp_path / name, "--out", out).exit_code == 0
        return tmp_path / name

    return apply


def climate(out):
    return [one.target for one in Alignments(out).lookup("Clima", "es", "fr") if one.corrected]


def name_climate(page, site, out, typed):
    topic = Alignments(out).topics("Climate", "en")[0].id
    page.goto(f"{site}/#review?target=fr&languages=en&topic={topic}")
    expect(page.locator(".card h2")).to_have_text("Climate")
    page.keyboard.type(f"t{typed}\n")
    expect(page.locator(".card h2")).not_to_have_text("Climate")


def listed(page, text):
    return page.locator("#verdicts li", has_text=text)


def test_undo_and_withdraw_work_on_a_page_that_stayed_open(page, other, site, out, send):
    name_climate(page, site, out, "Météo")
    send(page)
    assert climate(out) == ["Météo"]
    page.get_by_role("button", name="Undo").click()
    send(page)
    assert climate(out) == []

    name_climate(other, site, out, "== [[Temps]] ==")
    other.goto(f"{site}/#verdicts")
    expect(listed(other, "“Temps”")).to_contain_text("to be sent")
    expect(other.locator("#verdicts .saved")).to_contain_text("1 change still to be")
    send(other)
    assert climate(out) == ["Temps"]
    listed(other, "Temps").get_by_role("button", name="Withdraw").click()
    expect(listed(other, "Temps")).to_contain_text("withdrawal to be sent")
    send(other)
    assert climate(out) == []


def test_older_verdicts_reverse_no_newer_ones(page, other, site, out, send):
    name_climate(page, site, out, "Météo")
    older = send(page, "older.tsv")
    other.goto(f"{site}/#verdicts")
    listed(other, "exported").get_by_role("button", name="Change").click()
    other.keyboard.type("Temps\n")
    expect(listed(other, "Temps")).to_be_visible()
    send(other)
    send(page)
    assert climate(out) == ["Temps"]
    other.locator("#verdicts input[type=file]").set_input_files(older)
    expect(other.locator("#verdicts .recorded")).to_contain_text("Loaded 1 verdict")
    send(other)
    assert climate(out) == ["Temps"]


def test_changing_one_title_of_a_topic_leaves_its_others(page, other, site, out, send):
    for typed in ("Météo", "Temps"):
        name_climate(page, site, out, typed)
        send(page)
    other.goto(f"{site}/#verdicts")
    listed(other, "Temps").get_by_role("button", name="Change").click()
    other.keyboard.type("Ciel\n")
    expect(listed(other, "Ciel")).to_be_visible()
    send(other)
    assert climate(out) == ["Ciel", "Météo"]


def test_explained_titles_go_on_elsewhere_and_name_no_topic(page, other, site, out, send, tmp_path):
    for one in (page, other):
        one.goto(f"{site}/#review?mode=titles&target=fr&languages=en")
        expect(one.locator(".card h2")).to_be_visible()
    explained = []
    for keys in ("r", "n", "r"):
        explained.append(page.locator(".card h2").inner_text())
        page.keyboard.type(keys)
        expect(page.locator(".card h2")).not_to_have_text(explained[-1])
    other.locator("#review input[type=file]").set_input_files(send(page))
    expect(other.locator(".card h2")).to_have_text(page.locator(".card h2").inner_text())
    assert not any(one.corrected for one in Alignments(out).lookup("References", "en", "fr"))
    assert Alignments(out).lookup(explained[0], "fr", "es")[0].corrected


@pytest.mark.parametrize("mode", ["topics", "titles", "pair&source=en&threshold=1", "sample"])
def test_every_way_takes_the_same_keys(page, site, out, send, mode):
    page.goto(f"{site}/#review?mode={mode}&target=fr&languages=en")
    expect(page.locator(".card")).to_be_focused()
    heading = page.locator(".card h2")
    first = heading.inner_text()
    page.keyboard.type("wrrr")
    expect(heading).to_have_text(first)
    expect(page.locator("#review .other input")).to_have_value("rrr")
    page.locator("#review .other input").fill("")
    page.keyboard.press("Enter")
    expect(heading).not_to_have_text(first)
    assert [line.split("\t")[4] for line in send(page).read_text().splitlines()[1:]] == ["wrong"]
    assert read_report(Folder(out))["frwiki"]["speaker"]["right"] == 0


def test_one_pair_follows_the_verdicts_on_a_topic(page, other, site, out, send):
    asked = f"{site}/#review?mode=pair&source=es&target=fr&threshold=1"
    topic = Alignments(out).topics("Referencias", "es")[0]
    page.goto(f"{site}/#review?target=fr&languages=en&topic={topic.id}")
    expect(page.locator(".card h2")).to_have_text("References")
    page.keyboard.press("w")
    for one in (page, other):  # before the folder has it, and after
        one.goto(f"{asked}&title=Referencias")
        expect(one.locator(".card h2")).to_have_text("Referencias")
        expect(one.locator(".card li button", has_text=topic.names["frwiki"])).to_have_count(0)
        send(page)
    name_climate(page, site, out, "Météo")
    send(page)
    titles = other.request.get(f"{site}/api/review?source=es&target=fr&threshold=1").json()[
        "titles"
    ]
    assert {"Clima", "Economía"} & {one["title"] for one in titles} == {"Economía"}


def test_what_an_earlier_page_kept_in_the_browser_is_still_sent(page, site, out, send):
    kept = {"scope": "topic", "source": "enwiki", "target": "frwiki", "title": "Climate"}
    page.goto(site)
    verdicts = json.dumps([kept | {"rows": [["Météo", "right"]]}])
    page.evaluate("text => localStorage.setItem('secalign.verdicts', text)", verdicts)
    page.goto(f"{site}/#verdicts")
    expect(listed(page, "Météo")).to_contain_text("to be sent")
    send(page)
    assert climate(out) == ["Météo"]


def test_undoing_an_unsent_answer_sends_no_old_verdict_anew(page, site, out, send):
    name_climate(page, site, out, "Météo")
    sent = send(page).read_text()
    page.reload()
    name_climate(page, site, out, "Temps")
    page.get_by_role("button", name="Undo").click()
    assert send(page).read_text() == sent
