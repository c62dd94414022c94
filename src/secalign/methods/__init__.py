"""The alignment methods: pure functions of two wikis' arrays, which Spark's workers run."""

from secalign.methods.hub import HUB
from secalign.methods.method import Method
from secalign.methods.published import PUBLISHED

METHODS: dict[str, Method] = {method.name: method for method in (PUBLISHED, HUB)}
