"""The trust boundary: every record of a reader is checked and bounded here before it is kept.

A reader has seen the document, so it is hostile. All that it can do is give wrong text, within the
limits, or fail.
"""

import io
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from sandboxx.model import ranges
from sandboxx.model.errors import Violation
from sandboxx.protocol.frames import FrameDecoder
from sandboxx_guest.shared import formats, wire
from sandboxx_guest.shared.text import Cleaner, one_line

Remark = tuple[str, str]  # a warning's code and message

_JSON_RECORDS = (wire.READER, wire.COUNT, wire.PAGE, wire.PAGE_END, wire.WARNING, wire.END)
_LIMITS = {wire.CONFINED: 0, wire.TEXT: wire.MAX_PAYLOAD} | dict.fromkeys(
    _JSON_RECORDS, wire.MAX_JSON
)
# No honest stream is longer than its text, at four bytes a character, and this much for each page.
_BYTES_A_PAGE = 1 << 11
_BYTES_BESIDE = 1 << 20


class Fields:
    """A JSON object from a sandbox. Each value is checked as it is taken out."""

    def __init__(self, untrusted: bytes) -> None:
        try:
            self._untrusted: Any = json.loads(untrusted.decode())
        except (ValueError, RecursionError):
            raise Violation("it sent a record that is not JSON") from None
        if not isinstance(self._untrusted, dict):
            raise Violation("it sent a record that is no JSON object")

    def take(self, key: str, *types: type) -> Any:
        value = self._untrusted.get(key)
        if type(value) not in types:
            raise Violation(f"it sent a wrong {key}")
        return value

    def has(self, key: str) -> bool:
        return self._untrusted.get(key) is not None

    def flag(self, key: str) -> bool:
        return bool(self.take(key, bool))

    def integer(self, key: str, least: int, most: int) -> int:
        if not least <= (value := int(self.take(key, int))) <= most:
            raise Violation(f"it sent a wrong {key}")
        return value

    def seconds(self, key: str) -> float:
        if not 0 <= (value := self.take(key, int, float)) <= 1e9:
            raise Violation(f"it sent a wrong {key}")
        return round(float(value), 3)

    def line(self, key: str, longest: int) -> str:
        return one_line(self.take(key, str))[:longest]

    def choice(self, key: str, allowed: Any) -> str:
        if (value := self.take(key, str)) not in allowed:
            raise Violation(f"it sent a wrong {key}")
        return str(value)


@dataclass(slots=True)
class PageText:
    number: int
    label: str | None
    reader: str
    text: str = ""
    remarks: tuple[Remark, ...] = ()
    cut: bool = False
    rescued: bool = False  # read by a later reader than the first
    stored: bool = False  # came from the cache


@dataclass
class Transcript:
    """What one reader has said so far. `pages` holds only those that it finished."""

    wanted: ranges.Ranges
    max_text: int
    layout: bool = False

    format: str | None = None
    reader: str | None = None
    page_count: int | None = None
    encrypted: bool = False
    pages: list[PageText] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    outcome: str | None = None
    message: str = ""

    def __post_init__(self) -> None:
        self._decoder = FrameDecoder(wire.HEADER, _LIMITS)
        self._numbers: Iterator[int] = iter(())
        self._page: PageText | None = None
        self._text = io.StringIO()
        self._cleaner = Cleaner()
        self._known_remarks: dict[Remark, Remark] = {}
        self._characters_left = self.max_text + 1
        self._bytes_left = 4 * self.max_text + _BYTES_BESIDE

    @property
    def complete(self) -> bool:
        return self.outcome is not None and not self._decoder.inside_frame

    def feed(self, untrusted: bytes) -> None:
        for kind, payload in self._decoder.feed(untrusted):
            self._bytes_left -= wire.HEADER.size + len(payload)
            if self._bytes_left < 0:
                raise Violation("it sent more than the text limit allows")
            if self.outcome is not None:
                raise Violation("it went on after its end")
            if kind == wire.TEXT:
                self._on_text(payload)
            elif kind != wire.CONFINED:
                _HANDLERS[kind](self, Fields(payload))

    def _on_reader(self, fields: Fields) -> None:
        if self.reader is not None:
            raise Violation("it named a second reader")
        self.format = fields.choice("format", formats.READERS)
        if fields.has("reader"):
            layout = self.layout and self.format == "pdf"
            allowed = [formats.LAYOUT_READER] if layout else formats.READERS[self.format]
            self.reader = fields.choice("reader", allowed)

    def _on_count(self, fields: Fields) -> None:
        if self.reader is None or self.page_count is not None:
            raise Violation("it counted pages out of turn")
        self.encrypted = fields.flag("encrypted")
        self.page_count = fields.integer("pages", 0, wire.MAX_PAGES)
        self._numbers = ranges.numbers(self.wanted, self.page_count)

    def _on_page(self, fields: Fields) -> None:
        number = fields.integer("number", 1, wire.MAX_PAGES)
        if self._page or not self.reader or number != next(self._numbers, None):
            raise Violation("it sent a page out of turn")
        label = fields.line("label", wire.MAX_LABEL) if fields.has("label") else None
        self._page = PageText(number, label, self.reader)
        self._text, self._cleaner = io.StringIO(), Cleaner()
        self._bytes_left += _BYTES_A_PAGE

    def _on_text(self, untrusted: bytes) -> None:
        if not self._page:
            raise Violation("it sent text outside a page")
        try:
            text = self._cleaner.feed(untrusted.decode())
        except UnicodeDecodeError:
            raise Violation("it sent text that is not UTF-8") from None
        self._characters_left -= len(text)
        if self._characters_left < 0:
            raise Violation("it sent more than the text limit allows")
        self._text.write(text)

    def _on_page_end(self, fields: Fields) -> None:
        page, self._page = self._page, None
        if not page:
            raise Violation("it ended a page out of turn")
        page.cut = fields.flag("cut")
        page.text = self._text.getvalue()
        self._text.close()
        self.pages.append(page)
        if page.cut:
            self._numbers = iter(())

    def _on_warning(self, fields: Fields) -> None:
        remark = fields.choice("code", wire.WARNING_CODES), fields.line("message", wire.MAX_MESSAGE)
        remark = self._known_remarks.setdefault(remark, remark)  # one copy for all pages
        if self._page and remark not in self._page.remarks:
            self._page.remarks += (remark,)
        elif not self._page and remark not in self.remarks:
            self.remarks.append(remark)
        on_page = len(self._page.remarks) if self._page else 0
        if len(self._known_remarks) > wire.MAX_WARNINGS or on_page > wire.MAX_PAGE_WARNINGS:
            raise Violation("it sent too many warnings")

    def _on_end(self, fields: Fields) -> None:
        outcome = fields.choice("outcome", wire.OUTCOME_STATUS)
        if outcome == "ok" and (self.page_count is None or self._page or next(self._numbers, 0)):
            raise Violation("it ended before its last page")
        self.message = fields.line("message", wire.MAX_MESSAGE)
        self.outcome = outcome


_HANDLERS = {
    wire.READER: Transcript._on_reader,
    wire.COUNT: Transcript._on_count,
    wire.PAGE: Transcript._on_page,
    wire.PAGE_END: Transcript._on_page_end,
    wire.WARNING: Transcript._on_warning,
    wire.END: Transcript._on_end,
}
