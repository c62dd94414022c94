"""The numbers in a title, which a translation has to keep."""

import re
import unicodedata

_DIGITS = re.compile(r"\d{1,18}")
_GROUPED = re.compile(r"(?<=\d)[ ,.](?=000(?!\d))")
_SHORT_RANGE = re.compile(r"(?<!\d)(\d\d)(\d\d\s*[-–—/]\s*)(\d\d)(?!\d)")
# A lone I, V or X that opens a title is more often a word.
_ROMAN = re.compile(
    r"(?<![^\W\d_])(?!^[IVX][ -])(X{0,3}(?:IX|IV|V?I{0,3}))(?<=[IVX])(?:e|er|re)?\b"
)
_ROMAN_END = re.compile(r"[IVX](?:e|er|re)?\b")  # a quick first test
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10}


def numbers_in(title: str) -> list[int]:
    """Those in digits of any script, sorted. 1990–95 holds 1995, and 10,000 is one number."""
    if not _DIGITS.search(title):
        return []
    return sorted(map(int, _DIGITS.findall(_SHORT_RANGE.sub(r"\1\2\1\3", _GROUPED.sub("", title)))))


def numerals_in(title: str) -> list[int]:
    """The Roman numerals up to 39, which other languages may write in digits."""
    found = []
    for numeral in _ROMAN.findall(title) if _ROMAN_END.search(title) else ():
        values = [_ROMAN_VALUES[letter] for letter in numeral]
        found.append(
            sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
        )
    return found


def number_pattern(key: str) -> str | None:
    """The same for titles that differ only in their digits. None for a title without any."""
    pattern = re.sub(r"\d", "\x01", key)
    return pattern if pattern != key else None


def renumbered(known: str, translation: str, asked: str) -> str | None:
    """The translation of `known`, with the numbers of `asked`. None if that may be wrong."""
    old, new = _DIGITS.findall(known), _DIGITS.findall(asked)
    changes = dict(zip(map(int, old), new, strict=False))
    written = list(_DIGITS.finditer(translation))
    if [changes.get(int(number)) for number in old] != new:
        return None
    if sorted(int(number[0]) for number in written) != sorted(map(int, old)):
        return None
    # The ending of a small ordinal depends on the number: 1re, but 2e.
    if any(
        len(n[0]) < 3 and re.match(r"[-']?[a-zа-яº°ª]", translation[n.end() :]) for n in written
    ):
        return None

    def in_the_same_script(number: re.Match[str]) -> str:
        zero = ord(number[0][0]) - unicodedata.decimal(number[0][0])
        return "".join(chr(zero + int(digit)) for digit in changes[int(number[0])])

    return _DIGITS.sub(in_the_same_script, translation)
