"""A copy of the mirror in which ruwiki's headings are in a script that the encoder lacks."""

import re

from benchmarks.mirrors import read_pages
from secalign.demo.dumps import SamplePage, write_dump
from secalign.learning.labels.translations import Labels
from secalign.learning.ranker.examples import Query
from secalign.runtime.context import Context
from secalign.runtime.downloads import find_dumps
from secalign.wikitext.spelling import fold

WIKIS = ["enwiki", "frwiki", "ruwiki"]
_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюя"
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_PLACES = {
    letter: 7 * at % 40 for alphabet in (_CYRILLIC, _LATIN) for at, letter in enumerate(alphabet)
} | {"ё": 35}
# Deseret has letter case, and no place in LaBSE's vocabulary.
_CIPHER = {ord(letter): 0x10428 + at for letter, at in _PLACES.items()}
_CIPHER |= {ord(letter.upper()): 0x10400 + at for letter, at in _PLACES.items()}


def enciphered_mirror(context: Context) -> Context:
    """A context whose dumps are the altered ones. They are written once."""
    root = context.workdir.root / "enciphered"
    for dump in find_dumps(context, WIKIS):
        if not list((root / dump.wiki).glob("*/dumpstatus.json")):
            pages = [encipher_russian(dump.wiki, page) for page in read_pages(dump)]
            write_dump(root, dump.wiki, dump.snapshot, pages)
    return context.with_settings(dumps=str(root))


def encipher_russian(wiki: str, page: SamplePage) -> SamplePage:
    """Latin letters in the headings too, but not those of tags and entities."""

    def encipher(heading: re.Match[str]) -> str:
        pieces = re.split(r"(<[^<>]*>|&#?\w+;)", heading[0])
        return "".join(
            piece if at % 2 else piece.translate(_CIPHER) for at, piece in enumerate(pieces)
        )

    return (
        page._replace(text=re.sub(r"(?m)^==.*", encipher, page.text)) if wiki == "ruwiki" else page
    )


def enciphered_labels(labels: Labels) -> Labels:
    """Those of ruwiki's pairs."""
    return Labels(labels.origin).add(
        (source_wiki, target_wiki, _spell(source_wiki, title), _spell(target_wiki, answer))
        for (source_wiki, target_wiki), answers in labels.answers.items()
        if "ruwiki" in (source_wiki, target_wiki)
        for title in answers
        for answer in answers[title]
    )


def deciphered(queries: list[Query], labels: Labels) -> list[Query]:
    """So that an enciphered source is withheld from training like the plain one."""
    titles = {fold(title) for row in labels.translations for title in row[2:]}
    plain = {fold(_spell("ruwiki", title)): title for title in sorted(titles)}
    return [
        q._replace(
            title=plain.get(q.title, q.title), answers=frozenset(plain.get(a, a) for a in q.answers)
        )
        for q in queries
    ]


def _spell(wiki: str, title: str) -> str:
    return title.translate(_CIPHER) if wiki == "ruwiki" else title
