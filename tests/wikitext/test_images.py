import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from secalign import Alignments
from secalign.wikimedia.siteinfo import bundled_site
from secalign.wikitext.images import image_names, images

MANY = "{{multiple image|image1=A.jpg|caption1=One|image2=B.jpg|alt2=No|caption2=Two}}"


@pytest.mark.parametrize(
    ("wiki", "text", "expected"),
    [
        (
            "en",
            "[[File:Old_town.jpg|thumb|250px|The ''old'' [[Town|town]]]]",
            {"Old town.jpg": "The old town"},
        ),
        ("fr", "[[Fichier:a.jpg|vignette|alt=Un quai|Quai|gauche]]", {"A.jpg": "Quai"}),
        ("en", "[[File:A.jpg|thumb|upright=1.2]] and more", {"A.jpg": ""}),
        ("en", "[[File:Flag.svg|20px]] [[File:Medal.png|x16px|Gold]]", {}),
        ("en", "[[File:A.jpg|thumb|90px|Her seal]]", {"A.jpg": "Her seal"}),
        (
            "de",
            "[[Datei:A.jpg|mini|80px|Siegel]] [[Datei:B.jpg|links|80px|B]]",
            {"A.jpg": "Siegel"},
        ),
        ("en", "<gallery>\nFile:A.jpg|A pier\nB.png\n</gallery>", {"A.jpg": "A pier", "B.png": ""}),
        ("en", "<gallery>\r\nA.jpg\r\n<!-- B.jpg -->\r\n</gallery>", {"A.jpg": ""}),
        ("en", "{{Box|image=A.jpg|name=Not a caption}}", {"A.jpg": ""}),
        ("en", "{{Box|image_map=A.jpg{{!}}border|map_caption=Map|caption=No}}", {"A.jpg": "Map"}),
        ("en", MANY, {"A.jpg": "One", "B.jpg": "Two"}),
        (
            "en",
            "{{Gallery|File:A.jpg|One|B.jpg|C.jpg}}",
            {"A.jpg": "One", "B.jpg": "", "C.jpg": ""},
        ),
        ("en", "http://a.example/c.jpg {{cite|url=http://a.example/d.jpg}}", {}),
        ("en", "[[:File:A.jpg|it]] [[Media:B.jpg]] [[commons:File:C.jpg]] [[de:Datei:D.jpg]]", {}),
        ("fr", "[[Média:A.jpg|le plan]] <!-- [[Fichier:B.jpg]] -->", {}),
        ("it", "[[Immagine:A.jpg|miniatura|destra|ponte]]", {"A.jpg": "ponte"}),
        ("en", "[[File:A.jpg|thumb|A mill<ref>[[B]]</ref> at dusk]]", {"A.jpg": "A mill at dusk"}),
        (
            "en",
            "[[File:A.jpg|By [[:it:Someone|her]], [http://a.example 1901]]]",
            {"A.jpg": "By her, 1901"},
        ),
        ("en", "[[File:A.jpg|thumb|E = mc2]]", {"A.jpg": "E = mc2"}),
        (
            "fr",
            "[[Image:A.jpg|Le {{lang|en|Pier}} au {{s-|XX|e}}]]",
            {"A.jpg": "Le Pier au XXe siècle"},
        ),
        ("en", "[[File:A.jpg|thumb|The {{unknown|big}} one]]", {"A.jpg": ""}),
        (
            "ja",
            "[[画像:A.jpg|サムネイル|右]][[ファイル:B.jpg|1901年の橋|左]]",
            {"A.jpg": "", "B.jpg": "1901年の橋"},
        ),
        ("ka", "[[ფაილი:ხიდი.jpg|მინი|ხიდი|250პქ]]", {"ხიდი.jpg": "ხიდი"}),
        ("de", "[[Bild:Br%C3%BCcke_&amp;_Turm.jpg]]", {"Brücke & Turm.jpg": ""}),
    ],
)
def test_images_come_with_captions_and_without_icons(wiki, text, expected):
    assert images(text, bundled_site(f"{wiki}wiki")) == expected


@given(st.lists(st.sampled_from([*"[]{}|=:\n ", "[[", "]]", "{{", "}}", "File:", "a.jpg", "9px"])))
def test_any_markup_gives_names_that_commons_could_have(signs):
    text, site = "".join(signs), bundled_site("enwiki")
    names = image_names(text, site)
    assert names >= images(text, site).keys()
    assert not [name for name in names if set(name) & set("[]{}|:\n")]


def test_the_shared_cases(shared, out):
    for folder in sorted((shared / "cases").iterdir()):
        case = json.loads((folder / "case.json").read_bytes())
        texts = ((folder / f"{side}.wiki").read_bytes().decode() for side in ("source", "target"))
        if {case["from"], case["to"]} <= {"en", "fr", "ja"}:
            history = Alignments(out).compare(*texts, case["from"], case["to"]).sections[-1]
            found = dict(zip(history.images, history.captions, strict=True))
            for name, value in case["right"].get("history", {}).items():
                assert getattr(history, name) == value, folder.name
        else:
            sites = [bundled_site(f"{case[side]}wiki") for side in ("from", "to")]
            found, theirs = images(next(texts), sites[0]), image_names(next(texts), sites[1])
            found = {name: text for name, text in found.items() if name not in theirs}
        assert found == case["right"].get("images", {}), folder.name
