"""Align Wikipedia section titles across languages.

The names in `__all__` and the command line are the supported interface. Submodules are internal.
"""

from secalign import telemetry
from secalign.api import Alignments
from secalign.errors import SecalignError
from secalign.release.records import (
    Alignment,
    Comparison,
    Coverage,
    CoveredTopic,
    Evidence,
    Example,
    GeneratedTitle,
    HubTitle,
    Outline,
    OutlineSection,
    PageTitle,
    Reading,
    SectionMatch,
    Topic,
    TopicTitle,
)
from secalign.translation.translator import Translator

telemetry.turn_off()

__version__ = "0.1.0"
__all__ = [
    "Alignment",
    "Alignments",
    "Comparison",
    "Coverage",
    "CoveredTopic",
    "Evidence",
    "Example",
    "GeneratedTitle",
    "HubTitle",
    "Outline",
    "OutlineSection",
    "PageTitle",
    "Reading",
    "SecalignError",
    "SectionMatch",
    "Topic",
    "TopicTitle",
    "Translator",
    "__version__",
]
