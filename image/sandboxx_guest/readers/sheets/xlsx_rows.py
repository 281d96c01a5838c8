"""The fast path over a worksheet's rows.

The cells of a column nearly always have the same tags. So one expression is built for the rows of
each sheet, which yields their values as a grid, and each column is then converted as a whole. At
the least doubt about them, rows are left to the real parser.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import compress, repeat

from sandboxx_guest.readers.common.number_format.digits import general
from sandboxx_guest.readers.sheets.references import column_of
from sandboxx_guest.readers.sheets.sheet import Sheet
from sandboxx_guest.readers.sheets.xml_parts import plain_text
from sandboxx_guest.shared.text import MAX_TABS

ZEROS = ("0", "0.0")
# Building the expression takes as long, for each column, as the parser does for this much XML.
COLUMN_COST = 2000
_NARROW, _MOST_COLUMNS = 32, 2048
_MOST_MET = 1 << 15

# An opening is a cell's attributes and the start of its first child, as in ' t="s"><v'.
_OPENING = re.compile(
    r'(?: s="([0-9]{1,9})")?(?: t="([a-zA-Z]+)")?(?(1)|(?: s="([0-9]{1,9})")?)><([fiv])'
)
_ANY_OPENING = "[^<>/]*+><[fiv]"
_CELLS = re.compile(f'<c r="([A-Z]{{1,3}}+)[0-9]++"({_ANY_OPENING}|)')
# From an opening to its value. A formula with a bar may call a program, which the parser reports.
_TO_VALUE = {
    "v": ">",
    "i": 's><t(?: xml:space="preserve"|)>',
    "f": "(?: [^<>/]*+|)(?:/>|>[^<|&]*+(?>&[a-z]++;[^<|&]*+)*+</f>)<v>",
}
_EMPTY = "[^<>/]*+(?:/>|></c>)"
_HIDDEN = re.compile('hidden(?!="(?:0|false)")')
# Numbers that General shows as they are stored, each followed by a "<".
_AS_STORED = re.compile(
    r"(?>[1-9][0-9]{0,14}+<|0<|(?=[^<]{3,16}+<)-?+(?:[1-9][0-9]*+\.|0\.(?!0000))[0-9]++(?<!0)<)*+"
)

Values = Sequence[str]
Convert = Callable[[Values], Values]


def _general(values: Values) -> Values:
    if _AS_STORED.fullmatch("<".join(values) + "<"):
        return values
    numbers = list(map(float, values))
    texts = list(map(format, numbers, repeat(".15G")))
    return list(map(general, numbers)) if "-0" in texts or "E" in "".join(texts) else texts


def _texts(values: Values) -> Values:
    joined = "".join(values)
    return list(map(plain_text, values)) if any(sign in joined for sign in "&\r_") else values


def _booleans(values: Values) -> Values:
    return list(map(("FALSE", "TRUE").__getitem__, map(("0", "1").index, values)))


def _may_be_empty(opening: str) -> bool:
    return not opening.endswith("f") or 't="str"' in opening


def _cell_pattern(letters: str, openings: set[str]) -> str:
    """Its groups are the value, after the opening if the column has several."""
    start = f'<c r="{letters}[0-9]'
    if len(openings) > 1:
        to_value = "|".join(f"(?<={child}){rest}" for child, rest in _TO_VALUE.items())
        filled = f"({_ANY_OPENING})(?:{to_value})([^<]*+)</(?:v|t></is)></c>|"
    elif openings:
        (opening,) = openings
        value = "([^<]*+)" if _may_be_empty(opening) else "([^<]++)"
        end = "</t></is></c>" if opening.endswith("i") else "</v></c>"
        filled = f"{re.escape(opening)}{_TO_VALUE[opening[-1]]}{value}{end}|"
    else:
        filled = ""
    return f'(?:{start}++"(?:{filled}{_EMPTY})|(?!{start}))'


class PlainRows:
    """Its functions raise ValueError for what takes the parser."""

    def __init__(self, sheet: Sheet, zero_is_dummy: Callable[[], bool]) -> None:
        self._sheet = sheet
        self._zero_is_dummy = zero_is_dummy
        self._converter = lru_cache(maxsize=4096)(self._new_converter)
        self._openings: dict[str, set[str]] = {}  # by column; two stand for any
        self._filled: list[tuple[int, set[str]]] = []  # the columns that have groups
        self._pattern: re.Pattern[str] | None = None
        self._credit = 0
        self._met: dict[str, str] = {}  # shared strings, by their index as it is spelled

    def learn(self, xml: str) -> None:
        """Take in rows that `read` declined. A small sheet never pays for an expression."""
        credit, self._credit = self._credit, self._credit + len(xml)
        if credit < COLUMN_COST * (len(self._openings) + 1):
            return
        known = {letters: set(openings) for letters, openings in self._openings.items()}
        for letters, opening in set(_CELLS.findall(xml)):
            openings = known.setdefault(letters, set())
            if len(openings) < 2 and _OPENING.fullmatch(opening):
                openings.add(opening)
        filled = sorted((column_of(letters), each) for letters, each in known.items() if each)
        width = filled[-1][0] + 1 if filled else 0
        known = {letters: each for letters, each in known.items() if column_of(letters) < width}
        is_dense = width <= min(len(filled) + MAX_TABS, _MOST_COLUMNS)
        if known == self._openings or not is_dense or credit < COLUMN_COST * len(known):
            return
        cells = "".join(_cell_pattern(c, known[c]) for c in sorted(known, key=column_of))
        cells += f'(?><c r="[A-Z]++[0-9]++"{_EMPTY})*+'
        row = rf'<row r="([1-9][0-9]{{0,8}}+)"[^<>/]*+(?:>{cells}</row>|/>)\s*+'
        self._pattern = re.compile(f"{row}|.+", re.DOTALL | re.ASCII)
        self._openings, self._filled = known, filled
        self._credit -= COLUMN_COST * len(known)

    def read(self, xml: str) -> int | None:
        """Put whole rows on the sheet and return the last one's number, or put nothing."""
        sheet = self._sheet
        if not self._pattern:
            return None
        width = self._filled[-1][0] + 1
        if width > _NARROW and width * xml.count("<row ") > len(xml):  # a grid of next to nothing
            return None
        if "h" in xml and sheet.untold_hiding(-1, -1, in_hidden_row=True) and _HIDDEN.search(xml):
            return None
        if not (found := self._pattern.findall(xml))[-1][0]:
            return None
        numbers, *groups = zip(*found, strict=True)
        try:
            rows = list(zip(*self._columns(groups), strict=True))
        except ValueError:
            return None
        has_text = list(map(any, rows))
        sheet.end_row()
        sheet.row_numbers += [int(number) - 1 for number in compress(numbers, has_text)]
        sheet.rows += compress(rows, has_text)
        return int(numbers[-1]) - 1

    def _columns(self, groups: Sequence[Values]) -> list[Values]:
        columns: list[Values] = [("",) * len(groups[0])] * (self._filled[-1][0] + 1)
        rest = iter(groups)
        for column, known in self._filled:
            openings, values = next(rest) if len(known) > 1 else None, next(rest)
            if self._sheet.untold_hiding(column, -1) and any(values):
                raise ValueError
            if openings:
                columns[column] = self._mixed(openings, values)
            elif all(values):
                columns[column] = self._converter(*known)(values)
            elif any(values):
                texts = iter(self._converter(*known)(list(filter(None, values))))
                columns[column] = [value and next(texts) for value in values]
        return columns

    def _mixed(self, openings: Values, values: Values) -> Values:
        alike: dict[str, list[str]] = {}
        for opening, value in zip(openings, values, strict=True):
            if value:
                alike.setdefault(opening, []).append(value)
            elif opening and not (_may_be_empty(opening) and _OPENING.fullmatch(opening)):
                raise ValueError
        texts = {opening: iter(self._converter(opening)(each)) for opening, each in alike.items()}
        return [v and next(texts[opening]) for opening, v in zip(openings, values, strict=True)]

    def _shared(self, values: Values) -> Values:
        with suppress(KeyError):  # most columns repeat a few texts
            return list(map(self._met.__getitem__, values))
        if "-" in "".join(values):
            raise ValueError
        try:
            texts = list(map(self._sheet.strings.__getitem__, map(int, values)))
        except IndexError:
            raise ValueError from None
        if len(self._met) < _MOST_MET:
            self._met.update(zip(values, texts, strict=True))
        return texts

    def _new_converter(self, opening: str) -> Convert:
        if not (found := _OPENING.fullmatch(opening)):
            raise ValueError
        index, child = int(found[1] or found[3] or 0), found[4]
        if self._sheet.untold_hiding(-1, index):
            raise ValueError
        convert = self._by_kind(index, "inlineStr" if child == "i" else found[2] or "n")

        def results(values: Values) -> Values:
            if any(zero in values for zero in ZEROS) and self._zero_is_dummy():
                raise ValueError
            return convert(values)

        return results if child == "f" else convert

    def _by_kind(self, index: int, kind: str) -> Convert:
        style = self._sheet.styles[index]
        if kind == "n" and style.number is general:
            return _general
        if kind == "n":
            return lambda values: list(map(style.number, map(float, values)))
        if kind in ("b", "e"):
            return _booleans if kind == "b" else _texts
        if kind not in ("s", "str", "inlineStr"):
            raise ValueError
        texts: Convert = self._shared if kind == "s" else _texts
        return texts if style.keeps_text else lambda values: list(map(style.text, texts(values)))
