"""Topics, their review and the list of verdicts, in a real browser."""

import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from support import invoke, query, run

from secalign import Alignments
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import LANGUAGES, sample_pages
from secalign.release.folder import Folder
from secalign.release.gap_lists import Gap, GapList, save_gaps


def download(page, path):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download corrections").click()
    started.value.save_as(path)
    return [line.split("\t") for line in path.read_text().splitlines()[1:]]


def topic_of(out, title):
    return Alignments(out).topics(title, "en")[0].id


def test_a_named_topic_is_seen_from_other_languages_and_in_the_gaps(
    page, site, aligned, project, out
):
    texts = {"en": "==Climate==\n" + "Words that say nothing. " * 50, "ru": "Город.\n==История=="}
    for language, text in texts.items():
        pages = [*sample_pages(language, 64), SamplePage("Town", text, 5000)]
        write_dump(project / "dumps", f"{language}wiki", "2026-11", pages)
    run(aligned(), LANGUAGES)
    invoke(
        "gaps", "--from", "all", "--to", "ru", "--save", "--out", out, "--workdir", project / "work"
    )
    page.goto(f"{site}/#review?target=ru&languages=en,fr&topic={topic_of(out, 'Climate')}")
    expect(page.locator(".card h2")).to_have_text("Climate · Climat")
    expect(page.locator(".card .examples")).to_contain_text("As in Invented")
    expect(page.locator(".card")).to_be_focused()
    page.keyboard.type("tПогода\n")
    expect(page.locator(".card h2")).not_to_contain_text("Climate")
    approved = page.locator(".card li bdi").first.inner_text()
    page.keyboard.press("r")
    expect(page.get_by_role("status")).to_have_text(
        re.compile(r"0\.0% by the export, and \d+\.\d% by you")
    )
    assert [row[3:6] for row in download(page, project / "said.tsv")] == [
        ["Погода", "right", "topic"],
        [approved, "right", "topic"],
    ]
    run(aligned(corrections=project / "said.tsv"), LANGUAGES)
    for title, source in (("Clima", "es"), ("Climat", "fr")):
        page.goto(f"{site}/#search?title={title}&source={source}&languages=ru")
        expect(page.locator("#search summary")).to_contain_text("Погода")
        expect(page.locator("#search summary .corrected")).to_be_visible()
    page.goto(f"{site}/#gaps")
    expect(page.locator("#gaps li", has_text=re.compile("Town"))).to_contain_text(
        "add Погодаcorrected"
    )

    page.evaluate("localStorage.clear()")  # next month, in another browser
    page.goto(f"{site}/#review?target=ru&languages=en")
    expect(page.locator(".card li bdi").first).not_to_have_text(approved)
    page.goto(f"{site}/#verdicts")
    exported = page.locator("#verdicts li", has_text="exported")
    exported.filter(has_text=approved).get_by_role("button", name="Withdraw").click()
    exported.get_by_role("button", name="Change").click()
    page.keyboard.type("Климат края\n")
    download(page, project / "said.tsv")
    run(aligned(corrections=project / "said.tsv"), LANGUAGES)
    assert query(out / "topics/topics.sqlite", "SELECT target FROM corrections") == [
        ("Климат края",)
    ]


def test_a_wikis_own_title_is_moved_to_the_topic_that_it_means(page, site, aligned, project, out):
    page.goto(f"{site}/#review?mode=titles&target=fr&languages=en")
    expect(page.locator(".card")).to_contain_text("What does it mean?")
    title = page.locator(".card h2").inner_text()
    page.keyboard.type("tQwxz\n")
    expect(page.locator(".recorded:visible")).to_contain_text("no topic is called “Qwxz”")
    page.get_by_label("What it means, in English").fill("climate")
    page.keyboard.press("Enter")
    expect(page.locator(".card h2")).not_to_have_text(title)
    download(page, project / "said.tsv")
    run(aligned(corrections=project / "said.tsv"), LANGUAGES)
    assert Alignments(out).topics(title, "fr")[0].id == topic_of(out, "Climate")


def test_a_file_goes_on_in_another_browser_and_two_tabs_give_one_answer(page, site, tmp_path):
    page.goto(f"{site}/#review?target=fr&languages=en")
    first = page.locator(".card h2").inner_text()
    page.keyboard.type("tPremier")
    other = page.context.new_page()
    other.goto(page.url.replace("languages=en", "languages=es"))
    other.get_by_role("button", name="The first is right").click()
    page.keyboard.press("Enter")
    assert [row[2:4] for row in download(page, tmp_path / "said.tsv")] == [[first, "Premier"]]

    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator(".card h2")).to_have_text(first)
    (tmp_path / "bad.csv").write_text("no header")
    for name, said in {
        "bad.csv": "The file has no header",
        "said.tsv": "Loaded 1 verdict.",
    }.items():
        page.locator("#review input[type=file]").set_input_files(tmp_path / name)
        expect(page.locator(".recorded:visible")).to_contain_text(said)
    expect(page.locator(".card h2")).not_to_have_text(first)
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".recorded:visible")).to_contain_text("nothing to undo")
    assert len(download(page, tmp_path / "said.tsv")) == 1


def test_the_reports_sample_is_asked_and_its_page_is_served(page, site):
    page.goto(f"{site}/#review?mode=sample&target=fr")
    expect(page.locator(".card")).to_be_focused()
    page.keyboard.type("rw")
    expect(page.get_by_role("status")).to_contain_text(re.compile(r"^2 of \d+ answers are judged"))
    page.get_by_role("link", name="Report").click()
    expect(page.locator("tbody tr th a")).to_have_count(6)


def test_a_topic_in_all_wikis_and_an_articles_coverage(page, site, out):
    page.goto(f"{site}/#topics?source=en")
    page.get_by_role("link", name="Climate").click()
    expect(page.locator("#topics tr", has_text="Russian")).to_contain_text("Климат")
    article = next(one.title for one in sample_pages("en", 64) if one.text)
    page.get_by_role("textbox", name="Article").fill(article)
    page.keyboard.press("Enter")
    covered = Alignments(out).coverage(article, "en")
    expect(page.locator("#topics td a")).to_have_count(sum(len(t.headings) for t in covered.topics))


def test_gaps_filter_and_lead_to_the_editor_or_to_a_review(page, site, out, hostile):
    def gap(section, suggestion, size, sources, topic=None):
        facts = 0.9, False, size, size, 3, 4, 1.0, 1
        return Gap("R&D?", "Été", "Q1", section, suggestion, *facts, sources[0], sources, topic)

    gaps = [
        replace(gap("Early life", hostile, 900, ["enwiki"]), rendered_section="<i>Early</i> life"),
        gap("Clima", None, 5000, ["eswiki", "enwiki"], topic_of(out, "Climate")),
        gap("Q & A", None, 2000, ["simplewiki"]),
    ]
    save_gaps(Folder(out), GapList("all", "frwiki", {"enwiki": "2026-11"}, gaps))
    page.goto(f"{site}/#gaps")
    rows = page.locator("#gaps li")
    expect(rows.locator("strong")).to_have_text(hostile)
    expect(page.get_by_label("Into").locator("option")).to_have_text(["French (fr)"])
    translate = (
        "https://fr.wikipedia.org/wiki/Special:ContentTranslation?from={}&to=fr&page=R%26D%3F"
    )
    assert rows.locator(".editors a:first-child").evaluate_all("all => all.map(a => a.href)")[
        ::2
    ] == [
        translate.format("en") + "&section=%3Ci%3EEarly%3C%2Fi%3E+life&campaign=specialcx",
        translate.format("en-simple") + "&campaign=specialcx",
    ]
    expect(rows.get_by_role("link", name="Edit").first).to_have_attribute(
        "href", "https://fr.wikipedia.org/w/index.php?title=%C3%89t%C3%A9&action=edit"
    )
    page.get_by_label("At most").fill("250")
    expect(rows).to_have_count(2)
    page.locator("#gaps").get_by_label("Topic").select_option("Q & A")
    page.reload()
    expect(rows).to_contain_text(["Q & A"])
    page.goto(f"{site}/#gaps?source=es")
    rows.get_by_role("link", name="give it a title").click()
    expect(page.locator(".card h2")).to_have_text("Climate")


def test_compare_shows_subsections_and_keeps_an_edit(page, site):
    prose = "The old town grew quickly. " * 150
    page.goto(f"{site}/#compare?source=en&target=fr")
    page.get_by_label("Source wikitext").fill(
        source := f"==History==\n{prose}\n===Climate===\nCold."
    )
    page.get_by_label("Target wikitext").fill("==Histoire==\nLa vieille ville a grandi.")
    page.get_by_role("button", name="Join sections").click()
    expect(page.locator("li.joined").first).to_contain_text("Histoirethin")
    expect(page.locator("li.below")).to_contain_text("Climate")
    assert len(page.url) < 200
    page.get_by_label("Source wikitext").fill(f"{source}\n==Economy==")
    expect(page.get_by_text("The text has changed")).to_be_visible()
    page.get_by_role("link", name="Map").click()
    page.go_back()
    expect(page.get_by_label("Source wikitext")).to_have_value(f"{source}\n==Economy==")
    expect(page.locator("li.missing").last).to_contain_text("Économie")


@pytest.mark.parametrize(("state", "drawn"), [("lead", "in the lead"), ("unsure", "unsure")])
def test_the_lead_is_shown_and_both_texts_of_an_unsure_match(page, site, state, drawn):
    def as_if(route):
        found = route.fetch().json()
        found["sections"][0] |= {
            "state": state,
            "in_lead": True,
            "target_span": [0, 7],
            "target_size": 7,
        }
        route.fulfill(json=found)

    page.route("**/api/compare*", as_if)
    page.goto(
        f"{site}/#compare?target=fr&source_wikitext=é%0A==Qwxz==%0AOurs&target_wikitext=À%20eux."
    )
    expect(page.locator("#compare li")).to_contain_text(f"{drawn}The lead")
    expect(page.locator("#compare pre")).to_have_text(
        ["==Qwxz== Ours", "À eux."] * (state == "unsure")
    )


def test_look_up_says_what_it_lacks_and_what_it_made(page, site, out):
    english = out / "enwiki.sqlite"
    (out / "topics/topics.sqlite").unlink()
    rows = "FROM _wikis WHERE target_language IN ('eswiki', 'ruwiki')"
    query(english, f"DELETE FROM _rows WHERE wiki IN (SELECT id {rows})")
    query(english, "INSERT INTO corrections VALUES ('ruwiki', 'Climate', '', 'wrong', 1, 'pair')")
    page.goto(f"{site}/#search?title=%3D%3D%20Climate%20%3D%3D&source=en&languages=es,fr,ru")
    expect(page.locator(".unanswered")).to_contain_text(
        ["Russian (ru): a speaker says that it has no counterpart", "No answer in Spanish (es)."]
    )
    expect(page.get_by_text("Only titles that a wiki already uses")).to_be_visible()
    page.goto(f"{site}/#search?title=Climatolo&source=en")
    expect(page.get_by_role("status")).to_contain_text("not a known title of English (en)")
    page.route(
        "**/api/lookup*", lambda r: r.fulfill(json=[r.fetch().json()[0] | {"pattern": "1990"}])
    )
    page.get_by_role("status").get_by_role("link", name="Climate").click()
    expect(page.locator(".pattern")).to_contain_text("made from the answer to “1990”")


def test_the_address_decides_and_choices_carry_over(page, site):
    page.goto(f"{site}/#search?title=Climate")
    expect(page.locator("#search summary")).to_have_count(5)
    shared = page.url
    assert "languages=all" in shared
    page.evaluate("localStorage.setItem('secalign.languages', '[\"ruwiki\"]')")
    page.goto(shared.replace("/#", "/?again#"))
    expect(page.locator("#search summary")).to_have_count(5)
    page.goto(f"{site}/#review?source=es&target=ja&threshold=0.9")
    expect(page.locator(".card")).to_be_visible()
    page.goto(f"{site}/?later#compare")
    expect(page).to_have_url(re.compile("source=eswiki&target=jawiki"))
    page.route("**/api/review?*", lambda request: None)  # never answers
    page.goto(f"{site}/?later#review?mode=pair")
    expect(page).to_have_url(re.compile(r"target=jawiki&threshold=0\.9"))
    expect(page.locator("main")).to_have_attribute("aria-busy", "true")


def test_the_map_lists_every_pair_both_ways(page, site, out):
    query(
        out / "ruwiki.sqlite", "UPDATE targets SET coverage = 0.11 WHERE target_language = 'jawiki'"
    )
    page.goto(f"{site}/#map?order=weakest")
    expect(page.locator("#map li")).to_have_count(30)
    expect(page.locator("#map li").first).to_contain_text(
        "Russian (ru) → Japanese (ja)0.11 on only"
    )
    expect(page.locator(".legend b").first).to_have_text("0.11")
    page.get_by_label("Only these wikis").fill("french Klingon")
    expect(page.locator("#map li")).to_have_count(10)
    expect(page.get_by_role("status")).to_contain_text("No wiki here is called “Klingon”")


def test_the_grid_folds_subtopics_names_rows_as_read_and_keeps_what_was_typed(page, site, out):
    article = next(
        one
        for one in sample_pages("en", 64)
        if "== Climate ==" in one.text and "== History ==" in one.text
    )
    sql = "UPDATE topics SET parent = ? WHERE id = ?"
    query(out / "topics/topics.sqlite", sql, topic_of(out, "History"), topic_of(out, "Climate"))
    query(out / "topics/topics.sqlite", "DELETE FROM titles WHERE title = 'History'")
    page.goto(f"{site}/#topics?source=en&languages=fr")
    page.get_by_role("textbox", name="Section title").fill("Climtae")
    page.get_by_role("textbox", name="Article").fill(article.title)
    page.keyboard.press("Enter")
    expect(page.locator(".without-topic")).to_contain_text("History")
    expect(page.get_by_role("link", name="Histoire", exact=True).first).to_be_visible()
    expect(page.locator(".subtopic")).to_be_hidden()
    page.get_by_role("button", name="1 subtopic").click()
    expect(page.locator(".subtopic th")).to_have_text("Climat")
    page.get_by_role("button", name="Show its topic").click()
    expect(page.get_by_role("status")).to_contain_text("The nearest is Climat")
    expect(page.get_by_role("textbox", name="Article")).to_have_value(article.title)


def test_an_articles_name_leads_to_a_copied_skeleton(page, site, out):
    article = next(one for one in sample_pages("en", 64) if "== Climate ==" in one.text)
    query(
        out / "topics/outlines/frwiki.sqlite", "DELETE FROM _articles WHERE item = ?", article.item
    )
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(site)
    page.get_by_role("link", name="Outline").click()
    page.get_by_role("textbox", name="Article").fill(article.title)
    page.get_by_label("To write in").select_option("frwiki")
    expect(page.get_by_role("status")).to_contain_text("French (fr) has no article")
    expect(page.locator("#outline li", has_text="Climat").get_by_role("link")).to_have_text(
        "English: Climate"
    )
    page.get_by_role("button", name="Copy the skeleton").click()
    expect(page.locator(".skeleton")).to_contain_text("Copied.")
    assert "== Climat ==\n" in page.evaluate("navigator.clipboard.readText()")
