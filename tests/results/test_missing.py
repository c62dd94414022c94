import json
from urllib.parse import parse_qs, urlsplit

from support import invoke

from secalign import Alignments

ENGLISH = (
    "==History==\n==Zorbex 1990==\n==Climate==\n==Economy==\n==Qwxz==\n==History==\n==References=="
)
FRENCH = "==économie==\n==Histoire==\n==Zorbex 1990==\n==Héraldique==\n==Références=="


def test_sections_are_matched_one_to_one(out):
    compared = Alignments(out).compare(ENGLISH, FRENCH, "en", "fr")
    assert [(s.source, s.target) for s in compared.sections if s.target] == [
        ("History", "Histoire"),
        ("Zorbex 1990", "Zorbex 1990"),
        ("Economy", "économie"),
        ("References", "Références"),
    ]
    climate, unknown, second_history = compared.missing
    assert (climate.suggestion, unknown.suggestion) == ("Climat", None)
    assert climate.probability > 0.6
    assert second_history.suggestion != "Histoire"
    assert compared.only_in_target == ("Héraldique",)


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
