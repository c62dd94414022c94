"""Recommended sections, on the invented sample."""

import json

import mwparserfromhell
import pytest
from support import invoke, query, run

from secalign import Alignments, Outline, OutlineSection, SecalignError
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.outline.printing import as_wikitext
from secalign.outline.recommending import appendices, recommended
from secalign.outline.target_titles import Title
from secalign.outline.votes import Subject, Vote


def article(titles):
    return "".join(f"=={title}==\nText.\n" for title in titles.split(","))


ARTICLES = {
    "en": ["History,Geography,Climate,Economy,Only once,See also,References"] * 2,
    "es": ["Historia,Geografía,Clima,Economía,Referencias"] * 2,
    "fr": [None, "Géographie,Économie,Références"],
}


@pytest.fixture
def folder(context, project):
    for language, outlines in ARTICLES.items():
        own = [
            SamplePage(f"Town {language}{n}", article(o), 5000 + n)
            for n, o in enumerate(outlines)
            if o
        ]
        write_dump(
            project / "dumps", f"{language}wiki", "2026-11", sample_pages(language, 64) + own
        )
    run(context(), "en,es,fr")
    # The sample has prose in every section, and so no appendix.
    sql = "UPDATE topics SET appendix = 1 WHERE id IN (SELECT topic FROM titles WHERE title = ?)"
    for title in ("See also", "References", "External links"):
        query(project / "out/topics/topics.sqlite", sql, title)
    return project / "out"


def test_a_new_article_gets_each_subject_once_in_order_and_then_the_wikis_appendices(folder):
    found = Alignments(folder).outline("Town en0", "fr", languages=["es", "en"])
    subjects = [one for one in found.sections if not one.appendix]
    assert (found.item, found.article, found.wikis) == ("Q5000", None, 2)
    assert [one.title for one in subjects] == ["Histoire", "Géographie", "Climat", "Économie"]
    assert found.sections[:4] == tuple(subjects)
    assert {"Liens externes", "Voir aussi"} <= {one.title for one in found.sections[4:]}
    assert {(one.state, one.wikis, one.level) for one in subjects} == {("missing", 2, 2)}
    assert [place.url for place in subjects[3].read_in] == [
        "https://es.wikipedia.org/wiki/Town_es0#Econom%C3%ADa",
        "https://en.wikipedia.org/wiki/Town_en0#Economy",
    ]
    two = Alignments(folder).outline("Q5000", "fr", limit=2).sections
    assert sorted(one.rank for one in two if not one.appendix) == [1, 2]


def test_an_article_that_exists_keeps_its_sections_and_says_where_new_ones_go(folder):
    line = "outline", "Town fr1", "--to", "fr", "--out", folder
    found = json.loads(invoke(*line, "--json").stdout)
    assert [(s["title"], s["state"], s["after"]) for s in found["sections"][:4]] == [
        ("Histoire", "missing", None),
        ("Géographie", "present", "Histoire"),
        ("Climat", "missing", "Géographie"),
        ("Économie", "present", "Climat"),
    ]
    skeleton = mwparserfromhell.parse(invoke(*line, "--format", "wikitext").stdout)
    new = [one["title"] for one in found["sections"] if one["state"] != "present"]
    assert [heading.title.strip() for heading in skeleton.filter_headings()] == new
    assert "+ Climat  (2 of 2 wikis; en: Climate)" in invoke(*line).stdout


def test_a_title_stays_text_in_a_skeleton():
    titles = ["={{A}} [[b]] <i>c</i> ''d'' ~~~~ &amp; =", "a --> b"]
    sections = [
        OutlineSection(title, 2, state, 1, 1, False, None, None, ())
        for title, state in zip(titles, ("missing", "present"), strict=True)
    ]
    code = mwparserfromhell.parse(as_wikitext(Outline("Q1", "frwiki", "A", 1, tuple(sections), ())))
    [heading] = code.filter_headings()
    assert (heading.level, code.strip_code().strip()) == (2, titles[0])


@pytest.mark.parametrize(
    ("asked", "told"),
    [
        (("Nowhere", "fr"), "has no article 'Nowhere'"),
        (("Town es0", "fr", "en"), "enwiki has no article 'Town es0'"),
        (("Q77777", "fr"), "No wiki of this folder"),
        (("Town en0", "de"), "dewiki"),
    ],
)
def test_what_is_unknown_is_named(folder, asked, told):
    with pytest.raises(SecalignError, match=told):
        Alignments(folder).outline(*asked)


@pytest.mark.parametrize("is_part", [True, False])
def test_an_appendix_without_a_main_topic_is_no_subject(folder, is_part):
    topics = folder / "topics/topics.sqlite"
    if is_part:
        sql = """INSERT INTO _further SELECT topic, wiki, title, folded, 'part', 1 FROM titles
                 WHERE title = 'Voir aussi'"""
        query(topics, sql)
    query(topics, "DELETE FROM titles WHERE title = 'Voir aussi'")
    sections = Alignments(folder).outline("Town en0", "fr").sections
    subjects = [one.title for one in sections if not one.appendix]
    assert subjects == ["Histoire", "Géographie", "Climat", "Économie"]
    assert ("Voir aussi" in [one.title for one in sections]) == is_part


def test_a_common_subject_without_a_sure_title_is_named_in_the_readers_language(folder):
    sql = "DELETE FROM _rows WHERE target IN (SELECT id FROM _targets WHERE title = 'Climat')"
    for wiki in ("enwiki", "eswiki"):
        query(folder / f"{wiki}.sqlite", sql)
    query(folder / "topics/topics.sqlite", "DELETE FROM names WHERE title = 'Climat'")
    found = Alignments(folder).outline("Town en0", "fr", languages=["es"])
    assert "Climat" not in [one.title for one in found.sections]
    assert [(place.wiki, place.heading) for place in found.untitled] == [("eswiki", "Clima")]
    shown = invoke("outline", "Town en0", "--to", "fr", "--out", folder).stdout
    assert "no French title is sure (en: Climate)\n" in shown


def test_one_siblings_subheading_is_not_recommended_unasked():
    def subject(title, *votes):
        return Subject(Title(title), [Vote(wiki, 0, is_top, 0.9, 1) for wiki, is_top in votes])

    subjects = [
        subject("Lone", ("en", False)),
        subject("Top", ("en", True)),
        subject("Shared", ("en", False), ("es", False)),
    ]
    assert [one.title.text for one in recommended(subjects, 2, None)] == ["Top", "Shared"]


def test_two_spellings_of_an_appendix_stand_once():
    usual = [Title(text, 2, uses, uses, True) for text, uses in [("A", 9), ("Á", 8), ("B", 7)]]
    subjects = [
        Subject(title, [Vote(wiki, at, True, 0.9, 1) for wiki in ("en", "es")])
        for title, at in zip(usual, (3, 3, 4), strict=True)
    ]
    assert [one.title.text for one in appendices(subjects, 2, usual)] == ["A", "B"]


@pytest.mark.parametrize("typed", ["TOWN EN0", " town_en0 ", "[[Town en0|a town]]", "q5000"])
def test_an_article_and_languages_are_taken_as_people_type_them(folder, typed):
    line = "outline", typed, "--to", "FR", "--read", "Spanish; EN", "--out", folder
    assert "Climat  (2 of 2 wikis; es: Clima; en: Climate)" in invoke(*line).stdout


def test_a_skeleton_keeps_the_doubt_about_a_section():
    section = OutlineSection("Sport", 2, "unsure", 1, 1, False, None, None, ())
    code = mwparserfromhell.parse(as_wikitext(Outline("Q1", "frwiki", "A", 1, (section,), ())))
    assert [heading.title.strip() for heading in code.filter_headings()] == ["Sport"]
    assert "may be there" in code.filter_comments()[0].contents
