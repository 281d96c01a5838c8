"""Make up for what office_oxide leaves out of a Word 97-2003 file.

It has no list numbers, form values, symbols or fields without a result, keeps deleted text outside
the body, and splits a row at a nested table. So it is given a copy in which deleted text is
blanked, nested rows are paragraphs and a mark stands for each missing value. Its paragraphs are
then recognised by their letters, and get their numbers and values.
"""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterator
from functools import lru_cache

from sandboxx_guest.readers import doc_extras, doc_records, word_text
from sandboxx_guest.readers.doc_lists import Lists
from sandboxx_guest.readers.doc_records import Records, Run, operands, values
from sandboxx_guest.readers.word_lists import Counter

# Both fit in a byte. The library drops the optional hyphen, and keeps the mark.
_BLANK, _MARK = "\x1f", "¤"
_DELETED, _HIDDEN, _SYMBOL, _FONT, _DATA_OFFSET = 0x0800, 0x083C, 0x6A09, 0x4A4F, 0x6A03
_ON = (1, 0x81)
_NESTED_ROW_END = 0x244C
_IN_TABLE = b"\x16\x24\x01"

_NO_LETTER = re.compile(f"[^\\w{_MARK}]+|[\U00010000-\U0010ffff]")
_FIELD_CHARACTER = re.compile("[\x13-\x15]")
_TEXT = re.compile("[^\x00-\x08\x0c\r\x13-\x15]+")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_PARAGRAPH = re.compile("[^\r\x07\x0c]*[\r\x07\x0c]")

_settings = lru_cache(maxsize=4096)(values)


def _letters(text: str) -> str:
    return _NO_LETTER.sub("", text)


def _fields(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each field begins, where its code ends and where it ends; inner fields first."""
    opened: list[list[int]] = []
    for found in _FIELD_CHARACTER.finditer(text):
        if found[0] == "\x13":
            opened.append([found.start()])
        elif opened:
            opened[-1].append(found.start())
            if found[0] == "\x15":
                begin, code_end, *_ = opened.pop()
                yield begin, code_end, found.start()


def _without_codes(text: str) -> str:
    """The same positions, with blanks for the fields' codes."""
    pieces, at = [], 0
    for begin, code_end, _ in sorted(_fields(text)):
        if begin >= at:
            pieces += [text[at:begin], _BLANK * (code_end - begin)]
            at = code_end
    return "".join([*pieces, text[at:]])


class Mends:
    def __init__(self, records: Records) -> None:
        self.stream = bytearray(records.stream)
        self._records = records
        self._text = records.characters(records.stream)
        self._values: dict[int, str] = {}
        self._data_offsets: dict[int, int] = {}
        self._deleted_ends: set[int] = set()
        self._paragraph_runs = records.runs(doc_records.PARAGRAPH_PAGES)
        self._paragraphs: dict[str, deque[tuple[str, list[str]]]] = defaultdict(deque)
        self._flatten_tables()
        self._mend_runs()
        self._text = records.characters(self.stream)
        self._mend_fields()

    def _overwrite(self, start: int, end: int, character: str) -> None:
        while start < end:
            piece, offset = self._records.locate(start)
            count = min(end, piece.end) - start
            if offset + count * piece.width <= len(self.stream):
                unit = ord(character).to_bytes(piece.width, "little")
                self.stream[offset : offset + count * piece.width] = unit * count
            start += count

    def _mark(self, position: int, value: str) -> None:
        self._overwrite(position, position + 1, _MARK)
        self._values[position] = value

    def _flatten_tables(self) -> None:
        for run in self._paragraph_runs:
            size = len(run.properties) - 2
            if _settings(run.properties[2:]).get(_NESTED_ROW_END):
                self.stream[run.offset + 2 : run.offset + 2 + size] = _IN_TABLE.ljust(size, b"\0")

    def _reveal(self, run: Run) -> None:
        """Hidden text is read, as in the other formats."""
        for code, at in operands(run.properties):
            if code == _HIDDEN:
                self.stream[run.offset + at.start] = 0

    def _formatted(self) -> Iterator[tuple[int, int, dict[int, int]]]:
        """The positions and the settings of each run of characters."""
        runs = self._records.runs(doc_records.CHARACTER_PAGES)
        ends = [run.end for run in runs]
        for piece in self._records.pieces:
            for index in range(bisect_right(ends, piece.offset), len(runs)):
                run = runs[index]
                start = piece.start + max(run.start - piece.offset, 0) // piece.width
                if start >= piece.end:
                    break
                end = min(piece.start + (run.end - piece.offset) // piece.width, piece.end)
                if _HIDDEN in _settings(run.properties):
                    self._reveal(run)
                yield start, end, _settings(run.properties + piece.properties)

    def _mend_runs(self) -> None:
        fonts = dict(enumerate(doc_extras.font_names(self._records)))
        for start, end, settings in self._formatted():
            if settings.get(_DELETED) in _ON:
                for found in _TEXT.finditer(self._text, start, end):
                    self._overwrite(*found.span(), _BLANK)
                self._deleted_ends.update(
                    start + found.start() for found in re.finditer("\r", self._text[start:end])
                )
            elif _SYMBOL in settings:
                code, font = divmod(settings[_SYMBOL], 0x10000)
                for position in range(start, end):
                    if self._text[position] == "(":
                        self._mark(position, word_text.symbol(fonts.get(font, ""), code))
            elif _DATA_OFFSET in settings:
                self._data_offsets[end - 1] = settings[_DATA_OFFSET]
            elif (name := fonts.get(settings.get(_FONT, -1))) in word_text.SYMBOL_FONTS:
                for found in _PRIVATE.finditer(self._text, start, end):
                    self._mark(found.start(), word_text.symbol(name, ord(found[0])))

    def _mend_fields(self) -> None:
        for begin, code_end, end in _fields(self._text):
            if end > code_end + 1 or end - begin > word_text.MAX_CODE:
                continue
            code = self._text[begin + 1 : code_end]
            value = word_text.field_text(_without_codes(code).replace(_BLANK, ""))
            offset = self._data_offsets.get(begin + 1 + code.rfind("\x01"))
            if offset is not None and code.lstrip().startswith("FORM"):
                value = doc_extras.form_value(self._records.data, offset)
            if value:
                self._overwrite(begin, end + 1, _BLANK)
                self._mark(begin, value)

    def index(self, lists: Lists | None) -> None:
        """Note each paragraph's number and values under its letters, in the order of the file."""
        records, runs = self._records, self._paragraph_runs
        text = _without_codes(records.characters(self.stream))
        ends = [run.end for run in runs]
        counters: dict[int, Counter] = defaultdict(Counter)
        start = 0
        for found in _PARAGRAPH.finditer(text + "\r"):
            last = min(found.end(), len(text)) - 1
            if last in self._deleted_ends and last < records.story_ends[0]:
                continue
            label = ""
            if lists and last >= start and text[last] != "\x0c" and last not in self._deleted_ends:
                piece, offset = records.locate(last)
                if (place := bisect_right(ends, offset)) < len(runs):
                    item = lists.find(runs[place].properties.ljust(2, b"\0") + piece.properties)
                    label = counters[bisect_right(records.story_ends, last)].label(*item)
            paragraph = text[start : found.end()]
            marks = (start + mark.start() for mark in re.finditer(_MARK, paragraph))
            shown = [self._values.get(position, _MARK) for position in marks]
            if paragraph.strip(" \t\r\x07\x0b\x0c\x01\x08\x1f"):
                self._paragraphs[_letters(paragraph)].append((label, shown))
            start = found.end()

    def apply(self, text: str) -> str:
        """Complete the library's text of a paragraph. Ask for the body's first, in order."""
        waiting = self._paragraphs.get(_letters(text)) if text.strip() else None
        if not waiting:
            return text
        # The last one stays, because a header comes again in each section.
        label, shown = waiting.popleft() if len(waiting) > 1 else waiting[0]
        first, *rest = text.split(_MARK)
        return label + first + "".join(map(str.__add__, shown, rest))
