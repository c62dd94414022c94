import csv
import io
import json

import mwparserfromhell
import pytest
from support import invoke, run

from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.stages.gaps import ranking

PROSE = "Words that say nothing. " * 100
ARTICLES = {
    "en": [
        (
            "=Town|",
            f"==Climate==\n{PROSE}\n==Economy==\n{PROSE}\n==History==\n{PROSE}\n==Transport==\nShort."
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
    "es": [("Ciudad", "==Economía==\nAlgo.")],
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
    monkeypatch.setattr(ranking, "COMPARED_ARTICLES", 1)
    assert {gap["article"] for gap in json.loads(ask("--json", "--limit", 9).stdout)} == {"=Town|"}
    assert "secalign extract --wikis enwiki" in ask("--snapshot", "2026-10").stderr


def test_a_run_lists_them_once_and_again_when_a_database_changes(context, project):
    assert run(context(gaps_from="en"), "en,fr")["gaps"] == ["gaps enwiki-frwiki"]
    (project / "out/gaps/enwiki-frwiki.json").unlink()
    assert run(context(gaps_from="en"), "en,fr") == {}
    assert (project / "out/gaps/enwiki-frwiki.json").exists()
    assert "gaps" in run(context(gaps_from="en", top=1), "en,fr")
