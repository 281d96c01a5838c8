"""The blocks of a stretch of a Word 6 to 2003 file's characters ([MS-DOC] 2.4)."""

import re
from collections.abc import Iterator
from typing import Protocol

from sandboxx_guest.output.blocks import Block
from sandboxx_guest.readers.word.doc import extras
from sandboxx_guest.readers.word.doc.formatting import CharacterFormat, Formatting, ParagraphFormat
from sandboxx_guest.readers.word.doc.records import Records, u16
from sandboxx_guest.readers.word.findings import BODY, Findings
from sandboxx_guest.readers.word.flow import Flow, whole
from sandboxx_guest.readers.word.lists import Counter
from sandboxx_guest.readers.word.tables import Layout, Nesting

_PICTURE, _SHAPE, _CELL_END, _PAGE_BREAK = "\x01", "\x08", "\x07", "\x0c"
_NOTE_MARK, _FIELD_BEGIN, _FIELD_END, _FIELD_MARKS = "\x02", "\x13", "\x15", "\x13\x14\x15"
_CHARACTERS = {"\x0b": "\n", "\x0e": "\n", "\x1e": "\u2011", "\n": "\n"}
_ENDS = re.compile("[\r\x07\x0c]")
_CONTROL = re.compile("[\x00-\x08\x0a-\x1f]")
_FIELD_LIMIT = re.compile("[\x13\x15]")


class Source(Protocol):
    text: str
    has_halves: bool
    records: Records
    formatting: Formatting
    findings: Findings
    section_ends: set[int]

    def note_label(self, position: int, typed: bool) -> str: ...

    def shape(self, position: int) -> list[Block]: ...


def _ended_fields(text: str, positions: range) -> set[int]:
    """Where the fields begin that have an end."""
    opened, ended = [], set()
    for found in _FIELD_LIMIT.finditer(text, positions.start, positions.stop):
        if found[0] == _FIELD_BEGIN:
            opened.append(found.start())
        elif opened:
            ended.add(opened.pop())
    return ended


class Story:
    def __init__(self, source: Source, place: str, counter: Counter) -> None:
        self._source = source
        self._flow = Flow(source.findings, place)
        self._counter = counter
        self._tables = Nesting()
        self._ended: set[int] = set()
        self._in_code: list[bool] = []  # for each open field, whether its code goes on
        self._open_codes = 0
        self._form_offset: int | None = None

    def blocks(self, positions: range) -> Iterator[Block]:
        source, finished = self._source, self._tables.blocks
        self._ended = _ended_fields(source.text, positions)
        start = positions.start
        for found in _ENDS.finditer(source.text, start, positions.stop):
            last = found.start()
            if found[0] != _PAGE_BREAK or last + 1 in source.section_ends:
                self._paragraph(start, last, found[0])
                start = last + 1
                yield from finished
                finished.clear()
        if start < positions.stop:
            self._write(start, positions.stop, source.formatting.paragraph(start).style)
        self._tables.add(self._flow.finish())
        yield from finished

    def _paragraph(self, start: int, last: int, mark: str) -> None:
        found = self._source.formatting.paragraph(last)
        is_deleted = self._write(start, last + 1, found.style)
        if mark == _CELL_END or found.ends_nested_cell or found.ended_row:
            self._end_in_table(found, mark, is_empty=start == last)
        elif self._open_codes:  # a field's code may hold paragraphs
            self._flow.write(" ")
        elif not is_deleted:
            counts = found.numbering and (mark == "\r" or start < last)
            self._end_paragraph(found, found.table_depth, bool(counts))

    def _end_paragraph(self, found: ParagraphFormat, depth: int, counts: bool) -> None:
        item = self._counter.count(found.numbering, found.list_depth) if counts else None
        self._tables.add(self._flow.end_paragraph(found.role, item), depth)

    def _end_in_table(self, found: ParagraphFormat, mark: str, is_empty: bool) -> None:
        depth = 1 if mark == _CELL_END else found.table_depth
        # Where the properties are lost, the row's end looks like one more, empty cell.
        ends_row = found.ended_row or (is_empty and not found.table_depth)
        if not ends_row or self._flow.pieces:
            self._end_paragraph(found, depth, counts=True)
            self._tables.end_cell(depth)
        if ends_row:
            self._tables.end_row(depth, found.ended_row or Layout())

    def _write(self, start: int, end: int, style: int) -> bool:
        """Returns whether the last character is deleted."""
        source, is_deleted = self._source, False
        for first, stop, found in source.formatting.runs(start, end, style):
            is_deleted = found.deleted
            if not is_deleted and (label := source.note_label(first, typed=True)):
                self._flow.write_note_mark(label)
            for control in _CONTROL.finditer(source.text, first, stop):
                if first < (at := control.start()) and not is_deleted:
                    self._text(first, at, found)
                if control[0] in _FIELD_MARKS:
                    self._field_mark(at, control[0], found)
                elif control[0] != "\r" and not is_deleted:
                    self._control(at, control[0], found)
                first = at + 1
            if first < stop and not is_deleted:
                self._text(first, stop, found)
        return is_deleted

    def _text(self, start: int, end: int, found: CharacterFormat) -> None:
        text = self._source.text[start:end]
        if found.font and self._source.records.locate(start)[0].width == 1:
            text = found.font.decode(text.encode("latin-1"), found.code_page, None)
        elif self._source.has_halves:
            text = whole(text)
        if found.symbol:
            text = text.replace("(", found.symbol).replace("\uf028", found.symbol)
        elif found.symbols:
            text = text.translate(found.symbols)
        self._flow.write(text, found.look)

    def _control(self, position: int, character: str, found: CharacterFormat) -> None:
        source = self._source
        if character in _CHARACTERS:
            self._flow.write(_CHARACTERS[character], found.look)
        elif character == _PAGE_BREAK and position + 1 not in source.section_ends:
            self._flow.write("\n")
        elif character == _NOTE_MARK:
            self._flow.write_note_mark(source.note_label(position, typed=False))
        elif character == _SHAPE:
            self._flow.anchor(source.shape(position), found.look)
        elif character == _PICTURE and self._open_codes:
            self._form_offset = found.data_offset
        elif character == _PICTURE:
            source.findings.has_pictures = True
            if found.data_offset is not None and self._flow.place == BODY and not self._in_code:
                extras.note_picture(source.records.data, found.data_offset, source.findings)

    def _field_mark(self, position: int, mark: str, found: CharacterFormat) -> None:
        if mark == _FIELD_BEGIN:
            self._flow.begin_field()
            self._in_code.append(position in self._ended)
            self._open_codes += self._in_code[-1]
            self._form_offset = None
            return
        if not self._in_code:
            return
        self._open_codes -= self._in_code[-1]
        self._in_code[-1] = False
        self._flow.begin_result()
        if mark == _FIELD_END:
            self._in_code.pop()
            value = ""
            if self._form_offset is not None and self._flow.field_code().lstrip().startswith(
                "FORM"
            ):
                with self._source.findings.out.part("the value of a form field"):
                    data, at = self._source.records.data, self._form_offset
                    value = extras.form_value(data, at + u16(data, at + 4))  # past a header
            self._flow.end_field(value, found.look)
