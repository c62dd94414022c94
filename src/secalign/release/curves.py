"""The probabilities of answers that no model scored. Their weights are fitted with the model."""

import json
import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from secalign.shipped_models import shipped_folder


def topic_terms(source: float, target: float) -> dict[str, float]:
    """From the sureness of both titles' memberships."""
    return {"intercept": 1, "less_sure": min(source, target), "surer": max(source, target)}


def hub_terms(best: Any, support: Any) -> dict[str, Any]:
    """From the likeliest way through a hub, and the sum of all ways."""
    return {"intercept": 1, "best": best, "support": support**0.5}


def probability(weights: Mapping[str, float], terms: Mapping[str, Any]) -> Any:
    """For numbers or arrays."""
    return 1 / (1 + math.e ** -sum(weights[name] * value for name, value in terms.items()))


def of_model(metadata: Mapping[str, str], name: str) -> Any:
    """A database of an earlier release goes by the shipped model's."""
    return json.loads(metadata[name]) if name in metadata else _shipped()[name]


@cache
def _shipped() -> dict[str, Any]:
    return json.loads((shipped_folder("hub") / "model.json").read_bytes())
