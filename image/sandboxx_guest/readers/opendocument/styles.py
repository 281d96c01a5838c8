"""OpenDocument styles, as far as they decide what text is shown and what it means."""

import itertools
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look
from sandboxx_guest.readers.common.symbols import SYMBOL_FONTS
from sandboxx_guest.readers.opendocument.xml import OFFICE, STYLE, SVG, TEXT, integer

_MAX_INHERITANCE = 32
_MAX_PROPERTY_SETS = 8
_POSITION = re.compile(r"\s*(super|sub|-?\d{1,5})[\d.]*%?\s*(\d{1,5})?")
_LEAST_SHIFT = 20  # in percent. Text of full size that is moved by less is only being lined up.

Role = Literal["body", "heading", "code", "quote", "caption"]
# Files give LibreOffice's own styles their English names.
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("preformattedtext", "sourcecode", "code", "htmlpreformatted"), "code"),
    **dict.fromkeys(("quotations", "blockquotation", "quote", "intensequote"), "quote"),
    "caption": "caption",
}
_HEADING_NAME = re.compile(r"title|heading([1-9])")

Levels = dict[int, Element]


def _levels(style: Element) -> Levels:
    return {integer(level, TEXT + "level", 1): level for level in style}


class Font(NamedTuple):
    look: Look = PLAIN
    hidden: bool = False
    symbols: str = ""  # the name of a font that has its signs in the private use area


PLAIN_FONT = Font()


def _shift(position: str) -> int:
    if not (found := _POSITION.match(position)):
        return 0
    offset = {"super": 100, "sub": -100}.get(found[1]) or int(found[1])
    is_script = abs(offset) >= _LEAST_SHIFT or int(found[2] or 100) < 100
    return (offset > 0) - (offset < 0) if is_script else 0


class Styles:
    def __init__(self, *roots: Element) -> None:
        """Of two styles with one name, that of the later root counts."""
        self.masters: dict[str | None, Element] = {}
        self.layouts: dict[str | None, Element | None] = {}
        self.lists: dict[str | None, Levels] = {}
        self.outline: Levels = {}
        self._styles: dict[tuple[str | None, str | None], Element] = {}
        faces = (face for root in roots for face in root.iterfind(OFFICE + "font-face-decls/*"))
        self._families = {face.get(STYLE + "name"): face.get(SVG + "font-family") for face in faces}
        self.font = cache(self._font)
        self.role = cache(self._role)
        groups = (OFFICE + "styles", OFFICE + "automatic-styles", OFFICE + "master-styles")
        for style in (s for root in roots for group in root.iterchildren(*groups) for s in group):
            name = style.get(STYLE + "name")
            if style.tag == STYLE + "style":
                self._styles[style.get(STYLE + "family"), name] = style
            elif style.tag == STYLE + "master-page":
                self.masters[name] = style
            elif style.tag == STYLE + "page-layout":
                self.layouts[name] = style.find(STYLE + "page-layout-properties")
            elif style.tag == TEXT + "list-style":
                self.lists[name] = _levels(style)
            elif style.tag == TEXT + "outline-style":
                self.outline = _levels(style)

    def _lineage(self, family: str, name: str | None) -> Iterator[Element]:
        for _ in range(_MAX_INHERITANCE):
            if (style := self._styles.get((family, name))) is None:
                break
            yield style
            name = style.get(STYLE + "parent-style-name")

    def get(self, family: str, name: str | None, attribute: str) -> str | None:
        """An attribute of a style or of its properties, its own or inherited."""
        for style in self._lineage(family, name):
            for holder in (style, *itertools.islice(style, _MAX_PROPERTY_SETS)):
                if (value := holder.get(attribute)) is not None:
                    return value
        return None

    def _font(self, family: str, name: str | None, outer: Font = PLAIN_FONT) -> Font:
        """The font of text in this style, within text that has the `outer` one."""
        (shift, struck), hidden, symbols = outer
        if position := self.get(family, name, STYLE + "text-position"):
            shift = _shift(position)
        if line := self.get(family, name, STYLE + "text-line-through-style"):
            struck = line != "none"
        if display := self.get(family, name, TEXT + "display"):
            hidden = display == "none"
        if face := self.get(family, name, STYLE + "font-name"):
            face = (self._families.get(face) or face).strip("'").lower()
            symbols = face if face in SYMBOL_FONTS else ""
        font = Font(Look(shift, struck), hidden, symbols)
        return PLAIN_FONT if font == PLAIN_FONT else font

    def _role(self, name: str | None) -> tuple[Role, int]:
        """What a paragraph of this style is, and a heading's level."""
        parents = (s.get(STYLE + "parent-style-name") for s in self._lineage("paragraph", name))
        for known in filter(None, (name, *parents)):
            known = re.sub("_20_|[ _]", "", known).lower()
            if heading := _HEADING_NAME.fullmatch(known):
                return "heading", int(heading[1] or 1)
            if known in _ROLES:
                return _ROLES[known], 0
        return "body", 0

    @cached_property
    def marking_cells(self) -> list[str]:
        """The names of the cell styles that change how a cell's text is given."""
        names = (name for family, name in self._styles if family == "table-cell" and name)
        return [name for name in names if self.font("table-cell", name) is not PLAIN_FONT]

    def list_of(self, paragraph: Element) -> str | None:
        """The name of the list style that a paragraph's style asks for."""
        return self.get("paragraph", paragraph.get(TEXT + "style-name"), STYLE + "list-style-name")
