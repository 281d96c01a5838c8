"""A gzip file that unpacks to itself, after Russ Cox, "Zip Files All The Way Down" (2010).

Its deflate stream is made of units of ten bytes, each of which either passes on the units that
follow it or repeats the last four.
"""

import struct
import zlib

_UNIT = 10
_EMPTY_BLOCK = b"\0\0\0\xff\xff"
_LAST_BLOCK = b"\1\0\0\xff\xff"


def _passing_on(units: int) -> bytes:
    return _EMPTY_BLOCK + struct.pack("<xHH", units * _UNIT, units * _UNIT ^ 0xFFFF)


def _repeating_four() -> bytes:
    fixed_block, end = "010", "0000000"
    length_40, distance_40 = "0010001" + "101", "01010" + "1110"  # each a code and its extra bits
    bits = fixed_block + length_40 + distance_40 + end + fixed_block + end
    return int(bits[::-1], 2).to_bytes(6, "little") + _EMPTY_BLOCK[1:]


def _with_checksum(crc: int) -> bytes:
    none, one, four, again = _passing_on(0), _passing_on(1), _passing_on(4), _repeating_four()
    head = b"\x1f\x8b\x08\x08" + bytes(6) + b"it-holds-its-own.gz\0"
    start = (head + four) * 2 + again + one + (again + one + one + four) * 2
    start += (again + four) * 4 + (again + none + none + four) * 2
    tail = (_LAST_BLOCK + struct.pack("<II", crc, len(start) + 8 * _UNIT)).ljust(3 * _UNIT, b"\0")
    return start + (again + tail) * 2


def gzip_of_itself() -> bytes:
    """The checksum covers itself. It is linear in its bits, so elimination finds the one to fit."""

    def error(crc: int) -> int:
        return zlib.crc32(_with_checksum(crc)) ^ crc

    basis: list[tuple[int, int]] = []  # a change of the error, and the bits that make it

    def reduced(change: int, bits: int) -> tuple[int, int]:
        for known_change, known_bits in basis:
            if change ^ known_change < change:
                change, bits = change ^ known_change, bits ^ known_bits
        return change, bits

    for bit in range(32):
        basis.append(reduced(error(1 << bit) ^ error(0), 1 << bit))
    return _with_checksum(reduced(error(0), 0)[1])
