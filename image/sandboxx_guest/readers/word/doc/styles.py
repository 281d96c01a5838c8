"""The style sheet and the fonts of a Word 6 to 2003 file ([MS-DOC] 2.9.271 and 2.9.82)."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from sandboxx_guest.readers.word import roles
from sandboxx_guest.readers.word.code_pages import Font
from sandboxx_guest.readers.word.doc import properties, records
from sandboxx_guest.readers.word.doc.properties import Properties
from sandboxx_guest.readers.word.doc.records import Records, counted_text, u16

_OF_PARAGRAPHS, _OF_CHARACTERS = 1, 2
# Word's own styles have a number, whatever their name is in the user's language.
_BUILT_IN = {level: f"heading {level}" for level in range(1, 10)}
_BUILT_IN |= {34: "caption", 45: "macro", 62: "title", 84: "block text", 101: "html preformatted"}
_BUILT_IN |= {52 + level: f"list bullet {level}" for level in range(2, 6)}
_BUILT_IN |= {56 + level: f"list number {level}" for level in range(2, 6)}
_BUILT_IN |= {180: "quote", 181: "intense quote"}


class _Stored(NamedTuple):
    name: str
    parent: int
    paragraph: Properties
    characters: Properties


class Style(NamedTuple):
    role: roles.Role
    paragraph: Properties
    characters: Properties


def _parts(data: bytes, at: int) -> Iterator[bytes]:
    while at + 2 <= len(data):
        size = u16(data, at)
        yield data[at + 2 : at + 2 + size]
        at += 2 + size + size % 2


def _stored(data: bytes, fixed_size: int, is_word_6: bool) -> _Stored | None:
    if len(data) < max(fixed_size, 4) + 2 or data[2] & 15 not in (_OF_PARAGRAPHS, _OF_CHARACTERS):
        return None
    if is_word_6:
        end = fixed_size + 1 + data[fixed_size]
        name, end = data[fixed_size + 1 : end].decode("latin-1"), end + 1
    else:
        name, end = counted_text(data, fixed_size)
        end += 2
    parts = _parts(data, end + end % 2)
    paragraph = next(parts, b"")[2:] if data[2] & 15 == _OF_PARAGRAPHS else b""
    return _Stored(
        _BUILT_IN.get(u16(data, 0) & 0xFFF, name),
        u16(data, 2) >> 4,
        properties.parse(paragraph, is_word_6),
        properties.parse(next(parts, b""), is_word_6),
    )


class Styles(dict[int, Style]):
    def __init__(self, source: Records | None = None) -> None:
        self._stored: dict[int, _Stored | None] = {}
        self.default_font = 0
        if source and (record := source.record(records.STYLES)):
            size, count, fixed_size = struct.unpack_from("<3H", record)
            self.default_font = int.from_bytes(record[14:16], "little")
            for number, data in zip(range(count), _parts(record, 2 + size), strict=False):
                self._stored[number] = _stored(data, fixed_size, source.is_word_6)

    def __missing__(self, number: int) -> Style:
        lineage: list[_Stored] = []
        style = self._stored.get(number)
        while style and len(lineage) < roles.MAX_ANCESTORS:
            lineage.append(style)
            style = self._stored.get(style.parent)
        paragraph: Properties = {}
        characters: Properties = {}
        for style in reversed(lineage):
            paragraph |= style.paragraph
            characters |= style.characters
        role = roles.of_style((style.name, outline_level(style.paragraph)) for style in lineage)
        return self.setdefault(number, Style(role, paragraph, characters))


def outline_level(paragraph: Properties) -> int | None:
    code = properties.OUTLINE_LEVEL
    return properties.number(paragraph, code) if code in paragraph else None


def fonts(source: Records) -> Iterator[Font]:
    record, at = source.record(records.FONTS), 2 if source.is_word_6 else 4
    while at + 4 < len(record):
        end = at + 1 + record[at]
        if source.is_word_6:
            name = record[at + 6 : end].decode("latin-1")
        else:
            name = record[at + 40 : end].decode("utf-16-le", "replace")
        yield Font(name.partition("\0")[0].lower(), record[at + 4])
        at = end
