"""The letters that are meant, where a font names others or none."""

import re
from unicodedata import normalize

from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.readers.pdf.binding import Device, mupdf
from sandboxx_guest.readers.pdf.mupdf import Object
from sandboxx_guest.readers.pdf.printed import Drawing, run

# A font draws a Chinese character and its radical with one glyph, and writers name the radical.
_RADICALS = {code: normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)} | dict(
    zip(
        map(ord, "⺟⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲⻳"),
        "母民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀龟",
        strict=True,
    )
)
_MISNAMED = re.compile("[\u2e80-\u2fd5\uf020-\uf0ff]")
_DOUBLED = re.compile(r"([\U0001d400-\U0001d7ff])\1")  # as Word names its formulas' letters
_SYMBOL_FONT = re.compile(r"(?i)symbol|wingdings(?![ -]?3)[ -]?(2)?")
_LIGATURES = {code: normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_LIGATURE_NAME = re.compile(r"(?:[A-Za-z]_)+[a-z]|ff?[filt]|t[ti]")


def respelled(text: str, font: str) -> str:
    if "CambriaMath" in font:
        return _DOUBLED.sub(r"\1", text)
    if not _MISNAMED.search(text):
        return text
    if found := _SYMBOL_FONT.search(font):
        name = "symbol" if found[0][0] in "Ss" else "wingdings 2" if found[1] else "wingdings"
        return "".join(SYMBOL_FONTS[name].get(ord(c), c) if c >= "\uf020" else c for c in text)
    return text.translate(_RADICALS)


class _UnnamedGlyphs(Device):
    def __init__(self) -> None:
        super().__init__("fill_text", "ignore_text")
        self.letters: list[str] = []
        mupdf.fz_enable_device_hints(self, mupdf.FZ_DONT_DECODE_IMAGES)

    def fill_text(self, _context: object, text: Object, *_: object) -> None:
        span = text.head
        while span:
            items = mupdf.new_FzTextSpan(span)
            for index in range(span.len):
                if (item := mupdf.FzTextSpan_items(items, index)).ucs == 0xFFFD:
                    self.letters.append(_ligature(span.font, item.gid))
            span = span.next

    ignore_text = fill_text


def _ligature(font: Object, glyph: int) -> str:
    """The font's own program may know what the PDF does not say."""
    if glyph > 0:
        name: str = mupdf.ll_fz_get_glyph_name2(font, glyph).partition(".")[0]
        if _LIGATURE_NAME.fullmatch(name):
            return name.replace("_", "")
        for code, letters in _LIGATURES.items():
            if name == f"uni{code:X}" or mupdf.ll_fz_encode_character(font, code) == glyph:
                return letters
    return "\ufffd"


def unnamed_ligatures(draw: Drawing) -> list[str]:
    """For each glyph that has no letters, as they are drawn: a ligature's, or U+FFFD."""
    device = _UnnamedGlyphs()
    run(draw, device)
    return device.letters
