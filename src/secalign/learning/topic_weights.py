"""Fit the probability of a topic's name as an answer. It is the same for every ranker."""

import numpy as np

from secalign.database.topic_answers import terms
from secalign.learning.labels.judged import FIT, OF_TOPICS, TOPIC_EVIDENCE, rows_of
from secalign.learning.probability.calibration import WRONG_WEIGHT


def fit_weights() -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    rows = rows_of(OF_TOPICS, FIT)
    known = [terms(*(float(row[name]) for name in TOPIC_EVIDENCE)) for row in rows]
    verdicts = np.array([row["acceptable"] == "1" for row in rows])
    fitted = LogisticRegression(C=30, fit_intercept=False)
    fitted.fit([list(one.values()) for one in known], verdicts, np.where(verdicts, 1, WRONG_WEIGHT))
    return dict(zip(known[0], fitted.coef_[0].round(4).tolist(), strict=True))
