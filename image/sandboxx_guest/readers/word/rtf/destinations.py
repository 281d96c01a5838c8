"""The groups of an RTF file whose content goes elsewhere than into the running text."""

from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any, Literal, cast
from xml.etree.ElementTree import Element, SubElement

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.readers.common.omml import equation_text
from sandboxx_guest.readers.word import flow
from sandboxx_guest.readers.word.findings import BODY, NOTE_KINDS, Findings, aside, note
from sandboxx_guest.readers.word.rtf import binaries, words
from sandboxx_guest.readers.word.rtf.definitions import Lists
from sandboxx_guest.readers.word.rtf.groups import Groups
from sandboxx_guest.readers.word.rtf.story import Form, Story
from sandboxx_guest.readers.word.rtf.tokens import Tokens
from sandboxx_guest.shared.errors import Refusal

_MAX_NESTED = 64  # stories within stories, and parts of an equation within parts
_NO_FONT = -1


def _drop(text: str) -> None:
    pass


class Destinations:
    def __init__(
        self, document: Document, tokens: Tokens, groups: Groups, findings: Findings
    ) -> None:
        self.lists = Lists()
        self.metadata: dict[str, str | datetime] = {}
        self._document = document
        self._tokens = tokens
        self._groups = groups
        self._findings = findings
        self._property = ""
        self._nested = 0
        self._asides: dict[str, list[Block]] = {k: [] for k in ("footer", *NOTE_KINDS, "comment")}

    def after_body(self) -> list[Block]:
        blocks = self._asides.pop("footer")
        for notes in filter(None, self._asides.values()):
            blocks += (Paragraph(""), *notes)
        return blocks

    def enter(self, word: bytes) -> None:
        groups = self._groups
        state = groups.state
        match word:
            case b"fonttbl":
                state.in_fonts = True
            case b"nesttableprops":
                state.in_nested_row = True
            case b"object":
                state.in_object = True
            case b"listtable" | b"listoverridetable":
                self.lists.add(self._tokens.take_group())
            case b"upr" | b"ud":  # the same text twice: in the code page, then in Unicode
                state.muted = word == b"upr"
            case b"listtext" | b"pntext":
                groups.collect(partial(self._list_number, state.story))
            case b"field":
                self._field()
            case b"fldinst":
                groups.collect(state.story.flow.set_code)
            case b"ffl":
                groups.collect((state.form or Form()).entries.append)
            case b"mmath":
                self._equation()
            case b"sn":
                groups.collect(lambda name: setattr(self, "_property", name.strip()))
            case b"sv" if self._property not in ("gtextUNICODE", "pib"):  # WordArt and a picture
                self.skip()
            case b"sv" if self._property == "pib":
                groups.collect(_drop)
            case b"objdata" | b"pict":
                self._binary(word)
            case b"info":
                state.in_info, state.font = True, _NO_FONT
                groups.collect(_drop)
            case _ if word in words.STORIES:
                self._story(word)
            case _:
                self._detail(word)

    def skip(self) -> bytes:
        return b"" if self._groups.in_root() else self._tokens.take_group()

    def _nest(self) -> None:
        self._nested += 1
        if self._nested > _MAX_NESTED:
            raise Refusal(
                "unsafe", f"its boxes or equations are nested more than {_MAX_NESTED} deep"
            )
        self._groups.on_close(lambda: setattr(self, "_nested", self._nested - 1))

    def _story(self, word: bytes) -> None:
        groups = self._groups
        around = groups.state.story
        if word == b"footnote":
            groups.divert(partial(self._note, around), "the notes")
        elif word == b"annotation":
            groups.divert(self._comment, "the comments")
        elif word in (b"shptxt", b"dptxbxtext", b"sv"):
            groups.divert(partial(self._box, around), "a text box")
        else:
            kind: Literal["header", "footer"] = "header" if word in words.HEADERS else "footer"
            groups.divert(partial(self._margin, kind), f"a {kind}")
        # The look of the mark or the anchor is not that of the text.
        groups.state.look &= flow.HIDDEN if word != b"annotation" else 0
        self._nest()

    def _note(self, around: Story, story: Story) -> None:
        kind, label = story.note_kind, ""
        if not self._groups.state.deleted:
            numbered = around.has_note_number or story.has_note_number
            label = self._findings.notes.label(kind, object(), numbered)
            around.flow.write_note_mark(label)
        around.has_note_number = False
        self._asides[kind] += note(story.finish(), label)

    def _comment(self, story: Story) -> None:
        self._asides["comment"] += aside("comment", story.finish())

    def _box(self, around: Story, story: Story) -> None:
        around.flow.anchored += aside("text_box", story.finish())

    def _margin(self, kind: Literal["header", "footer"], story: Story) -> None:
        blocks = self._findings.margin(kind, story.finish())
        if kind == "footer":
            self._asides[kind] += blocks
        elif blocks:
            self._groups.body.tables.add(blocks)

    def _detail(self, word: bytes) -> None:
        groups = self._groups
        if word == b"template":
            groups.collect(self._template)
        elif word == b"generator":
            groups.collect(lambda text: self._keep("application", text.rstrip("; ")))
        elif word in words.METADATA and groups.state.in_info:
            groups.collect(partial(self._keep, words.METADATA[word]))
        elif word in words.TIMES:
            numbers: dict[bytes, int] = {}
            groups.state.numbers = numbers
            groups.on_close(partial(self._time, words.TIMES[word], numbers))

    def _keep(self, key: str, value: str | datetime) -> None:
        if value:
            self.metadata[key] = value

    def _time(self, key: str, numbers: dict[bytes, int]) -> None:
        year, month, day, hour, minute, second = (numbers.get(p, 0) for p in words.DATE_PARTS)
        with suppress(ValueError, OverflowError):  # programs write zeros for a time that is unknown
            self._keep(key, datetime(year, month, day, hour, minute, second))

    def _template(self, path: str) -> None:
        from sandboxx_guest.readers.details.findings import is_remote

        if is_remote(path):
            self._findings.out.active("external_reference", path.strip())

    def _binary(self, word: bytes) -> None:
        state, content = self._groups.state, self.skip()
        if word == b"objdata":
            if self._findings.out.wants_details:
                binaries.report_object(content, self._document, self._findings.out)
            return
        self._findings.has_pictures = True
        if state.story.flow.place == BODY and not (state.deleted or state.in_object):
            binaries.note_picture(content, self._findings)

    def _list_number(self, story: Story, text: str) -> None:
        """Writers store each item's number. A bullet, of which "o" is one, is no text."""
        if not self._groups.state.deleted:
            is_number = text.strip() != "o" and any(map(str.isalnum, text))
            story.label = text.strip() if is_number else ""

    def _field(self) -> None:
        state = self._groups.state
        state.form = form = Form()
        text = state.story.flow
        text.begin_field()

        def close() -> None:
            text.set_code("")  # if it had none, all that it holds is its result
            start = len(text.pieces)
            text.end_field(form.value(), self._groups.state.look)
            if self._groups.state.deleted:
                text.take_back(start)

        self._groups.on_close(close)

    def _equation(self) -> None:
        """An equation's groups are the elements of Office Math, each with an "m" before it."""
        state = self._groups.state
        state.math = root = Element("oMath")
        text, look = state.story.flow, state.look
        self._groups.collect(
            lambda loose: text.write_equation(equation_text(cast(Any, root)) + loose, look)
        )

    def enter_math(self, word: bytes, parent: Element) -> None:
        self._nest()
        self._groups.state.math = element = SubElement(parent, word[1:].decode())

        def receive(text: str) -> None:
            if text:
                element.set("val", text)
                SubElement(element, "t").text = text

        self._groups.collect(receive)
