"""Rich Text Format, by version 1.9.1 of its specification."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.common import losses
from sandboxx_guest.readers.word import text as word_text
from sandboxx_guest.readers.word.rtf.lists import Lists
from sandboxx_guest.readers.word.rtf.story import Font, Story, ends_in_lead_byte
from sandboxx_guest.readers.word.rtf.tokens import Tokens
from sandboxx_guest.shared.errors import Refusal

MAX_DEPTH = 4096

_CHARACTERS = {
    **dict.fromkeys(b"tab pmartabql pmartabqc pmartabqr".split(), "\t"),
    **dict.fromkeys(b"pindtabql pindtabqc pindtabqr".split(), "\t"),
    **dict.fromkeys(b"line page column".split(), "\n"),
    **dict.fromkeys(b"nestcell emspace enspace qmspace".split(), " "),
    **dict(zip(b"lquote rquote ldblquote rdblquote".split(), "‘’“”", strict=True)),
    **dict(zip(b"emdash endash bullet ~ _".split(), "—–•\xa0\u2011", strict=True)),
    **dict(zip(b"zwnj zwj ltrmark rtlmark".split(), "\u200c\u200d\u200e\u200f", strict=True)),
}
_CODE_PAGES = {b"mac": 10000, b"pc": 437, b"pca": 850}
_ENDS = {b"par", b"\n", b"\r", b"sect", b"cell", b"row"}
_SETTINGS = {
    *b"u uc f deff fcharset cpg ansicpg plain pard intbl itap deleted mvf".split(),
    *b"fftype ffres ffdefres cchs ls ilvl".split(),
    *_CODE_PAGES,
}
# Groups that hold no text, or a copy for old programs. Any unknown group marked \* is one too.
_SKIPPED = {
    *b"colortbl stylesheet info filetbl revtbl rsidtbl".split(),
    *b"pict shppict nonshppict shprslt nonesttables mmathPict objdata objclass objname".split(),
    *b"xe tc tcn txe pn pnseclvl pntxta pntxtb ftnsep ftnsepc ftncn aftnsep aftnsepc".split(),
    *b"aftncn bkmkstart bkmkend atnid atnauthor template private".split(),
}
# These hold no paragraph, unless they lack their closing brace.
_TABLES = (b"colortbl", b"stylesheet")
_PARAGRAPH_END = re.compile(rb"\\par\b")
_HEADERS = {b"header", b"headerl", b"headerr", b"headerf"}
_FOOTERS = {b"footer", b"footerl", b"footerr", b"footerf"}
_DESTINATIONS = {
    *b"fonttbl footnote annotation shpinst shptxt do dptxbxtext sn sv listtext pntext".split(),
    *b"field fldinst fldrslt formfield ffl upr ud result mmath listtable listoverridetable".split(),
    *_HEADERS,
    *_FOOTERS,
}
_KNOWN = {b"", b"{", b"}", *_CHARACTERS, *_ENDS, *_SETTINGS, *_SKIPPED, *_DESTINATIONS}
_CHECKBOX, _DROP_DOWN, _UNSET = 1, 2, 25


@dataclass
class _Field:
    code: str = ""
    form: dict[bytes, int] = field(default_factory=dict)
    entries: list[str] = field(default_factory=list)

    def text(self) -> str:
        """What the field shows if it has no result."""
        value = self.form.get(b"ffres", _UNSET)
        value = self.form.get(b"ffdefres", 0) if value == _UNSET else value
        if self.form.get(b"fftype") == _CHECKBOX:
            return word_text.checkbox(bool(value))
        if self.form.get(b"fftype") == _DROP_DOWN:
            return dict(enumerate(self.entries)).get(value, "")
        return word_text.field_text(self.code)


class _State(NamedTuple):
    """What a group inherits, and what comes back into force when it closes."""

    story: Story
    field: _Field
    font: int | None = None
    charset: int | None = None
    list_number: int = 0
    list_depth: int = 0
    substitutes: int = 1  # characters after each \u, for programs that do not know it
    in_table: bool = False
    deleted: bool = False
    muted: bool = False
    in_fonts: bool = False
    math: Any = None  # the element that the parts of an equation are added to


class _Reader:
    def __init__(self, data: bytes, out: Output) -> None:
        self._tokens = Tokens(data)
        self._last_paragraph = data.rfind(b"\\par")
        self._out = out
        self._body = Story()
        self._state = _State(self._body, _Field())
        self._outer: list[_State] = []
        self._on_close: dict[int, list[Callable[[], object]]] = defaultdict(list)
        self._fonts: dict[int | None, Font] = defaultdict(Font)
        self._lists = Lists()
        self._default_font = 0
        self._code_page = 1252
        self._bytes = bytearray()  # not decoded yet: a character may span several tokens
        self._to_skip = 0
        self._property = ""
        self._headers: set[str] = set()
        self._footers: dict[str, None] = {}
        self._notes: list[str] = []

    def lines(self) -> Iterator[str]:
        previous, starred = b"", False
        for word, number, text in self._tokens:
            if self._to_skip and word not in (b"{", b"}"):
                skipped = min(self._to_skip, len(text) or 1)
                self._to_skip -= skipped
                self._bytes += text[skipped:]
            elif word == b"*":
                starred = previous == b"{"
                continue
            elif self._state.math is not None and previous == b"{" and word.startswith(b"m"):
                self._math(word)
            elif starred and word not in _DESTINATIONS and word not in (b"{", b"}"):
                self._skip(word)
            elif text:
                self._bytes += text
                if text[-1] > 0x80 and self._tokens.may_be_at_trail_byte():
                    self._complete_character()
            elif word in _KNOWN:
                self._control(word, number)
                if self._body.lines:
                    yield from self._body.lines
                    self._body.lines.clear()
                # What follows the last brace is no part of the document, unless paragraphs do.
                if not self._outer and self._tokens.position > self._last_paragraph:
                    break
            previous, starred = word, False
        if self._outer:
            self._out.warn("damaged", "the file is cut off")
        while self._outer:
            self._control(b"}", None)
        yield from (*self._body.finish(), *self._footers, "", *self._notes)

    def _set(self, **changes: Any) -> None:
        self._state = self._state._replace(**changes)

    def _font(self) -> Font:
        return self._fonts[self._default_font if self._state.font is None else self._state.font]

    def _write(self, text: str) -> None:
        state = self._state
        if state.in_fonts:
            self._font().name += text.partition(";")[0].strip().lower()
        elif not (state.deleted or state.muted):
            symbols = not text.isascii() and word_text.SYMBOL_FONTS.get(self._font().name)
            state.story.write(text.translate(symbols) if symbols else text)

    def _write_bytes(self) -> None:
        self._write(self._font().decode(self._bytes, self._code_page, self._state.charset))
        self._bytes.clear()

    def _complete_character(self) -> None:
        """In East Asian code pages a character's second byte may be a brace or a backslash."""
        if ends_in_lead_byte(self._bytes, self._font().codec(self._code_page, self._state.charset)):
            self._bytes += self._tokens.take_byte()
        self._write_bytes()

    def _control(self, word: bytes, number: int | None) -> None:
        if self._bytes:
            self._write_bytes()
        self._to_skip = 0
        if word == b"{":
            if len(self._outer) == MAX_DEPTH:
                raise Refusal("unsafe", f"its groups are nested more than {MAX_DEPTH:,} deep")
            self._outer.append(self._state)
        elif word == b"}":
            if self._outer:
                self._state = self._outer.pop()
                for action in reversed(self._on_close.pop(len(self._outer) + 1, [])):
                    action()
        elif word in _SETTINGS:
            self._setting(word, 1 if number is None else number)
        elif word in _CHARACTERS:
            self._write(_CHARACTERS[word])
        elif word in _ENDS:
            self._end(word)
        elif word in _SKIPPED:
            self._skip(word)
        else:
            self._destination(word)

    def _end(self, word: bytes) -> None:
        state = self._state
        if (
            state.list_number
            and word not in (b"row", b"sect")
            and not (state.deleted or state.muted)
        ):
            state.story.number(self._lists.numberings.get(state.list_number), state.list_depth)
        if word == b"cell":
            state.story.end_cell()
        elif word == b"row":
            state.story.end_row()
        elif not (state.deleted or state.muted):
            state.story.end_paragraph(state.in_table)

    def _skip(self, word: bytes) -> None:
        if word == b"objdata":
            self._out.warn("embedded_files", losses.EMBEDDED)
        if len(self._outer) > 1 and word not in _TABLES:
            self._tokens.skip_group()
        elif len(self._outer) > 1 and _PARAGRAPH_END.search(self._tokens.take_group()):
            self._out.warn("damaged", "some text is lost in a table of styles that has no end")

    def _setting(self, word: bytes, number: int) -> None:
        match word:
            case b"u":
                self._write(chr(number if 0 <= number <= 0x10FFFF else number & 0xFFFF))
                self._to_skip = self._state.substitutes
            case b"f":
                self._set(font=number, charset=None)
                if self._state.in_fonts:
                    self._fonts[number] = Font()
            case b"plain":
                self._set(font=None, charset=None, deleted=False)
            case b"pard":
                self._set(in_table=False, list_number=0, list_depth=0)
            case b"ls":
                self._set(list_number=number)
            case b"ilvl":
                self._set(list_depth=number)
            case b"cchs":
                self._set(charset=number)
            case b"intbl" | b"itap":
                self._set(in_table=number > 0)
            case b"deleted" | b"mvf":
                self._set(deleted=number != 0)
            case b"uc":
                self._set(substitutes=max(number, 0))
            case b"deff":
                self._default_font = number
            case b"fcharset":
                self._font().charset = number
            case b"cpg":
                self._font().code_page = number
            case b"fftype" | b"ffres" | b"ffdefres":
                self._state.field.form[word] = number
            case _:
                self._code_page = _CODE_PAGES.get(word, number)

    def _divert(self, receive: Callable[[str], object]) -> None:
        """Collect the rest of the open group by itself, and hand it over when the group closes."""
        story = Story()
        self._set(story=story, in_table=False, list_number=0)
        self._on_close[len(self._outer)].append(lambda: receive("\n".join(story.finish())))

    def _destination(self, word: bytes) -> None:
        story, current = self._state.story, self._state.field
        match word:
            case b"fonttbl":
                self._set(in_fonts=True)
            case b"listtable" | b"listoverridetable":
                self._lists.add(self._tokens.take_group())
            case b"upr" | b"ud":  # the same text twice: in the code page, then in Unicode
                self._set(muted=word == b"upr")
            case b"footnote" | b"annotation":
                self._divert(self._notes.append)
            case b"shptxt" | b"dptxbxtext":
                self._divert(story.anchored.append)
            case b"sn":
                self._divert(lambda name: setattr(self, "_property", name.strip()))
            case b"sv" if self._property == "gtextUNICODE":  # WordArt
                self._divert(story.anchored.append)
            case b"sv":
                self._skip(word)
            case b"listtext" | b"pntext":
                self._divert(self._list_number)
            case b"field":
                self._field()
            case b"fldinst":
                self._divert(lambda code: setattr(current, "code", code))
            case b"ffl":
                self._divert(current.entries.append)
            case b"mmath":
                self._equation()
            case _ if word in _HEADERS:
                self._divert(self._header)
            case _ if word in _FOOTERS:
                self._divert(self._footers.setdefault)

    def _header(self, text: str) -> None:
        if text not in self._headers:
            self._headers.add(text)
            self._body.lines.append(text)

    def _list_number(self, text: str) -> None:
        """Writers store each item's number. A bullet, of which "o" is one, is no text."""
        self._state.story.has_label = True
        if text.strip() != "o" and any(map(str.isalnum, text)):
            self._write(text.strip() + " ")

    def _field(self) -> None:
        story, current = self._state.story, _Field()
        before = story.written
        self._set(field=current)

        def close() -> None:
            if story.written == before and (text := current.text()):
                self._write(text)

        self._on_close[len(self._outer)].append(close)

    def _equation(self) -> None:
        """An equation's groups are the elements of Office Math, each with an "m" before it."""
        from sandboxx_guest.readers.common.omml import equation_text

        self._set(math=Element("oMath"))
        root = self._state.math
        self._divert(lambda loose: self._write(equation_text(root) + loose))

    def _math(self, word: bytes) -> None:
        if word in _SKIPPED:
            self._skip(word)
            return
        element = SubElement(self._state.math, word[1:].decode())
        self._set(math=element)

        def receive(text: str) -> None:
            if text:
                element.set("val", text)
                SubElement(element, "t").text = text

        self._divert(receive)


def lines(data: bytes, out: Output) -> Iterator[str]:
    """Headers where their section starts, then the body, the footers, the notes and comments."""
    return _Reader(data, out).lines()


def read(document: Document, out: Output) -> None:
    data = document.data
    word_text.write_page(out, lines(data, out), lambda: b"\\pict" in data)
