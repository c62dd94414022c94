"""How many of a wiki's confident answers are right, going by figures that need no labels."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from secalign.methods.hub.space import own_weight


def _terms(mean_probability: float, encoder_fit: float) -> dict[str, float]:
    """Where the encoder can't read a wiki, the model is surer than it should be."""
    return {
        "constant": 1,
        "log_odds": logit(np.clip(mean_probability, 0.01, 0.99)),
        "unread": 1 - own_weight(encoder_fit),
    }


def estimate(weights: Mapping[str, float], mean_probability: float, encoder_fit: float) -> float:
    terms = _terms(mean_probability, encoder_fit)
    return round(float(expit(sum(weights[name] * terms[name] for name in terms))), 3)


def fit_weights(rows: Sequence[Mapping[str, str]]) -> dict[str, float]:
    from sklearn.linear_model import LogisticRegression

    known = [_terms(float(row["mean_probability"]), float(row["encoder_fit"])) for row in rows]
    fitted = LogisticRegression(C=30, fit_intercept=False).fit(
        [list(one.values()) for one in known] * 2,
        np.repeat([True, False], len(rows)),
        [int(row[count]) for count in ("right", "wrong") for row in rows],
    )
    return dict(zip(known[0], fitted.coef_[0].round(4).tolist(), strict=True))
