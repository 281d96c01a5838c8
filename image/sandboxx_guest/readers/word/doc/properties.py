"""Lists of properties (Sprm, [MS-DOC] 2.6). Those of Word 6 get the codes of Word 97."""

from collections.abc import Iterator

# Of characters
DELETED, STRUCK, HIDDEN, STRUCK_TWICE, SCRIPT, POSITION = (
    0x800,
    0x837,
    0x83C,
    0x2A53,
    0x2A48,
    0x4845,
)
CHARACTER_STYLE, FONT, SYMBOL, DATA_OFFSET, LANGUAGE = 0x4A30, 0x4A4F, 0x6A09, 0x6A03, 0x4A41
# Of paragraphs
STYLE, LIST_DEPTH, LIST, OUTLINE_LEVEL, OLD_LIST = 0x4600, 0x260A, 0x460B, 0x2640, 0x25FF
IN_TABLE, ROW_END, TABLE_DEPTH, NESTED_CELL_END, NESTED_ROW_END = (
    0x2416,
    0x2417,
    0x6649,
    0x244B,
    0x244C,
)
STORED_ELSEWHERE = (0x6645, 0x6646, 0x646B)
# Of rows and sections
CELLS, HEADER_ROW, TABLE_LOOK, MARGINS = 0xD608, 0x3404, 0x740A, 0x3014

Properties = dict[int, bytes]

_SIZES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a code's top bits; 0 is for a size that is stored
_FROM_WORD_6 = {2: STYLE, 13: OLD_LIST, 24: IN_TABLE, 25: ROW_END, 65: DELETED, 74: SYMBOL}
_FROM_WORD_6 |= {80: CHARACTER_STYLE, 87: STRUCK, 92: HIDDEN, 93: FONT, 97: LANGUAGE}
_FROM_WORD_6 |= {101: POSITION, 104: SCRIPT, 153: MARGINS, 186: HEADER_ROW, 190: CELLS}
# A code of Word 6 does not tell its operand's size. LibreOffice's ww8scan.cxx lists them.
_WORD_6_SIZES = {
    code: size
    for size, codes in {
        0: (0, 52, 83, 163),
        1: (
            *(*range(4, 12), 13, 14, 24, 25, 29, 37, 44, 50, 51, 65, 66, 67, 71, 75),
            *(*range(85, 93), 94, 98, 100, 102, 104, 117, 118, 119, 131, 132, 138, 139, 142, 143),
            *(146, 147, *range(150, 154), 158, 159, 162, 185, 186),
        ),
        2: (
            *(2, *range(16, 20), 21, 22, 26, 27, 28, *range(30, 37), *range(38, 44)),
            *(*range(45, 50), 69, 72, 80, 93, 96, 97, 99, 101, 107, *range(109, 113)),
            *(*range(121, 125), 140, 141, 144, 145, 148, 149, *range(154, 158), 160, 161),
            *(*range(164, 172), 182, 183, 184, 189, 195, 197, 198),
        ),
        3: (73, 95, 136, 137),
        4: (20, 70, 192, 194, 196, 200),
        5: (193, 199),
        12: (187,),
    }.items()
    for code in codes
}
# What a fast save of Word 97 keeps in a piece itself has the codes of Word 6, and a few more.
_IN_PIECE = {code: _FROM_WORD_6[code] for code in (24, 25, 65, 87, 92, 104)}
_IN_PIECE_97 = _IN_PIECE | {12: LIST_DEPTH, 115: STRUCK_TWICE, 120: OUTLINE_LEVEL}


def number(properties: Properties, code: int, default: int = 0, signed: bool = False) -> int:
    if code not in properties:
        return default
    return int.from_bytes(properties[code], "little", signed=signed)


def _each(data: bytes, is_word_6: bool) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at + 2 - is_word_6 < len(data):
        if is_word_6:
            code, size = _FROM_WORD_6.get(data[at], 0), _WORD_6_SIZES.get(data[at])
        else:
            code = data[at] | data[at + 1] << 8
            size = _SIZES[code >> 13] or None
        at += 2 - is_word_6
        if code == CELLS:
            size, at = max(int.from_bytes(data[at : at + 2], "little") - 1, 0), at + 2
        elif size is None:
            size, at = data[at], at + 1
        if at + size <= len(data):
            yield code, data[at : at + size]
        at += size


def parse(data: bytes, is_word_6: bool) -> Properties:
    return dict(_each(data, is_word_6))


def in_piece(change: int, is_word_6: bool) -> bytes:
    """The one property that fits into a piece's own two bytes (Prm0), as a list."""
    code, value = change >> 1 & 0x7F, change >> 8
    if is_word_6:
        return bytes([code, value]) if code in _IN_PIECE else b""
    return (
        _IN_PIECE_97[code].to_bytes(2, "little") + bytes([value]) if code in _IN_PIECE_97 else b""
    )
