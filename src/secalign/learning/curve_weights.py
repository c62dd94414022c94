"""Fit the probabilities of answers by topic and through hubs. They serve every ranker."""

from collections.abc import Callable, Sequence

import numpy as np

from secalign.learning.labels import judged
from secalign.release.curves import hub_terms, topic_terms


def fit_curves() -> dict[str, dict[str, float]]:
    """As a model's card holds them."""
    return {
        "topics": _fit(judged.OF_TOPICS, judged.TOPIC_EVIDENCE, topic_terms),
        "through_hubs": _fit(judged.OF_HUBS, judged.HUB_EVIDENCE, hub_terms),
    }


def _fit(
    sample: str, evidence: Sequence[str], terms: Callable[..., dict[str, float]]
) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    rows = judged.rows_of(sample, judged.FIT)
    known = [terms(*(float(row[name]) for name in evidence)) for row in rows]
    verdicts = np.array([row["acceptable"] == "1" for row in rows])
    fitted = LogisticRegression(C=30, fit_intercept=False)
    fitted.fit([list(one.values()) for one in known], verdicts)
    return dict(zip(known[0], fitted.coef_[0].round(4).tolist(), strict=True))
