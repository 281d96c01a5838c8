"""The two parts of an xlsx that can be huge, a sheet and the shared strings, as streams.

They go through expat's callbacks, which cost about 30% less than lxml's elements and hold no tree.
Names are matched without their prefix, so strict and transitional files read alike. Rows in the
plain form that nearly all writers use bypass the parser, which halves the time again.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, time
from xml.parsers import expat

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.markup import MAX_DEPTH
from sandboxx_guest.readers.common.number_format.dates import EPOCHS
from sandboxx_guest.readers.sheets.sheet import Sheet

_MARGINS = {page + edge for page in ("odd", "even", "first") for edge in ("Header", "Footer")}
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")

# Its groups are the column, the style, the type, and the value or else the inline text.
_PLAIN_CELL = (
    r'<c r="([A-Z]{1,3}+)[0-9]++"(?: s="([0-9]++)")?+(?: t="([a-zA-Z]++)")?+(?: ?/>|>'
    r"(?:<f[^<>]*+>(?:(?<=/>)|[^<]*+</f>))?+"
    r"(?:<v>([^<&\r]++)</v>|<is><t>((?:[^<&\r]++|&amp;)++)</t></is>)</c>)"
)
_PLAIN_ROW = re.compile(
    rb"<row [^<>/]*+>(?:%s){0,16384}+</row>" % re.sub(r"\((?!\?)", "(?:", _PLAIN_CELL).encode()
)
_plain_cells = re.compile(_PLAIN_CELL).findall
_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml[^<>]*utf-8[^<>]*>|(?=<\w))", re.IGNORECASE)


def _unescape(text: str) -> str:
    """Characters that XML cannot hold are written as in "_x000D_"."""
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _parse(
    data: bytes,
    start: Callable[[str, dict[str, str]], None],
    end: Callable[[str], None],
    characters: list[str],
    pieces: Iterable[bytes],
) -> None:
    """The callbacks keep the depth guard themselves: a wrapper would double the calls."""
    markup.refuse_doctype(data)
    parser = expat.ParserCreate()
    # What lxml could not get through, it did not check.
    parser.StartDoctypeDeclHandler = lambda *_: markup.refuse_doctype(b"<!DOCTYPE a><a/>")
    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = characters.append
    for piece in pieces:
        parser.Parse(piece, False)
    parser.Parse(b"", True)


def _around_plain_rows(data: bytes, take: Callable[[str], None]) -> Iterator[bytes]:
    """The XML that is left for the parser. Each plain row goes to `take`, when its turn comes."""
    at = 0
    start = _DECLARATION.match(data)
    # Without comments, CDATA sections and instructions, every "<" starts a tag.
    if start and b"<!" not in data and data.find(b"<?", start.end()) < 0:
        for row in _PLAIN_ROW.finditer(data):
            if row.start() > at:
                yield data[at : row.start()]
            take(row[0].decode())
            at = row.end()
    yield data[at:]


def read_strings(data: bytes, item: str, found: Callable[[dict[str, str], str], None]) -> None:
    """Pass on the attributes and text of each `item` of rich text, without its phonetic runs."""
    characters: list[str] = []
    runs: list[str] = []
    item_attributes: dict[str, str] = {}
    depth = 0
    phonetic = False

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, phonetic, item_attributes
        if (depth := depth + 1) > MAX_DEPTH:
            raise markup.too_deep()
        characters.clear()
        name = name.rpartition(":")[2]
        if name == item:
            item_attributes = attributes
        elif name == "rPh":
            phonetic = True

    def end(name: str) -> None:
        nonlocal depth, phonetic
        depth -= 1
        name = name.rpartition(":")[2]
        if name == "t" and not phonetic:
            runs.extend(characters)
        elif name == item:
            found(item_attributes, _unescape("".join(runs)))
            runs.clear()
        elif name == "rPh":
            phonetic = False

    _parse(data, start, end, characters, [data])


class _Columns(dict[str, int]):
    """A column's index by its letters; -1 for what is no column."""

    def __missing__(self, letters: str) -> int:
        if not (match := re.fullmatch(r"\$?([A-Z]{1,3})\$?", letters.upper())):
            return -1
        index = 0
        for letter in match[1]:
            index = index * 26 + ord(letter) - ord("@")
        return self.setdefault(letters, index - 1)


class _Indexes(dict[str, int]):
    def __missing__(self, text: str) -> int:
        return self.setdefault(text, int(text) if text.isdecimal() and len(text) < 10 else 0)


def read_cells(data: bytes, sheet: Sheet) -> None:
    """Write a sheet's cells, then its headers and footers. Its declared size is never looked at."""
    characters: list[str] = []
    runs: list[str] = []
    margins: list[str] = []
    columns, styles = _Columns(), _Indexes()
    cell: dict[str, str] = {}
    value = ""
    depth, row, column = 0, 0, -1
    formula = phonetic = False

    def write(column: int, style: int, kind: str, value: str) -> None:
        try:
            if not kind or kind == "n":
                sheet.number(row, column, style, float(value))
            elif kind == "s":
                sheet.shared(row, column, style, int(value))
            else:
                _write_rare(sheet, row, column, style, kind, value)
        except ValueError:  # not what its type says, but still text
            sheet.text(row, column, style, value)

    def plain_row(xml: str) -> None:
        nonlocal row
        row += 1
        for letters, style, kind, value, text in _plain_cells(xml):
            if value:
                write(columns[letters], styles[style], kind, value)
            elif text:
                shown = _unescape(text.replace("&amp;", "&"))
                sheet.text(row, columns[letters], styles[style], shown)

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, row, column, cell, value, formula, phonetic
        if (depth := depth + 1) > MAX_DEPTH:
            raise markup.too_deep()
        characters.clear()
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "c":
            cell, value, formula = attributes, "", False
        elif name == "v":
            pass
        elif name == "row":
            row, column = row + 1, -1
        elif name == "f":
            formula = True
        elif name == "rPh":
            phonetic = True

    def end(name: str) -> None:
        nonlocal depth, column, value, phonetic
        depth -= 1
        if ":" in name:
            name = name.rpartition(":")[2]
        if name == "v":
            value = "".join(characters)
        elif name == "c":
            # A cell need not say where it is; then it follows the last.
            given = columns[cell["r"].rstrip("0123456789")] if "r" in cell else -1
            column = given if given >= 0 else column + 1
            style = styles[cell["s"]] if "s" in cell else 0
            kind = cell.get("t", "")
            if runs:
                sheet.text(row, column, style, _unescape("".join(runs)))
                runs.clear()
            elif value:
                write(column, style, kind, value)
            elif formula and kind not in ("str", "inlineStr"):
                sheet.out.warn("damaged", "some formulas were saved without their results")
        elif name == "t" and not phonetic:
            runs.extend(characters)
        elif name == "rPh":
            phonetic = False
        elif name in _MARGINS and depth == 2:  # deeper ones belong to custom views
            margins.append(_unescape("".join(characters)))

    _parse(data, start, end, characters, _around_plain_rows(data, plain_row))
    sheet.margins(margins)


def _write_rare(sheet: Sheet, row: int, column: int, style: int, kind: str, value: str) -> None:
    if kind == "b":
        sheet.boolean(row, column, value.strip().lower() not in ("0", "false"))
    elif kind == "d" and sheet.styles[style].is_date:
        sheet.number(row, column, style, _serial(value, sheet.styles.date1904))
    else:
        sheet.text(row, column, -1 if kind == "e" else style, _unescape(value))


def _serial(iso: str, date1904: bool) -> float:
    """Strict files hold dates and times in ISO 8601."""
    if ":" in iso[:4]:
        days, clock = 0, time.fromisoformat(iso)
    else:
        moment = datetime.fromisoformat(iso)
        days, clock = moment.toordinal() - EPOCHS[date1904], moment.time()
        days -= (
            not date1904 and 0 < days <= 60
        )  # before the February 29 that the 1900 system counts
    seconds = clock.hour * 3600 + clock.minute * 60 + clock.second + clock.microsecond / 1e6
    return days + seconds / 86400
