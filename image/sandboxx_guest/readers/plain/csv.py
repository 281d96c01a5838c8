"""Values between commas, semicolons, tabs or bars, as one table under its title lines."""

import csv
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph, Table
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.plain.decoding import decoded, load_models
from sandboxx_guest.readers.plain.lines import normalised

# The first wins a tie, since a comma is the likeliest to be part of a value.
_SEPARATORS = "\t;|,"
_SAMPLE = 1 << 16
_SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 10
_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_EXCELS_SEPARATOR_LINE = re.compile(r'"?sep=([^\n" ])"?\n')
_DDE_FORMULA = re.compile(r"\|(?<=\w\|)[ \t]*'[^'\n]{1,500}'[ \t]*!")  # =cmd|'/c calc'!A0

load_models()


def _rows(text: str, separator: str) -> Iterator[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _separator(text: str) -> str:
    """The one that gives the most rows of one width. A comma with no such rows splits nothing."""

    def agreeing_rows(separator: str) -> int:
        widths = Counter(map(len, islice(_rows(text[:_SAMPLE], separator), _SAMPLE_ROWS)))
        count = max((count for width, count in widths.items() if width > 1), default=0)
        return count if count >= widths[1] - _MOST_TITLE_ROWS else 0

    return max(_SEPARATORS, key=agreeing_rows)


def _filled(row: list[str]) -> list[str]:
    return [value for value in row if value.strip()]


def blocks(text: str) -> Iterator[Block]:
    if stated := _EXCELS_SEPARATOR_LINE.match(text):
        text = text[stated.end() :]
    rows = _rows(text, stated[1] if stated else _separator(text))
    first = list(islice(rows, _MOST_TITLE_ROWS + 1))
    is_title = [not _filled(row[1:]) for row in first]
    header = is_title.index(False) if False in is_title else 0
    yield from (Paragraph(row[0]) for row in first[:header] if _filled(row))
    yield Table(chain(first[header:], rows))


def read(document: Document, out: Output) -> None:
    csv.field_size_limit(sys.maxsize)
    text = normalised(decoded(document.data))
    if _DDE_FORMULA.search(text):
        out.active("dde", "a formula that starts a program in a spreadsheet")
    for number in out.pages(1):
        with out.page(number):
            out.add(blocks(text))
