"""Fuzz the number formats. Every code must show every value, so any error at all is a finding.

An input is a double and then a format's code.
"""

import math
import struct
from collections.abc import Iterator

import atheris

with atheris.instrument_imports(include=["sandboxx_guest.readers"]):
    from sandboxx_guest.readers.common.number_format.codes import BUILT_IN
    from sandboxx_guest.readers.common.number_format.styles import NumberFormat

import word_readers

VALUES = (0.0, -1.5, 45000.5625, 1e-300, 1.7e308, math.inf, math.nan)


def seeds() -> Iterator[bytes]:
    from support.shown_values import DATES, NUMBERS

    codes = {*BUILT_IN.values(), *(str(code) for code, _, _ in (*NUMBERS, *DATES))}
    return (struct.pack("<d", 1234.5) + code.encode() for code in sorted(codes))


def try_code(data: bytes) -> None:
    (value,) = struct.unpack("<d", data[:8].ljust(8, b"\0"))
    number_format = NumberFormat(data[8:].decode("utf-8", "replace"), date1904=len(data) % 2 == 1)
    number_format.text("text")
    for number in (value, *VALUES):
        number_format.number(number)


if __name__ == "__main__":
    word_readers.run("number_formats", try_code, seeds(), "-max_len=600")
