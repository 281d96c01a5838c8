"""Small Word binary files ([MS-DOC]) whose paragraphs have properties."""

from itertools import accumulate
from struct import pack, pack_into

from generators.writers import compound

_PAGE = 512
_TEXT_START = 2 * _PAGE
IN_CELL = b"\x16\x24\x01"
ROW_END = IN_CELL + b"\x17\x24\x01"
NUMBERED = b"\x0b\x46\x01\x00"


def row(*cells):
    return [*((text + "\x07", IN_CELL) for text in cells), ("\x07", ROW_END)]


def _paragraphs(story):
    return [(item + "\r", b"") if isinstance(item, str) else item for item in story]


def _page(paragraphs, width, entry_size):
    """A page of paragraph properties, each with the first style."""
    page, at = bytearray(_PAGE), _PAGE - 2
    limits = list(accumulate((width * len(text) for text, _ in paragraphs), initial=_TEXT_START))
    pack_into(f"<{len(limits)}I", page, 0, *limits)
    for place, (_, properties) in enumerate(paragraphs):
        words = (len(properties) + 3) // 2
        count = bytes([words]) if entry_size == 7 else bytes([0, words])
        at -= 2 + 2 * words
        page[at : at + len(count) + 2 + len(properties)] = count + bytes(2) + properties
        page[4 * len(limits) + entry_size * place] = at // 2
    page[-1] = len(paragraphs)
    return page


def _stream(text, page):
    """The header's space, the text and then the page; and the page's listing."""
    stream = bytearray(_TEXT_START) + text + bytes(-len(text) % _PAGE)
    listing = pack("<3I", _TEXT_START, _TEXT_START + len(text), len(stream) // _PAGE)
    stream += page
    pack_into("<2I", stream, 24, _TEXT_START, _TEXT_START + len(text))
    return stream, listing


def word97(body, headers=(), streams=()):
    """Stories are lists of paragraphs: a text, or a text with its end and its properties.

    `headers` are each section's. The one list counts "1.", "2." and so on.
    """
    margins = [[]] * 6 if headers else []
    for header in headers:
        margins += [[], _paragraphs([*header, ""]), [], [], [], []]
    sizes = [sum(len(text) for text, _ in story) for story in margins]
    body = _paragraphs(body)
    ending = _paragraphs(["", ""] if headers else [])
    paragraphs = [*body, *(item for story in margins for item in story), *ending]
    text = "".join(text for text, _ in paragraphs)
    stream, listing = _stream(text.encode("utf-16-le"), _page(paragraphs, 2, 13))
    records = {
        11: pack(f"<{len(sizes) + 2}I", 0, *accumulate(sizes), sum(sizes) + 1) if sizes else b"",
        13: listing,
        33: pack("<B3I2xI2x", 2, 16, 0, len(text), _TEXT_START),
        73: pack("<HI22xBx", 1, 7, 1) + pack("<i24x3H", 1, 2, 0, ord(".")),
        74: pack("<2I16x", 1, 7),
    }
    pack_into("<2H2xH2x2H", stream, 0, 0xA5EC, 0xC1, 0x409, 0x1204, 0xBF)
    pack_into("<H28xHI", stream, 32, 14, 22, len(stream))
    pack_into("<3I", stream, 76, sum(len(t) for t, _ in body), 0, sum(sizes) + bool(sizes))
    pack_into("<H", stream, 152, 93)
    table = b""
    for index, record in records.items():
        pack_into("<2I", stream, 154 + 8 * index, len(table), len(record))
        table += record
    return compound.pack({"WordDocument": bytes(stream), "1Table": table, **dict(streams)})


def _character_page(paragraphs):
    """Each paragraph is one run."""
    page, at = bytearray(_PAGE), _PAGE - 2
    limits = list(accumulate((len(text) for text, *_ in paragraphs), initial=_TEXT_START))
    pack_into(f"<{len(limits)}I", page, 0, *limits)
    for place, (_, _, *rest) in enumerate(paragraphs):
        properties = b"".join(rest)
        at -= (len(properties) + 2) // 2 * 2
        page[at : at + 1 + len(properties)] = bytes([len(properties)]) + properties
        page[4 * len(limits) + place] = at // 2
    page[-1] = len(paragraphs)
    return page


def word95(paragraphs, language=0x409, character_set=0, fonts=()):
    """Each paragraph is its bytes, its properties and maybe those of its characters.

    A font is a name and a character set.
    """
    text = b"".join(text for text, *_ in paragraphs)
    stream, listing = _stream(text, _page([item[:2] for item in paragraphs], 1, 7))
    runs = listing[:8] + pack("<H", len(stream) // _PAGE)
    stream += _character_page(paragraphs)
    names = b"".join(pack("<B3xBx", len(n) + 6, code) + n.encode() + b"\0" for n, code in fonts)
    pack_into("<2H2xH12xH", stream, 0, 0xA5DC, 104, language, character_set)
    pack_into("<I", stream, 52, len(text))
    for at, record in {0xB8: runs, 0xC0: listing[:10], 0xD0: bytes(2) + names}.items():
        pack_into("<2I", stream, at, len(stream), len(record))
        stream += record
    return compound.pack({"WordDocument": bytes(stream)})


def samples():
    """Short files for the fuzzer to start from."""
    fields = '\x13 HYPERLINK "a" \x14b\x15\x13 EQ \\f(1,2)\x15\x13 DDE a\x15\x01\x08\x02'
    yield word97([fields, ("one\r", NUMBERED), *row("a", "b")], [["header"]])
    cells = [(b"a\x07", b"\x18\x01"), (b"\x07", b"\x18\x01\x19\x01")]
    yield word95([(b"p\xf8ed\r", b"\x0d\x0b", b"\x5d\0\0\x68\x01"), *cells], fonts=[("Arial", 238)])
