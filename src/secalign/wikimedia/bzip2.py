"""Read any byte range of a bzip2 file, so that one stream can keep many cores busy.

A bzip2 block starts at any bit with a 48-bit mark, and decodes on its own. Each block found is
wrapped as a stream of one block and handed to a decoder, which checks the block's CRC.
"""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import indexed_bzip2

_BLOCK_MARK = 0x314159265359
_END_MARK = 0x177245385090
_MARK_BITS, _CRC_BITS = 48, 32
_WINDOW = 2**20
_LARGEST_BLOCK_BITS = 8 * 2 * 2**20
_STREAM_GAP_BYTES = 15  # end mark, CRC, padding and the next stream's header


def read_blocks(path: Path, offset: int) -> Iterator[tuple[int, bytes]]:
    """The byte offset and content of each block that starts at or after `offset`.

    Raises ValueError if the file is damaged or cut short.
    """
    with path.open("rb") as file:
        if offset == 0 and file.read(3) != b"BZh":
            raise ValueError("it is not bzip2 data")
        block_start, stream_end = None, None
        for bit, mark in _marks(file, offset):
            if block_start is not None:
                content = _decode(file, block_start, bit)
                if content is None:  # compressed data can spell a mark by chance, so read on
                    if bit - block_start > _LARGEST_BLOCK_BITS:
                        break
                    continue
                yield block_start // 8, content
            elif stream_end is not None and (bit - stream_end) // 8 > _STREAM_GAP_BYTES:
                raise ValueError(f"the stream after byte {stream_end // 8} is damaged")
            block_start, stream_end = (bit, None) if mark == _BLOCK_MARK else (None, bit)
        if block_start is not None:
            raise ValueError(f"the block at byte {block_start // 8} is damaged or cut short")
        if stream_end is not None:
            tail = path.stat().st_size * 8 - stream_end - _MARK_BITS - _CRC_BITS
            if not 0 <= tail < 8:
                raise ValueError("its last stream is damaged or cut short")


def _marks(file: BinaryIO, offset: int) -> Iterator[tuple[int, int]]:
    """The bit position and value of every mark from `offset` on, in order."""
    while True:
        file.seek(offset)
        window = file.read(_WINDOW + 6)
        found = []
        for mark in (_BLOCK_MARK, _END_MARK):
            for shift in range(8):
                whole_bytes = (mark << (8 - shift)).to_bytes(7)[1:6]
                at = 0
                while 0 < (at := window.find(whole_bytes, at + 1)) <= _WINDOW:
                    around = int.from_bytes(window[at - 1 : at + 6].ljust(7, b"\0"))
                    if (around >> (8 - shift)) % 2**_MARK_BITS == mark:
                        found.append(((offset + at - 1) * 8 + shift, mark))
        yield from sorted(found)
        if len(window) <= _WINDOW:
            return
        offset += _WINDOW


def _decode(file: BinaryIO, start: int, end: int) -> bytes | None:
    length = end - start
    if length <= _MARK_BITS + _CRC_BITS:
        return None
    file.seek(start // 8)
    covering = file.read(-(-end // 8) - start // 8)
    block = (int.from_bytes(covering) >> (-end % 8)) & ((1 << length) - 1)
    crc = (block >> (length - _MARK_BITS - _CRC_BITS)) & 0xFFFFFFFF  # of the block and the stream
    length += _MARK_BITS + _CRC_BITS
    bits = (block << (_MARK_BITS + _CRC_BITS) | _END_MARK << _CRC_BITS | crc) << (-length % 8)
    stream = io.BytesIO(b"BZh9" + bits.to_bytes(-(-length // 8)))
    try:
        with indexed_bzip2.open(stream, parallelization=1) as decoder:
            return decoder.read()
    except (ValueError, RuntimeError, OSError, IndexError):
        return None
