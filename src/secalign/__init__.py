"""Align Wikipedia section titles across languages.

The names in `__all__` and the command line are the supported interface. Submodules are internal.
"""

from secalign.errors import SecalignError

__version__ = "0.1.0"
__all__ = ["SecalignError", "__version__"]
