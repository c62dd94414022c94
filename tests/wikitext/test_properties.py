"""Seeded properties of the three parsers."""

import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikimedia.sql import read_items
from secalign.wikitext import preprocess
from secalign.wikitext.links import article_title
from secalign.wikitext.scanner import Scanner
from secalign.wikitext.spelling import fold

SITE = bundled_site("zhwiki")
TAGS = "<!-- --> <ref> </ref> <ref/> <nowiki> </nowiki> <h2> </h2> <gallery> </gallery> < >"
SIGNS = "== = \n \n== ==\n [[ ]] [ ] | {{ }} '' ''' & &amp; &#0; &#xD800; % %41 : # _ -{ }-"
PIECES = f"{TAGS} {SIGNS} File: zh: a é 語".split(" ")
markup = st.lists(st.sampled_from([*PIECES, " "]) | st.text(max_size=2), max_size=30).map("".join)
words = st.text("abcé語", min_size=1, max_size=5)


def scan(text):
    scanner = Scanner(SITE)
    return [(s.title, scanner.linked_titles(s)) for s in scanner.sections(text.encode())]


@given(markup)
def test_any_markup_gives_clean_titles(text):
    for title, _ in scan(f"=={text}==\n{text}"):
        assert title == " ".join(title.split()) == unicodedata.normalize("NFC", title) != ""
        assert "\x7f" not in title
        assert "\0" not in title


@given(
    st.lists(st.tuples(words, words)),
    markup,
    st.sampled_from(["<!--%s-->", "<nowiki>%s</nowiki>", "<pre>%s</pre>"]),
)
def test_hidden_markup_changes_no_section(outline, noise, hiding):
    hidden = hiding % noise.replace("-->", "->").replace("</", "<").replace("-->", "")
    text = "".join(f"=={title}==\n{hidden}[[{link}]]\n" for title, link in outline)
    assert scan(text) == [(title, [link[0].upper() + link[1:]]) for title, link in outline]


@given(markup)
def test_a_normalised_target_is_normal(text):
    title = article_title(text, SITE)
    assert title is None or article_title(title, SITE) == title


@given(st.text("aAéÉßΣςяЯЁё語 _", min_size=1).filter(lambda text: text.strip(" _")))
def test_fold_ignores_case_form_and_spacing(title):
    assert (
        fold(title) == fold(unicodedata.normalize("NFD", f" {title.upper()} ")) == fold(fold(title))
    )


@given(
    st.lists(st.none() | st.binary() | st.sampled_from([b"),(", b"');\n", b"\\"]), min_size=1),
    st.booleans(),
)
def test_no_sql_value_hides_an_item_in_either_line_style(tmp_path_factory, values, one_per_line):
    def literal(value):
        for raw, escaped in zip(b"\\'\"\0\n\r\x1a", b"\\'\"0nrZ", strict=True):
            value = value.replace(bytes([raw]), bytes([92, escaped]))
        return b"'%b'" % value

    gap = b"\n" if one_per_line else b""
    rows = [
        b"(%d,'x',%b),%b(%d,'wikibase_item','Q7')"
        % (n, b"NULL" if v is None else literal(v), gap, n)
        for n, v in enumerate(values)
    ]
    columns = b"  `pp_page` int,\n  `pp_propname` blob,\n  `pp_value` blob\n"
    table = b"CREATE TABLE `t` (\n%b);\nINSERT INTO `t` VALUES " % columns + gap
    path = tmp_path_factory.getbasetemp() / "table.sql.gz"
    path.write_bytes(gzip.compress(table + (b"," + gap).join(rows) + b";\n"))
    assert list(read_items(path)) == [(n, 7) for n in range(len(values))]


@pytest.mark.parametrize("opening", [b"<ref>", b"<nowiki>", b"<gallery a>", b"<h2>"])
def test_a_closing_tag_that_is_absent_is_sought_once(monkeypatch, opening):
    searches, find = [], preprocess._closing_tag
    monkeypatch.setattr(
        preprocess, "_closing_tag", lambda name: searches.append(name) or find(name)
    )
    assert scan((opening * 1000).decode() + "\n==A==") == [("A", [])]
    assert len(searches) == 1


@pytest.mark.parametrize(
    ("title", "key"),
    [("ŉ Boek", "'nboek"), ("A\u2011B", "a-b"), ("Notes:_:", "notes"), ("Ē\u0652", "e")],
)
def test_folds_that_fuzzing_found_unstable(title, key):
    assert fold(title) == fold(key) == key


def test_a_colon_makes_an_address_a_title():
    assert article_title("http://a", SITE) is None
    assert article_title(":http://a", SITE) == "Http://a"
