"""Bytes to text."""

import codecs
from contextlib import suppress

_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# What mail and web pages mean by these names (the WHATWG Encoding Standard).
_MEANT = {
    "iso-8859-1": "cp1252",
    "latin1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "iso-8859-9": "cp1254",
    "windows-874": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "shift_jis": "cp932",
    "x-sjis": "cp932",
    "windows-31j": "cp932",
    "iso-2022-jp": "iso2022_jp_ext",
    "euc-kr": "cp949",
    "ks_c_5601-1987": "cp949",
}


_CODE_PAGES = {
    1200: "utf-16-le",
    10000: "mac_roman",
    20127: "ascii",
    20866: "koi8-r",
    21866: "koi8-u",
    **dict.fromkeys((50220, 50221, 50222), "iso-2022-jp"),
    51932: "euc-jp",
    51949: "euc-kr",
    54936: "gb18030",
    65001: "utf-8",
}


def _is_ascii(data: bytes) -> bool:
    return data.isascii() and b"\0" not in data and b"\x1b" not in data  # UTF-16 and ISO 2022


def encoding_of(data: bytes) -> str:
    import chardet  # type: ignore[import-not-found, unused-ignore]

    return (
        chardet.detect(data, max_bytes=len(data) + 1, prefer_superset=True)["encoding"] or "utf-8"
    )


def load_models() -> None:
    """That takes a tenth of a second. A reader that always guesses calls this as it is imported,
    so that it is done once in a process that forks.
    """
    encoding_of(b"\xe9t\xe9")


def decoded(data: bytes, declared: str | None = None) -> str:
    """`declared` is the charset that the format states. ASCII says nothing of other bytes."""
    name = (declared or "").strip().lower()
    is_belied = data.startswith(_BYTE_ORDER_MARKS) or ("ascii" in name and not _is_ascii(data))
    if name and not is_belied:
        with suppress(LookupError, ValueError):  # no such charset
            return data.decode(_MEANT.get(name, name), "replace")
    return data.decode(encoding_of(data), "replace")


def charset_of_code_page(number: int) -> str | None:
    """The charset that Windows knows by this number."""
    if 28591 <= number <= 28605:
        return f"iso-8859-{number - 28590}"
    return _CODE_PAGES.get(number, f"cp{number}") if number else None
