"""What a reader writes to: pages of blocks, warnings, facts about the file, and the files in it."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, date, datetime
from typing import Any, Literal

from sandboxx_guest.output.blocks import Block
from sandboxx_guest.output.page import Allowance, PageWriter
from sandboxx_guest.shared import formats, marks, wire
from sandboxx_guest.shared.budget import Budget
from sandboxx_guest.shared.errors import Enough, Reason, Refusal, damage_message, is_damage
from sandboxx_guest.shared.text import one_line

WarningCode = Literal["no_text_layer", "damaged", "embedded_files", "hidden_text"]
ActiveKind = Literal["macro", "javascript", "launch", "dde", "external_reference", "executable"]

_SEND_AT = 1 << 16
_PIECE = (1 << 18) // marks.MARK.size * marks.MARK.size
_NOT_READ = "it holds embedded files, which were not read"

# A job that reads all there is. The host sends each of these; see its `protocol.job`.
WHOLE: Mapping[str, Any] = {
    "pages": [(1, wire.MAX_PAGES)],
    "share": None,
    "max_text": 128 << 20,
    "details": True,
    "descend": True,
    "max_children": 100_000,
    "max_child": 128 << 20,
    "max_unpacked": 2 << 30,
    "ocr": False,
}


class Output:
    """A reader's side of the record stream.

        for number in out.pages(len(slides)):
            with out.page(number):
                out.add(blocks_of(slides[number - 1]))

    `add` raises Enough when the budget is spent, which unwinds the reader.
    """

    def __init__(self, send: Callable[[bytes], object], job: Mapping[str, Any] = WHOLE) -> None:
        self.job = job
        self.format = ""
        self.encrypted = False  # set before `pages` if it took the password to open the document
        self.wants_details: bool = job["details"]  # metadata, active content and children
        self.wants_children: bool = job["details"] and job["descend"]
        self.wants_scans: bool = self.wants_children and job["ocr"]
        self.more_children = False
        self.child_bytes = Budget(job["max_unpacked"])
        self._send = send
        self._unsent = bytearray()
        self._text: list[str] = []
        self._text_size = 0
        self._allowance = Allowance(job["max_text"])
        self._page: PageWriter | None = None
        self._count = 0
        self._lost_pages = 0
        self._children = 0
        self._metadata: set[str] = set()
        self._active: set[tuple[str, str]] = set()
        self._active_kinds: Counter[str] = Counter()
        self._warnings: set[tuple[str, str]] = set()
        self._document_warnings: set[tuple[str, str]] = set()
        self._page_warnings: set[tuple[str, str]] = set()

    def record(self, kind: bytes, /, **fields: object) -> None:
        """Sent at once, since the reader may die at any time."""
        self._queue(kind, json.dumps(fields).encode())
        self._send_queued()

    def pages(self, count: int) -> list[int]:
        """Announce the page count, once, and return the numbers (from 1) that are wanted."""
        if count > wire.MAX_PAGES:
            raise Refusal("too_large", f"it has {count:,} pages; the limit is {wire.MAX_PAGES:,}")
        self._count = count
        self.record(wire.COUNT, pages=count, encrypted=self.encrypted)
        if not (ranges := self.job["pages"]):
            raise Enough
        wanted = [n for first, last in ranges for n in range(first, min(last, count) + 1)]
        return wanted[: formats.first_share(self.format, len(wanted), self.job["share"])]

    @contextmanager
    def page(self, number: int, label: str | None = None) -> Iterator[None]:
        """Write one page. An error in it keeps its text so far and costs no other page."""
        fields = {"number": number, "label": label and label[: wire.MAX_LABEL]}
        self._queue(wire.PAGE, json.dumps(fields).encode())
        self._page = page = PageWriter(self._keep_text, self._allowance)
        self._page_warnings = set()
        try:
            try:
                yield
            except BaseException as error:
                if not is_damage(error):
                    raise
                page.flush()
                self._lost_pages += not page.length
                if self._lost_pages == self._count:
                    raise
                self.warn("damaged", "a page could not be read to its end")
            page.flush()
        except Enough:
            self._end_page(page, cut=True)
            raise
        finally:
            self._page = None
        self._end_page(page, cut=False)

    @contextmanager
    def part(self, what: str) -> Iterator[None]:
        """Read something that the rest can do without, such as "the comments"."""
        try:
            yield
        except BaseException as error:
            if not is_damage(error):
                raise
            self.warn("damaged", f"{what} could not be read")

    def add(self, blocks: Iterable[Block]) -> None:
        """Add blocks to the open page. They may be lazy."""
        assert self._page
        self._page.add(blocks)

    def page_has_text(self) -> bool:
        assert self._page
        self._page.flush()
        return bool(self._page.length)

    def warn(self, code: WarningCode, message: str) -> None:
        """Warn about the open page or, outside a page, about the document.

        The host lists the pages that share a message, so a message holds no page number. On a page
        of a PDF or a picture, `no_text_layer` is also what sends the page to OCR.
        """
        warning = (code, message[: wire.MAX_MESSAGE])
        here = self._page_warnings if self._page else self._document_warnings
        if warning in here or len(self._warnings | {warning}) > wire.MAX_WARNINGS:
            return
        if self._page and len(here) == wire.MAX_PAGE_WARNINGS:
            return
        here.add(warning)
        self._warnings.add(warning)
        self.record(wire.WARNING, code=code, message=warning[1])

    def metadata(self, **values: str | date | None) -> None:
        """The keys are wire.METADATA_KEYS. The first value that a key gets counts."""
        for key, value in values.items():
            assert key in wire.METADATA_KEYS
            text = _iso_8601(value) if isinstance(value, date) else value or ""
            text = one_line(text[: 4 * wire.MAX_METADATA])[: wire.MAX_METADATA]
            if text and self.wants_details and key not in self._metadata:
                self._metadata.add(key)
                self.record(wire.METADATA, key=key, value=text)

    def active(self, kind: ActiveKind, detail: str) -> None:
        """Report something that would run or reach out if a person opened the file.

        Every job does, since some of it is found only on the page that holds it.
        """
        found = kind, detail[: wire.MAX_MESSAGE]
        if found not in self._active:
            self._active_kinds[kind] += 1
            if self._active_kinds[kind] <= wire.MAX_ACTIVE:
                self._active.add(found)
                self.record(wire.ACTIVE, kind=kind, detail=found[1])

    def child(self, name: str | None, data: bytes | Iterable[bytes]) -> bool:
        """Hand the host a file that this one holds. False means that no more are wanted.

        `data` may be lazy; it is then not touched unless wanted. What it raises about its input
        costs this child alone. Call it in any case: with `--depth 0` it gives the warning.
        """
        if not self._begin_child(name):
            return False
        size, reason, message = 0, None, ""
        try:
            for piece in (data,) if isinstance(data, bytes) else data:
                self.child_bytes.charge(len(piece))
                if (size := size + len(piece)) > self.job["max_child"]:
                    raise Refusal("too_large", "it is over the input limit; raise --max-input")
                view = memoryview(piece)
                for start in range(0, len(piece), _PIECE):
                    self._queue(wire.BYTES, view[start : start + _PIECE])
        except Refusal as refusal:
            if refusal.reason == "unsafe":
                raise
            reason, message = refusal.reason, str(refusal)
        except BaseException as error:
            if not is_damage(error):
                raise
            reason, message = "corrupt", damage_message(error)
        self._end_child(reason, message, size)
        return True

    def unread_child(self, name: str | None, size: int, reason: Reason, message: str) -> bool:
        """List a file that this one holds and that cannot be had. See `child`."""
        if wanted := self._begin_child(name):
            self._end_child(reason, message, min(max(size, 0), 1 << 62))
        return wanted

    def _begin_child(self, name: str | None) -> bool:
        if not self.wants_children:
            if self.wants_details:
                self.warn("embedded_files", _NOT_READ)
            return False
        if self._children == self.job["max_children"]:
            self.more_children = True
            return False
        self._children += 1
        self._queue(wire.CHILD, json.dumps({"name": name and name[-wire.MAX_NAME :]}).encode())
        return True

    def _end_child(self, reason: str | None, message: str, size: int) -> None:
        fields = {"reason": reason, "message": message[: wire.MAX_MESSAGE], "size": size}
        self._queue(wire.CHILD_END, json.dumps(fields).encode())

    def _keep_text(self, text: str) -> None:
        self._text.append(text)
        self._text_size += len(text)
        if self._text_size >= _SEND_AT // 2:
            self._queue_text()

    def _queue_text(self) -> None:
        if self._text:
            self._queue(wire.TEXT, "".join(self._text).encode("utf-8", "replace"))
        self._text.clear()
        self._text_size = 0

    def _end_page(self, page: PageWriter, *, cut: bool) -> None:
        self._queue_text()
        targets = list(page.targets)
        for start in range(0, len(targets), step := _PIECE // marks.MAX_TARGET):
            self._queue(wire.LINKS, "\n".join(targets[start : start + step]).encode())
        packed = page.packed_marks()
        for start in range(0, len(packed), _PIECE):
            self._queue(wire.MARKS, packed[start : start + _PIECE])
        self.record(wire.PAGE_END, cut=cut)

    def _queue(self, kind: bytes, payload: bytes | memoryview) -> None:
        self._unsent += wire.HEADER.pack(kind, len(payload))
        self._unsent += payload
        if len(self._unsent) >= _SEND_AT:
            self._send_queued()

    def _send_queued(self) -> None:
        unsent, self._unsent = self._unsent, bytearray()
        self._send(bytes(unsent))


def _iso_8601(moment: date) -> str:
    if not isinstance(moment, datetime):
        return moment.isoformat()
    if moment.tzinfo is None or not 1 < moment.year < 9999:
        return moment.isoformat(timespec="seconds")
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
