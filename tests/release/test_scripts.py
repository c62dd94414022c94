"""The readers pool spellings by the same rule as the pipeline, in old databases too."""

import pytest
from folders import folder_of
from support import invoke, query

from secalign import Alignments
from secalign.wikitext.spelling import fold

CASES = [
    ("ganwiki", "歷史", "历史"),
    ("srwiki", "Историја", "Istorija"),
    ("fawiki", "پیوندهای بیرونی", "پيوندهاي بيروني"),
    ("mlwiki", "അവാർഡുകൾ", "അവാര്\u200dഡുകള്\u200d"),
]


@pytest.mark.parametrize(("wiki", "stored", "typed"), CASES)
def test_any_spelling_is_found(tmp_path, wiki, stored, typed):
    out = folder_of(tmp_path, (wiki.removesuffix("wiki"), "en", stored, "History", 0.9))
    assert Alignments(out).lookup(typed, wiki, "en")[0].target == "History"


@pytest.mark.parametrize(("wiki", "stored", "typed"), CASES)
@pytest.mark.parametrize("released", ["6c1204d"], indirect=True)
def test_also_in_the_first_format(released, tmp_path, wiki, stored, typed):
    path = (tmp_path / "out/eswiki.sqlite").rename(tmp_path / f"out/{wiki}.sqlite")
    query(path, "UPDATE alignments SET source = ? WHERE source = 'Historia'", stored)
    query(
        path,
        "UPDATE sources SET title = ?, folded = ? WHERE title = 'Historia'",
        stored,
        fold(stored),
    )
    with Alignments("out") as old:
        assert old.lookup(typed, wiki, "en")[0].target == "History"
        assert old.lookup("clima", wiki, "en")[0].target == "Climate"


def test_an_article_in_the_other_script_lacks_nothing(tmp_path):
    out = folder_of(tmp_path, ("en", "sr", "Education", "Образовање", 0.9))
    compared = Alignments(out).compare("==Education==", "==Obrazovanje==", "en", "sr")
    assert [section.target for section in compared.sections] == ["Obrazovanje"]


def test_a_title_without_an_answer_is_still_known(tmp_path):
    out = folder_of(tmp_path, ("en", "fr", "Climate", "Climat", 0.9), ("en", "fr", "Climats"))
    assert Alignments(out).lookup("climats", "en", "fr") == []
    assert (
        "enwiki uses it"
        in invoke("lookup", "Climats", "--from", "en", "--to", "fr", "--out", out).stderr
    )
