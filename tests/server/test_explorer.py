"""The page, in a real browser."""

import re
import shutil
from urllib.parse import urlencode

import pytest
from folders import folder_of
from playwright.sync_api import expect
from support import alignments, invoke, query, run

from secalign import Alignments, Translator
from secalign.release.folder import TOPICS
from secalign.wikimedia.wikis import wikis_in


def test_search_and_evidence_by_keyboard_on_a_narrow_screen(page, site):
    page.goto(site)
    expect(page.get_by_role("search").get_by_label("Section title")).to_be_focused()
    page.keyboard.type("climate")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text(
        "Matched Climate: a confident answer in 5 of 5 wikis"
    )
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
def test_generated_titles_are_marked(page, site, translator):
    # The first use may download the model, which can take longer than the browser waits.
    translator.translate(["River"], "en", "fr")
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
    page.goto(f"{site}/#compare?target=ar")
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


def status(page):
    return page.get_by_role("status")


def test_an_unknown_title_is_not_passed_off_as_known(page, site):
    page.goto(f"{site}/#search?title=Deception&source=en")
    expect(page.locator("#search .warning")).to_have_text(
        "“Deception” is not a known title in English (en). Showing “Reception” instead."
    )
    expect(page.locator(".results summary")).to_have_count(5)
    expect(page.locator(".results summary strong")).to_have_count(0)


def test_only_confident_answers_count_and_only_in_the_chosen_languages(page, site, out):
    weaken = """UPDATE _rows SET probability = 0.04
                WHERE source IN (SELECT id FROM _sources WHERE title = 'Diet')"""
    query(out / "enwiki.sqlite", weaken)
    query(out / TOPICS, "DELETE FROM titles WHERE title = 'Diet'")
    page.goto(f"{site}/#search?title=Diet&source=en")
    expect(status(page)).to_contain_text("no confident answer in any of 5 wikis. Each number is")
    page.goto(f"{site}/#search?title=Climate&source=en")
    page.get_by_text("Your languages").click()
    page.get_by_label("Russian (ru)", exact=True).check()
    expect(status(page)).to_contain_text("in 1 of 1 wiki.")
    assert "languages=ru" in page.url
    page.goto(f"{site}/?again#search?title=Economy")
    expect(page.locator(".results summary")).to_have_text([re.compile("Russian .*Экономика")])


def test_each_state_is_drawn_differently_and_the_address_restores_the_view(page, site):
    text = "Words that say nothing. " * 20 + "1204"
    page.goto(f"{site}/#compare")
    page.get_by_label("Source wikitext").fill(
        f"==Economy==\n==Climate==\n==Transport==\n==Qwxz==\n{text}"
    )
    page.get_by_label("Target wikitext").fill(
        f"==Экономика==\n==География==\n===Климат===\n==Ъъ==\n{'Город на реке. ' * 20}1204"
    )
    page.get_by_role("button", name="Join sections").click()
    expect(page.locator(".warning:visible")).to_contain_text(
        "seems to be from Russian (ru), not French (fr)"
    )
    page.get_by_label("Target wiki", exact=False).first.select_option("ruwiki")
    for _ in ("chosen", "restored"):
        expect(page.locator(".joint")).to_have_text(["present", "subsection", "missing", "unsure"])
        expect(page.locator(".warning:visible")).to_have_count(0)
        lines = page.locator(".joint").evaluate_all(
            "all => all.map(one => getComputedStyle(one).borderBottomStyle)"
        )
        assert len(set(lines)) == 4
        page.reload()


@pytest.mark.parametrize(
    ("route", "view", "button", "shown"),
    [
        ("pairs", "search?title=Climate", "Try again", "Clima"),
        ("lookup", "search?title=Climate", "Look up", "Clima"),
        (
            "compare",
            "compare?target=es&source_wikitext=%3D%3DClimate%3D%3D",
            "Join sections",
            "Clima",
        ),
        ("review", "review?target=es&threshold=1", "Start", "The first is right"),
    ],
)
def test_asking_again_retries(page, site, route, view, button, shown):
    page.route(f"**/api/{route}*", lambda request: request.abort(), times=1)
    page.goto(f"{site}/#{view}")
    expect(page.get_by_text("can't be reached")).to_be_visible()
    page.get_by_role("button", name=button).click()
    expect(page.locator("section:visible :is(.results, .card)")).to_contain_text(shown)


def test_changing_a_wiki_leaves_no_old_results(page, site):
    page.goto(f"{site}/#search?title=Климат&source=ru")
    expect(page.locator(".results summary")).to_have_count(5)
    page.route("**/api/lookup*", lambda request: None)  # never answers
    page.get_by_role("search").get_by_label("From").select_option("jawiki")
    expect(page.locator(".results summary")).to_have_count(0)
    page.goto(f"{site}/#search?title=Climate&source=xx")
    expect(status(page)).to_contain_text("nothing for “xx”")


def test_the_map_ranks_pairs_and_marks_thin_figures(page, site, out):
    query(
        out / "enwiki.sqlite", "UPDATE targets SET measured_precision = 0.9, measured_sources = 500"
    )
    query(out / "ruwiki.sqlite", "UPDATE targets SET measured_precision = 1, measured_sources = 7")
    page.goto(f"{site}/#map")
    page.locator("#map").get_by_label("Show").select_option("measured_precision")
    page.get_by_label("Only these wikis").fill("en ruwiki")
    page.reload()
    expect(page.locator("#map li")).to_contain_text(
        ["English (en)1.00 on only 7 titles", "0.90 on 500 titles"]
    )
    expect(page.locator("li.few")).to_have_count(1)
    expect(page.locator(".meaning")).to_contain_text("Of the labelled titles")


def test_a_damaged_database_is_named_and_the_others_work(page, site, out):
    (out / "arwiki.sqlite").write_text("damaged" * 100)
    page.goto(f"{site}/#search?title=Climate")
    expect(page.get_by_role("alert")).to_contain_text("arwiki.sqlite is damaged")
    expect(page.locator(".results summary")).to_have_count(5)


def test_a_review_keeps_only_what_was_meant_last(page, site):
    page.goto(f"{site}/#review?source=en&target=fr&threshold=1")
    heading = page.locator(".card h2")
    first = heading.inner_text()
    for key in ("t", *"half typed", "Escape", "s", "u"):
        page.keyboard.press(key)
    expect(heading).to_have_text(first)
    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    page.keyboard.type("tNeuf")
    other_tab.get_by_role("button", name="No counterpart").click()
    page.keyboard.press("Enter")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download corrections").click()
    [row] = download.value.path().read_text().splitlines()[1:]
    assert row.startswith(f"enwiki\tfrwiki\t{first}\tNeuf\tright\tpair\t20")


def test_three_reviewed_titles_reach_this_months_export_and_anothers(
    page, site, out, context, project
):
    query(out / "enwiki.sqlite", "UPDATE _rows SET probability = probability / 2")
    before = alignments(out)
    page.goto(f"{site}/#review?source=en&target=fr")
    expect(status(page)).to_contain_text("0.0% of section uses")
    titles, offered, heading = [], [], page.locator(".card h2")
    for keys in (["r"], ["w", "Escape", "s"], ["t", *"=Neuf", "Enter"]):
        titles.append(heading.inner_text())
        offered.append(page.locator(".card li bdi").first.inner_text())
        for key in keys:
            page.keyboard.press(key)
        expect(heading).not_to_have_text(titles[-1])
    page.keyboard.press("n")
    page.keyboard.press("u")
    page.reload()
    expect(page.get_by_text("3 titles reviewed")).to_be_visible()
    expect(status(page)).to_have_text(re.compile(r"0\.0% by the export, and [12]\d\.\d% by you"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Download corrections").click()
    download.value.save_as(project / "corrections.tsv")
    assert alignments(out) == before
    right, wrong, _ = offered
    for month in ("2026-10", "2026-11"):
        run(
            context(corrections=project / "corrections.tsv", snapshot=month, out=project / month),
            "en",
            "fr",
        )
        first, second, third = (
            Alignments(project / month).lookup(title, "en", "fr") for title in titles
        )
        assert [(a.target, a.probability) for a in (first[0], third[0])] == [
            (right, 1),
            ("=Neuf", 1),
        ]
        assert wrong not in [answer.target for answer in second]
    shutil.copy(project / month / "enwiki.sqlite", out / "next")
    (out / "next").replace(out / "enwiki.sqlite")
    page.goto(f"{site}/#search?{urlencode({'title': titles[2]})}")
    expect(page.locator(".results summary").first).to_contain_text("=Neufcorrected")
    assert "=Neuf  (corrected)" in invoke("lookup", titles[2], "--from", "en", "--out", out).stdout


def downloaded(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download corrections").click()
    return [line.split("\t")[2:5] for line in download.value.path().read_text().splitlines()[1:]]


@pytest.fixture
def card(page, site):
    page.goto(f"{site}/#review?source=en&target=fr&threshold=1")
    expect(page.locator(".card")).to_be_focused()
    return page.locator(".card h2")


def test_the_title_typed_after_a_wrong_answer_is_for_the_same_section(page, card):
    first, answer = card.inner_text(), page.locator(".card li bdi").first.inner_text()
    page.keyboard.press("w")
    expect(page.locator("#review .recorded")).to_contain_text(f"“{first}” is not “{answer}”")
    expect(card).to_have_text(first)
    page.keyboard.type("sources nouvelles\n")
    expect(page.locator("#review .recorded")).to_have_text(
        f"Recorded: “{first}” is “sources nouvelles”."
    )
    expect(card).not_to_have_text(first)
    assert downloaded(page) == [[first, answer, "wrong"], [first, "sources nouvelles", "right"]]


def test_typing_into_the_list_of_languages_judges_nothing(page, card):
    page.get_by_label("Answers in").select_option("eswiki")
    expect(page.locator(".card")).to_contain_text("in Spanish")
    page.get_by_label("Answers in").focus()
    page.keyboard.type("French", delay=150)
    expect(page.locator(".card")).to_contain_text("in French")
    expect(page.get_by_text("0 titles reviewed")).to_be_visible()


def test_a_double_click_judges_one_title(page, card):
    first = card.inner_text()
    page.locator(".card li button").first.dblclick()
    assert [row[0] for row in downloaded(page)] == [first]


def test_a_title_without_a_visible_character_is_not_recorded(page, card):
    first = card.inner_text()
    for typed in ("\u200b", "\u200d \u2060", "Neuf\u200b"):
        expect(card).to_have_text(first)
        page.get_by_role("textbox", name="Another title").fill(typed)
        page.keyboard.press("Enter")
    assert downloaded(page) == [[first, "Neuf", "right"]]


@pytest.mark.parametrize(
    ("address", "route"),
    [
        ("search?title=Climate&source=en", "page_titles"),
        ("search?title=Climate&source=en", "no_counterpart"),
        ("search?title=Climate&source=en", "lookup"),
        ("topics?title=Climate&source=en", "topics"),
        ("review?target=fr&languages=en", "examples"),
    ],
)
def test_a_failure_is_never_shown_as_an_empty_result(page, site, address, route):
    for status in (404, 200):
        answer = {"status": status, "body": "<h1>A proxy's page</h1>"}
        page.route(f"**/api/{route}?*", lambda asked, _, answer=answer: asked.fulfill(**answer))
        page.goto("about:blank")
        page.goto(f"{site}/#{address}")
        expect(page.locator("main")).to_contain_text("The server failed to answer")
        expect(page.locator("main")).not_to_contain_text("No answer")


def test_a_refused_request_says_what_to_change(page, site):
    page.goto(f"{site}/#search?source=en&title={'a' * 600}")
    expect(page.get_by_role("status")).to_have_text(
        "Check the title: it should have at most 500 characters."
    )


def test_doubt_and_the_page_title_stand_on_the_row_and_no_runner_up_passes_for_a_synonym(
    page, site, out
):
    folder_of(out, ("en", "fr", "Qwxz", "Typen", 0.5), ("en", "fr", "Qwxz", "Sorten", 0.2))
    query(out / "enwiki.sqlite", "UPDATE _rows SET doubts = 4 WHERE rank = 1")
    query(out / "enwiki.sqlite", "INSERT INTO page_titles VALUES ('Qwxz', 'frwiki', 'Espèce', 1)")
    page.goto(f"{site}/#search?title=Qwxz&source=en")
    row = page.locator(".results summary")
    expect(row).to_contain_text("Doubted: as titles of pages, the two name different subjects")
    expect(row).to_contain_text("Its page on the subject is called Espèce")
    expect(row).not_to_contain_text("Sorten")
