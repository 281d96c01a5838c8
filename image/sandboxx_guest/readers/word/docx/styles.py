"""What styles and run properties say about the meaning of text (ECMA-376 part 1, 17.3 and 17.7)."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.readers.word import flow, roles
from sandboxx_guest.readers.word.docx.elements import NAMES, attribute, has_flag, integer, is_on
from sandboxx_guest.readers.word.flow import Change

_SWITCHES = {"strike": flow.STRUCK, "dstrike": flow.STRUCK_TWICE, "vanish": flow.HIDDEN}
_SCRIPTS = {"superscript": flow.RAISED, "subscript": flow.LOWERED}
_OF_NOTE = {*_SWITCHES, "vertAlign", "position", "rStyle", "rFonts"}

SymbolFont = Mapping[int, str] | None


class Style(NamedTuple):
    role: roles.Role
    list_number: int
    list_depth: int
    change: Change
    look: int  # of a paragraph in this style


def _effect(name: str, setting: Element) -> tuple[int, int]:
    """The bits of a look that a run property decides, and their values."""
    if bit := _SWITCHES.get(name):
        return bit, bit * is_on(setting)
    if name == "vertAlign":
        return flow.SCRIPT, _SCRIPTS.get(attribute(setting), 0)
    return (flow.MOVED, flow.moved(integer(setting, 0))) if name == "position" else (0, 0)


def _changed(change: Change, properties: Element | None) -> Change:
    for setting in () if properties is None else properties:
        change = change.then(*_effect(NAMES[setting.tag], setting))
    return change


def outline_level(setting: Element | None) -> int | None:
    return None if setting is None else integer(setting, 0)


class Styles(dict[str, Style]):
    """By id. The empty id gives the style of a paragraph that names none."""

    def __init__(self, root: Element | None = None) -> None:
        found = () if root is None else root.iterchildren("{*}style")
        self._elements = {attribute(style, "styleId"): style for style in found}
        for style in list(self._elements.values()):
            if has_flag(style, "default") and attribute(style, "type") == "paragraph":
                self._elements[""] = style
        defaults = None if root is None else root.find("{*}docDefaults/{*}rPrDefault/{*}rPr")
        self._look = _changed(Change(), defaults).bits

    def _lineage(self, key: str) -> Iterator[Element]:
        for _ in range(roles.MAX_ANCESTORS):
            if (style := self._elements.get(key)) is None:
                return
            yield style
            if not (key := attribute(style.find("{*}basedOn"))):
                return

    def __missing__(self, key: str) -> Style:
        lineage = list(self._lineage(key))
        number, depth, change = 0, 0, Change()
        for style in reversed(lineage):
            number = integer(style.find("{*}pPr/{*}numPr/{*}numId"), number)
            depth = integer(style.find("{*}pPr/{*}numPr/{*}ilvl"), depth)
            change = _changed(change, style.find("{*}rPr"))
        names = [
            (attribute(style.find("{*}name")), outline_level(style.find("{*}pPr/{*}outlineLvl")))
            for style in lineage
        ]
        # Programs name Word's own styles without defining them.
        role = roles.of_style(names or [(key, None)])
        return self.setdefault(key, Style(role, number, depth, change, change.on(self._look)))

    def of_run(self, properties: Element, look: int) -> tuple[int, SymbolFont]:
        font = None
        for setting in properties[:]:
            if (name := NAMES[setting.tag]) not in _OF_NOTE:
                continue
            if name == "rFonts":
                font = SYMBOL_FONTS.get(attribute(setting, "ascii").lower())
            elif name == "rStyle":
                look = self[attribute(setting)].change.on(look)
            else:
                mask, bits = _effect(name, setting)
                look = look & ~mask | bits
        return look, font
