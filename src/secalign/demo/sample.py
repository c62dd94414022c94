"""Invented articles: real-looking outlines over numbered subjects, with links but no prose."""

import random
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from itertools import permutations, product
from pathlib import Path

from secalign.demo.dumps import SamplePage, write_cx_corpus, write_dump
from secalign.learning.labels.translations import Translation, write_labels

_TABLE = tomllib.loads(files(__package__).joinpath("titles.toml").read_text("utf-8"))
_OUTLINES = {kind: rows + _TABLE["shared"]["ending"] for kind, rows in _TABLE["kinds"].items()}
_RARE = _TABLE["shared"]["rare"]
_TOPICS = 120

LANGUAGES: list[str] = _TABLE["languages"]
MONTHS = ("2026-10", "2026-11")


def write_sample(folder: Path, months: tuple[str, str] = MONTHS) -> None:
    """Two months of dumps, labels to train on, and a CX corpus of other titles to test on."""
    for (number, month), language in product(enumerate(months), LANGUAGES):
        pages = sample_pages(language, subjects=60 + 4 * number)
        write_dump(folder / "dumps", f"{language}wiki", month, pages, legacy=language == "ja")
    write_labels(folder / "labels.tsv", translations(held_out=False))
    write_cx_corpus(folder / "dumps", "20261106", translations(held_out=True))


def sample_pages(language: str, subjects: int, seed: str = "") -> list[SamplePage]:
    pages = [SamplePage(f"Topic {n}", item=1000 + n) for n in range(_TOPICS)]
    pages += [SamplePage(f"Old topic {n}", redirect=f"Topic {n}") for n in range(0, _TOPICS, 5)]
    for subject in range(subjects):
        editor = random.Random(f"{seed}{language}{subject}")
        kind = list(_OUTLINES)[subject % len(_OUTLINES)]
        sections = [
            _section(row[LANGUAGES.index(language)].split("/"), f"{subject}{row[0]}", editor)
            for row in _OUTLINES[kind]
            if editor.random() < 0.8
        ]
        if editor.random() < 0.9:
            sections[-3:-3] = _rare_sections(LANGUAGES.index(language), subject, editor)
            text = "An invented article.\n\n" + "\n".join(sections)
            pages.append(SamplePage(f"Invented {kind} {subject}", text, item=1 + subject))
    return pages


def translations(held_out: bool) -> Iterator[Translation]:
    """Every third title is held out, in all languages."""
    rows = {row[0]: row for outline in _OUTLINES.values() for row in outline}
    rows |= {row[0]: row for row in _RARE}
    for number, row in enumerate(rows.values()):
        if (number % 3 == 0) == held_out:
            for (source, titles), (target, answers) in permutations(
                zip(LANGUAGES, row, strict=True), 2
            ):
                for title, answer in product(titles.split("/"), answers.split("/")):
                    yield f"{source}wiki", f"{target}wiki", title, answer


def _rare_sections(column: int, subject: int, editor: random.Random) -> list[str]:
    """A subject lends itself to two of them, and a wiki seldom has either."""
    rows = random.Random(subject).sample(_RARE, 2)
    return [
        _section([r[column]], f"{subject}{r[0]}", editor) for r in rows if editor.random() < 0.35
    ]


def _section(titles: list[str], content: str, editor: random.Random) -> str:
    """Languages draw on the same topics and length for the same section of the same subject."""
    facts = random.Random(content)
    topics = [n for n in facts.sample(range(_TOPICS), 5) if editor.random() < 0.7]
    links = [f"[[old topic {n}|link]]" if n % 5 == 0 else f"[[topic {n}]]" for n in topics]
    title = titles[0] if editor.random() < 0.7 else titles[-1]
    return f"== {title} ==\n{', '.join(links)}{' …' * facts.randint(5, 150)}\n"
