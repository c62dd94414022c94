import pytest
from folders import folder_of
from support import query

from secalign import Alignments


@pytest.mark.parametrize(
    ("wiki", "title", "typed"),
    [
        ("en", "Early life", "== Early life =="),
        ("en", "Early life", "===''[[Youth|Early]] life''===  "),
        ("en", "Early life", "Early life[edit]"),
        ("en", "Early life", "2.1 Early life"),
        ("en", "Early life", "\u202aEarly life\u202c\u2069"),
        ("en", "Early life", "https://en.wikipedia.org/wiki/Ada#Early_life"),
        ("fr", "Vie privée", "Vie privée [modifier | modifier le code]"),
        ("fr", "Vie privée", "https://fr.wikipedia.org/wiki/Ada#Vie_priv%C3%A9e"),
        ("fr", "Vie privée", "#Vie_priv.C3.A9e"),
        ("fr", "Vie privée", "Vie_priv%C3%A9e"),
        ("en", "Early life", "Early%20life"),
        ("fr", "Œuvres", "Oeuvres"),
        ("fr", "Ses soeurs", "Ses sœurs"),
        ("fr", "Le « Mur »", 'Le "Mur"'),
        ("ar", "الأعمال الأدبية", "الاعمال الادبية"),
        ("en", "Notes [a]", "Notes [a]"),
    ],
)
def test_a_title_is_found_as_people_paste_and_type_it(tmp_path, wiki, title, typed):
    out = folder_of(tmp_path, (wiki, "es", title, "Uno", 0.9), (wiki, "es", "Notes", "Notas", 0.9))
    first, *_ = Alignments(out).lookup(typed, wiki, "es")
    assert (first.source, first.guessed) == (title, False)


@pytest.mark.parametrize("start", ["", "https://en.wikipedia.org/wiki/"])
def test_an_article_is_found_as_it_stands_in_an_address(out, start):
    [(item, title)] = query(out / "enwiki.sqlite", "SELECT * FROM articles LIMIT 1")
    assert Alignments(out).coverage(start + title.replace(" ", "%20"), "en").item == f"Q{item}"
