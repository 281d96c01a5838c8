"""The summary information of a compound file ([MS-OLEPS]).

olefile has a reader for it, but drops the zero bytes of UTF-16 and swallows every error.
"""

import codecs
import struct
from datetime import UTC, date, datetime, timedelta

_TEXTS = {2: "title", 3: "subject", 4: "author", 5: "keywords", 18: "application"}
_TIMES = {12: "created", 13: "modified"}
_CODE_PAGE = 1
_BYTE_STRING, _WIDE_STRING, _FILE_TIME = 30, 31, 64
_MAX_PROPERTIES = 256
_MAX_TEXT = 1 << 14
_CODECS = {
    1200: "utf-16-le",
    1201: "utf-16-be",
    10000: "mac_roman",
    10001: "cp932",
    10002: "big5",
    10003: "cp949",
    10006: "mac_greek",
    10007: "mac_cyrillic",
    10008: "gbk",
    10029: "mac_latin2",
    10081: "mac_turkish",
    20866: "koi8_r",
    51932: "euc_jp",
    **{28590 + part: f"iso8859_{part}" for part in range(1, 16)},
}


def properties(stream: bytes) -> dict[str, str | date | None]:
    """The values by their keys in a result's metadata."""
    if len(stream) < 48 or not any(stream[24:28]):  # it has no set of properties
        return {}
    (start,) = struct.unpack_from("<I", stream, 44)
    (count,) = struct.unpack_from("<I", stream, start + 4)
    listing = stream[start + 8 : start + 8 + 8 * min(count, _MAX_PROPERTIES)]
    values = {
        number: stream[start + offset : start + offset + _MAX_TEXT]
        for number, offset in struct.iter_unpack("<II", listing[: len(listing) & ~7])
    }
    codec = _codec(int.from_bytes(values.get(_CODE_PAGE, b"")[4:6], "little"))
    found: dict[str, str | date | None] = {}
    found |= {key: _text(values.get(number, b""), codec) for number, key in _TEXTS.items()}
    found |= {key: _time(values.get(number, b"")) for number, key in _TIMES.items()}
    return found


def _codec(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{code_page}")).name
    except LookupError:
        return "cp1252"


def _text(value: bytes, codec: str) -> str | None:
    if len(value) < 8 or value[0] not in (_BYTE_STRING, _WIDE_STRING):
        return None
    length = int.from_bytes(value[4:8], "little")
    if value[0] == _WIDE_STRING:
        length, codec = 2 * length, "utf-16-le"
    return value[8 : 8 + length].decode(codec, "replace").partition("\0")[0]


def _time(value: bytes) -> date | None:
    """Tenths of microseconds since 1601. A small number is a duration, or stands for no time."""
    seconds = int.from_bytes(value[4:12], "little") // 10**7
    if len(value) < 12 or value[0] != _FILE_TIME or not 10**9 < seconds < 2 * 10**11:
        return None
    return datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
