"""Which articles cover which topics, on invented wikis."""

import json
import re
from pathlib import Path

import duckdb
import pytest
from support import invoke, query, run

from secalign import Alignments
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.release.folder import TOPICS
from secalign.release.topic_file import MAIN, PART, SENSE, Sense, of_section

PROSE = "Words that say nothing at all. " * 20


def article(item, *headings):
    """A heading that starts with = is a subsection."""
    marks = ("===" if title.startswith("=") else "==" for title in headings)
    text = "".join(
        f"{m} {t.lstrip('=')} {m}\n{PROSE}\n" for m, t in zip(marks, headings, strict=True)
    )
    return SamplePage(f"State {item}", text, item)


@pytest.fixture
def states(context, project):
    nested = {
        "en": ("Geography", "=Climate"),
        "fr": ("Géographie", "=Climat"),
        "es": ("Geografía", "=Clima"),
    }
    special = {
        "en": [
            article(900, "Geography and climate", "Economy"),
            article(901, "Geography", "=Climate", "Economy"),
        ],
        "fr": [article(900, "Géographie", "Rubrique a"), article(901, "Climat")],
        "es": [article(900, "Clima"), article(901, "Economía")],
    }
    for code, titles in nested.items():
        own = [article(500 + n, *titles) for n in range(40)] + [
            article(600 + n, titles[0]) for n in range(30)
        ]
        write_dump(
            project / "dumps",
            f"{code}wiki",
            "2026-11",
            sample_pages(code, 64) + own + special[code],
        )
    run(context(match_from="en"), "en,es,fr", to=None)
    return project / "out"


def test_compounds_count_twice_and_unknown_is_not_absent(states):
    found = Alignments(states).coverage("Q900", "en", languages=["fr"])
    topics = {one.name: one for one in found.topics}
    assert topics["Géographie"].headings == {
        "enwiki": "Geography and climate",
        "frwiki": "Géographie",
    }
    assert topics["Climat"].headings == {"enwiki": "Geography and climate", "eswiki": "Clima"}
    assert (topics["Économie"].headings.keys(), topics["Économie"].unknown) == (
        {"enwiki"},
        ("frwiki",),
    )
    assert found.without_topic == {"frwiki": ["Rubrique a"]}
    shown = invoke("coverage", "State 900", "--from", "en", "--out", states).stdout
    assert re.search(r"^Economy +x +· +\?$", shown, re.M) and "\n› Climate" in shown


def test_a_subtopic_can_count_for_its_usual_parent(states):
    with Alignments(states) as folder:
        [climate], [geography] = (folder.topics(title, "en") for title in ("Climate", "Geography"))
        assert (climate.parent, geography.parent) == (geography.id, None)
        exact, top = (
            {
                one.id: one.headings.keys()
                for one in folder.coverage("Q901", "en", top_only=is_top).topics
            }
            for is_top in (False, True)
        )
    assert (exact[geography.id], top[geography.id]) == ({"enwiki"}, {"enwiki", "frwiki"})
    assert climate.id in exact.keys() - top


def test_the_manuals_query_compares_wikis(states, project, monkeypatch):
    monkeypatch.chdir(project)
    manual = (Path(__file__).parents[2] / "docs/topics.md").read_text()
    sql = re.search(r"```sql\n(.*?)```", manual, re.S)[1]
    rows = {wiki: rest for wiki, *rest in duckdb.sql(sql).fetchall()}
    assert rows.keys() == {"enwiki", "eswiki", "frwiki"}
    assert all(articles > 100 and 0.05 < share < 0.3 for articles, share, _ in rows.values())
    assert rows["frwiki"][2] > 0
    names = duckdb.sql(
        """SELECT topic_name, appendix FROM 'out/contents/frwiki.parquet'
           WHERE heading IN ('Climat', 'Rubrique a')"""
    )
    assert set(names.fetchall()) == {("Climate", False), (None, False)}


def test_where_a_section_stands_decides_between_a_list_of_books_and_the_art():
    books, art, part = Sense(1, MAIN, True), Sense(2, SENSE, False), Sense(3, PART, False)
    assert [of_section([books, art], closing) for closing in (True, False, None)] == [[1], [2], [1]]
    assert of_section([books, part], False) == [1, 3]


def test_a_typo_is_forgiven_and_a_merged_id_still_resolves(out):
    [climate] = Alignments(out).topics("Climtae", "en")
    query(
        out / TOPICS,
        "INSERT INTO changes VALUES ('', 'merged', 1, 2), ('', 'merged', 2, ?)",
        climate.id,
    )
    with Alignments(out)._results.topics() as topics:
        assert [one.names["enwiki"] for one in topics.described([1])] == ["Climate"]
    assert (
        json.loads(invoke("topics", "climate", "--json", "--out", out).stdout)[0]["id"]
        == climate.id
    )


@pytest.mark.parametrize(
    "against",
    [
        "INSERT INTO page_titles VALUES ('Climate', 'frwiki', 'Météorologie', 1)",
        "UPDATE _rows SET doubts = 1",
    ],
)
def test_a_topics_name_is_no_answer_against_the_pages_title_or_a_doubt(out, against):
    query(out / "enwiki.sqlite", "UPDATE _rows SET probability = 0.3")
    assert Alignments(out).lookup("Climate", "en", "fr")[0].topic
    query(out / "enwiki.sqlite", against)
    assert {
        (one.probability, one.topic) for one in Alignments(out).lookup("Climate", "en", "fr")
    } == {(0.3, None)}
