"""Which differences between two titles are only differences of spelling."""

import re
import unicodedata

# Accents on Latin and Greek letters, the diaeresis of ё, stress marks, and the optional vowel
# points of Arabic and Hebrew. Other combining marks (й, が, Indic vowels) make another letter.
_OPTIONAL_MARKS = re.compile(
    "(?<=[a-z\u0370-\u03ff])[\u0300-\u036f]+|(?<=е)\u0308|[\u0301\u05b0-\u05c7\u064b-\u0652\u0640]"
)
_SEPARATORS = re.compile(r"[\s_\u200b-\u200f]+|[:.]+$")
_TYPOGRAPHY = str.maketrans("’‘ʼ`´–—‐−", "'''''----")


def fold(title: str) -> str:
    """A key that ignores case, spacing, Unicode form, accents and typographic variants."""
    plain = unicodedata.normalize("NFKD", title.strip().translate(_TYPOGRAPHY)).casefold()
    plain = _OPTIONAL_MARKS.sub("", plain).replace("ı", "i")
    return unicodedata.normalize("NFC", _SEPARATORS.sub("", plain)) or title
