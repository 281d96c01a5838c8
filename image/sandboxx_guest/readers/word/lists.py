"""Count list items as Word does. A file stores how a list is numbered, but not the numbers."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.readers.common.numerals import format_number

LEVELS = 9
_MAX_PATTERN = 255
_PLACEHOLDER = re.compile("%([1-9])")

# How doc and RTF write the numbers in a pattern, and their formats.
PLACEHOLDERS = {depth: f"%{depth + 1}" for depth in range(LEVELS)}
# MSONFC, in [MS-OSHARED] 2.2.1.3.
_STYLE_NAMES = """
    decimal upperRoman lowerRoman upperLetter lowerLetter ordinal cardinalText ordinalText hex
    chicago ideographDigital japaneseCounting aiueo iroha decimalFullWidth decimalHalfWidth
    japaneseLegal japaneseDigitalTenThousand decimalEnclosedCircle decimalFullWidth2
    aiueoFullWidth irohaFullWidth decimalZero bullet ganada chosung decimalEnclosedFullstop
    decimalEnclosedParen decimalEnclosedCircleChinese ideographEnclosedCircle ideographTraditional
    ideographZodiac ideographZodiacTraditional taiwaneseCounting ideographLegalTraditional
    taiwaneseCountingThousand taiwaneseDigital chineseCounting chineseLegalSimplified
    chineseCountingThousand decimal koreanDigital koreanCounting koreanLegal koreanDigital2
    hebrew1 arabicAlpha hebrew2 arabicAbjad hindiVowels hindiConsonants hindiNumbers hindiCounting
    thaiLetters thaiNumbers thaiCounting vietnameseCounting numberInDash russianLower russianUpper
"""
STYLES = dict(enumerate(_STYLE_NAMES.split())) | {255: "none"}


@dataclass(frozen=True)
class Level:
    pattern: str = ""  # "%1.%2)" holds the numbers of the first two levels
    style: str = "decimal"
    start: int = 0
    legal: bool = False  # show the numbers of all levels in digits
    restart_after: int = LEVELS  # an item of one of the first so many levels restarts this one


@dataclass
class Numbering:
    """What a paragraph refers to. Those of one `sequence` go on counting from one another."""

    sequence: Hashable
    levels: Mapping[int, Level]
    restarts: set[int] = field(default_factory=set)  # levels that start anew when first used


class Item(NamedTuple):
    depth: int
    label: str  # a bullet is no text


class Counter:
    """The lists of one story: the body, the footnotes and so on each count by themselves."""

    def __init__(self) -> None:
        self._counters: dict[Hashable, ListCounter] = defaultdict(ListCounter)

    def count(self, numbering: Numbering | None, depth: int) -> Item | None:
        """Count a paragraph. It is no item if it has neither a number nor a bullet."""
        if numbering is None or depth not in numbering.levels or not 0 <= depth < LEVELS:
            return None
        levels = defaultdict(Level, numbering.levels)
        level = levels[depth]
        counts = self._counters[numbering.sequence].count(
            depth,
            lambda at: levels[at].start,
            start=level.start if depth in numbering.restarts else None,
            goes_on=lambda deeper: depth >= levels[deeper].restart_after,
        )
        numbering.restarts.discard(depth)
        if level.style == "bullet":
            return Item(depth, "")

        def number(placeholder: re.Match[str]) -> str:
            shown = int(placeholder[1]) - 1
            if shown > depth:
                return ""
            style = levels[shown].style
            if level.legal and style not in ("decimalZero", "none"):
                style = "decimal"
            return format_number(counts[shown], style)

        label = _PLACEHOLDER.sub(number, level.pattern[:_MAX_PATTERN]).strip()
        return Item(depth, label) if label else None
