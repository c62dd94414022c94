"""Two wikis made of the Kyoto corpus, whose titles are mostly rare and were translated by people.

Both sides of an article have one outline, so position alone would align them. Most pairs are
therefore unlinked, and each side loses some sections.
"""

import gzip
import json
import random
from collections import defaultdict
from pathlib import Path

from secalign.demo.dumps import SamplePage, write_dump
from secalign.learning.labels.translations import Labels
from secalign.runtime.context import Context
from secalign.wikitext.spelling import fold

WIKIS = ["enwiki", "jawiki"]
_LINKED, _DROPPED = 0.1, 0.2


def _articles(corpus: Path) -> list[dict]:
    with gzip.open(corpus, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def mirror(context: Context, corpus: Path) -> Context:
    """A context whose dumps are the corpus. They are written once."""
    root, draw = context.workdir.root / "kyoto", random.Random(0)
    if not (root / WIKIS[-1]).exists():
        articles = _articles(corpus)
        is_linked = [draw.random() < _LINKED for _ in articles]
        for side, wiki in enumerate(WIKIS):
            language, pages = wiki[:2], []
            for number, article in enumerate(articles):
                text = article[f"{language}_lead"] + "".join(
                    f"\n== {section[f'{language}_title']} ==\n{section[f'{language}_text']}"
                    for section in article["sections"]
                    if draw.random() > _DROPPED
                )
                item = 2 * number + 1 + side * (not is_linked[number])
                pages.append(SamplePage(article[f"{language}_title"], text, item))
            write_dump(root, wiki, "2026-11", pages)
    return context.with_settings(dumps=str(root))


def labels(corpus: Path, half: int) -> Labels:
    """From Japanese. Half 0 may be looked at while tuning, and half 1 has none of its sources."""
    articles = _articles(corpus)
    tuning = {section["ja_title"] for article in articles[::2] for section in article["sections"]}
    return Labels(corpus.name).add(
        ("jawiki", "enwiki", section["ja_title"], section["en_title"])
        for article in articles
        for section in article["sections"]
        if (section["ja_title"] not in tuning) == half
    )


def translations(corpus: Path) -> dict[tuple[str, str], set[str]]:
    """Each wiki's folded titles, with all that the translators made of them or from."""
    found = defaultdict(set)
    for section in (section for article in _articles(corpus) for section in article["sections"]):
        english, japanese = fold(section["en_title"]), fold(section["ja_title"])
        found["enwiki", english].add(japanese)
        found["jawiki", japanese].add(english)
    return found
