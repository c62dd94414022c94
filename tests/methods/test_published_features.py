"""The eleven features, against an example worked out on paper.

Item 1   en: Life {11, 12}, Works {13}      fr: Vie {11, 12, 14}, Livres {}
Item 2   en: Life {11}                      fr: Livres {11}, Notes {}, Vie {15}
Item 3   en: Works, Life                    (no French article)
"""

import numpy as np
import pytest

from secalign.demo.dumps import SamplePage, write_dump
from secalign.methods import pairing
from secalign.pipeline.runner import featured
from secalign.runtime import encoder
from secalign.runtime.selection import Selection
from secalign.stages import features
from secalign.store.vectors import PROBE, VectorStore

LINKED = [SamplePage(f"T{item}", item=item) for item in range(11, 16)]
PAGES = {
    "enwiki": [
        SamplePage("One", "==Life==\n[[T11]] [[T12]] [[T12]]\n==Works==\n[[T13]]", 1),
        SamplePage("Two", "==Life==\n[[T11]]", 2),
        SamplePage("Three", "==Works==\n==Life==", 3),
    ],
    "frwiki": [
        SamplePage("Deux", "==Livres==\n[[T11]]\n==Notes==\n==Vie==\n[[T15]]", 2),
        SamplePage("Un", "==Vie==\n[[T11]] [[T12]] [[T14]]\n==Livres==", 1),
    ],
}
VECTORS = {
    "Life": (1, 0),
    "Works": (0, 1),
    "Vie": (0.8, 0.6),
    "Livres": (0.6, 0.8),
    "Notes": (-1, 0),
}

# similarity, link sum and mean, edit distance, co-occurrence, the two counts, the four positions
EXPECTED = {
    ("Life", "Vie"): [0.8, 2 / 3, 1 / 3, 2, 1, 3, 2, 1, 1.5, 2, 1.5],
    ("Life", "Livres"): [0.6, 1, 0.5, 3, 1, 3, 2, 1, 1.5, 1.5, 2],
    ("Life", "Notes"): [-1, 0, 0, 4, 0.5, 3, 1, 1, 1, 2, 2],
    ("Works", "Vie"): [0.6, 0, 0, 5, 1, 2, 2, 2, 1, 1, 2],
    ("Works", "Livres"): [0.8, 0, 0, 4, 1, 2, 2, 2, 1, 2, 1],
}
EXPECTED_BACKWARDS = {
    ("Vie", "Works"): [0.6, 0, 0, 5, 0.5, 2, 2, 1, 2, 2, 1],
    ("Notes", "Life"): [-1, 0, 0, 4, 1, 1, 3, 2, 2, 1, 1],
}


@pytest.fixture
def directions(tmp_path, bare_context):
    for wiki, pages in PAGES.items():
        write_dump(tmp_path / "dumps", wiki, "2026-11", pages + LINKED)
    context = bare_context(method="published")
    with VectorStore(encoder.store_path(context)) as store:
        store.add([*VECTORS, PROBE], np.array([*VECTORS.values(), (1, 0)]))
    return {str(way): way for way in featured(context, Selection.parse("en,fr"))}


def rows(direction):
    source, target = direction.wikis()
    found = direction.candidates(source, target)
    pairs = zip(
        source.titles["title"][found["source"]],
        target.titles["title"][found["target"]],
        strict=True,
    )
    return dict(zip(pairs, direction.method.matrix(found, source, target).tolist(), strict=True))


def test_each_feature_in_both_directions(directions):
    forwards, backwards = rows(directions["enwiki-frwiki"]), rows(directions["frwiki-enwiki"])
    assert forwards == {pair: pytest.approx(row, abs=1e-3) for pair, row in EXPECTED.items()}
    for pair, row in EXPECTED_BACKWARDS.items():
        assert backwards[pair] == pytest.approx(row, abs=1e-3)
    assert directions["enwiki-frwiki"].inputs == directions["frwiki-enwiki"].inputs


def test_the_size_of_a_batch_changes_nothing(directions, monkeypatch, tmp_path):
    direction = directions["enwiki-frwiki"]
    at_once = rows(direction)
    [stored] = direction.inputs
    stored.discard()
    monkeypatch.setattr(pairing, "BATCH_PAIRS", 1)
    features._compute(direction, stored, tmp_path)
    assert rows(direction) == at_once
