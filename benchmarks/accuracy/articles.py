"""How often `missing` is right: on labelled pairs of real articles, and on altered translations."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from secalign.compare.comparer import Comparer
from secalign.compare.matches import SURE, Join, join
from secalign.learning.comparing.weights import labelled_in
from secalign.learning.labels.article_pairs import (
    KEPT,
    NOTHING,
    REMOVED,
    RENAMED,
    RUN_IN,
    TEST,
    ArticlePair,
    labelled_pair,
    translated_articles,
)
from secalign.release.results import Results
from secalign.stages.stage import Run
from secalign.store.wikitexts import Wikitexts, wikitexts_of

Rows = list[dict[str, Any]]
_TITLES_MATCH = 0.3


def _by_content(pair: ArticlePair, comparer: Comparer) -> list[Join]:
    return join(pair.source, pair.target, comparer.candidates, comparer.weights.networks)


def _without_text(pair: ArticlePair, comparer: Comparer) -> list[Join]:
    texts, pair.target.text = pair.target.text, None
    found = _by_content(pair, comparer)
    pair.target.text = texts
    return found


def _titles_only(pair: ArticlePair, comparer: Comparer) -> list[Join]:
    """One to one, the likeliest pair first."""
    links, places = comparer.candidates.links(pair.source.parts, pair.target.parts), {}
    linked = [
        (links[ours.key][theirs.key].strength, ours, theirs)
        for ours in pair.source.parts
        for theirs in pair.target.parts
        if theirs.key in links[ours.key]
    ]
    for strength, ours, theirs in sorted(linked, key=lambda one: -one[0]):
        if strength >= _TITLES_MATCH and ours not in places and theirs not in places.values():
            places[ours] = theirs
    return [Join(part, places.get(part), 1) for part in pair.source.parts]


METHODS: dict[str, Callable[[ArticlePair, Comparer], list[Join]]] = {
    "With the text (default)": _by_content,
    "Without the text": _without_text,
    "Titles only": _titles_only,
}


def _share(flags: list[bool]) -> str:
    return f"{np.mean(flags):.1%} of {len(flags):,}" if flags else ""


def on_real_pairs(run: Run) -> tuple[Rows, Rows]:
    """By method; and the default's confidence."""
    workdir, judged = run.context.workdir, defaultdict(list)
    texts = {wiki: Wikitexts(wikitexts_of(workdir, run.ref(wiki)).path) for wiki in run.wikis}
    with Results(run.settings.out) as results, ExitStack() as stack:
        comparing = cache(lambda *wikis: stack.enter_context(Comparer(results, *wikis)))
        for row, item in labelled_in(texts, TEST):
            comparer = comparing(*row[1:3])
            sides = zip(comparer.readers, row[1:3], strict=True)
            pair = labelled_pair(row, *(r.read(texts[w].article(item)[1]).layout for r, w in sides))
            for name, method in METHODS.items():
                for one in method(pair, comparer):
                    if right := pair.right_for(one.part):
                        answer = one.place.top.headings if one.place else [NOTHING]
                        kind = "Subsections" if one.part.above else "Sections"
                        judged[kind, name].append((one, not right.isdisjoint(answer)))
    rows = [
        {
            "Of": kind,
            "Method": name,
            "Right": _share([ok for _, ok in found]),
            "Called missing, but there": _share([not ok for one, ok in found if not one.place]),
            "Sure matches right": _share(
                [ok for one, ok in found if one.place and one.probability >= SURE]
            ),
        }
        for (kind, name), found in sorted(judged.items(), key=lambda entry: entry[0][0])
    ]
    default = [
        one for key, found in judged.items() if key[1] == next(iter(METHODS)) for one in found
    ]
    bands = []
    for low, high in ((0, 0.6), (0.6, 0.8), (0.8, 0.95), (0.95, 1)):
        some = [(one.probability, ok) for one, ok in default if low < one.probability <= high]
        bands.append(
            {
                "Confidence": f"{low} to {high}",
                "Mean": f"{np.mean([p for p, _ in some]):.1%}",
                "Right": _share([ok for _, ok in some]),
            }
        )
    return rows, bands


def on_translations(out: Path, corpus: Path) -> Iterator[dict[str, Any]]:
    """The wikitext is altered. A new name is the title of a section of another article."""
    articles = [
        {wiki: text.split("\n== ") for wiki, text in article.items()}
        for article in translated_articles(corpus, TEST)
    ]
    articles = [one for one in articles if min(map(len, one.values())) > 2]
    for name, every in {"One section of each article": False, "Half of all sections": True}.items():
        missed, draw = defaultdict(list), random.Random(0)
        with Results(out) as results, ExitStack() as stack:
            comparing = cache(lambda *wikis: stack.enter_context(Comparer(results, *wikis)))
            for number, article in enumerate(articles):
                wikis = sorted(article, reverse=number % 2 == 1)
                source, (text, *sections) = "\n== ".join(article[wikis[0]]), article[wikis[1]]
                fates, changes = [KEPT] * len(sections), [RENAMED, RUN_IN, REMOVED]
                for at in range(len(fates)) if every else [draw.randrange(len(fates))]:
                    fates[at] = draw.choice(changes + [KEPT] * 3 * every)
                for section, fate in zip(sections, fates, strict=True):
                    title, _, body = section.partition(" ==")
                    if fate == RENAMED:
                        title = draw.choice(draw.choice(articles)[wikis[1]][1:]).partition(" ==")[0]
                    text += {REMOVED: "", RUN_IN: body}.get(fate, f"\n== {title} =={body}")
                found = comparing(*wikis).compare(source, text).sections
                for one, fate in (
                    zip(found, fates, strict=False) if len(found) == len(fates) else ()
                ):
                    missed[fate].append(one.state == "missing")
        shares = {fate.capitalize(): _share(missed[fate]) for fate in (KEPT, *changes)}
        yield {"Altered": name} | shares
