import csv
import io
import json
import shutil
from contextlib import suppress

import mwparserfromhell
import pytest
from support import invoke, run

from secalign.convert.gap_tables import FORMATS
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.stages.gaps import shortlist

PROSE = "Words that say nothing. " * 100
ARTICLES = {
    "en": [
        (
            "=Town|",
            f"==Climate==\n{PROSE}\n==''Economy''==\n{PROSE}\n==History==\n{PROSE}"
            "\n==Transport==\nShort."
            "\n==See also==\n"
            + "* [[Topic 1]], which tells more\n" * 100
            + "==References==\n"
            + "{{cite book|title=A}}\n" * 100,
        ),
        ("Village", f"==Geography==\n{PROSE[:900]}"),
        ("Moved", f"==Geography==\n{PROSE}"),
    ],
    "fr": [
        ("Ville", f"==Géographie==\n===Histoire===\n{PROSE}"),
        ("Hameau", "Un lieu."),
        ("Vide", ""),
    ],
    "es": [("Ciudad", "==Economía==\n" + "La ciudad vive de la pesca. " * 25)],
}


@pytest.fixture
def ask(context, project):
    for language, articles in ARTICLES.items():
        own = [SamplePage(title, text, 5000 + n) for n, (title, text) in enumerate(articles)]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + own
        )
    run(context(), "en,es,fr")
    places = ["--workdir", project / "work", "--out", project / "out"]
    return lambda *more: invoke("gaps", "--from", "en", "--to", "fr", *places, *more)


def test_missing_prose_is_listed_best_first_in_each_format(ask, project, monkeypatch):
    found = [
        gap
        for gap in json.loads(ask("--json", "--limit", 5000).stdout)
        if gap["item"] >= "Q5000" and len(gap["item"]) == 5
    ]
    assert [(g["target_article"], g["section"], g["suggestion"], g["wikis"]) for g in found] == [
        ("Ville", "Economy", "Économie", 1),
        ("Ville", "Climate", "Climat", 0),
        ("Hameau", "Geography", "Géographie", 0),
    ]
    assert found[0]["prose"] == pytest.approx(len(PROSE), abs=2)
    [row] = csv.DictReader(io.StringIO(ask("--limit", 1, "--save").stdout), delimiter="\t")
    assert (row["article"], row["section"]) == ("'=Town|", "Economy")
    assert (project / "out/gaps/enwiki-frwiki.json").exists()
    [table] = mwparserfromhell.parse(ask("--limit", 1, "--format", "wikitable").stdout).nodes[:1]
    cells = table.contents.filter_tags(matches=lambda tag: tag.tag == "td")
    assert [cell.contents.strip_code().strip() for cell in cells][:3] == [
        "Ville",
        "Economy",
        "Économie",
    ]
    assert len(list(project.glob("work/artifacts/gaps/enwiki/frwiki/*"))) == 2  # one for each limit
    monkeypatch.setattr(shortlist, "COMPARED_ARTICLES", 1)
    assert {gap["article"] for gap in json.loads(ask("--json", "--limit", 9).stdout)} == {"=Town|"}
    assert "secalign extract --wikis enwiki" in ask("--snapshot", "2026-10").stderr


def test_all_sources_give_one_row_for_an_article_and_topic(ask, project, monkeypatch):
    def listed(*more):
        result = ask("--from", "all", "--json", "--articles", project / "list.txt", *more)
        return [(g["section"], g["sources"]) for g in json.loads(result.stdout)], result.stderr

    monkeypatch.setattr(shortlist, "COMPARED_ARTICLES", 0)  # a named article always is
    for line in (
        "Q5000",
        "ville",
        "* [[Ville|la ville]]",
        "https://fr.wikipedia.org/wiki/Ville#A",
        "7;Ville",
    ):
        (project / "list.txt").write_text(f"\ufeffTitle\n\n{line}\r\n")
        found, said = listed()
        assert found == [("Economy", ["enwiki", "eswiki"]), ("Climate", ["enwiki"])]
        assert "name no article: 1, like 'Title'" in said
    assert listed("--max-size", 1000)[0] == [("Economía", ["eswiki", "enwiki"])]
    (project / "list.txt").write_text("Nowhere")
    assert "names no article" in ask("--articles", project / "list.txt").stderr


def test_without_kept_text_the_outlines_are_compared(ask, project):
    shutil.rmtree(project / "work/artifacts/read")
    result = ask("--json", "--limit", 1)
    assert json.loads(result.stdout)[0]["section"] == "Economy"
    assert "secalign read --wikis enwiki,frwiki" in result.stderr


def test_a_run_lists_them_once_and_again_when_a_database_changes(context, project):
    assert run(context(gaps_from="en"), "en,fr", to=None)["gaps"] == ["gaps enwiki-frwiki"]
    (project / "out/gaps/enwiki-frwiki.json").unlink()
    assert run(context(gaps_from="en"), "en,fr", to=None) == {}
    assert (project / "out/gaps/enwiki-frwiki.json").exists()
    assert "gaps" in run(context(gaps_from="en", top=1), "en,fr", to=None)


def test_a_gap_has_its_rendered_heading_and_no_more_prose_than_text(ask):
    found = json.loads(ask("--json").stdout)
    assert {gap["section"]: gap["rendered_section"] for gap in found}["Economy"] == "<i>Economy</i>"
    assert all(0 < gap["prose"] <= gap["size"] for gap in found)


def test_tasks_are_short_sourced_and_distinct_first_and_ready_to_post(context, project):
    def text(words, cited=True):
        return "Some simple words. " * (words // 3) + "<ref>A</ref>" * cited

    english = {
        "Long": f"==History==\n{text(900)}",
        "Uncited": f"==History==\n{text(150, cited=False)}",
        "Nested": f"==Geography==\n{text(700)}\n===Climate===\n{text(120)}",
        "Many": "".join(f"=={t}==\n{text(210)}\n" for t in ("History", "Economy", "Transport")),
    }
    for language in ("en", "fr", "ru"):
        texts = {
            "en": english.get,
            "fr": lambda _: "Un lieu.",
            "ru": lambda _: f"==Климат==\n{text(300)}",
        }
        own = [SamplePage(name, texts[language](name), 5000 + n) for n, name in enumerate(english)]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + own
        )
    run(context(hubs="en"), "en,fr,ru")
    line = "gaps", "--to", "fr", "--workdir", project / "work", "--out", project / "out"
    (project / "list.txt").write_text("\n".join(english))
    line += "--articles", project / "list.txt"
    found = json.loads(invoke(*line, "--json").stdout)
    assert [gap["article"] for gap in found] == ["Nested", "Many", "Many", "Long", "Uncited"]
    assert {gap["source_language"] for gap in found} == {"enwiki"}
    assert [found[0][name] for name in ("section", "parent", "level", "rendered_section")] == [
        *("Climate", "Geography", 3, "Geography")
    ]
    assert [found[0][name] for name in ("words", "minutes", "references", "wikis")] == [
        120,
        25,
        1,
        1,
    ]
    assert len(json.loads(invoke(*line, "--json", "--per-article", 3).stdout)) == 6
    posted = invoke(*line, "--format", "wikitable", "--headers", "a;b;c;d;e;f;g;Qui|").stdout
    assert "! a !! b" in posted and "!! Qui&#124;" in posted
    assert "ContentTranslation?from=en&to=fr&page=Nested&section=Geography&campaign=" in posted
    assert "takes 8" in invoke(*line, "--headers", "a,b").stderr


def test_a_list_is_saved_though_its_reader_has_had_enough(ask, project, monkeypatch):
    def hang_up(*_):
        raise BrokenPipeError

    monkeypatch.setitem(FORMATS, "tsv", hang_up)
    with suppress(BrokenPipeError):
        ask("--save")
    assert (project / "out/gaps/enwiki-frwiki.json").exists()
