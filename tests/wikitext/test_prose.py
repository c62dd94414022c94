import pytest

from secalign.wikitext.prose import passages
from secalign.wikitext.rendering import rendered_line, rendered_lines
from secalign.wikitext.scanner import prose_bytes


def test_passages_hold_only_what_a_reader_sees():
    text = (
        "{{Main|{{lang|fr|A}}}}\nThe '''[[Old town|town]]''' of [[Zorbex]]<ref name=a/> grew."
        "<ref>{{cite|x}} p. 3</ref>\n[[File:A.jpg|thumb|Of [[B]]]]\n* One\n[[Category:C]]"
    )
    assert [passage.split() for passage in passages(text)] == [
        "The town of Zorbex grew. One".split()
    ]
    assert len(passages("\n".join(["Word " * 40] * 3))) == 3


@pytest.mark.parametrize(
    "before",
    [
        b"{{Nihongo|A|{{lang|ja|B}}}} ",
        b"{{As of|2020}}, ",
        b"{{Infobox\n| a = b\n}}",
        b"[[File:A.jpg|thumb|The [[old]] town]]{{clear}}",
        b"<br />",
    ],
)
def test_a_paragraph_is_prose_whatever_it_starts_with(before):
    assert prose_bytes(b"\n%bSome words.  \n%b\n" % (before, before)) == len("Some words.")


@pytest.mark.parametrize(
    ("typed", "line"),
    [("''Dune'' & after", "<i>Dune</i> &amp; after"), ("Quoi ?", None), ("{{lang|en|A}}", None)],
)
def test_a_heading_has_one_rendered_line_only_where_that_is_certain(typed, line):
    assert rendered_line(typed) == line


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("Awards & honours", "Awards &amp; honours"),
        ("Awards &amp; honours", "Awards &amp; honours"),
        ("''[[Opus|Works]]'' <!-- x -->", "<i>Works</i>"),
        ("Climat : « saisons »", "Climat&#160;: «&#160;saisons&#160;»"),
        ("Mort&nbsp;et obsèques", "Mort&#160;et obsèques"),
    ],
)
def test_a_heading_as_the_api_renders_it(typed, line):
    assert rendered_lines(typed)[0] == line
