"""The bulleted and numbered paragraphs of one shape, as PowerPoint counts them."""

from typing import NamedTuple

from sandboxx_guest.output.blocks import Content, Paragraph, plain
from sandboxx_guest.output.numbering import ListCounter
from sandboxx_guest.readers.common.numerals import format_number

_NUMERALS = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
    "circleNum": "decimalEnclosedCircle",
    "arabicDb": "decimalFullWidth",
    "arabic1": "arabicAlpha",
    "arabic2": "arabicAbjad",
    "ea1": "chineseCounting",
    "hebrew": "hebrew2",
    "thaiAlpha": "thaiLetters",
    "thaiNum": "thaiNumbers",
    "hindiNum": "hindiNumbers",
}
_FORMS = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}", "Minus": "{}-"}


class Marker(NamedTuple):
    """A scheme's name tells its numerals and what stands around them: "alphaLcParenR" is "a)"."""

    scheme: str = ""
    start: int = 1

    def label(self, number: int) -> str:
        style = next((s for key, s in _NUMERALS.items() if self.scheme.startswith(key)), "decimal")
        form = next((form for key, form in _FORMS.items() if self.scheme.endswith(key)), "{}.")
        return form.format(format_number(number, style))


BULLET = Marker()


class Outline:
    """A count goes on while the paragraphs of its level have the same marker."""

    def __init__(self) -> None:
        self._counter = ListCounter()
        self._markers: list[Marker | None] = []  # by level

    def paragraph(self, content: Content, level: int, marker: Marker | None) -> Paragraph:
        if not plain(content).strip():
            return Paragraph("")
        goes_on = self._markers[level : level + 1] == [marker]
        self._markers = [*(self._markers + [None] * level)[:level], marker]
        if marker is None:
            return Paragraph(content)
        counts = self._counter.count(level, lambda _: 1, start=None if goes_on else marker.start)
        label = marker.label(counts[level]) if marker.scheme else ""
        return Paragraph(content, "item", level, label)
