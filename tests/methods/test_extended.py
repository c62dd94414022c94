"""What the extended method adds, on examples whose answers are plain."""

import shutil
import tracemalloc

import numpy as np
import pytest
from support import query, run

from secalign.demo.dumps import write_dump
from secalign.demo.sample import sample_pages, translations
from secalign.learning.examples import Joiner
from secalign.learning.labels import Labels
from secalign.learning.model import shipped_model
from secalign.methods.extended import EXTENDED, profiled, spaces
from secalign.methods.extended.augmentations import Unreadable, augmented
from secalign.methods.extended.columns import POOLS
from secalign.methods.extended.matching import _balance
from secalign.pipeline.runner import featured
from secalign.runtime.context import Context
from secalign.runtime.selection import Selection
from secalign.runtime.settings import load_settings
from secalign.store.workdir import Workdir

LABELS = Labels("invented").add(translations(True)).add(translations(False))


@pytest.fixture(scope="module")
def direction(tmp_path_factory, sample, engine):
    """Shared, since it is slow to make. Don't change it."""
    work = tmp_path_factory.mktemp("extended") / "work"
    shutil.copytree(sample / "work/vectors", work / "vectors")
    given = load_settings(workdir=work, dumps=str(sample / "dumps"), method="extended")
    context = Context(given, Workdir.open(work), tmp_path_factory.mktemp("tmp"), engine)
    return featured(context, Selection.parse("en", "ru"))[0]


def test_titles_that_never_co_occur_are_aligned(context, project):
    apart = [
        page._replace(item=page.item + 5000) if page.text else page
        for page in sample_pages("fr", 64)
    ]
    write_dump(project / "dumps", "frwiki", "2026-11", apart)
    best = "SELECT target FROM alignments WHERE source = 'Climate' AND rank = 1"
    for method, expected in {"published": [], "extended": [("Climat",)]}.items():
        run(context(method=method), "en", "fr")
        assert query(project / "out/enwiki.sqlite", best) == expected


def test_structure_alone_aligns_a_script_that_the_encoder_cannot_read(direction):
    english, russian = direction.wikis()
    blind = augmented(Unreadable, russian)
    statistics = EXTENDED.statistics(english, blind)
    examples = Joiner(LABELS).join(EXTENDED, statistics, english, blind)
    ranks = examples.answer_ranks(shipped_model("extended").log_odds(examples.matrix))
    assert statistics["encoder_fit"][0] < 0.4 < 0.6 < direction.statistics()["encoder_fit"][0]
    assert np.mean(ranks == 1) > 0.7


def test_a_section_is_matched_once_even_if_two_prefer_it():
    i, j = np.array([0, 0, 1, 1]), np.array([0, 1, 0, 1])
    matched = _balance(np.array([1000.0, 1, 60, 40]), i, j)
    assert matched[0] > 0.7 and matched[3] > 0.7 > 0.3 > matched[2]


def test_each_pool_is_bounded_and_searches_only_the_commonest_titles(context):
    [direction] = featured(context(method="extended", pool_titles=20), Selection.parse("en", "ru"))
    source, target = direction.wikis()
    found = direction.candidates(source, target)
    for bit, (pool, size) in enumerate(POOLS.items()):
        offered = found["source_pools"] >> bit & 1 == 1
        assert 0 < np.bincount(found["source"][offered]).max() <= size
        assert (target.trait_rows[found["target"][offered]].max() < 20) == (pool != "co_occurrence")


def test_a_sources_features_depend_neither_on_labels_nor_on_other_sources(direction):
    source, target = direction.wikis()
    everything = direction.candidates(source, target)
    alone = EXTENDED.candidates(direction.statistics(), source, target, [3])
    assert np.array_equal(
        EXTENDED.matrix(alone), EXTENDED.matrix(everything)[everything["source"] == 3]
    )
    mislabelled = Labels("other").add(
        ("enwiki", "ruwiki", title, "Сюжет") for title in LABELS.answers["enwiki", "ruwiki"]
    )
    right, wrong = (Joiner(labels).examples(direction) for labels in (LABELS, mislabelled))
    assert np.array_equal(right.matrix, wrong.matrix)
    assert not np.array_equal(right.is_right, wrong.is_right)


def test_the_drivers_add_up_to_the_score(direction):
    model = shipped_model("extended")
    matrix = EXTENDED.matrix(direction.candidates(*direction.wikis()))
    log_odds = model.log_odds(matrix)
    assert np.ptp(log_odds - model.drivers(matrix).sum(axis=1)) < 0.01 < np.ptp(log_odds)


def test_large_pairs_are_searched_in_blocks_with_the_same_result(direction, monkeypatch):
    whole = EXTENDED.statistics(*direction.wikis())
    monkeypatch.setattr(spaces, "_WHOLE_CELLS", 0)
    for name, column in EXTENDED.statistics(*direction.wikis()).items():
        assert column == pytest.approx(whole[name], abs=1e-4), name


def test_similarity_is_the_encoders_own_cosine(direction):
    first, second = direction.wikis()
    found = EXTENDED.statistics(first, second)
    vectors = np.float32(first.vectors[found["first"]]), np.float32(second.vectors[found["second"]])
    assert found["similarity"] == pytest.approx(np.einsum("nd,nd->n", *vectors), abs=1e-4)


def test_link_bags_weigh_by_all_titles_but_hold_few_links_at_once():
    chance, titles, batches = np.random.default_rng(0), 64, 40
    uses = (
        (np.arange(25_000) % titles, chance.integers(1, 20_000, 25_000)) for _ in range(batches)
    )
    tracemalloc.start()
    profiled.link_bags(uses, titles)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 25_000 * batches

    bags = profiled.link_bags([(np.array([1, 0, 0, 0]), np.array([7, 7, 9, 9]))], 2)
    shared, own = np.log1p(2 / 2), np.sqrt(2) * np.log1p(2 / 1)
    assert (bags["row"].tolist(), bags["key"].tolist()) == ([0, 0, 1], [7, 9, 7])
    assert np.allclose(bags["weight"], [*np.array([shared, own]) / np.hypot(shared, own), 1])
