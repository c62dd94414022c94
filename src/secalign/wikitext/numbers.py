"""The numbers in a title, which a translation has to keep."""

import re
import unicodedata

_DIGITS = re.compile(r"\d{1,18}")
_GROUPED = re.compile(r"(?<=\d)[ ,.](?=000(?!\d))")
_RANGE_START = re.compile(r"(?<!\d)(\d{4})\s*[-–—−/~〜]\s*\Z")
_LEAST_YEAR = 100
_WORD = re.compile(r"[^\W\d_年년]")
# A lone I, V or X that opens a title is more often a word.
_ROMAN = re.compile(
    r"(?<![^\W\d_])(?!^[IVX][ -])((?:XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=[IVX])(?:e|er|re)?\b"
)
_ROMAN_END = re.compile(r"[IVX](?:e|er|re)?\b")  # a quick first test
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50}
# Roman numerals as single characters, and as typed on a Cyrillic keyboard.
_LIKE_ROMAN = re.compile(r"[Ⅰ-Ⅻ]+|\b[ХІXIV]{2,}\b")
_CYRILLIC_LETTERS = str.maketrans("ХІ", "XI")
# The same characters make ordinary words, like 一覧 (list), so only ordinals and dates count.
_CHINESE = re.compile(
    "(?<=第){0}|{0}(?=世|年|月|代目)".format("[〇零一二三四五六七八九十百千]{1,8}")
)
_CALENDAR = re.compile(r"(?<!\d)\d\d?[月월]|(?<=\d{3}年)\s*[(（][^()（）]*年[)）]")
_CHINESE_UNITS = {"十": 10, "百": 100, "千": 1000}


def numbers_in(title: str) -> list[int]:
    """Those in digits of any script, sorted. 1999–00 holds 2000, and 10,000 is one number."""
    if not _DIGITS.search(title):
        return []
    return sorted(map(_value, _DIGITS.finditer(_GROUPED.sub("", title))))


def _value(number: re.Match[str]) -> int:
    """The end of a range of years may leave out the digits that it shares with the start."""
    value, step = int(number[0]), 10 ** len(number[0])
    start = _RANGE_START.search(number.string, 0, number.start()) if step <= 100 else None
    if not start:
        return value
    years = (value - int(start[1])) % step
    is_range = value >= int(start[1]) % step or years <= step // 2  # 2016-05 is a month
    return int(start[1]) + years if is_range else value


def numerals_in(title: str) -> list[int]:
    """Roman and Chinese numerals, which other languages may write in digits."""
    found: list[int] = []
    if not title.isascii():
        found += map(_chinese_value, _CHINESE.findall(title))
        title = _LIKE_ROMAN.sub(_in_latin_letters, title)
    for numeral in _ROMAN.findall(title) if _ROMAN_END.search(title) else ():
        values = [_ROMAN_VALUES[letter] for letter in numeral]
        found.append(
            sum(-v if v < after else v for v, after in zip(values, [*values[1:], 0], strict=True))
        )
    return found


def _in_latin_letters(numeral: re.Match[str]) -> str:
    return f" {unicodedata.normalize('NFKC', numeral[0]).translate(_CYRILLIC_LETTERS)} "


def _chinese_value(numeral: str) -> int:
    """二十一 is 21, and so is 二一, digit by digit."""
    total = digits = 0
    for character in numeral:
        if unit := _CHINESE_UNITS.get(character):
            total, digits = total + (digits or 1) * unit, 0
        else:
            digits = 10 * digits + int(unicodedata.numeric(character))
    return total + digits


def essential_numbers(title: str) -> list[int]:
    """As `numbers_in`, but for a month or an era's year, which other languages put in words."""
    return numbers_in(title if title.isascii() else _CALENDAR.sub(" ", title))


def all_numbers(title: str) -> list[int]:
    return sorted(numbers_in(title) + numerals_in(title))


def exclude_each_other(ours: list[int], theirs: list[int]) -> bool:
    """Whether two titles' sorted numbers name separate things, like two seasons or two periods.

    Years are compared with years, and other numbers with each other: a century may be a range.
    """
    years = [[number for number in side if number >= _LEAST_YEAR] for side in (ours, theirs)]
    if all(years):
        start, end = max(side[0] for side in years), min(side[-1] for side in years)
        are_ranges = all(side[0] < side[-1] for side in years)
        return start > end or (start == end and are_ranges)
    small = [{number for number in side if number < _LEAST_YEAR} for side in (ours, theirs)]
    return all(small) and small[0].isdisjoint(small[1])


def number_pattern(key: str) -> str | None:
    """The same for titles that differ only in their digits. None for a title without any."""
    pattern = re.sub(r"\d", "\x01", key)
    return pattern if pattern != key else None


def renumbered(known: str, translation: str, asked: str) -> str | None:
    """The translation of `known`, with the numbers of `asked`. None if that may be wrong."""
    old, new = (list(map(_value, _DIGITS.finditer(title))) for title in (known, asked))
    changes = dict(zip(old, new, strict=False))
    written = list(_DIGITS.finditer(translation))
    if [changes.get(number) for number in old] != new or sorted(map(_value, written)) != sorted(
        old
    ):
        return None
    # Without its words, "1850s" would pass for a year. Chinese and Korean years do carry one.
    if _WORD.search(known) and not any(map(str.isalpha, translation)):
        return None
    # The ending of a small ordinal depends on the number: 1re, but 2e.
    if any(
        len(n[0]) < 3 and re.match(r"[-']?[a-zа-яº°ª]", translation[n.end() :]) for n in written
    ):
        return None

    def in_the_same_script(number: re.Match[str]) -> str:
        zero = ord(number[0][0]) - unicodedata.decimal(number[0][0])
        digits, width = str(changes[_value(number)]), len(number[0])
        is_short = _value(number) != int(number[0])
        return "".join(chr(zero + int(d)) for d in (digits[-width:] if is_short else digits))

    return _DIGITS.sub(in_the_same_script, translation)
