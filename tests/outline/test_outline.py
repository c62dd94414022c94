"""Recommended sections, on the invented sample."""

import json

import mwparserfromhell
import pytest
from support import invoke, query, run

from secalign import Alignments, Outline, OutlineSection, SecalignError
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.outline.printing import as_wikitext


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
    code = mwparserfromhell.parse(as_wikitext(Outline("Q1", "frwiki", "A", 1, tuple(sections))))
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
