"""The numbering part of a docx (ECMA-376 part 1, 17.9)."""

from dataclasses import replace

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.word.docx.elements import attribute, integer, is_on
from sandboxx_guest.readers.word.docx.styles import Style, Styles
from sandboxx_guest.readers.word.lists import LEVELS, Level, Numbering


def _level(element: Element) -> Level:
    # Where a format has alternatives, the last is the fallback that every consumer knows.
    styles = ["decimal", *map(attribute, element.iter("{*}numFmt"))]
    return Level(
        pattern=attribute(element.find("{*}lvlText")),
        style=styles[-1],
        start=integer(element.find("{*}start"), 0),
        legal=is_on(element.find("{*}isLgl")),
        restart_after=integer(element.find("{*}lvlRestart"), LEVELS),
    )


class Lists:
    """Tells which list and level a paragraph is in, by its own properties or by its style's."""

    def __init__(self, numbering: Element | None, styles: Styles) -> None:
        self._abstract = self._by_id(numbering, "abstractNum", "abstractNumId")
        self._instances = self._by_id(numbering, "num", "numId")
        self._styles = styles
        self._numberings: dict[int, Numbering] = {}

    @staticmethod
    def _by_id(root: Element | None, tag: str, key: str) -> dict[int, Element]:
        return {} if root is None else {integer(e, -1, key): e for e in root.iter("{*}" + tag)}

    def find(self, style: Style, own: Element | None) -> tuple[Numbering | None, int]:
        """The numbering and the level for a paragraph's style and its w:numPr."""
        number, depth = style.list_number, style.list_depth
        if own is not None:
            number = integer(own.find("{*}numId"), number)
            depth = integer(own.find("{*}ilvl"), depth)
        if not number or number not in self._instances:
            return None, 0
        if number not in self._numberings:
            self._numberings[number] = self._numbering(number)
        return self._numberings[number], depth

    def _definition(self, number: int) -> Element | None:
        if number not in self._instances:
            return None
        return self._abstract.get(integer(self._instances[number].find("{*}abstractNumId"), -1))

    def _numbering(self, number: int) -> Numbering:
        definition = self._definition(number)
        if definition is not None and (link := attribute(definition.find("{*}numStyleLink"))):
            definition = self._definition(self._styles[link].list_number)
        stored = () if definition is None else definition.iterchildren("{*}lvl")
        levels = {integer(level, 0, "ilvl"): _level(level) for level in stored}
        restarts = set()
        for override in self._instances[number].iterchildren("{*}lvlOverride"):
            depth = integer(override, 0, "ilvl")
            if (level := override.find("{*}lvl")) is not None:
                levels[depth] = _level(level)
            if (start := override.find("{*}startOverride")) is not None and depth in levels:
                levels[depth] = replace(levels[depth], start=integer(start, 0))
                restarts.add(depth)
        return Numbering(definition, {d: levels[d] for d in range(LEVELS) if d in levels}, restarts)
