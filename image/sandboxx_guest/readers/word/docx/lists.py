"""The numbering and styles parts of a docx (ECMA-376 part 1, 17.9)."""

import re
from dataclasses import replace

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.word.lists import LEVELS, Level, Numbering

_TRANSITIONAL = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STRICT = "{http://purl.oclc.org/ooxml/wordprocessingml/main}"
_INTEGER = re.compile(r"\s*-?\d{1,10}")
_MAX_ANCESTORS = 32


def attribute(element: Element | None, name: str = "val") -> str:
    if element is None:
        return ""
    return element.get(_TRANSITIONAL + name) or element.get(_STRICT + name) or ""


def integer(element: Element | None, default: int, name: str = "val") -> int:
    found = _INTEGER.match(attribute(element, name))
    return int(found[0]) if found else default


def is_on(element: Element | None) -> bool:
    return element is not None and attribute(element) not in ("0", "false", "off")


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

    def __init__(self, numbering: Element | None = None, styles: Element | None = None) -> None:
        self._abstract = self._by_id(numbering, "abstractNum", "abstractNumId")
        self._instances = self._by_id(numbering, "num", "numId")
        self._styles = {} if styles is None else {attribute(s, "styleId"): s for s in styles}
        self._style_lists: dict[str, tuple[int, int]] = {}
        self._numberings: dict[int, Numbering] = {}

    @staticmethod
    def _by_id(root: Element | None, tag: str, key: str) -> dict[int, Element]:
        return {} if root is None else {integer(e, -1, key): e for e in root.iter("{*}" + tag)}

    def find(self, style: str, own: Element | None) -> tuple[Numbering | None, int]:
        """The numbering and the level for a paragraph's style and its w:numPr."""
        if style not in self._style_lists:
            self._style_lists[style] = self._of_style(style)
        number, depth = self._style_lists[style]
        if own is not None:
            number = integer(own.find("{*}numId"), number)
            depth = integer(own.find("{*}ilvl"), depth)
        if not number or number not in self._instances:
            return None, 0
        if number not in self._numberings:
            self._numberings[number] = self._numbering(number)
        return self._numberings[number], depth

    def _of_style(self, name: str) -> tuple[int, int]:
        number = depth = -1
        for _ in range(_MAX_ANCESTORS):
            if not name or (style := self._styles.get(name)) is None:
                break
            if depth < 0:
                depth = integer(style.find("{*}pPr/{*}numPr/{*}ilvl"), -1)
            if number < 0:
                number = integer(style.find("{*}pPr/{*}numPr/{*}numId"), -1)
            name = attribute(style.find("{*}basedOn"))
        return max(number, 0), max(depth, 0)

    def _definition(self, number: int) -> Element | None:
        if number not in self._instances:
            return None
        return self._abstract.get(integer(self._instances[number].find("{*}abstractNumId"), -1))

    def _numbering(self, number: int) -> Numbering:
        definition = self._definition(number)
        if definition is not None and (link := attribute(definition.find("{*}numStyleLink"))):
            definition = self._definition(self._of_style(link)[0])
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
