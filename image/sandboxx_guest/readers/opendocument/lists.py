"""The numbers of lists and headings."""

import re

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.readers.opendocument.styles import Levels, Styles
from sandboxx_guest.readers.opendocument.xml import LOEXT, STYLE, TEXT, XML_ID, integer

_LEVELS = 10
_MAX_LABEL = 200
_FORMATS = {
    "": "none",
    "a": "lowerLetter",
    "A": "upperLetter",
    "i": "lowerRoman",
    "I": "upperRoman",
    "1st": "ordinal",
    "One": "cardinalText",
    "First": "ordinalText",
    "а": "russianLower",
    "А": "russianUpper",
    "א": "hebrew2",
    "أ": "arabicAlpha",
    "ก": "thaiLetters",
    "①": "decimalEnclosedCircle",
    "１": "decimalFullWidth",
    "一": "chineseCounting",
    "壹": "chineseLegalSimplified",
    "甲": "ideographTraditional",
    "子": "ideographZodiac",
    "ア": "aiueoFullWidth",
    "イ": "irohaFullWidth",
    "가": "ganada",
    "ㄱ": "chosung",
}
_GREEK = {"α": "αβγδεζηθικλμνξοπρστυφχψω", "Α": "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ"}

_BOXES = ("☐", "☑", "☒")  # the only bullets that say something


def _numeral(value: int, level: Element | None) -> str:
    """A format is named by its first numbers: "a", "I" or "一, 二, 三, ..."."""
    if level is None:
        return str(value)
    first = level.get(STYLE + "num-format", "").partition(",")[0]
    if re.fullmatch("0{1,9}1", first):
        return str(value).zfill(len(first))
    if first in _GREEK:
        rounds, place = divmod(value - 1, 24)
        return (_numeral(rounds, level) if rounds > 0 else "") + _GREEK[first][place]
    name = _FORMATS.get(first, "decimal")
    if name.endswith("Letter") and level.get(STYLE + "num-letter-sync") != "true" and value > 26:
        rounds, place = divmod(value - 1, 26)  # z, aa, ab, where Word has z, aa, bb
        return _numeral(rounds, level) + format_number(place + 1, name)
    return format_number(value, name)


def item_label(counter: ListCounter, levels: Levels, depth: int, start: int | None) -> str:
    """Count an item, whose depth is from 1, and return its number as shown."""
    depth = min(depth, _LEVELS) or 1

    def first(at: int) -> int:
        return integer(levels[at + 1], TEXT + "start-value", 1) if at + 1 in levels else 1

    values = counter.count(depth - 1, first, start=start)
    if (level := levels.get(depth)) is None:
        return ""
    if level.get(STYLE + "num-format") is None:
        return bullet if (bullet := level.get(TEXT + "bullet-char", "")) in _BOXES else ""
    numerals = {at + 1: _numeral(value, levels.get(at + 1)) for at, value in values.items()}
    if pattern := level.get(LOEXT + "num-list-format"):
        return re.sub(r"%(\d\d?)%", lambda m: numerals.get(int(m[1]), ""), pattern[:_MAX_LABEL])
    shown = list(numerals.values())[-integer(level, TEXT + "display-levels", 1) :]
    prefix, suffix = (level.get(STYLE + f"num-{end}", "") for end in ("prefix", "suffix"))
    return (prefix + ".".join(filter(None, shown)) + suffix)[:_MAX_LABEL]


class Numbering:
    """The counters of a text: that of its headings, and those of lists that may be continued."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._headings = ListCounter()
        self._by_id: dict[str | None, ListCounter] = {}
        self._by_style: dict[str | None, ListCounter] = {}

    def counter(self, element: Element) -> ListCounter:
        """The counter of an outermost list: a new one, or that of the list which it continues."""
        style = element.get(TEXT + "style-name")
        counter = self._by_id.get(element.get(TEXT + "continue-list", ""))
        if counter is None and element.get(TEXT + "continue-numbering") == "true":
            counter = self._by_style.get(style)
        counter = counter or ListCounter()
        self._by_style[style] = self._by_id[element.get(XML_ID)] = counter
        return counter

    def numbered_paragraph(self, element: Element) -> str:
        counter = self._by_id.setdefault(element.get(TEXT + "list-id", " "), ListCounter())
        levels = self._styles.lists.get(element.get(TEXT + "style-name"), {})
        return item_label(
            counter, levels, integer(element, TEXT + "level", 1), start_value(element)
        )

    def heading(self, element: Element) -> str:
        """The number of a heading outside any list."""
        if element.get(TEXT + "is-list-header") == "true" or self._styles.list_of(element) == "":
            return ""
        start = None
        if element.get(TEXT + "restart-numbering") == "true":
            start = integer(element, TEXT + "start-value", 1)
        depth = integer(element, TEXT + "outline-level", 1)
        return item_label(self._headings, self._styles.outline, depth, start)


def start_value(item: Element) -> int | None:
    return integer(item, TEXT + "start-value", 1) if item.get(TEXT + "start-value") else None
