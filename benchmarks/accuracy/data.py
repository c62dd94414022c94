"""Examples for the study: of the real mirror, and of altered copies of it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from benchmarks.mirrors import read_pages
from secalign.demo.dumps import SamplePage, write_dump
from secalign.learning import fitting, trainer
from secalign.learning.examples import Examples, Joiner, Question, labelled_directions
from secalign.learning.labels import Labels
from secalign.methods.method import Method
from secalign.pipeline.runner import featured
from secalign.runtime import downloads
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection

_CYRILLIC = "абвгдежзийклмнопрстуфхцчшщъыьэюя"
_LATIN = "abcdefghijklmnopqrstuvwxyz"
_PLACES = {
    letter: 7 * at % 40 for alphabet in (_CYRILLIC, _LATIN) for at, letter in enumerate(alphabet)
} | {"ё": 35}
# Deseret has letter case, and no place in LaBSE's vocabulary.
_CIPHER = {ord(letter): 0x10428 + at for letter, at in _PLACES.items()}
_CIPHER |= {ord(letter.upper()): 0x10400 + at for letter, at in _PLACES.items()}


@dataclass
class Dataset:
    method: Method
    tested: Examples
    taught: Examples  # the same rows first, then any augmented ones

    def scores(self) -> np.ndarray:
        return fitting.cross_validate(self.method, self.tested, self.taught)

    def ranks(self) -> np.ndarray:
        return self.tested.answer_ranks(self.scores())


def load(
    context: Context,
    wikis: str,
    labels: Labels,
    targets: str | None = None,
    augmentations: bool = True,
) -> Dataset:
    directions = featured(context, Selection.parse(wikis, targets))
    labelled, joiner = labelled_directions(directions, labels), Joiner(labels)
    tested = Examples.join([joiner.examples(direction) for direction in labelled])
    more = trainer.augmented(context, labelled, joiner) if augmentations else []
    return Dataset(labelled[0].method, tested, Examples.join([tested, *more]))


def with_settings(context: Context, **changes: object) -> Context:
    return replace(context, settings=context.settings.model_copy(update=changes), reports={})


def keep_rows(examples: Examples, rows: np.ndarray) -> Examples:
    arrays = {name: value[rows] for name, value in vars(examples).items() if name != "questions"}
    return replace(examples, **arrays)


def keep_questions(examples: Examples, wanted: Callable[[Question], bool]) -> Examples:
    return keep_rows(examples, np.array(list(map(wanted, examples.questions)))[examples.question])


def altered_mirror(
    context: Context,
    name: str,
    wikis: Sequence[str],
    alter: Callable[[str, SamplePage], SamplePage],
) -> Context:
    """A context whose dumps are these wikis with each page altered. They are written once."""
    root = context.workdir.root / "altered" / name
    for dump in downloads.find_dumps(context, wikis):
        if not list((root / dump.wiki).glob("*/dumpstatus.json")):
            pages = [alter(dump.wiki, page) for page in read_pages(dump)]
            write_dump(root, dump.wiki, dump.snapshot, pages)
    return with_settings(context, dumps=str(root))


def keep_a_quarter(wiki: str, page: SamplePage) -> SamplePage:
    return page if (page.item or 0) % 4 == 0 else page._replace(text="")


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
    def spell(wiki: str, title: str) -> str:
        return title.translate(_CIPHER) if wiki == "ruwiki" else title

    return Labels(labels.origin).add(
        (source_wiki, target_wiki, spell(source_wiki, title), spell(target_wiki, answer))
        for (source_wiki, target_wiki), answers in labels.answers.items()
        for title in answers
        for answer in answers[title]
    )
