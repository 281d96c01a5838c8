"""The open paragraph of one story: its text with how it looks, its links and its fields."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from sandboxx_guest.output import styling
from sandboxx_guest.output.blocks import (
    Block,
    Content,
    Inline,
    Link,
    NoteMark,
    Paragraph,
    flattened,
    plain,
)
from sandboxx_guest.readers.word import fields
from sandboxx_guest.readers.word.findings import Findings
from sandboxx_guest.readers.word.lists import Item
from sandboxx_guest.readers.word.roles import BODY_TEXT, Role

# The bits of a look. Text is MOVED by a distance, and RAISED or LOWERED as an exponent or an index.
RAISED, LOWERED, MOVED_UP, MOVED_DOWN, STRUCK, STRUCK_TWICE, HIDDEN, _NOTE, _DRAWN = (
    1 << bit for bit in range(9)
)
SCRIPT, MOVED = RAISED | LOWERED, MOVED_UP | MOVED_DOWN

# Text is also moved to line it up. An exponent is short, and is moved by two points or more.
_LEAST_HALF_POINTS = 4
_LONGEST_MOVED = 6
_BREAK = re.compile("([\t\n]+)")


class Change(NamedTuple):
    """What a style or a run does to the look that it inherits."""

    mask: int = 0
    bits: int = 0

    def then(self, mask: int, bits: int) -> "Change":
        return Change(self.mask | mask, self.bits & ~mask | bits)

    def on(self, look: int) -> int:
        return look & ~self.mask | self.bits


def moved(half_points: int) -> int:
    if abs(half_points) < _LEAST_HALF_POINTS:
        return 0
    return MOVED_UP if half_points > 0 else MOVED_DOWN


class _Piece(NamedTuple):
    text: str
    look: int
    target: str


@dataclass
class _Field:
    paragraph: int
    start: int  # of the field's code, and then of its result, in that paragraph's pieces
    outer_target: str
    code: list[str] = field(default_factory=list)
    copied: int = 0  # the pieces before this one are in `code`
    has_result: bool = False


def whole(text: str) -> str:
    """doc and RTF count in UTF-16 units, so a character may come as two halves."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _text(pieces: Iterable[str | _Piece]) -> str:
    return "".join([piece if isinstance(piece, str) else piece.text for piece in pieces])


def _shifted(pieces: Iterable[_Piece]) -> str:
    text, after_drawn = [""], False
    for look, group in groupby(pieces, lambda piece: piece.look & (SCRIPT | MOVED | _DRAWN)):
        stretch = _text(group)
        if len(stretch.strip()) > _LONGEST_MOVED:
            look &= ~MOVED
        if look & RAISED or look & (SCRIPT | MOVED) == MOVED_UP:
            stretch = styling.raised(stretch)
        elif look & (LOWERED | MOVED_DOWN):
            stretch = styling.lowered(stretch)
        if (after_drawn or look & _DRAWN) and text[-1][-1:].isdecimal() and stretch[0].isdecimal():
            text.append(" ")  # 2 and an equation of 1/4 are not 21/4
        text.append(stretch)
        after_drawn = bool(look & _DRAWN)
    return "".join(text)


def _is_struck(piece: _Piece) -> bool:
    return bool(piece.look & (STRUCK | STRUCK_TWICE))


def _styled(pieces: list[_Piece]) -> str:
    if len(pieces) == 1 and not pieces[0].look:
        return pieces[0].text
    return "".join(
        styling.struck(_shifted(stretch)) if is_struck else _shifted(stretch)
        for is_struck, stretch in groupby(pieces, _is_struck)
    )


def _inlines(pieces: list[_Piece]) -> Iterator[Inline]:
    if all(piece.look & MOVED for piece in pieces):
        pieces = [piece._replace(look=piece.look & ~MOVED) for piece in pieces]
    for (is_note, target), group in groupby(pieces, lambda p: (p.look & _NOTE, p.target)):
        if is_note:
            yield from (NoteMark(piece.text) for piece in group)
            continue
        text = _styled(list(group))
        for part in _BREAK.split(text) if target else (text,):
            if target and (words := part.strip()):
                before, _, after = part.partition(words)
                yield from filter(None, (before, Link(words, target), after))
            else:
                yield part


class Flow:
    """`place` names the story in a warning: "the body", "a footnote"."""

    def __init__(self, findings: Findings, place: str) -> None:
        self.place = place
        self.pieces: list[str | _Piece] = []
        self.anchored: list[Block] = []  # boxes and charts, which follow their paragraph
        self.target = ""  # of the link that is open
        self._findings = findings
        self._is_plain = True
        self._paragraphs = 0
        self._fields: list[_Field] = []

    def write(self, text: str, look: int = 0) -> None:
        if text and (look or self.target):
            self.pieces.append(_Piece(text, look, self.target))
            self._is_plain = False
        elif text:
            self.pieces.append(text)

    def write_equation(self, text: str, look: int = 0) -> None:
        self.write(text, look & ~(SCRIPT | MOVED) | _DRAWN)

    def write_note_mark(self, label: str) -> None:
        self.write(label, _NOTE)

    def anchor(self, blocks: list[Block], look: int) -> None:
        """Add what a drawing holds. It is hidden along with the character that anchors it."""
        self.anchored += blocks
        if look & HIDDEN and (text := plain(flattened(blocks))).strip():
            self._findings.hidden_text("a drawing", text)

    def take_back(self, start: int) -> str:
        """Remove the pieces from `start` on, and return their bare text."""
        text = _text(self.pieces[start:])
        del self.pieces[start:]
        return text

    def _styled_content(self) -> Content:
        pieces: list[_Piece] = []
        for kind, group in groupby(self.pieces, type):
            if kind is str:
                pieces.append(_Piece("".join(group), 0, ""))  # type: ignore[arg-type]
            else:
                pieces += group  # type: ignore[arg-type]
        if (hidden := _text(piece for piece in pieces if piece.look & HIDDEN)).strip():
            self._findings.hidden_text(self.place, hidden)
        parts = list(_inlines(pieces))
        return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else parts

    def end_paragraph(self, role: Role = BODY_TEXT, item: Item | None = None) -> list[Block]:
        content = "".join(self.pieces) if self._is_plain else self._styled_content()  # type: ignore[arg-type]
        if role is BODY_TEXT and item is None:
            paragraph = Paragraph(content)
        else:
            if isinstance(content, str):  # a page break would part the text from its number
                content = content.lstrip("\n")
            if item and role.name != "heading":
                paragraph = Paragraph(content, "item", max(item.depth, role.level), item.label)
            else:
                paragraph = Paragraph(content, role.name, role.level, item.label if item else "")
        blocks = [paragraph, *self.anchored]
        self.pieces, self.anchored, self._is_plain = [], [], True
        self._paragraphs += 1
        return blocks

    def finish(self) -> list[Block]:
        """The last paragraph, if it lacks its end."""
        for unended in self._fields:
            if not unended.has_result:
                fields.report("".join(unended.code), self._findings.out)
        self._fields.clear()
        return self.end_paragraph() if self.pieces or self.anchored else []

    def begin_field(self) -> None:
        self._fields.append(_Field(self._paragraphs, len(self.pieces), self.target))

    def write_code(self, text: str, look: int = 0) -> None:
        if self._fields and self._fields[0].has_result and self._fields[-1].has_result:
            self.write(text, look)  # in a result it is text (ECMA-376 part 1, 17.16.23)
        elif self._fields:
            self._copy_code(self._fields[-1])
            self._fields[-1].code.append(text)

    def set_code(self, code: str) -> None:
        """Give the open field its whole code. Its result follows."""
        if self._fields and not self._fields[-1].has_result:
            self._fields[-1].code.append(code)
            self._start_result(self._fields[-1])

    def _copy_code(self, current: _Field) -> None:
        """Text within a code, such as an inner field's result, is part of that code."""
        if current.paragraph == self._paragraphs and not current.has_result:
            current.code.append(_text(self.pieces[max(current.start, current.copied) :]))
            current.copied = len(self.pieces)

    def begin_result(self) -> None:
        """Text in a code is taken back only now, so a stray mark costs none."""
        if self._fields and not (current := self._fields[-1]).has_result:
            self._copy_code(current)
            if current.paragraph == self._paragraphs:
                del self.pieces[current.start :]
            self._start_result(current)

    def _start_result(self, current: _Field) -> None:
        current.has_result = True
        current.code = [code := "".join(current.code)]
        fields.report(code, self._findings.out)
        self.target = fields.link_target(code) or self.target

    def field_code(self) -> str:
        return "".join(self._fields[-1].code) if self._fields else ""

    def end_field(self, value: str = "", look: int = 0) -> None:
        """`value` is a form field's, which stands for a result that is missing."""
        if self._fields:
            self.begin_result()
            current = self._fields.pop()
            self.target = current.outer_target
            if current.paragraph == self._paragraphs and len(self.pieces) <= current.start:
                drawn = value or fields.drawn_text(current.code[0])
                self.write(drawn, look if value else look | _DRAWN)
