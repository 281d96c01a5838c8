"""The encodings of RTF and of Word 6, in which each font has its own."""

import codecs
from dataclasses import dataclass
from functools import lru_cache

from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS

_SYMBOL_CHARSET = 2
_CODE_PAGES = {0: 1252, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 85: 10006, 86: 10081}
_CODE_PAGES |= {88: 10029, 89: 10007, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950}
_CODE_PAGES |= {161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 179: 1256, 180: 1256}
_CODE_PAGES |= {181: 1255, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
_CODECS = {708: "iso8859_6", 10000: "mac_roman", 10001: "cp932", 10006: "mac_greek"}
_CODECS |= {10007: "mac_cyrillic", 10029: "mac_latin2", 10081: "mac_turkish", 54936: "gb18030"}
_LIKE_ASCII = frozenset(_CODE_PAGES.values())
# Old writers give a font's script in its name only: "Arial Cyr".
_SCRIPTS = {"ce": 238, "cyr": 204, "greek": 161, "tur": 162, "baltic": 186}
_SCRIPTS |= {"(hebrew)": 177, "(arabic)": 178, "(vietnamese)": 163}
# The Windows code page of each language that is not Western, by the low bits of its LCID.
_LANGUAGES = {
    language: code_page
    for code_page, languages in {
        1250: (0x05, 0x0E, 0x15, 0x18, 0x1A, 0x1B, 0x1C, 0x24),
        1251: (0x02, 0x19, 0x22, 0x23, 0x2F, 0x3F, 0x40, 0x44, 0x50, 0xC1A, 0x1C1A, 0x201A),
        1253: (0x08,),
        1254: (0x1F, 0x2C),
        1255: (0x0D,),
        1256: (0x01, 0x20, 0x29),
        1257: (0x25, 0x26, 0x27),
        1258: (0x2A,),
        874: (0x1E,),
        932: (0x11,),
        936: (0x04,),
        949: (0x12,),
        950: (0x404, 0xC04, 0x1404),
    }.items()
    for language in languages
}


def of_language(language: int) -> int | None:
    return _LANGUAGES.get(language) or _LANGUAGES.get(language & 0x3FF)


@lru_cache(maxsize=64)
def _codec(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{abs(code_page)}")).name
    except LookupError:
        return "cp1252"


def ends_in_lead_byte(data: bytes | bytearray, codec: str) -> bool:
    decoder = codecs.getincrementaldecoder(codec)("replace")
    decoder.decode(data)
    return bool(decoder.getstate()[0])


@dataclass
class Font:
    name: str = ""
    charset: int = 1  # the document's
    code_page: int = 0

    def script(self) -> int:
        """Its character set, which is that of its name unless it states another than Western."""
        if self.charset and self.charset in _CODE_PAGES:
            return self.charset
        return _SCRIPTS.get(self.name.rpartition(" ")[2], self.charset)

    def codec(self, document_code_page: int, charset: int | None) -> str:
        """`charset` is the one that the text itself names, if any."""
        code_page = self.code_page or _CODE_PAGES.get(self.script(), document_code_page)
        return _codec(_CODE_PAGES.get(charset, code_page) if charset else code_page)

    def decode(self, data: bytes | bytearray, document_code_page: int, charset: int | None) -> str:
        if self.charset == _SYMBOL_CHARSET and self.name in SYMBOL_FONTS:
            return "".join(chr(0xF000 + code) for code in data)
        if data.isascii() and not self.code_page and document_code_page in _LIKE_ASCII:
            return data.decode()
        return data.decode(self.codec(document_code_page, charset), "replace")
