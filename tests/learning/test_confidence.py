"""The probability of a row, and the judged sample that it is fitted to."""

from itertools import compress
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

from benchmarks.accuracy import unseen_wikis
from secalign.learning import curve_weights, report_estimate
from secalign.learning.labels import judged
from secalign.learning.model import shipped_model
from secalign.learning.probability import calibration
from secalign.learning.probability.confidence import Confidence
from secalign.learning.ranker.examples import Examples, Query
from secalign.methods.hub import HUB
from secalign.release import rating

SHIPPED = shipped_model("hub")


def test_a_lower_rank_pays_for_its_gap_to_the_first():
    curve = Confidence(0, {"score": 1, "behind": -0.25})
    found = curve.probabilities(np.array([4.0, 0, 0]), np.array([0, 0, 1]), read=None)
    assert np.allclose(logit(found), [4, -1, 0])


@settings(max_examples=25)
@given(st.integers(0, 2**16))
def test_no_row_is_likelier_than_one_above_it_and_sources_do_not_mix(seed):
    rng, confidence = np.random.default_rng(seed), SHIPPED.confidence
    scores, sources = rng.integers(-3, 4, 30).astype(float), rng.integers(4, size=30)
    matrix = rng.random((30, len(HUB.features)), np.float32)

    def probabilities(rows):
        some = Examples([], sources[rows], None, matrix[rows], None, None, None)
        return confidence.probabilities(scores[rows], sources[rows], some.reader(HUB))

    found = probabilities(np.arange(30))
    is_above = (sources[:, None] == sources) & (scores[:, None] >= scores)
    assert (found[:, None] >= found)[is_above].all()
    own = np.flatnonzero(sources == sources[0])
    assert probabilities(own) == pytest.approx(found[own])


def test_fitting_finds_the_evidence_that_decides():
    """Invented rows, which are acceptable unless their titles stand side by side."""
    rng, count = np.random.default_rng(0), 1000
    matrix, rows = np.zeros((count, len(HUB.features)), np.float32), np.arange(count)
    beside = matrix[:, HUB.feature_names.index("beside_owner")] = rng.random(count) < 0.3
    queries = [Query("enwiki", "frwiki", str(n), frozenset(), True) for n in rows]
    examples, scores = (
        Examples(queries, rows, rows, matrix, *[np.ones(count)] * 3),
        rng.normal(size=count),
    )
    sample = judged.Judged(examples, rows, ~beside, np.ones(count))
    fitted = calibration.fit_confidence(HUB, sample, scores, allowed=rows < 700)
    found = fitted.probabilities(scores, rows, examples.reader(HUB))[700:]
    assert found[beside[700:]].max() < 0.2 < 0.8 < found[~beside[700:]].min()


def test_each_tested_answer_gets_a_model_that_saw_nothing_of_its_wiki():
    tested = [*judged.judgements(judged.TEST), *judged.judgements(unseen_wikis.COMMON)]
    fitted = SimpleNamespace(queries=judged.judgements(judged.FIT))
    assert len(tested) >= 600
    for wiki in {unseen_wikis.left_out(one[:3]) for one in tested}:
        [own] = [wikis for wikis in unseen_wikis.FOLDS if wiki in wikis]
        taught = list(compress(fitted.queries, unseen_wikis.without(own, fitted)))
        assert len(taught) > 2000 and not any(wiki in one[:2] for one in taught)


def test_a_wiki_that_the_encoder_cannot_read_is_estimated_to_be_unfit_to_ship():
    weights = SHIPPED.card["estimate"]
    assert weights == pytest.approx(
        report_estimate.fit_weights(judged.rows_of(judged.OF_WIKIS, judged.FIT)), abs=0.01
    )
    assert report_estimate.estimate(weights, 0.94, encoder_fit=0.02) < rating.SHIP_FROM
    assert report_estimate.estimate(weights, 0.96, encoder_fit=0.7) > 0.9


def test_the_shipped_model_has_the_curves_that_the_judged_sample_gives():
    for name, weights in curve_weights.fit_curves().items():
        assert SHIPPED.card[name] == pytest.approx(weights, abs=0.01)
