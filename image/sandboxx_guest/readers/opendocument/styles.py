"""OpenDocument styles, as far as they decide what text is shown, and the numbers of lists."""

import itertools
import re
from dataclasses import dataclass, field

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.common.numerals import format_number
from sandboxx_guest.readers.opendocument.xml import LOEXT, OFFICE, STYLE, TEXT, XML_ID, integer

_LEVELS = 10
_MAX_INHERITANCE = 32
_MAX_PROPERTY_SETS = 8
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

Levels = dict[int, Element]


def _levels(style: Element) -> Levels:
    return {integer(level, TEXT + "level", 1): level for level in style}


class Styles:
    def __init__(self, *roots: Element) -> None:
        """Of two styles with one name, that of the later root counts."""
        self.masters: dict[str | None, Element] = {}
        self.lists: dict[str | None, Levels] = {}
        self.outline: Levels = {}
        self._styles: dict[tuple[str | None, str | None], Element] = {}
        groups = (OFFICE + "styles", OFFICE + "automatic-styles", OFFICE + "master-styles")
        for style in (s for root in roots for group in root.iterchildren(*groups) for s in group):
            name = style.get(STYLE + "name")
            if style.tag == STYLE + "style":
                self._styles[style.get(STYLE + "family"), name] = style
            elif style.tag == STYLE + "master-page":
                self.masters[name] = style
            elif style.tag == TEXT + "list-style":
                self.lists[name] = _levels(style)
            elif style.tag == TEXT + "outline-style":
                self.outline = _levels(style)

    def get(self, family: str, name: str | None, attribute: str) -> str | None:
        """An attribute of a style or of its properties, its own or inherited."""
        for _ in range(_MAX_INHERITANCE):
            if (style := self._styles.get((family, name))) is None:
                break
            for holder in (style, *itertools.islice(style, _MAX_PROPERTY_SETS)):
                if (value := holder.get(attribute)) is not None:
                    return value
            name = style.get(STYLE + "parent-style-name")
        return None

    def list_of(self, paragraph: Element) -> str | None:
        """The name of the list style that a paragraph's style asks for."""
        return self.get("paragraph", paragraph.get(TEXT + "style-name"), STYLE + "list-style-name")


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


@dataclass
class Counter:
    """The numbers that one list has reached, by level."""

    values: dict[int, int] = field(default_factory=dict)

    def label(self, levels: Levels, depth: int, start: int | None) -> str:
        """Count an item, and return its number as shown. A bullet gives ""."""
        depth = min(depth, _LEVELS) or 1

        def first(at: int) -> int:
            return integer(levels[at], TEXT + "start-value", 1) if at in levels else 1

        if start is None:
            start = self.values[depth] + 1 if depth in self.values else first(depth)
        self.values = {at: self.values.get(at, first(at)) for at in range(1, depth)}
        self.values[depth] = start
        level = levels.get(depth)
        if level is None or level.get(STYLE + "num-format") is None:
            return ""
        numerals = {at: _numeral(value, levels.get(at)) for at, value in self.values.items()}
        if pattern := level.get(LOEXT + "num-list-format"):
            return re.sub(r"%(\d\d?)%", lambda m: numerals.get(int(m[1]), ""), pattern[:_MAX_LABEL])
        shown = list(numerals.values())[-integer(level, TEXT + "display-levels", 1) :]
        prefix, suffix = (level.get(STYLE + f"num-{end}", "") for end in ("prefix", "suffix"))
        return prefix + ".".join(filter(None, shown)) + suffix


class Numbering:
    """The counters of a text: that of its headings, and those of lists that may be continued."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._headings = Counter()
        self._by_id: dict[str | None, Counter] = {}
        self._by_style: dict[str | None, Counter] = {}

    def counter(self, element: Element) -> Counter:
        """The counter of an outermost list: a new one, or that of the list which it continues."""
        style = element.get(TEXT + "style-name")
        counter = self._by_id.get(element.get(TEXT + "continue-list", ""))
        if counter is None and element.get(TEXT + "continue-numbering") == "true":
            counter = self._by_style.get(style)
        counter = self._by_style[style] = self._by_id[element.get(XML_ID)] = counter or Counter()
        return counter

    def numbered_paragraph(self, element: Element) -> str:
        counter = self._by_id.setdefault(element.get(TEXT + "list-id", " "), Counter())
        levels = self._styles.lists.get(element.get(TEXT + "style-name"), {})
        return counter.label(levels, integer(element, TEXT + "level", 1), start_value(element))

    def heading(self, element: Element) -> str:
        """The number of a heading outside any list."""
        if element.get(TEXT + "is-list-header") == "true" or self._styles.list_of(element) == "":
            return ""
        start = None
        if element.get(TEXT + "restart-numbering") == "true":
            start = integer(element, TEXT + "start-value", 1)
        depth = integer(element, TEXT + "outline-level", 1)
        return self._headings.label(self._styles.outline, depth, start)


def start_value(item: Element) -> int | None:
    return integer(item, TEXT + "start-value", 1) if item.get(TEXT + "start-value") else None
