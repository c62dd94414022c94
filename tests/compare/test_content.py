"""Comparing by text, the lead and subsections. The prose is invented, and is no accuracy claim."""

import json

import pytest
from invented_prose import ENGLISH, FRENCH
from support import invoke

from secalign import Alignments
from secalign.release.folder import TOKENS

SOURCE = "{lead}\n==Aq==\n{weather}\n==Bq==\n{work}\n==Cq==\n{school}\n==Dq==\n{games}"


@pytest.fixture
def compare(out):
    with Alignments(out) as alignments:
        yield lambda source, target: alignments.compare(
            source.format(**ENGLISH), target.format(**FRENCH), "en", "fr"
        )


def test_renamed_moved_run_together_and_removed_sections_are_told_by_their_text(compare):
    compared = compare(SOURCE, "{lead}\n==Wz==\n{games}\n==Xz==\n{weather}\n\n{work}")
    assert [section.target for section in compared.sections] == ["Xz", "Xz", None, "Wz"]
    assert compared.sections[2].state == "missing"
    assert any("texts are alike" in reason for reason in compared.sections[3].reasons)


def test_the_lead_can_cover_a_section(compare):
    first, *rest = compare(SOURCE, "{lead}\n\n{weather}\n==Xz==\n{work}\n==Yz==\n{school}").sections
    assert (first.in_lead, first.target, first.state != "missing") == (True, None, True)
    assert [section.target for section in rest] == ["Xz", "Yz", None]


def test_a_cut_subsection_is_missing_with_a_title_at_its_level(compare, out, tmp_path):
    source = (
        "{lead}\n==Geography==\n===Climate===\n{weather}\n===Economy===\n{work}\n==Dq==\n{games}"
    )
    target = "{lead}\n==Géographie==\n===Économie===\n{work}\n==Wz==\n{games}"
    compared = compare(source, target)
    found = [(s.source, s.state, s.subsection, s.suggestion, s.level) for s in compared.subsections]
    assert found == [
        ("Climate", "missing", None, "Climat", 3),
        ("Economy", "present", "Économie", None, 3),
    ]
    (tmp_path / "a").write_text(source.format(**ENGLISH))
    (tmp_path / "b").write_text(target.format(**FRENCH))
    line = "missing", tmp_path / "a", tmp_path / "b", "--from", "en", "--to", "fr", "--out", out
    assert "1 of 2 subsections are missing" in invoke(*line).stdout


def test_a_much_shorter_section_is_thin(compare):
    source = "{lead}\n==Climate==\n" + "{weather}\n" * 5 + "==Economy==\n" + "{work}\n" * 5
    target = "{lead}\n==Climat==\nLes hivers sont froids.\n==Économie==\n" + "{work}\n" * 4
    assert [(s.state, s.thin) for s in compare(source, target).sections] == [
        ("present", True),
        ("present", False),
    ]


def test_the_section_with_the_title_comes_before_a_list_with_its_years(compare):
    years = 1204, 1388, 1517, 1742
    source = "{lead}\n==History==\n" + " ".join(f"In {year} the town burnt down." for year in years)
    target = "{lead}\n==Histoire==\nLa ville a brûlé plusieurs fois, et fut reconstruite.\n==Wz==\n"
    [section] = compare(source, target + "".join(f"* Tour ({year})\n" for year in years)).sections
    assert (section.target, section.also_in) == ("Histoire", ("Wz",))


def test_articles_given_the_wrong_way_round_are_named(out):
    english, french = "==History==\n==Climate==\n==See also==", "==Histoire==\n==Voir aussi=="
    assert not Alignments(out).compare(english, french, "en", "fr").warnings
    [warning] = Alignments(out).compare(french, english, "en", "fr").warnings
    assert "wrong way round" in warning


def test_spans_are_of_the_text_as_it_was_given(out):
    text = (
        "é <!-- a\n== Not ==\n-->\n== History ==\n<nowiki>à</nowiki>\n=== Sub ===\nb\n<h2>Two</h2>c"
    )
    compared = Alignments(out).compare(text, "", "en", "fr")
    spans = [
        text.encode()[slice(*s.source_span)].decode()
        for s in (*compared.sections, *compared.subsections)
    ]
    assert [span.strip() for span in spans] == [
        "== History ==\n<nowiki>à</nowiki>\n=== Sub ===\nb",
        "<h2>Two</h2>c",
        "=== Sub ===\nb",
    ]


@pytest.mark.parametrize("content", [None, b"", b"damaged" * 99])
def test_without_its_file_it_compares_titles_and_says_so(compare, out, content):
    (out / TOKENS).unlink()
    if content is not None:
        (out / TOKENS).write_bytes(content)
    compared = compare("==History==\n{work}\n==Climate==\n{weather}", "==Histoire==\n{work}")
    assert [section.state for section in compared.sections] == ["present", "missing"]
    assert "the text was not read" in compared.warnings[0]


def test_spans_hold_for_a_file_as_windows_saves_it(out, tmp_path):
    (path := tmp_path / "a").write_bytes(saved := "\ufeffé\r\n\r\n==History==\r\nA\r\n".encode())
    line = "missing", path, path, "--from", "en", "--to", "fr", "--out", out, "--json"
    [section] = json.loads(invoke(*line).stdout)["sections"]
    assert saved[slice(*section["source_span"])] == b"==History==\r\nA\r\n"


def test_one_shared_year_and_the_same_place_make_no_sure_match(compare):
    ours, theirs = "Words that say nothing. " * 20, "Une ville sur le fleuve. " * 20
    compared = compare(f"==Economy==\n==Aq==\n{ours}1204", f"==Économie==\n==Xz==\n{theirs}1204")
    assert compared.sections[1].state != "present"
