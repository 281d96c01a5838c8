"""Make up for what office_oxide leaves out of a Word 97-2003 file.

It has no list numbers, form values, symbols or fields without a result, keeps deleted text outside
the body, knows no table rows there, and splits a row at a nested table. So it is given a copy in
which deleted text is blanked, such rows are paragraphs and a mark stands for each missing value.
Its paragraphs are then recognised by their letters, and get their numbers and values.
"""

import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from sandboxx_guest.readers.word import text as word_text
from sandboxx_guest.readers.word.doc import extras
from sandboxx_guest.readers.word.doc import records as doc_records
from sandboxx_guest.readers.word.doc.lists import Lists
from sandboxx_guest.readers.word.doc.records import Records, Run, operands, values
from sandboxx_guest.readers.word.lists import Counter

# Both fit in a byte. The library drops the optional hyphen, and keeps the mark.
_BLANK, _MARK = "\x1f", "¤"
_DELETED, _HIDDEN, _SYMBOL, _FONT, _DATA_OFFSET = 0x0800, 0x083C, 0x6A09, 0x4A4F, 0x6A03
_ON = (1, 0x81)
_IN_CELL, _ROW_END, _NESTED_ROW_END, _HUGE_PROPERTIES = 0x2416, 0x2417, 0x244C, 0x6646
_IN_TABLE = b"\x16\x24\x01"

_NO_LETTER = re.compile(f"[^\\w{_MARK}]+|[\U00010000-\U0010ffff]")
_FIELD_CHARACTER = re.compile("[\x13-\x15]")
_CODE = re.compile("\x13[^\r\x07\x13-\x15]*\x14")
_TEXT = re.compile("[^\x00-\x08\x0c\r\x13-\x15]+")
_PRIVATE = re.compile("[\uf020-\uf0ff]")
_PARAGRAPH_END = re.compile("[\r\x07\x0c]")
_WORD = re.compile(r"\w+")
_CONTROLS = dict.fromkeys(range(32), "") | {9: "\t", 11: "\n", 14: " ", 30: "\u2011"}

_settings = lru_cache(maxsize=4096)(values)


class _Paragraph(NamedTuple):
    text: str
    label: str
    shown: list[str]  # what each mark stands for

    def complete(self, text: str) -> str:
        first, *rest = text.split(_MARK)
        return self.label + first + "".join(map(str.__add__, self.shown, rest))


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
        self._paragraph_run_ends = [run.end for run in self._paragraph_runs]
        self._paragraphs: dict[str, deque[_Paragraph]] = defaultdict(deque)
        self._given: set[str] = set()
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
        fonts = dict(enumerate(extras.font_names(self._records)))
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
        # The library would take all that follows a field with no end for its code.
        endless = {found.start() for found in re.finditer("\x13", self._text)}
        fields = list(_fields(self._text))
        for begin in endless.difference(begin for begin, _, _ in fields):
            found = _CODE.match(self._text, begin)
            self._overwrite(begin, found.end() if found else begin + 1, _BLANK)
        for begin, code_end, end in fields:
            if end > code_end + 1 or end - begin > word_text.MAX_CODE:
                continue
            code = self._text[begin + 1 : code_end]
            value = word_text.field_text(_without_codes(code).replace(_BLANK, ""))
            offset = self._data_offsets.get(begin + 1 + code.rfind("\x01"))
            if offset is not None and code.lstrip().startswith("FORM"):
                value = extras.form_value(self._records.data, offset)
            if value:
                self._overwrite(begin, end + 1, _BLANK)
                self._mark(begin, value)

    def _properties(self, position: int) -> bytes:
        """The style and the properties of the paragraph that ends here."""
        piece, offset = self._records.locate(position)
        place = bisect_right(self._paragraph_run_ends, offset)
        own = b"".join(run.properties for run in self._paragraph_runs[place : place + 1])
        if (at := _settings(own[2:]).get(_HUGE_PROPERTIES)) is not None:
            data = self._records.data
            own = own[:2] + data[at + 2 : at + 2 + int.from_bytes(data[at : at + 2], "little")]
        return own.ljust(2, b"\0") + piece.properties

    def _labelled(self, text: str, lists: Lists | None) -> Iterator[tuple[int, int, str]]:
        """Each paragraph's start, the place of its last character and its list number."""
        story_ends = self._records.story_ends
        counters: dict[int, Counter] = defaultdict(Counter)
        start = 0
        for found in _PARAGRAPH_END.finditer(text):
            last, label = found.start(), ""
            if last in self._deleted_ends and last < story_ends[0]:
                continue
            if lists and found[0] != "\x0c" and last not in self._deleted_ends:
                item = lists.find(self._properties(last))
                label = counters[bisect_right(story_ends, last)].label(*item)
            yield start, last, label
            start = last + 1
        if start < len(text):
            yield start, len(text) - 1, ""

    def _joint(self, text: str, last: int) -> str:
        """Outside the body a table row is made one paragraph. This is what follows within it."""
        if last < self._records.story_ends[0]:
            return ""
        settings = _settings(self._properties(last)[2:])
        if text[last] == "\x07" and settings.get(_ROW_END):
            self._overwrite(last, last + 1, "\r")
        elif text[last] == "\x07":
            return "\t"
        elif text[last] == "\r" and settings.get(_IN_CELL):
            self._overwrite(last, last + 1, " ")
            return " "
        return ""

    def index(self, lists: Lists | None) -> None:
        """Note each paragraph's number and values under its letters, in the order of the file."""
        text = _without_codes(self._records.characters(self.stream))
        text = text[: self._records.story_ends[-1]]
        pieces: list[str] = []
        shown: list[str] = []
        joint = first_label = ""
        for start, last, label in self._labelled(text, lists):
            if not joint:
                first_label = label
            elif label:
                self._overwrite(start - 1, start, _MARK)
                pieces[-1] = _MARK
                shown.append(joint + label)
            paragraph = text[start : last + 1]
            marks = (start + mark.start() for mark in re.finditer(_MARK, paragraph))
            shown += [self._values.get(position, _MARK) for position in marks]
            joint = self._joint(text, last)
            pieces += [paragraph.rstrip("\r\x07\x0c"), joint]
            if not joint:
                paragraph = "".join(pieces).translate(_CONTROLS)
                if paragraph.strip():
                    entry = _Paragraph(paragraph, first_label, shown)
                    self._paragraphs[_letters(paragraph)].append(entry)
                pieces, shown = [], []

    def apply(self, text: str) -> str:
        """Complete the library's text of a paragraph. Ask for the body's first, in order."""
        letters = _letters(text)
        waiting = self._paragraphs.get(letters) if text.strip() else None
        if not waiting:
            return text
        self._given.add(letters)
        # The last one stays, because a header comes again in each section.
        return (waiting.popleft() if len(waiting) > 1 else waiting[0]).complete(text)

    def left_out(self, lines: Iterable[str]) -> Iterator[str]:
        """The paragraphs that the library did not give, if they have a word that it did not."""
        unasked = [found[0] for key, found in self._paragraphs.items() if key not in self._given]
        words = {word for line in lines for word in _WORD.findall(line)} if unasked else set()
        for paragraph in unasked:
            text = paragraph.complete(paragraph.text)
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            if not words.issuperset(_WORD.findall(text)):
                yield text
