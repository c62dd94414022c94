"""Measurements of secalign: accuracy on real articles, and speed."""

import secalign  # noqa: F401  (turns telemetry off, for the baselines too)
