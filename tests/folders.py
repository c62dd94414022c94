"""A folder of results from literal rows, for the tests of reading."""

from collections import defaultdict
from types import SimpleNamespace

import numpy as np

from secalign.release.basis import Basis
from secalign.release.database_rows import Origin, Source
from secalign.release.database_writer import write_database
from secalign.release.folder import Folder
from secalign.release.schema import DRIVERS

NO_EVIDENCE = dict.fromkeys(
    ("count", "link_overlap", "similarity", "oldest_item", "newest_item"), 0
)


def folder_of(out, *rows):
    """A row is (source language, target language, source, target, probability).

    One that ends after its source makes that a known title without an answer.
    """
    answers = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for source, target, title, *answer in rows:
        answers[f"{source}wiki"][f"{target}wiki"][title] += [answer] * bool(answer)
    for wiki, by_target in answers.items():
        titles = list(dict.fromkeys(title for own in by_target.values() for title in own))
        source = Source(
            wiki, _titles(titles), np.empty(0), True, _nothing, _nothing, _nothing, titles, {}
        )
        targets = [_target(name, titles, own) for name, own in by_target.items()]
        write_database(Folder(out), wiki, lambda source=source: source, targets, force=True)
    return out


def _nothing(*_):
    return ()


def _titles(texts):
    return {"title": np.array(texts, object), "count": np.ones(len(texts), int)}


def _target(wiki, sources, answers):
    ranked = [
        (number, rank, *answer)
        for number, title in enumerate(sources)
        for rank, answer in enumerate(sorted(answers[title], key=lambda one: -one[1]), 1)
    ]
    texts = list(dict.fromkeys(row[2] for row in ranked))
    numbers = [(source, rank, texts.index(text)) for source, rank, text, _ in ranked]
    rows = dict(
        zip(("source", "rank", "target"), np.array(numbers, int).reshape(-1, 3).T, strict=True)
    )
    rows |= {name: np.full(len(ranked), value) for name, value in NO_EVIDENCE.items()}
    rows["probability"] = np.array([row[3] for row in ranked])
    rows["drivers"] = np.array([bytes(len(DRIVERS))] * len(ranked), object)
    return SimpleNamespace(
        origin=Origin(wiki, "2026-11", "2026-11", "hub", "literal", repr(ranked)),
        basis=Basis("", {}, [], [], False),
        measured=(None, None),
        read=lambda _: (dict(rows), _titles(texts)),
        page_titles=_nothing,
    )
