"""Where the text of an RTF file collects: paragraphs and table rows, and the fonts' encodings."""

import codecs
from dataclasses import dataclass
from functools import lru_cache

from sandboxx_guest.readers.word.lists import Counter, Numbering
from sandboxx_guest.readers.word.text import SYMBOL_FONTS, cell_text

_SYMBOL_CHARSET = 2
_CODE_PAGES = {0: 1252, 77: 10000, 78: 932, 79: 949, 80: 936, 81: 950, 85: 10006, 86: 10081}
_CODE_PAGES |= {88: 10029, 89: 10007, 128: 932, 129: 949, 130: 1361, 134: 936, 136: 950}
_CODE_PAGES |= {161: 1253, 162: 1254, 163: 1258, 177: 1255, 178: 1256, 179: 1256, 180: 1256}
_CODE_PAGES |= {181: 1255, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850}
_CODECS = {708: "iso8859_6", 10000: "mac_roman", 10001: "cp932", 10006: "mac_greek"}
_CODECS |= {10007: "mac_cyrillic", 10029: "mac_latin2", 10081: "mac_turkish", 54936: "gb18030"}
# Old writers give a font's script in its name only: "Arial Cyr".
_SCRIPTS = {"ce": 238, "cyr": 204, "greek": 161, "tur": 162, "baltic": 186}
_SCRIPTS |= {"(hebrew)": 177, "(arabic)": 178, "(vietnamese)": 163}


@lru_cache(maxsize=64)
def _codec(code_page: int) -> str:
    try:
        return codecs.lookup(_CODECS.get(code_page, f"cp{code_page}")).name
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

    def codec(self, document_code_page: int, charset: int | None) -> str:
        """`charset` is the one that the text itself names, if any."""
        own = self.charset
        if own not in _CODE_PAGES:
            own = _SCRIPTS.get(self.name.rpartition(" ")[2], own)
        code_page = self.code_page or _CODE_PAGES.get(own, document_code_page)
        return _codec(_CODE_PAGES.get(charset, code_page) if charset else code_page)

    def decode(self, data: bytes | bytearray, document_code_page: int, charset: int | None) -> str:
        if self.charset == _SYMBOL_CHARSET and self.name in SYMBOL_FONTS:
            return "".join(chr(0xF000 + code) for code in data)
        return data.decode(self.codec(document_code_page, charset), "replace")


class Story:
    """The body, or a header, a note, a text box or a field's code."""

    def __init__(self) -> None:
        self.lines: list[str] = []  # finished, for the reader to take
        self.anchored: list[str] = []  # the lines of boxes, which follow their paragraph
        self.written = 0
        self.has_label = False  # whether the open paragraph's list number was stored
        self.counter = Counter()
        self._pieces: list[str] = []
        self._cell: list[str] = []
        self._row: list[str] = []

    def write(self, text: str) -> None:
        self._pieces.append(text)
        self.written += len(text)

    def number(self, numbering: Numbering | None, depth: int) -> None:
        """Count the open paragraph, and put its number first unless one was stored."""
        label = self.counter.label(numbering, depth)
        if label and not self.has_label:
            self._pieces.insert(0, label)

    def _take_paragraph(self) -> list[str]:
        # Escapes are UTF-16 code units, so two of them may make one character.
        text = "".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        lines = [text, *self.anchored]
        self._pieces, self.anchored, self.has_label = [], [], False
        return lines

    def end_paragraph(self, in_table: bool) -> None:
        if in_table:
            self._cell += self._take_paragraph()
        else:
            self.end_row()
            self.lines += self._take_paragraph()

    def end_cell(self) -> None:
        self._row.append(cell_text([*self._cell, *self._take_paragraph()]))
        self._cell = []

    def end_row(self) -> None:
        if self._row:
            self.lines.append("\t".join(self._row))
        self.lines += self._cell  # marked as in a table, but in no cell
        self._row, self._cell = [], []

    def finish(self) -> list[str]:
        self.end_row()
        if self._pieces or self.anchored:
            self.end_paragraph(in_table=False)
        return self.lines
