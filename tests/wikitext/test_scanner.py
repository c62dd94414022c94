import json

import pytest

from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.scanner import Scanner


def scan(wikitext, wiki="enwiki"):
    scanner = Scanner(bundled_site(wiki))
    return [
        (s.title, scanner.linked_titles(s))
        for s in scanner.sections(wikitext.encode())
        if s.level == 2
    ]


def titles(wikitext, wiki="enwiki"):
    return [title for title, _ in scan(wikitext, wiki)]


def test_mediawikis_own_heading_tests(shared):
    lines = (shared / "formats/mediawiki-headings.jsonl").read_text().splitlines()
    cases = list(map(json.loads, lines))
    assert len(cases) == 35
    assert [titles(case["wikitext"]) for case in cases] == [case["titles"] for case in cases]


@pytest.mark.parametrize(
    ("wikitext", "expected"),
    [
        ("===A==\n==B===\n==C=\n==D=E==", ["=A", "B=", "D=E"]),
        ("==A== \t\r\n ==B==\n==C== x", ["A"]),
        ("<!-- x -->==A==\n<!--\n==B==\n-->\n==C==<!-- y", ["A", "C"]),
        ("==A==\n<!-- open\n==B==", ["A"]),
        ("<nowiki>\n==A==\n</nowiki>\n<PRE x=1>\n==B==\n</pre >\n==C==", ["C"]),
        ("<ref name=a>\n==A==\n</ref>\n<gallery>\n==B==\n</gallery>\n==C==", ["C"]),
        ("<ref name=a/>\n==A==\n<ref>x</ref>\n<ref name=b />\n==B==\n<ref>y</ref>", ["A", "B"]),
        ("<ref>open\n==A==\n<nowiki>\n==B==\n{{open\n==C==\n''open\n==D==", list("ABCD")),
        ("<nowiki><!--</nowiki>\n==A==\n<ref><!--</ref>\n==B==", ["A", "B"]),
        ("<nowiki/>==A==\n==B==<ref>x</ref>", []),
        ("<includeonly>\n==A==\n</includeonly><noinclude>\n==B==\n</noinclude>", ["B"]),
        ("{{box|\n==A==\n}}\n<h2 id=x>B</h2>", ["A", "B"]),
        ("====\n== ==\n=====\n=={{anchor|x}}==", ["="]),
        ("==A{{anchor|x}}<ref>note [[B]]</ref>==\n=={{lang|fr|''Été''}}==", ["A", "Été"]),
        ("==[[File:x.png|20px]] [[a|B]] and [[c]]s==", ["B and cs"]),
        ("==<nowiki>''[[A]]''</nowiki> <math>x<y</math>==", ["''[[A]]'' x<y"]),
        ("==#1 hits==\n==: A; B==\n==L'''été''==", ["#1 hits", ": A; B", "L'été"]),
        ("==Cafe\u0301\u200e <br>au\u00a0lait==", ["Café au lait"]),
        ("==[https://example.org Site]==\n==<small>A==", ["Site", "A"]),
        ("==نام\u200cها==", ["نام\u200cها"]),
    ],
)
def test_headings(wikitext, expected):
    assert titles(wikitext) == expected


def test_script_conversion_shows_one_variant_only_where_the_wiki_converts():
    wikitext = "==-{里}-程==\n==-{zh-hans:历史;zh-hant:歷史}-=="
    assert titles(wikitext, "zhwiki") == ["里程", "历史"]
    assert titles("==-{A}-==", "enwiki") == ["-{A}-"]


def test_subsections_belong_to_their_section_and_level_one_ends_it():
    wikitext = "[[Lead]]\n==A==\n[[X]]\n===Sub===\n[[Y]] [[x]]\n=Top=\n[[Z]]\n==[[B]]==\n"
    assert scan(wikitext) == [("A", ["X", "Y"]), ("B", ["B"])]


@pytest.mark.parametrize(
    ("wiki", "wikitext", "expected"),
    [
        (
            "enwiki",
            "[[new_york  city#History|NYC]] [[#Here]] [[:paris]]",
            ["New york city", "Paris"],
        ),
        (
            "enwiki",
            "[[caf%C3%A9]] [[AT&amp;T]] [[A&nbsp;b\u200e]] [[R&D]]",
            ["Café", "AT&T", "A b", "R&D"],
        ),
        ("enwiki", "[[File:a.png|thumb|A [[cat]] here]] [[category : X]] [[:Category:Y]]", ["Cat"]),
        (
            "enwiki",
            "[[fr:Paris]] [[wikt:x]] [[en:Rome]] [[Alien: Covenant]]",
            ["Rome", "Alien: Covenant"],
        ),
        (
            "enwiki",
            "[[a{b]] [[a%2541]] [[a\nb]] [[open|x [[http://x.org]] [[" + "é" * 128 + "]]",
            [],
        ),
        ("enwiki", "<nowiki>[[A]]</nowiki><!--[[B]]--><math>[[C]]</math>{{t|[[D]]}}", ["D"]),
        ("enwiki", "<ref>\n[[A]]<!--[[B]]--></ref><gallery>\nx.png|[[C]]\n</gallery>", ["A", "C"]),
        ("frwiki", "[[Fichier:a.png]] [[Image:b.png]] [[Catégorie:X]] [[été]]", ["Été"]),
        ("jawiki", "[[画像:a.png]] [[東京\u3000都]]", ["東京 都"]),
        ("ruwiki", "[[Изображение:a.png]] [[москва]]", ["Москва"]),
        ("kawiki", "[[თბილისი]]", ["თბილისი"]),
        ("hrwiki", "[[ǆep]] [[ßeta]]", ["ǅep", "ßeta"]),
        ("trwiki", "[[istanbul]]", ["İstanbul"]),
        ("jbowiki", "[[lojban]]", ["lojban"]),
    ],
)
def test_links(wiki, wikitext, expected):
    assert scan(f"==A==\n{wikitext}", wiki) == [("A", expected)]


def test_subsections_nest_and_an_untitled_section_still_ends_the_one_before():
    wikitext = "==A==\n===B===\n====C====\n[[X]]\n===D===\n==E {{x|y}}==\n[[Y]]\n===F===\n==G=="
    scanner = Scanner(bundled_site("enwiki"))
    first, last = scanner.sections(wikitext.encode())
    assert [(s.title, [t.title for t in s.subsections]) for s in first.subsections] == [
        ("B", ["C"]),
        ("D", []),
    ]
    assert (scanner.linked_titles(first), last.title) == (["X"], "G")
    assert scanner.dropped == {"heading with a template or formula that can't be read": 1}


def test_headings_before_the_first_of_level_two_are_at_the_top():
    found = Scanner(bundled_site("enwiki")).sections(b"====A====\n===B===\n====C====\n==D==")
    assert [(section.title, section.level) for section in found] == [("A", 4), ("B", 3), ("D", 2)]
