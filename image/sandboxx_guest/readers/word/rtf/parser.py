"""Rich Text Format, by version 1.9.1 of its specification."""

import re
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.word import flow, roles
from sandboxx_guest.readers.word.code_pages import Font, ends_in_lead_byte
from sandboxx_guest.readers.word.findings import Findings
from sandboxx_guest.readers.word.rtf import words
from sandboxx_guest.readers.word.rtf.definitions import Styles
from sandboxx_guest.readers.word.rtf.destinations import Destinations
from sandboxx_guest.readers.word.rtf.groups import Groups
from sandboxx_guest.readers.word.rtf.story import ROW_WORDS
from sandboxx_guest.readers.word.rtf.tokens import Tokens

# These hold no paragraph, unless they lack their closing brace.
_TABLES = (b"colortbl", b"stylesheet")
_PARAGRAPH_END = re.compile(rb"\\par\b")
_USUAL_MOVE = 6  # half points


class Parser:
    def __init__(self, document: Document, findings: Findings) -> None:
        self._tokens = Tokens(document.data)
        self._last_paragraph = document.data.rfind(b"\\par")
        self._findings = findings
        self._out = findings.out
        self._groups = Groups(findings)
        self._destinations = Destinations(document, self._tokens, self._groups, findings)
        self.metadata = self._destinations.metadata
        self._styles = Styles()
        self._bytes = bytearray()  # not decoded yet: a character may span several tokens
        self._to_skip = 0

    def blocks(self) -> Iterator[Block]:
        """Headers where their section starts, then the body, footers, notes and comments."""
        groups, finished = self._groups, self._groups.body.tables.blocks
        previous, starred = b"", False
        for word, number, text in self._tokens:
            if self._to_skip and word not in (b"{", b"}"):
                skipped = min(self._to_skip, len(text) or 1)
                self._to_skip -= skipped
                self._bytes += text[skipped:]
            elif word == b"*":
                starred = previous == b"{"
                continue
            elif previous == b"{" and groups.state.math is not None and word.startswith(b"m"):
                if word in words.SKIPPED:
                    self._skip(word)
                else:
                    self._destinations.enter_math(word, groups.state.math)
            elif starred and word not in words.DESTINATIONS and word not in (b"{", b"}"):
                self._skip(word)
            elif text:
                self._bytes += text
                if text[-1] > 0x80 and self._tokens.may_be_at_trail_byte():
                    self._complete_character()
            elif word in words.KNOWN:
                self._control(word, number)
                if finished:
                    yield from finished
                    finished.clear()
                # What follows the last brace is no part of the document, unless paragraphs do.
                if not groups.outer and self._tokens.position > self._last_paragraph:
                    break
            previous, starred = word, False
        if groups.outer:
            self._out.warn("damaged", "the file is cut off")
        while groups.outer:
            self._control(b"}", None)
        yield from (*groups.body.finish(), *self._destinations.after_body())

    def _write_bytes(self) -> None:
        self._groups.write_bytes(self._bytes)
        self._bytes.clear()

    def _complete_character(self) -> None:
        """In East Asian code pages a character's second byte may be a brace or a backslash."""
        if ends_in_lead_byte(self._bytes, self._groups.codec()):
            self._bytes += self._tokens.take_byte()
        self._write_bytes()

    def _control(self, word: bytes, number: int | None) -> None:
        if self._bytes:
            self._write_bytes()
        self._to_skip = 0
        if word == b"{":
            self._groups.open()
        elif word == b"}":
            self._groups.close()
        elif word in words.SETTINGS:
            default = _USUAL_MOVE if word in words.MOVES else 1
            self._setting(word, default if number is None else number)
        elif word in words.CHARACTERS:
            self._groups.write(words.CHARACTERS[word])
        elif word in words.ENDS:
            self._end(word)
        elif word in ROW_WORDS:
            state = self._groups.state
            row = state.story.nested_row if state.in_nested_row else state.story.row
            row.set(word, number or 0)
        elif word in words.SKIPPED:
            self._skip(word)
        elif not self._groups.in_root():
            self._destinations.enter(word)

    def _end(self, word: bytes) -> None:
        state = self._groups.state
        story, is_gone = state.story, state.deleted or state.muted
        depth = state.table_depth
        if word in (b"cell", b"row"):
            depth = 1
        elif word in (b"nestcell", b"nestrow"):
            depth = max(depth, 2)
        elif is_gone:
            return
        if word in (b"row", b"nestrow"):
            story.tables.end_row(depth, (story.row if depth == 1 else story.nested_row).layout)
            return
        numbering = None
        if state.list_number and word != b"sect" and not is_gone:
            numbering = self._destinations.lists.numberings.get(state.list_number)
        role = self._styles[state.style] if state.style else roles.BODY_TEXT
        story.end_paragraph(roles.outlined(role, state.outline_level), numbering, state, depth)
        if word in (b"cell", b"nestcell"):
            story.tables.end_cell(depth)

    def _skip(self, word: bytes) -> None:
        content = self._destinations.skip()
        if word == b"stylesheet":
            self._styles = Styles(content)
        if word in _TABLES and _PARAGRAPH_END.search(content):
            self._out.warn("damaged", "some text is lost in a table of styles that has no end")

    def _setting(self, word: bytes, number: int) -> None:
        groups = self._groups
        state = groups.state
        match word:
            case b"u":
                groups.write_unit(chr(number if 0 <= number <= 0x10FFFF else number & 0xFFFF))
                self._to_skip = state.substitutes
            case b"f":
                state.font, state.charset = number, None
                if state.in_fonts:
                    groups.fonts[number] = Font()
            case b"plain":
                state.font = state.charset = None
                state.deleted, state.look = False, 0
            case b"pard":
                state.table_depth = state.list_number = state.list_depth = state.style = 0
                state.outline_level = None
            case b"s":
                state.style = number
            case b"intbl":
                state.table_depth = state.table_depth or 1
            case b"itap":
                state.table_depth = max(number, 0)
            case b"uc":
                state.substitutes = max(number, 0)
            case b"ls":
                state.list_number = number
            case b"ilvl":
                state.list_depth = number
            case b"outlinelevel":
                state.outline_level = number
            case b"cchs":
                state.charset = number
            case b"deleted" | b"mvf":
                state.deleted = number != 0
            case _ if word in words.LOOKS:
                mask, bits = words.LOOKS[word]
                state.look = state.look & ~mask | bits * (number != 0)
            case _ if word in words.MOVES:
                state.look = state.look & ~flow.MOVED | flow.moved(words.MOVES[word] * number)
            case _:
                self._rare_setting(word, number)

    def _rare_setting(self, word: bytes, number: int) -> None:
        groups, notes = self._groups, self._findings.notes
        state = groups.state
        match word:
            case b"deff":
                groups.default_font = number
            case b"fcharset":
                groups.font().charset = number
            case b"cpg":
                groups.font().code_page = number
            case b"fftype" | b"ffres" | b"ffdefres" if state.form:
                state.form.settings[word] = number
            case b"chftn":
                state.story.has_note_number = True
            case b"ftnalt":
                state.story.note_kind = "endnote"
            case b"objocx":
                self._out.warn("embedded_files", ACTIVE_X)
            case _ if word in words.LINKED_OBJECTS:
                self._out.active("external_reference", "a linked object")
            case _ if word in words.NOTE_STARTS:
                notes.starts[words.NOTE_STARTS[word]] = number
            case _ if word in words.NOTE_STYLES:
                notes.styles.update([words.NOTE_STYLES[word]])
            case _ if word in words.DATE_PARTS and state.numbers is not None:
                state.numbers[word] = number
            case _ if word == b"ansicpg" or word in words.CODE_PAGES:
                groups.code_page = words.CODE_PAGES.get(word, number)
