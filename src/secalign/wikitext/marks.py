"""Marks: what sections in different languages share if they tell the same facts.

They are numbers of three digits or more, file names, and cited URLs, DOIs and ISBNs, as hashes.
"""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from xxhash import xxh32_intdigest

from secalign.arrays import distinct, expand, is_first

MAX_MARKS = 64  # of a section: the lowest hashes, so that all languages keep the same ones
_LEAST_DIGITS, _MOST_DIGITS = 3, 18
_NO_DIGIT = 255

# Each starts with fixed text, which is many times quicker to search for.
_URL = re.compile(rb"://(?:www\.)?+([^\s|\]}<>\"\0]{1,500}+)")
_DOI = re.compile(rb"10\.\d{4,9}/[^\s|\]}<>\"\0]{1,200}+")
_ISBN = re.compile(rb"SBN[ =|:]{0,4}+(\d[\d -]{7,15}[\dXx])")
_ISBN_ARGUMENT = re.compile(rb"sbn[ =|:]{1,4}+(\d[\d -]{7,15}[\dXx])")
_EXTENSION = re.compile(rb"\.(?:jpe?g|png|svg|gif|JPE?G|PNG|SVG|GIF|tiff?|webp|ogg|webm)\b")
_NAME_BACKWARDS = re.compile(rb"[^:=|\n\[\]>\0]+")
_ARCHIVED = re.compile(rb".*://(?:www\.)?|(?:dx\.)?doi\.org/")


def find_marks(texts: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Each mark's text number and 32-bit hash, sorted, and at most MAX_MARKS for a text."""
    joined = bytearray(b"\0".join(text.replace(b"\0", b" ") for text in texts))
    starts = np.cumsum([0] + [len(text) + 1 for text in texts])
    named = np.array(list(_named_marks(joined)), np.int64).reshape(-1, 2)
    owners, numbers = _numbers(joined)
    owners = np.r_[owners, np.searchsorted(starts, named[:, 0], "right") - 1]
    return bounded(owners, np.r_[numbers, named[:, 1]])


def bounded(owners: np.ndarray, hashes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    keys = distinct(owners << 32 | hashes)
    first = np.flatnonzero(is_first(keys >> 32))
    keys = keys[expand(np.diff(np.r_[first, len(keys)]))[1] < MAX_MARKS]
    return keys >> 32, keys.astype(np.uint32)


def _named_marks(text: bytearray) -> Iterator[tuple[int, int]]:
    """Each one's place and hash. It is blanked out, so that its digits make no numbers."""
    for pattern in (_URL, _DOI, _ISBN, _ISBN_ARGUMENT, _EXTENSION):
        for found in pattern.finditer(bytes(text)):
            start, end = found.span()
            if pattern is _EXTENSION:
                name = _NAME_BACKWARDS.match(bytes(text[max(start - 240, 0) : start][::-1]))
                start -= name.end() if name else 0
                key = _file_name(bytes(text[start:end]))
            elif pattern is _URL:
                archived = _ARCHIVED.match(found[1])
                key = found[1][archived.end() if archived else 0 :].rstrip(b"/.,;").lower()
            elif pattern is _DOI:
                key = found[0].rstrip(b"/.,;").lower()
            else:  # the nine digits that a book's short and long ISBN share
                digits = found[1].translate(None, b" -")
                key = b"ISBN" + (digits[3:12] if len(digits) >= 13 else digits[:9])
            text[start:end] = b" " * (end - start)
            yield start, xxh32_intdigest(key)


def file_mark(name: str) -> int:
    return xxh32_intdigest(_file_name(name.encode()))


def _file_name(typed: bytes) -> bytes:
    return " ".join(typed.decode(errors="replace").replace("_", " ").split()).lower().encode()


def _numbers(text: bytearray) -> tuple[np.ndarray, np.ndarray]:
    """Each number's text and hash. Entities like &#160; and sizes like 250px are none."""
    characters = np.frombuffer(f" {text.decode(errors='replace')}  ".encode("utf-32-le"), "<u4")
    digits = _digit_values().take(characters)
    is_digit = digits != _NO_DIGIT
    starts, ends = (np.flatnonzero(is_digit[1:] != is_digit[:-1]) + 1).reshape(-1, 2).T
    is_size = (characters[ends] == ord("p")) & (characters[ends + 1] == ord("x"))
    kept = (ends - starts >= _LEAST_DIGITS) & (ends - starts <= _MOST_DIGITS)
    kept &= ~is_size & (characters[starts - 1] != ord("#"))
    starts, lengths = starts[kept], (ends - starts)[kept]
    values = np.zeros(len(starts), np.uint64)
    for place in range(lengths.max(initial=0)):
        longer = np.flatnonzero(lengths > place)
        values[longer] = values[longer] * 10 + digits[starts[longer] + place]
    hashes = (values + 1) * np.uint64(0x9E3779B97F4A7C15) >> 32
    return np.searchsorted(np.flatnonzero(characters == 0), starts), hashes.astype(np.int64)


@cache
def _digit_values() -> np.ndarray:
    values = np.full(sys.maxunicode + 1, _NO_DIGIT, np.uint8)
    for code in range(2**17):  # later planes hold no digits
        values[code] = unicodedata.decimal(chr(code), _NO_DIGIT)
    return values
