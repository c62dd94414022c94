"""What sections hold, and the title that a wiki usually gives a job, on invented wikis."""

import random

import pytest
from support import invoke, query, run

from secalign import Alignments
from secalign.demo.dumps import SamplePage, write_dump
from secalign.demo.sample import sample_pages
from secalign.methods.hub.language import Language, foreignness, own_language, words_of
from secalign.wikitext.holdings import Holds, holds

FOOTNOTES, RELATED = "<references />", "* [[Topic 1]]\n* [[Topic 2]]"
OUTSIDE = "* [https://a.example A site]\n* [https://b.example Another]"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("", Holds.NOTHING),
        (FOOTNOTES, Holds.FOOTNOTES),
        ("{{Commons}}", Holds.TEMPLATES),
        (RELATED, Holds.RELATED_PAGES),
        (OUTSIDE, Holds.OUTSIDE_LINKS),
        ("* Doe, A Book (1990). ISBN 0-00-000000-2", Holds.WORKS),
        ("* [[1204]] – [[A]], a king\n* [[1388]] – [[B]], a queen", Holds.LIST),
        ("<gallery>\nA.jpg\nB.jpg\nC.jpg\n</gallery>", Holds.GALLERY),
    ],
)
def test_markup_tells_what_a_section_holds(text, kind):
    assert holds(f"== T ==\n{text}\n".encode(), 0) == kind


def pages(first_item, *kinds):
    """Each kind is a number of articles, and their sections."""
    texts = (
        "A lead.<ref>A</ref>\n" + "".join(f"== {t} ==\n{body}\n" for t, body in sections.items())
        for count, sections in kinds
        for _ in range(count)
    )
    return [SamplePage(f"Page {n}", text, first_item + n) for n, text in enumerate(texts)]


@pytest.fixture
def answer(context, project):
    def into_italian(*kinds):
        english = {"See also": RELATED, "References": FOOTNOTES, "External links": OUTSIDE}
        own = pages(5000, (150, english))
        write_dump(project / "dumps", "enwiki", "2026-11", sample_pages("en", 64) + own)
        write_dump(project / "dumps", "itwiki", "2026-11", pages(9000, *kinds))
        run(context(hubs="en"), "en,it", to=None)
        return lambda title: Alignments(project / "out").lookup(title, "en", "it")

    return into_italian


def test_the_usual_title_comes_before_a_literal_one_that_is_seldom_used(answer):
    found = answer((200, {"Note": FOOTNOTES}), (3, {"Riferimenti": FOOTNOTES}))("References")
    assert [one.target for one in found[:2]] == ["Note", "Riferimenti"]
    assert found[0].probability > 0.6 and not found[0].doubts


def test_jobs_are_found_without_a_sibling_or_a_script_that_the_encoder_knows(answer, project):
    titles = {"𐐨𐐩𐐪": RELATED, "𐐫𐐬𐐭𐐮": FOOTNOTES, "𐐯𐐰𐐱𐐲𐐳": OUTSIDE}
    lookup = answer((100, titles), (100, {"𐐴𐐵": "Words that say nothing. " * 9}))
    asked = "See also", "References", "External links"
    assert [lookup(title)[0].target for title in asked] == list(titles)
    assert not [one for one in lookup("Climate") if one.probability > 0.6]


def test_an_untranslated_title_is_never_confident_or_exported(context, project):
    own = [p._replace(text=p.text.replace("Климат", "Climate")) for p in sample_pages("ru", 64)]
    write_dump(project / "dumps", "ruwiki", "2026-11", own)
    run(context(hubs="en,fr"), "en,fr,ru", to=None)
    first = Alignments(project / "out").lookup("Climate", "en", "ru")[0]
    assert (first.target, first.probability) == ("Climate", 0.5)
    assert first.doubts[-1] == "this title seems to have been left untranslated"
    invoke("export", "--format", "cxserver", "--out", project / "out", "--to", project / "cx.db")
    sql = "SELECT target_title FROM titles WHERE target_language = 'ru'"
    assert ("История",) in (exported := query(project / "cx.db", sql))
    assert ("Climate",) not in exported


def passages(words, count, seed=0):
    draw = random.Random(seed)
    return [draw.choices(words_of(words), k=20) for _ in range(count)]


ENGLISH, OTHER = "the history of grammar is long and old", "akuko asusu nke ndi na onye bu ihe"


def test_prose_that_was_left_in_a_hubs_language_doesnt_make_its_words_the_wikis_own():
    hub = Language(passages(ENGLISH, 200))
    own = own_language(passages(OTHER, 60) + passages(ENGLISH, 40, 1), [hub])
    english, native = foreignness(["History", "Akuko"], own, [hub])
    assert english > 0.45 > native == 0


def test_a_wiki_in_a_hubs_language_has_no_foreign_words():
    assert own_language(passages(ENGLISH, 100, 1), [Language(passages(ENGLISH, 200))]) is None


def test_a_list_in_the_place_of_footnotes_is_no_confident_answer(context, project):
    for wiki, last in {
        "enwiki": {"References": FOOTNOTES},
        "frwiki": {"Héraldique": "* a\n* b"},
    }.items():
        own = [
            p
            for p in sample_pages(wiki[:2], 64)
            if "== Réf" not in p.text and "== Notes" not in p.text
        ]
        write_dump(
            project / "dumps",
            wiki,
            "2026-11",
            own + pages(5000, (60, {"See also": RELATED} | last)),
        )
    run(context(hubs="en", floor=0), "en,fr")
    found = {
        one.target: one for one in Alignments(project / "out").lookup("References", "en", "fr")
    }
    assert found["Héraldique"].probability <= 0.5
