"""The content of one paragraph: its text with how it looks, its links and its marks."""

import itertools
import re
from typing import TYPE_CHECKING

from sandboxx_guest.containers.markup import Element
from sandboxx_guest.output.blocks import Content, Inline, NoteMark, plain
from sandboxx_guest.readers.common.styled_runs import PLAIN, Look, Run, content_of
from sandboxx_guest.readers.common.symbols import symbol
from sandboxx_guest.readers.opendocument.objects import FIELD, form_field
from sandboxx_guest.readers.opendocument.styles import PLAIN_FONT, Font
from sandboxx_guest.readers.opendocument.xml import COMMENTS, DRAW, HREF, TEXT, UNSEEN, one_line

if TYPE_CHECKING:
    from sandboxx_guest.readers.opendocument.text import Walker

CHANGE_MARKS = (TEXT + "change-start", TEXT + "change-end")
STYLE_NAME = TEXT + "style-name"

_SPAN = TEXT + "span"
_SPACES = {TEXT + "s": " ", TEXT + "tab": "\t", TEXT + "line-break": "\n"}
_PRIVATE = re.compile("[\uf020-\uf0ff]")


class Line:
    def __init__(self, walker: "Walker", paragraph: Element, style: str | None) -> None:
        self.anchored: list[Element] = []  # shapes and comments, which follow the paragraph
        self._walker = walker
        self._is_hidden = False
        self._pieces: list[str | Run | NoteMark] = []
        self._is_plain = True
        self._after_drawn = False
        font = walker.styles.font("paragraph", style, walker.font)
        self._read(paragraph, font, "")
        if self._is_hidden:
            walker.context.hidden_text(walker.place, plain(self.content()))

    def content(self) -> Content:
        if self._is_plain:
            return "".join(self._pieces)  # type: ignore[arg-type]
        parts: list[Inline] = []
        for is_mark, group in itertools.groupby(self._pieces, lambda p: isinstance(p, NoteMark)):
            if is_mark:
                parts += group  # type: ignore[arg-type]
            else:
                found = content_of(p if isinstance(p, Run) else Run(str(p)) for p in group)
                parts += [found] if isinstance(found, str) else found
        return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parts

    def _write(self, text: str, font: Font, target: str) -> None:
        if self._walker.deleting or not text:
            return
        if font is PLAIN_FONT and not (target or self._after_drawn):
            self._pieces.append(text)
            return
        if self._after_drawn:
            self._after_drawn = False
            text = " " * text[0].isalnum() + text
        if font is not PLAIN_FONT:
            if font.hidden:
                self._walker.context.hidden_text(self._walker.place, text)
            if font.symbols:
                text = _PRIVATE.sub(lambda sign: symbol(font.symbols, ord(sign[0])), text)
        if target or font.look != PLAIN:
            self._pieces.append(Run(text, font.look, target))
            self._is_plain = False
        else:
            self._pieces.append(text)

    def _write_drawn(self, text: str, font: Font, target: str) -> None:
        """A formula or a control stands apart from its neighbours: 2 and 1/4 are not 21/4."""
        last = self._pieces[-1] if self._pieces else " "
        before = (last if isinstance(last, str) else last[0])[-1]
        text = " " * (before.isalnum() or self._after_drawn) + text
        self._write(text, font._replace(look=Look(struck=font.look.struck)), target)
        self._after_drawn = True

    def _read(self, element: Element, font: Font, target: str) -> None:
        walker = self._walker
        if text := element.text:
            self._write(one_line(text), font, target)
        for child in element:
            tag = str(child.tag)
            if tag == _SPAN:
                self._read(child, walker.styles.font("text", child.get(STYLE_NAME), font), target)
            elif tag in _SPACES:
                self._write(_SPACES[tag], font, target if tag == TEXT + "s" else "")
            elif tag in CHANGE_MARKS:
                walker.pass_change(child)
            elif tag == TEXT + "a":
                address = child.get(HREF, "")
                self._read(child, font, "" if address.startswith("#") else address)
            elif tag not in UNSEEN and not self._read_special(child, tag, font, target):
                self._read(child, font, target)
            if text := child.tail:
                self._write(one_line(text), font, target)

    def _read_special(self, element: Element, tag: str, font: Font, target: str) -> bool:
        """False for an element that only wraps its text."""
        walker = self._walker
        if tag in walker.fields:
            is_fixed = element.get(TEXT + "fixed") == "true"
            self._write(element.text or "" if is_fixed else walker.fields[tag], font, target)
        elif tag == FIELD + "fieldmark":
            self._write(form_field(element), font, target)
        elif tag == TEXT + "ruby-text":
            if reading := "".join(element.itertext()).strip():
                self._write(f" ({one_line(reading)})", font, target)
        elif tag == TEXT + "hidden-text" and element.get(TEXT + "is-hidden") == "true":
            text = element.text or element.get(TEXT + "string-value", "")
            self._write(one_line(text), font._replace(hidden=True), target)
        elif tag == TEXT + "hidden-paragraph":
            self._is_hidden |= element.get(TEXT + "is-hidden") == "true"
        elif tag == TEXT + "note":
            if not walker.deleting:
                label = walker.context.note_label(element.findtext(TEXT + "note-citation", ""))
                self._pieces.append(NoteMark(label))
                self._is_plain = False
                walker.defer(element, label)
        elif not (tag.startswith(DRAW) or tag in COMMENTS):
            return False
        elif not walker.deleting:
            if drawn := walker.drawn_text(element):
                self._write_drawn(drawn, font, target)
            self.anchored += [element] if not drawn else element.findall("{*}desc")
        return True
