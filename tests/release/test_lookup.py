import csv
import io
import json
import os
import unicodedata

import pytest
from folders import folder_of
from support import command, invoke, query, run

from secalign import Alignments, SecalignError
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.release import title_search


def best(alignments, title, source="en", target="fr"):
    return [(found.source, found.target) for found in alignments.lookup(title, source, target)[:1]]


@pytest.fixture(params=[10_000, 0], ids=["scanned", "walked"])
def alignments(request, out, monkeypatch):
    monkeypatch.setattr(title_search, "_SCANNED", request.param)
    with Alignments(out) as opened:
        yield opened


@pytest.mark.parametrize(
    "typed",
    ["Geography", " GEOGRAPHY: ", "Geogrpahy", "eography", "Xeography", "Ggeography", "Geograph"],
)
def test_case_spacing_and_typos_are_forgiven(alignments, typed):
    assert best(alignments, typed) == [("Geography", "Géographie")]


def test_unicode_form_is_forgiven(alignments):
    assert best(alignments, unicodedata.normalize("NFD", "Économie"), "fr", "ru") == [
        ("Économie", "Экономика")
    ]


@pytest.mark.parametrize("typed", ["Cart", "Geography2", "Gardening", "", "%", "\ud800"])
def test_other_words_and_numbers_are_not_typos(alignments, typed):
    assert best(alignments, typed) == []


def test_every_spelling_is_a_source_and_the_commonest_is_the_target(alignments):
    assert best(alignments, "External Links") == [("External Links", "Liens externes")]
    offered = [found.target for found in alignments.lookup("Liens externes", "fr", "en")]
    assert offered[0] == "External links"
    assert "External Links" not in offered


def test_the_command_says_what_it_matched_or_what_is_near(out):
    options = ["--from", "en", "--to", "es", "--out", out]
    assert "Matched 'Early life'" in invoke("lookup", "early life", *options).stderr
    said = "'Deception' is not a known title of enwiki. Matched 'Reception' instead"
    assert said in invoke("lookup", "Deception", *options).stderr
    unknown = invoke("lookup", "Early years", *options, "--json")
    assert json.loads(unknown.stdout) == []
    assert "Nearest titles: 'Later years', 'Early life'" in unknown.stderr
    assert (
        "Nearest that it has: eswiki"
        in invoke("lookup", "A", "--from", "en", "--to", "ess", "--out", out).stderr
    )
    assert (
        "nothing for frrwiki. Nearest that it has: frwiki"
        in invoke("lookup", "A", "--from", "frr", "--to", "en", "--out", out).stderr
    )
    assert "at most 500" in invoke("lookup", "A" * 501, *options).stderr


def test_a_file_of_titles(out, tmp_path):
    (tmp_path / "titles.txt").write_bytes("\ufeffclimate\r\n\r\n=1+1\r\n".encode())
    printed = invoke(
        "lookup", "--file", tmp_path / "titles.txt", "--from", "en", "--to", "es", "--out", out
    )
    rows = list(csv.reader(io.StringIO(printed.stdout), delimiter="\t"))
    assert rows[1][:3] == ["climate", "Climate", "Clima"]
    assert rows[-1] == ["'=1+1", "", "", "", "", ""]


def test_lines_as_a_spreadsheet_quotes_them(tmp_path):
    answers = {'Life, "death"': "Clima", '"Bloody Sunday"': "Economía", "Bloody Sunday": "Historia"}
    rows = (("en", "es", *pair, 0.9) for pair in (*answers.items(), ("Cast", "Reparto")))
    out = folder_of(tmp_path / "out", *rows)
    line = [
        "lookup",
        "--file",
        tmp_path / "titles",
        "--from",
        "en",
        "--to",
        "es",
        "--out",
        out,
        "--json",
    ]
    (tmp_path / "titles").write_text('"Life, ""death"""\n"Bloody Sunday"\n"Cast"\n')
    found = [entry["alignments"][0] for entry in json.loads(invoke(*line).stdout)]
    assert [(a["target"], a["guessed"]) for a in found] == [
        (t, False) for t in ("Clima", "Economía", "Reparto")
    ]
    (tmp_path / "titles").write_text("Cast\n\n" + "long " * 200)
    assert "titles, line 3:" in invoke(*line).stderr


def test_without_a_target_every_wiki_answers(out):
    found = json.loads(invoke("lookup", "Climate", "--from", "en", "--out", out, "--json").stdout)
    expected = Alignments(out).lookup("Climate", "en")
    assert [(a["target_language"], a["target"]) for a in found] == [
        (a.target_language, a.target) for a in expected
    ]
    assert "eswiki    1  0.9" in invoke("lookup", "Climate", "--from", "en", "--out", out).stdout


def test_output_is_utf8_in_any_locale(out):
    arguments = ["lookup", "--file", "-", "--from", "en", "--to", "fr", "--out", out]
    printed = command(*arguments, input="Economy", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert "Économie" in printed.stdout


@pytest.mark.parametrize("columns", ["source, target", "source_title, target_title"])
@pytest.mark.parametrize("last", ["rank", "unrelated"])
def test_databases_in_the_form_of_2022(tmp_path, columns, last):
    path = tmp_path / "section_alignment_subset.db"
    query(
        path,
        f"CREATE TABLE titles({columns}, source_language, target_language, probability, {last})",
    )
    for row in [
        ("early life", "juventud", "enwiki", "eswiki", 0.5, 2),
        ("early life", "primeros años", "enwiki", "eswiki", 0.9, 1),
        ("early life", "other", "simplewiki", "eswiki", 0.99, 1),
    ]:
        query(path, "INSERT INTO titles VALUES (?, ?, ?, ?, ?, ?)", *row)
    for place in (path, tmp_path):
        with Alignments(place) as old:
            assert old.sources() == ["enwiki", "simplewiki"]
            assert [(a.target, a.rank) for a in old.lookup("Early lif", "en", "es")] == [
                ("primeros años", 1),
                ("juventud", 2),
            ]
            with pytest.raises(SecalignError, match="holds no evidence"):
                old.explain("early life", "en", "es")


def test_a_newer_or_damaged_database_is_refused(tmp_path):
    out = folder_of(tmp_path, ("en", "es", "A", "B", 0.9))
    query(out / "enwiki.sqlite", "PRAGMA user_version = 99")
    (out / "frwiki.sqlite").write_text("not a database at all")
    for wiki, cause in {"en": "newer secalign", "fr": "damaged"}.items():
        with pytest.raises(SecalignError, match=f"{wiki}wiki.sqlite.*{cause}"):
            Alignments(out).lookup("A", wiki, "es")


def test_the_evidence_agrees_with_the_articles(alignments, sample):
    english, french = ({p.item: p for p in sample_pages(language, 64)} for language in ("en", "fr"))
    together = [
        p
        for item, p in english.items()
        if "= Climate =" in p.text and item in french and "= Climat =" in french[item].text
    ]
    first = alignments.explain("Climate", "en", "fr")[0]
    weakest = "SELECT source, target_language FROM alignments ORDER BY probability LIMIT 1"
    [(title, wiki)] = query(sample / "out/enwiki.sqlite", weakest)
    last = alignments.explain(title, "en", wiki)[-1]
    assert first.co_occurrences == len(together) > 2
    assert [example.title for example in first.examples] == [together[0].title, together[-1].title]
    assert first.similarity > 0.8 > last.similarity
    assert first.link_overlap > 0.3 > last.link_overlap
    assert sum(first.drivers.values()) > sum(last.drivers.values()) + 3


@pytest.mark.parametrize("has_words", [True, False], ids=["format 3", "earlier"])
def test_a_word_that_the_wiki_uses_or_a_numeral_is_no_typo(tmp_path, has_words):
    titles = "Lowns", "第一次内戦", "World War II", "Twin towns"
    out = folder_of(tmp_path, *(("en", "fr", title, "Un", 0.9) for title in titles))
    if not has_words:
        query(out / "enwiki.sqlite", "DROP TABLE _words")
    with Alignments(out) as found:
        for typed in ("Towns", "第二次内戦", "第一次海戦", "World War III", "world war i"):
            assert best(found, typed) == [], typed
        assert [best(found, typed)[0][0] for typed in ("Lownz", "Wordl War II")] == [
            "Lowns",
            "World War II",
        ]


def test_the_words_of_a_heading_that_takes_no_part_count_too(context, project):
    pages = [*sample_pages("en", 64), SamplePage("Park", "==History==\n===Statues===", 900)]
    write_dump(project / "dumps", "enwiki", "2026-11", pages)
    run(context(), "en", "fr")
    with Alignments(project / "out") as found:
        assert (best(found, "Statues"), best(found, "Statuus")[0][0]) == ([], "Status")


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        (["WK 2001"], []),
        (["WK 2001", "Saison 2002"], []),
        (["WK 2001", "Saison 2002", "Saison 2003"], ["Saison 2019"]),
        (["2001", "2002", "2003"], []),
    ],
)
def test_a_pattern_needs_agreement_among_known_titles(tmp_path, answers, expected):
    rows = (("en", "fr", f"{year} season", text, 0.9) for year, text in enumerate(answers, 2001))
    out = folder_of(tmp_path, *rows)
    with Alignments(out) as found:
        assert [one.target for one in found.lookup("2019 season", "en", "fr")] == expected


def test_a_title_in_quotation_marks_gets_its_own_answers_and_not_its_topics(out):
    with Alignments(out) as alignments:
        plain = alignments.lookup("Early life", "en", "es")
        assert plain and alignments.lookup('"Early life"', "en", "es") == plain
