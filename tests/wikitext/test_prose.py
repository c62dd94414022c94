import pytest

from secalign.wikitext.prose import images, passages
from secalign.wikitext.rendering import rendered_lines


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
    ("text", "expected"),
    [
        (
            "[[File:Old_town.jpg|thumb|250px|The ''old'' [[Town|town]]]]",
            {"Old town.jpg": "The old town"},
        ),
        ("[[Fichier:a.jpg|vignette|alt=Un quai|Quai|gauche]]", {"A.jpg": "Quai"}),
        ("[[File:A.jpg|thumb|upright=1.2]] and more", {"A.jpg": ""}),
        ("[[File:Flag.svg|20px]] [[File:Medal.png|x16px|Gold]]", {}),
        ("<gallery>\nFile:A.jpg|A quay\nB.png\n</gallery>", {"A.jpg": "A quay", "B.png": ""}),
        ("{{Box|image=A.jpg|name=Not a caption}}", {"A.jpg": ""}),
        ("http://a.example/c.jpg", {}),
    ],
)
def test_images_come_with_captions_and_without_icons(text, expected):
    assert images(text) == expected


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
