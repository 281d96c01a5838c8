"""Gigabytes of deflated content in milliseconds: one block is compressed, then repeated."""

import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_BLOCK = 1 << 20
_ADLER = 65521


class Repeat(NamedTuple):
    unit: str | bytes
    times: int


Piece = str | bytes | Repeat
Content = Sequence[Piece]


def runs(content: Content) -> Iterator[tuple[bytes, int]]:
    """The content as blocks, each with the number of times that it comes in a row."""
    for piece in [content] if isinstance(content, str) else content:
        unit, times = piece if isinstance(piece, Repeat) else (piece, 1)
        data = unit.encode() if isinstance(unit, str) else unit
        per_block = _BLOCK // max(len(data), 1) + 1
        blocks, rest = divmod(times, per_block)
        if blocks:
            yield data * per_block, blocks
        if rest:
            yield data * rest, 1


def plain(content: Content) -> bytes:
    return b"".join(block * times for block, times in runs(content))


def raw(content: Content) -> bytes:
    """A bare deflate stream, as a zip holds it."""
    packed = []
    for block, times in runs(content):
        # A flushed block from a new compressor refers to nothing before it, so it can repeat.
        compressor = zlib.compressobj(9 if times > 1 else 2, wbits=-15)
        packed.append((compressor.compress(block) + compressor.flush(zlib.Z_FULL_FLUSH)) * times)
    return b"".join(packed) + zlib.compress(b"", wbits=-15)


def wrapped(content: Content) -> bytes:
    """A zlib stream, as a PDF holds it. The checksum is right, without a pass over every byte."""
    low, high = 1, 0
    for block, times in runs(content):
        block_high, block_low = divmod(zlib.adler32(block), 1 << 16)
        for _ in range(times):
            high = (high + block_high + len(block) * (low - 1)) % _ADLER
            low = (low + block_low - 1) % _ADLER
    return b"\x78\xda" + raw(content) + (high << 16 | low).to_bytes(4)
