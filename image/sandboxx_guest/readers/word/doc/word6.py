"""What office_oxide misses in a Word 6 or 95 file: ends of table rows, and some encodings."""

import struct
from collections.abc import Iterable, Iterator

from sandboxx_guest.readers.word.doc.records import PAGE, u16

_PARAGRAPH_PAGES, _PAGE_COUNT = 0xC0, 0x190
_ROW_END = b"\x18\x01\x19\x01"  # sprmPFInTable, then sprmPTtp
_WIDE = 0x1000
_MACINTOSH = 256
_DOUBLE_BYTE = {0x411: "cp932", 0x412: "cp949", 0x404: "cp950", 0xC04: "cp950"}
_DOUBLE_BYTE |= {0x804: "cp936", 0x1004: "cp936"}
_WESTERN_BYTES = {ord(bytes([b]).decode("cp1252", "ignore") or chr(b)): b for b in range(128, 160)}
_WESTERN_BYTES[0x2011] = ord("-")


def _paragraph_pages(stream: bytes) -> Iterator[bytes]:
    """The listing may stop short. The pages that it leaves out follow its last."""
    start, size = struct.unpack_from("<II", stream, _PARAGRAPH_PAGES)
    count = max(size - 4, 0) // 6
    listed = struct.unpack_from(f"<{count}H", stream, start + 4 * count + 4) if count else ()
    following = (
        range(listed[-1], listed[-1] + u16(stream, _PAGE_COUNT) - count + 1) if count else ()
    )
    for number in {*listed, *following}:
        if len(page := stream[number * PAGE : (number + 1) * PAGE]) == PAGE:
            yield page


def with_row_ends(stream: bytes) -> bytes:
    """A row ends in the same character as a cell. In the copy it ends as a paragraph does."""
    copy = bytearray(stream)
    for page in _paragraph_pages(stream):
        ends = struct.unpack_from(f"<{page[-1]}I", page, 4)
        for place, end in enumerate(ends):
            at = 2 * page[4 + 4 * len(ends) + 7 * place]
            properties = page[at + 3 : at + 1 + 2 * page[at]] if at else b""
            if _ROW_END in properties and stream[end - 1 : end] == b"\x07":
                copy[end - 1] = ord("\r")
    return bytes(copy)


def _recode(line: str, codec: str) -> str:
    try:
        raw = line.translate(_WESTERN_BYTES).encode("latin-1")
    except UnicodeEncodeError:
        return line
    text = raw.decode(codec, "replace")
    # The library trims a last byte of 0xA0, which to it is a blank.
    return (raw + b"\xa0").decode(codec, "replace") if text.endswith("\ufffd") else text


def recoded(lines: Iterable[str], stream: bytes) -> Iterator[str]:
    """The library takes Macintosh and East Asian text for Western Windows text."""
    codec = "mac_roman" if u16(stream, 20) == _MACINTOSH else _DOUBLE_BYTE.get(u16(stream, 6))
    for line in lines:
        yield _recode(line, codec) if codec and not u16(stream, 10) & _WIDE else line
