import numpy as np
import pytest

from secalign.learning.evaluation.metrics import summarise, wilson_interval
from secalign.learning.ranker import boosting
from secalign.learning.ranker.examples import Query


def query(title="a", answer="x", wikis=("enwiki", "eswiki"), answerable=True):
    return Query(*wikis, title, frozenset([answer]), answerable)


def test_the_two_ways_to_count():
    queries = [query()] * 4 + [query(answerable=False)]
    scores = summarise(queries, np.array([1, 2, 10, np.inf, np.inf]), from_cx=True)
    reachable, open_ = (scores["enwiki-eswiki"][way] for way in ("reachable", "open"))
    assert (reachable["sources"], open_["sources"]) == (3, 4)
    assert [reachable[m]["value"] for m in ("p_at_1", "p_at_5", "mrr")] == [0.3333, 0.6667, 0.5333]
    assert [open_[m]["value"] for m in ("p_at_1", "p_at_3", "mrr")] == [0.25, 0.5, 0.4]
    assert scores["enwiki-eswiki"]["published_2022_p_at_5"] == 0.970


def test_wilsons_interval():
    assert wilson_interval(8, 10) == pytest.approx((0.4902, 0.9433), abs=1e-4)
    assert wilson_interval(50, 50) == pytest.approx((0.929, 1), abs=1e-3)
    assert wilson_interval(0, 0) == pytest.approx((0, 1))


def test_folds_withhold_a_tested_source_for_every_target_and_in_reverse():
    queries = [
        asked
        for n in range(50)
        for asked in (
            query(f"en{n}", f"es{n}"),
            query(f"en{n}", f"fr{n}", ("enwiki", "frwiki")),
            query(f"es{n}", f"en{n}", ("eswiki", "enwiki")),
        )
    ]
    folds = list(boosting.folds(queries, queries))
    assert (sum(held_out for held_out, _ in folds) == 1).all()
    for held_out, allowed in folds:
        tested = {q.title for q, held in zip(queries, held_out, strict=True) if held}
        taught = [q for q, ok in zip(queries, allowed, strict=True) if ok]
        assert len(taught) > 50
        assert not tested & {title for q in taught for title in (q.title, *q.answers)}
