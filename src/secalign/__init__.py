"""Align Wikipedia section titles across languages.

The names in `__all__` and the command line are the supported interface. Submodules are internal.
"""

from secalign.api import Alignments
from secalign.database.records import (
    Alignment,
    Comparison,
    Evidence,
    Example,
    GeneratedTitle,
    HubTitle,
    PageTitle,
    SectionMatch,
)
from secalign.errors import SecalignError
from secalign.translation.translator import Translator

__version__ = "0.1.0"
__all__ = [
    "Alignment",
    "Alignments",
    "Comparison",
    "Evidence",
    "Example",
    "GeneratedTitle",
    "HubTitle",
    "PageTitle",
    "SecalignError",
    "SectionMatch",
    "Translator",
    "__version__",
]
