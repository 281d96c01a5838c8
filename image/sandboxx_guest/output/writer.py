"""What a reader writes to: pages, text and warnings, within a running budget."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from sandboxx_guest.shared import wire
from sandboxx_guest.shared.errors import Enough, Refusal, is_damage
from sandboxx_guest.shared.text import Cleaner

_PIECE = 1 << 16
# Text that cleaning removes costs time too, so raw text has a looser budget of its own.
_RAW_FACTOR = 4
_RAW_SLACK = 1 << 24


class Output:
    """A reader's side of the record stream.

        for number in out.pages(len(slides)):
            with out.page(number):
                out.write(text_of(slides[number - 1]))

    `write` raises Enough when the budget is spent, which unwinds the reader.
    """

    def __init__(
        self, send: Callable[[bytes], object], ranges: Sequence[Sequence[int]], max_text: int
    ) -> None:
        self.encrypted = False  # set before `pages` if it took the password to open the document
        self._send = send
        self._ranges = ranges
        self._left = max_text + 1  # one more than fits tells the host that the text goes on
        self._raw_left = _RAW_FACTOR * max_text + _RAW_SLACK
        self._pieces: list[str] = []
        self._buffered = 0
        self._cleaner = Cleaner()
        self._count = 0
        self._lost_pages = 0
        self._warnings: set[tuple[str, str]] = set()
        self._document_warnings: set[tuple[str, str]] = set()
        self._page_warnings: set[tuple[str, str]] | None = None

    def record(self, kind: bytes, **fields: object) -> None:
        payload = json.dumps(fields).encode()
        self._send(wire.HEADER.pack(kind, len(payload)) + payload)

    def pages(self, count: int) -> list[int]:
        """Announce the page count, once, and return the numbers (from 1) that are wanted."""
        if count > wire.MAX_PAGES:
            raise Refusal("too_large", f"it has {count:,} pages; the limit is {wire.MAX_PAGES:,}")
        self._count = count
        self.record(wire.COUNT, pages=count, encrypted=self.encrypted)
        if not self._ranges:
            raise Enough
        return [n for first, last in self._ranges for n in range(first, min(last, count) + 1)]

    @contextmanager
    def page(self, number: int, label: str | None = None) -> Iterator[None]:
        """Write one page. An error in it keeps its text so far and costs no other page."""
        self.record(wire.PAGE, number=number, label=label and label[: wire.MAX_LABEL])
        self._cleaner = Cleaner()
        self._page_warnings = set()
        before = self._left
        try:
            try:
                yield
            except BaseException as error:
                if not is_damage(error):
                    raise
                self._flush()
                self._lost_pages += self._left == before
                if self._lost_pages == self._count:
                    raise
                self.warn("damaged", "a page could not be read to its end")
            self._flush()
        except Enough:
            self.record(wire.PAGE_END, cut=True)
            raise
        finally:
            self._page_warnings = None
        self.record(wire.PAGE_END, cut=False)

    @contextmanager
    def part(self, what: str) -> Iterator[None]:
        """Read something that the rest can do without, such as "the comments"."""
        try:
            yield
        except BaseException as error:
            if not is_damage(error):
                raise
            self.warn("damaged", f"{what} could not be read")

    def write(self, text: str) -> None:
        """Add text to the open page. Nothing is put between two writes."""
        self._pieces.append(text)
        self._buffered += len(text)
        if self._buffered >= _PIECE:
            self._flush()

    def warn(
        self, code: Literal["no_text_layer", "damaged", "embedded_files"], message: str
    ) -> None:
        """Warn about the open page or, outside a page, about the document.

        The host lists the pages that share a message, so a message holds no page number.
        """
        warning = (code, message[: wire.MAX_MESSAGE])
        here = self._document_warnings if self._page_warnings is None else self._page_warnings
        if warning in here or len(self._warnings | {warning}) > wire.MAX_WARNINGS:
            return
        if here is self._page_warnings and len(here) == wire.MAX_PAGE_WARNINGS:
            return
        here.add(warning)
        self._warnings.add(warning)
        self.record(wire.WARNING, code=code, message=warning[1])

    def _flush(self) -> None:
        text = "".join(self._pieces)
        self._pieces.clear()
        self._buffered = 0
        for start in range(0, len(text), _PIECE):
            piece = text[start : start + _PIECE]
            clean = self._cleaner.feed(piece)[: self._left]
            self._left -= len(clean)
            self._raw_left -= len(piece)
            if clean:
                payload = clean.encode("utf-8", "replace")
                self._send(wire.HEADER.pack(wire.TEXT, len(payload)) + payload)
            if self._left <= 0 or self._raw_left <= 0:
                raise Enough
