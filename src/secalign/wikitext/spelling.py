"""Which differences between two titles are only differences of spelling."""

import re
import unicodedata

# Separators, stress marks, and the optional vowel points of Arabic and Hebrew.
_IGNORED = re.compile(r"[\s_\u200b-\u200f\u0301\u05b0-\u05c7\u064b-\u0652\u0640]+")
# On Latin and Greek letters, and on ё. Other marks (й, が, Indic vowels) make another letter.
_ACCENTS = re.compile("(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|(?<=е)\u0308")
_TYPOGRAPHY = str.maketrans("’‘ʼ`´–—‐−", "'''''----")


def fold(title: str) -> str:
    """A key that ignores case, spacing, Unicode form, accents and typographic variants."""
    # Twice, since decomposing destroys some variants (´) and makes others (in ŉ).
    plain = unicodedata.normalize("NFKD", title.translate(_TYPOGRAPHY)).translate(_TYPOGRAPHY)
    plain = _ACCENTS.sub("", _IGNORED.sub("", plain.casefold()).replace("ı", "i"))
    return unicodedata.normalize("NFC", plain.rstrip(":.")) or title
