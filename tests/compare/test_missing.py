import json
import tracemalloc
from itertools import groupby
from urllib.parse import parse_qs, urlsplit

import pytest
from folders import folder_of
from support import invoke, query

from secalign import Alignments, SecalignError
from secalign.wikitext.scanner import prose_bytes
from secalign.wikitext.spelling import fold

ENGLISH = (
    "==History==\n==Zorbex 1990==\n==Climate==\n==Economy==\n==Qwxz==\n==History==\n==References=="
)
FRENCH = "==économie==\n==Histoire==\n==Zorbex 1990==\n==Jumelages==\n==Références=="


FACTS = (
    "It grew in 1204, 1388 and 1517, as [[Zorbex]] and [[Qwxz]] tell.<ref>http://a.example/b</ref>"
)
PROSE = "Words that say nothing. " * 20
OTHER_PROSE = "Le chat dort sur le tapis. " * 18


@pytest.fixture
def compare(out):
    with Alignments(out) as alignments:
        yield lambda source, target: alignments.compare(source, target, "en", "fr")


def outcomes(compared):
    return [(s.state, s.target, s.subsection, s.suggestion) for s in compared.sections]


@pytest.mark.parametrize(
    "other",
    ["Jumelages", "Héraldique"],
)
def test_sections_are_matched_and_titles_suggested(compare, other):
    compared = compare(ENGLISH, FRENCH.replace("Jumelages", other))
    assert outcomes(compared) == [
        ("present", "Histoire", None, None),
        ("present", "Zorbex 1990", None, None),
        ("missing", None, None, "Climat"),
        ("present", "économie", None, None),
        ("missing", None, None, None),
        ("missing", None, None, None),
        ("present", "Références", None, None),
    ]
    assert compared.only_in_target == (other,)
    assert (len(compared.missing), compared.warnings) == (3, ())


MISSING = ("missing", None, None, None)


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (
            "External links",
            "== Voir aussi ==\n=== Liens externes ===",
            ("subsection", "Voir aussi", "Liens externes", None),
        ),
        ("Deception", "== Réception ==", MISSING),
        ("Deception", "== Accueil ==", MISSING),
        ("World War III", "== Personnages ==", MISSING),
        ("History", "=== Histoire ===", ("present", "Histoire", None, None)),
        ("History", "=== Histoire ===\n== Climat ==", ("present", "Histoire", None, None)),
        ("Biographies of Orwell", "== Climat ==", MISSING),
    ],
)
@pytest.mark.parametrize("text", ["", PROSE])
def test_what_a_translator_would_try(compare, out, source, target, expected, text):
    database, rename = out / "enwiki.sqlite", "UPDATE _sources SET title = ?, folded = ?"
    for old, new in {"Plot": "World War II", "Diet": "Biographies of Orwell"}.items():
        query(database, f"{rename} WHERE title = ?", new, fold(new), old)
    orwell = "SELECT id FROM _sources WHERE title LIKE '%Orwell'"
    query(database, f"UPDATE _rows SET probability = 0.01 WHERE source IN ({orwell})")
    assert outcomes(compare(f"== {source} ==\n{text}", f"{target}\n{text and OTHER_PROSE}")) == [
        expected
    ]


def test_a_false_friend_is_no_match(compare):
    assert outcomes(compare("==Distribution==", "==Distribution==")) == [
        ("missing", None, None, "Répartition")
    ]


def test_unknown_titles_are_matched_by_what_their_sections_share(compare):
    compared = compare(
        f"==Qwxz==\n{FACTS}\n==Plugh==\n{PROSE}", f"==Xyzzy==\n{OTHER_PROSE}\n==Frob==\n{FACTS}"
    )
    first, second = compared.sections
    assert (first.target, first.target_position, first.source_size) == ("Frob", 2, len(FACTS))
    assert "shared links, numbers, files or sources: 6" in first.reasons
    assert second.state == "missing"


def test_a_weak_match_is_unsure_and_makes_no_section_of_that_title_missing(compare):
    shared = [" ".join(map(str, range(1204, 1204 + count))) for count in range(12)]
    pairs = [
        (f"==Qwxz==\n{PROSE} {some}", f"==Histoire==\n{OTHER_PROSE} {some}") for some in shared
    ]
    states = [compare(*pair).sections[0].state for pair in pairs]
    assert [state for state, _ in groupby(states)] == ["missing", "unsure", "present"]
    for weak, target in pairs:
        assert compare(f"{weak}\n==History==\n{PROSE}", target).sections[1].target == "Histoire"


def test_a_weak_match_yields_to_a_better_one(compare):
    weak, target = f"==Qwxz==\n{PROSE} 1204", f"==Histoire==\n{OTHER_PROSE} 1204"
    states = [s.state for s in compare(f"{weak}\n==History==\n{PROSE}", target).sections]
    assert states == ["missing", "present"]


@pytest.mark.xfail(strict=True, reason="With a few shared years, the weak one keeps its match")
def test_every_weak_match_yields_to_a_better_one(compare):
    for count in range(12):
        shared = " ".join(map(str, range(1204, 1204 + count)))
        weak, target = f"==Qwxz==\n{PROSE} {shared}", f"==Histoire==\n{OTHER_PROSE} {shared}"
        if compare(weak, target).sections[0].state == "unsure":
            assert compare(f"{weak}\n==History==\n{PROSE}", target).sections[0].state == "missing"


def test_titles_that_each_mean_something_else_are_no_sure_match(compare, out):
    folder_of(
        out,
        ("en", "fr", "Climate", "Climat", 0.99),
        ("en", "fr", "Climate", "Géographie", 0.78),
        ("fr", "en", "Géographie", "Geography", 0.99),
        ("fr", "en", "Géographie", "Climate", 0.45),
    )
    compared = compare(f"==Climate==\n{PROSE}", f"==Géographie==\n{OTHER_PROSE}")
    assert outcomes(compared) == [("unsure", "Géographie", None, "Climat")]


@pytest.mark.xfail(
    strict=True, reason="It is unsure: a rule that made it missing did harm on real articles"
)
def test_an_essay_is_not_in_a_short_list_whose_title_only_resembles_its_own(compare, out):
    folder_of(out, ("fr", "en", "Climat", "History", 0.7))
    compared = compare(f"==History==\n{PROSE * 2}", "==Climat==\n* [[A]]\n* [[B]]")
    assert outcomes(compared) == [("missing", None, None, "Histoire")]


def test_an_essay_may_be_in_a_short_list_whose_title_holds_its_own(compare):
    listed = "==Brève histoire==\n* Fondée en 1204.\n* Détruite en 1388."
    [section] = compare(f"==History==\n{PROSE * 2} 1204 1388", listed).sections
    assert (section.target, section.thin) == ("Brève histoire", True)


def test_a_paragraph_that_follows_an_image_on_its_line_is_prose():
    image = b"\n[[File:A.jpg|thumb|The [[old]] town]]"
    assert prose_bytes(image + b"Some words." + image) == prose_bytes(b"\nSome words.") > 0


def test_numbered_headings_go_by_their_numbers(compare):
    source, target = (
        "".join(f"=={word} {number}==\n{PROSE}\n" for number in numbers)
        for word, numbers in (("Season", (1, 2, 3)), ("Saison", (2, 3, 4)))
    )
    assert [s.target for s in compare(source, target).sections] == [None, "Saison 2", "Saison 3"]


def test_a_list_of_footnotes_is_not_empty_and_a_notice_above_categories_is(compare):
    compared = compare(
        f"==References==\n<references/>\n==History==\n{PROSE}",
        "==Références==\n<references />\n==Histoire==\n{{...}}\n\n[[Catégorie:Ville]]",
    )
    found = [(s.source_empty, s.target_empty) for s in compared.sections]
    assert found == [(False, False), (False, True)]


def test_one_section_may_be_covered_by_several(compare):
    source = f"==Qwxz==\n{FACTS}\n===Climate===\n{PROSE}\n===Economy===\n2001 2002 2003 2004 2005"
    compared = compare(
        source, f"==Climat==\n{FACTS}\n==Économie==\nEn 2001, 2002, 2003, 2004, 2005."
    )
    [section] = compared.sections
    assert {section.target, *section.also_in} == {"Climat", "Économie"}
    assert compared.only_in_target == ()


def test_no_title_is_suggested_twice(compare):
    suggested = [
        s.suggestion
        for s in compare(
            "==Population==\n==Demographics==\n==Demographics==", "==Climat=="
        ).sections
    ]
    assert suggested.count("Démographie") == 1


def test_empty_sections_and_images_are_told(compare):
    source = (
        f"==History==\n{PROSE}[[File:Old_town.jpg|thumb]] [[Image:b.PNG]] http://a.example/c.jpg\n"
        f"<gallery>\nFile:Quay.jpg|A quay\n</gallery>\n==Climate==\n{PROSE}\n"
        "==Economy==\n<!-- soon -->\n==References==\n{{Reflist}}"
    )
    target = (
        "[[Fichier:B.PNG]]\n==Histoire==\n{{Section vide}}\n"
        "==Références==\n{{Références}}\n==Climat==\n[[Catégorie:A]]"
    )
    sections = compare(source, target).sections
    assert [(s.source_empty, s.target_empty) for s in sections] == [
        (False, True),
        (False, True),
        (True, False),
        (False, False),
    ]
    assert sections[0].images == ("Old town.jpg", "Quay.jpg")


@pytest.mark.parametrize(
    ("source", "target", "said", "states"),
    [
        (
            "==History==",
            "#REDIRECTION [[Ailleurs]]",
            "target is a redirect to 'Ailleurs'",
            ["unsure"],
        ),
        ("\ufeff#redirect[[Elsewhere]]", "==Histoire==", "source is a redirect", []),
        ("==History==", "Histoire\nDu texte.", "target has no headings", ["missing"]),
        ("History", "==Histoire==", "source has no headings", []),
        (
            "==History==\n==Climate==",
            "==История==\n==Климат==",
            "from ruwiki, not frwiki",
            ["missing"] * 2,
        ),
    ],
)
def test_an_article_that_is_not_what_it_seems_is_named(compare, source, target, said, states):
    compared = compare(source, target)
    assert said in " ".join(compared.warnings)
    assert [section.state for section in compared.sections] == states


def test_memory_is_linear_in_identical_headings(compare):
    def peak(count):
        tracemalloc.start()
        compared = compare(f"==History==\n{FACTS}\n" * count, f"==Histoire==\n{FACTS}\n" * count)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert not compared.missing
        return most

    assert peak(1200) < 6 * peak(300)
    with pytest.raises(SecalignError, match="more than 2000 sections"):
        compare("==A==\n" * 2001, "")


def test_a_damaged_target_database_is_done_without(compare, out):
    (out / "frwiki.sqlite").write_text("damaged")
    assert outcomes(compare("==History==", "==Histoire==")) == [("present", "Histoire", None, None)]


def test_from_files_and_through_the_api(out, server, tmp_path):
    def page(text):
        found = (
            {"revisions": [{"slots": {"main": {"content": text}}}]} if text else {"missing": True}
        )
        return lambda handler, _: handler.answer(
            200, json.dumps({"query": {"pages": [found]}}).encode()
        )

    for name, text in {"a": ENGLISH, "b": FRENCH}.items():
        (tmp_path / name).write_text(text)
    options = ["--from", "en", "--to", "fr", "--out", out]
    from_files = invoke("missing", tmp_path / "a", tmp_path / "b", *options).stdout
    assert "MISSING  Climate → Climat" in from_files

    server.faults[""] = [page(ENGLISH), page(FRENCH), page(None)]
    options += ["--titles", "--api", server.url + "/{language}/api.php"]
    assert invoke("missing", "R&D #1", "Été", *options).stdout == from_files
    asked = [urlsplit(path) for path, _ in server.requests]
    assert [(url.path, parse_qs(url.query)["titles"]) for url in asked] == [
        ("/en/api.php", ["R&D #1"]),
        ("/fr/api.php", ["Été"]),
    ]
    assert "enwiki has no article 'Nowhere'" in invoke("missing", "Nowhere", "B", *options).stderr


@pytest.mark.parametrize(
    ("source", "target", "is_there"),
    [
        ("2016–17 season", "Saison 2015-2016", False),
        ("2016–17 season", "Saison 2016-2017", True),
        ("1999–00 season", "Saison 1999-2000", True),
        ("1999–00 season", "Saison 1900", False),
        ("History (1945–1990)", "Histoire (1700-1800)", False),
        ("History (1945–1990)", "Histoire (1945-1991)", True),
        ("World War I", "第二次世界大戦", False),
        ("World War II", "第二次世界大戦", True),
        ("19th century", "XXe siècle", False),
        ("19th century", "1800-1900", True),
    ],
)
def test_another_number_is_another_section_whatever_the_two_share(
    compare, source, target, is_there
):
    [section] = compare(f"=={source}==\n{FACTS}", f"=={target}==\n{FACTS}").sections
    assert (section.state != "missing") == is_there


def test_without_a_confident_title_there_is_a_marked_guess(compare, out):
    rows = [("en", "fr", "Qwxz", "Climat", 0.5), ("en", "fr", "Economy", "Économie", 0.9)]
    folder_of(out, *rows, ("en", "fr", "Zorbex", "Héraldique", 0.1))
    query(
        out / "enwiki.sqlite", "INSERT INTO page_titles VALUES ('Geology', 'frwiki', 'Géologie', 1)"
    )
    text = "".join(f"=={title}==\n{PROSE}\n" for title in ("Qwxz", "Economy", "Zorbex", "Geology"))
    assert [(s.suggestion, s.guess, s.guessed_by) for s in compare(text, "Un début.").sections] == [
        (None, "Climat", "best answer"),
        ("Économie", None, None),
        (None, None, None),
        (None, "Géologie", "page title"),
    ]
