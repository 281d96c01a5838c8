"""The fast path over a worksheet's rows.

One expression splits a few hundred rows into each cell's column, opening tags and value, and lists
are then mapped as a whole. At the least doubt about them, the rows are left to the real parser.
"""

import re
from collections.abc import Callable, Sequence
from itertools import compress, count, pairwise
from operator import call, itemgetter

from sandboxx_guest.readers.common.number_format.digits import general
from sandboxx_guest.readers.sheets.references import column_of
from sandboxx_guest.readers.sheets.sheet import Sheet
from sandboxx_guest.readers.sheets.xml_parts import plain_text
from sandboxx_guest.shared.marks import MAX_COLUMNS
from sandboxx_guest.shared.text import MAX_TABS

ZEROS = ("0", "0.0")

_ATTRIBUTES = r'(?: [a-zA-Z0-9:]++="[^<"&]*+")*+ ?'
_PLACE = r'<c r="[A-Z]{1,3}+[0-9]++"'
# One with a bar may call another program, which the parser reports.
_FORMULA = re.compile(f"<f{_ATTRIBUTES}(?:/>|>[^<|&]*+(?:&[a-z]++;[^<|&]*+)*+</f>)")
_EMPTY_CELL = re.compile(f"{_PLACE}{_ATTRIBUTES}(?:/>|></c>)")
_CELL = re.compile(
    r'<c r="([A-Z]{1,3}+)[0-9]++"([^>]*+>(?:<v>|<is><t[^>]*+>|<f/><v>))([^<]*+)</(?:v|t></is)></c>'
)
_OPENING = re.compile(
    r'(?: s="([0-9]{1,9})")?(?: t="([a-zA-Z]+)")?(?(1)|(?: s="([0-9]{1,9})")?)>'
    r'(?:(<f/>)?<v>|(<is>)<t(?: xml:space="preserve")?>)'
)
_ROW = '<row r="[1-9][0-9]{0,8}+"' + _ATTRIBUTES
_EMPTY_ROWS = rf"\s*+(?:{_ROW}(?:/>|></row>)\s*+)*+"
# What stands between the cells of two rows. No XML holds a NUL, so one stands for the cells.
_BETWEEN_ROWS = re.compile(
    rf'\0</row>{_EMPTY_ROWS}<row r="([1-9][0-9]{{0,8}}+)"{_ATTRIBUTES}>(?=\0)'
)
_LAST_ROW = re.compile(f"</row>{_EMPTY_ROWS}")
_MOST_REMEMBERED = 1 << 16

Convert = Callable[[str], str]
# From a row's values and an empty one after them, its cells.
Spread = Callable[[list[str]], Sequence[str]]


class _Memo(dict):  # type: ignore[type-arg]
    """A function's results. A hit costs no Python call."""

    def __init__(self, function: Callable[..., object], most: int = _MOST_REMEMBERED) -> None:
        self._function = function
        self._most = most

    def __missing__(self, key: object) -> object:
        if len(self) >= self._most:
            self.clear()
        value = self[key] = self._function(key)
        return value


def _general(raw: str) -> str:
    if raw.isdigit() and len(raw) < 16 and raw[0] != "0" and raw.isascii():
        return raw
    return general(float(raw))


def _boolean(raw: str) -> str:
    return ("FALSE", "TRUE")[("0", "1").index(raw)]


class PlainRows:
    """Its functions raise ValueError for what takes the parser."""

    def __init__(self, sheet: Sheet, zero_is_dummy: Callable[[], bool]) -> None:
        self._sheet = sheet
        self._zero_is_dummy = zero_is_dummy
        self._converters = _Memo(self._converter)
        self._spreads = _Memo(self._spread, 1024)
        self._strings = _Memo(self._shared)

    def forget_columns(self) -> None:
        self._spreads.clear()

    def read(self, xml: str) -> int | None:
        """Put whole rows on the sheet and return the last one's number, or put nothing."""
        try:
            numbers, rows = self._rows(xml)
        except ValueError:
            return None
        self._sheet.end_row()
        self._sheet.row_numbers += numbers
        self._sheet.rows += rows
        start = xml.rindex('<row r="') + len('<row r="')
        return int(xml[start : xml.index('"', start)]) - 1

    def _rows(self, xml: str) -> tuple[list[int], list[list[str]]]:
        if "f" in xml:
            xml = _FORMULA.sub("<f/>", xml)
        parts = _CELL.split("</row>" + xml)
        numbers = self._numbers(parts[::4])
        if numbers is None:
            parts = _CELL.split("</row>" + _EMPTY_CELL.sub("", xml))
            if (numbers := self._numbers(parts[::4])) is None:
                raise ValueError
        letters = parts[1::4]
        texts = list(map(call, map(self._converters.__getitem__, parts[2::4]), parts[3::4]))
        spreads, rows = self._spreads, []
        for start, end in pairwise(compress(count(), parts[::4])):
            spread = spreads[tuple(letters[start:end])]
            rows.append(list(spread([*texts[start:end], ""])) if spread else texts[start:end])
        if "" in texts:
            for row in rows:
                while row and not row[-1]:
                    row.pop()
            return list(compress(numbers, rows)), list(filter(None, rows))
        return numbers, rows

    def _numbers(self, between: list[str]) -> list[int] | None:
        """The rows' numbers, if nothing but their tags stands between the cells."""
        *openings, last = between
        openings = list(filter(None, openings))
        joined = "\0".join(["", *openings, ""])
        if "hidden" in joined and self._sheet.untold_hiding(-1, -1, in_hidden_row=True):
            raise ValueError
        found = _BETWEEN_ROWS.findall(joined)
        if len(found) != len(openings) or joined.count("\0") > len(openings) + 1:
            return None
        return [int(number) - 1 for number in found] if _LAST_ROW.fullmatch(last) else None

    def _spread(self, letters: tuple[str, ...]) -> Spread | None:
        """None for a row that has no gaps."""
        columns = list(map(column_of, letters))
        for before, column in pairwise([-1, *columns]):
            is_near = before < column <= min(before + MAX_TABS + 1, MAX_COLUMNS - 1)
            if not is_near or self._sheet.untold_hiding(column, -1, in_hidden_row=False):
                raise ValueError
        if columns[-1] < len(columns):
            return None
        places = [-1] * (columns[-1] + 1)
        for place, column in enumerate(columns):
            places[column] = place
        return itemgetter(*places)

    def _shared(self, raw: str) -> str:
        if not 0 <= (index := int(raw)) < len(self._sheet.strings):
            raise ValueError
        return self._sheet.strings[index]

    def _converter(self, opening: str) -> Convert:
        if not (found := _OPENING.fullmatch(opening)):
            raise ValueError
        index = int(found[1] or found[3] or 0)
        if self._sheet.untold_hiding(-1, index, in_hidden_row=False):
            raise ValueError
        convert = self._by_kind(index, "inlineStr" if found[5] else found[2] or "n")
        if not found[4]:
            return convert

        def result(raw: str) -> str:
            if (raw in ZEROS and self._zero_is_dummy()) or (not raw and found[2] != "str"):
                raise ValueError
            return convert(raw)

        return result

    def _by_kind(self, index: int, kind: str) -> Convert:
        style = self._sheet.styles[index]
        if kind == "n":
            number = style.number
            return _general if number is general else lambda raw: number(float(raw))
        if kind == "b":
            return _boolean
        if kind == "e":
            return plain_text
        if kind not in ("s", "str", "inlineStr"):
            raise ValueError
        text: Convert = self._strings.__getitem__ if kind == "s" else plain_text
        return text if style.keeps_text else lambda raw: style.text(text(raw))
