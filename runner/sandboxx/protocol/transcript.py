"""Every record of a reader is checked and bounded here before it is kept.

A reader has seen the document, so it is hostile. All that it can do is give wrong text, within the
limits, or fail.
"""

import hashlib
from collections.abc import Callable, Iterator
from itertools import islice

from sandboxx.model import ranges
from sandboxx.model.content import Attachment, Extent, PageText, Remark
from sandboxx.model.errors import Violation
from sandboxx.model.result import Active
from sandboxx.protocol.fields import Fields
from sandboxx.protocol.frames import FrameDecoder
from sandboxx.protocol.job import Job
from sandboxx.protocol.structure import MarkChecker, checked_targets
from sandboxx_guest.shared import formats, marks, wire
from sandboxx_guest.shared.text import Cleaner

Keep = Callable[[bytes], Extent]

# The host's time goes by records and reads, not by bytes. An honest reader needs fewer of them than
# it earns by its pages, its children and its bulk.
_STEPS_BESIDE = 1 << 12
_STEPS_A_PAGE = 20
_STEPS_A_CHILD = 6
_BYTES_A_STEP = 1 << 11
# Likewise for the bytes of JSON.
_JSON_BESIDE = 1 << 20
_JSON_A_PAGE = 1 << 11
_JSON_A_CHILD = 1 << 14
_ROOM_FOR_LABELS = 1 << 20  # characters: 30,000 sheets with the longest names that Excel allows


class Transcript:
    """What one reader has said so far. `pages` holds only those that it finished.

    `keep_text` and `keep_child` store bytes, and say where. Once `admit` finds no room for a child,
    that one and all after it are dropped.
    """

    def __init__(
        self,
        job: Job,
        keep_text: Keep,
        keep_child: Keep,
        admit: Callable[[Attachment], bool] = lambda _: True,
    ) -> None:
        self.format: str | None = None
        self.reader: str | None = None
        self.page_count: int | None = None
        self.locked = False  # it takes a password
        self.pages: list[PageText] = []
        self.remarks: list[Remark] = []
        self.metadata: dict[str, str] = {}
        self.active: list[Active] = []
        self.children: list[Attachment] = []
        self.more_children = False
        self.child_bytes = 0
        self.unpacked = 0
        self.outcome: str | None = None
        self.message = ""

        self._job, self._keep_text, self._keep_child = job, keep_text, keep_child
        self._admit = admit
        self._room_for_labels = _ROOM_FOR_LABELS
        self._decoder = FrameDecoder(wire.HEADER, _LIMITS)
        self._numbers: Iterator[int] = iter(())
        self._page: PageText | None = None
        self._cleaner = Cleaner()
        self._sent = self._targets = 0  # characters and links of the open page
        self._marks: MarkChecker | None = None
        self._child: Attachment | None = None
        self._digest = hashlib.sha256()
        self._known_remarks: dict[Remark, Remark] = {}
        self._left = {
            "records": _STEPS_BESIDE,
            "JSON": _JSON_BESIDE,
            "text": job.max_text + 1,
            "marks": marks.MAX_IN_JOB * marks.MARK.size,
            "links": marks.MAX_TARGETS,
            "children": job.max_children if job.details and job.descend else 0,
            "children's bytes": job.max_unpacked,
            "active content": wire.MAX_ACTIVE * len(wire.ACTIVE_KINDS),
        }

    @property
    def complete(self) -> bool:
        return self.outcome is not None and not self._decoder.inside_frame

    def feed(self, untrusted: bytes) -> None:
        self._spend("records", len(untrusted) < _BYTES_A_STEP)
        for kind, payload in self._decoder.feed(untrusted):
            if self.outcome is not None:
                raise Violation("it went on after its end")
            self._spend("records", 1 - len(payload) // _BYTES_A_STEP * (kind in _RAW))
            if kind in _RAW:
                _RAW[kind](self, payload)
            elif kind in _JSON:
                self._spend("JSON", len(payload))
                _JSON[kind](self, Fields(payload))

    def _spend(self, what: str, amount: int) -> None:
        self._left[what] -= amount
        if self._left[what] < 0:
            raise Violation(f"it sent more {what} than the limit allows")

    def _earn(self, steps: int, json_bytes: int) -> None:
        self._left["records"] += steps
        self._left["JSON"] += json_bytes

    def _on_reader(self, fields: Fields) -> None:
        if self.reader is not None:
            raise Violation("it named a second reader")
        self.format = fields.choice("format", formats.READERS)
        if fields.has("reader"):
            self.reader = fields.choice("reader", [self._job.readers.get(self.format)])

    def _on_count(self, fields: Fields) -> None:
        if self.reader is None or self.page_count is not None:
            raise Violation("it counted pages out of turn")
        self.locked = fields.flag("encrypted")
        self.page_count = fields.integer("pages", 0, wire.MAX_PAGES)
        wanted = ranges.count(self._job.pages, self.page_count)
        share = formats.first_share(self.format or "", wanted, self._job.share)
        self._numbers = islice(ranges.numbers(self._job.pages, self.page_count), share)

    def _on_page(self, fields: Fields) -> None:
        number = fields.integer("number", 1, wire.MAX_PAGES)
        if self._page or not self.reader or number != next(self._numbers, None):
            raise Violation("it sent a page out of turn")
        label = fields.line("label", wire.MAX_LABEL) if fields.has("label") else None
        self._room_for_labels -= len(label or "")
        self._page = PageText(number, label if self._room_for_labels >= 0 else None, self.reader)
        self._cleaner, self._sent, self._targets, self._marks = Cleaner(), 0, 0, None
        self._earn(_STEPS_A_PAGE, _JSON_A_PAGE)

    def _page_before_its_marks(self) -> PageText:
        if not self._page or self._marks:
            raise Violation("it sent text or links outside a page")
        return self._page

    def _on_text(self, untrusted: bytes) -> None:
        page = self._page_before_its_marks()
        try:
            unclean = untrusted.decode()
        except UnicodeDecodeError:
            raise Violation("it sent text that is not UTF-8") from None
        self._spend("text", len(unclean))
        self._sent += len(unclean)
        if text := self._cleaner.feed(unclean):
            page.length += len(text)
            page.text = _joined(page.text, self._keep_text(text.encode()))

    def _on_links(self, untrusted: bytes) -> None:
        page = self._page_before_its_marks()
        self._spend("links", len(untrusted))
        self._targets += len(targets := checked_targets(untrusted))
        if self._targets > marks.MAX_LINKS:
            raise Violation("it sent more links than the limit allows")
        page.targets = _joined(page.targets, self._keep_text("\n".join([*targets, ""]).encode()))

    def _on_marks(self, untrusted: bytes) -> None:
        if not (page := self._page):
            raise Violation("it sent marks outside a page")
        self._spend("marks", len(untrusted))
        # Cleaning may shorten the text, as when a cut leaves a blank. Rendering stops at its end.
        self._marks = self._marks or MarkChecker(self._sent, self._targets)
        self._marks.check(untrusted)
        page.marks = _joined(page.marks, self._keep_text(untrusted))

    def _on_page_end(self, fields: Fields) -> None:
        page, self._page = self._page, None
        if not page:
            raise Violation("it ended a page out of turn")
        page.cut = fields.flag("cut")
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

    def _on_metadata(self, fields: Fields) -> None:
        key = fields.choice("key", wire.METADATA_KEYS)
        if value := fields.line("value", wire.MAX_METADATA):
            self.metadata[key] = value

    def _on_active(self, fields: Fields) -> None:
        self._spend("active content", 1)
        kind = fields.choice("kind", wire.ACTIVE_KINDS)
        self.active.append(Active(kind=kind, detail=fields.line("detail", wire.MAX_MESSAGE)))

    def _on_child(self, fields: Fields) -> None:
        if self._child or not self.reader:
            raise Violation("it sent a child out of turn")
        self._spend("children", 1)
        name = fields.line("name", wire.MAX_NAME) if fields.has("name") else None
        self._child, self._digest = Attachment(name or None), hashlib.sha256()
        self._earn(_STEPS_A_CHILD, _JSON_A_CHILD)

    def _on_bytes(self, untrusted: bytes) -> None:
        if not (child := self._child):
            raise Violation("it sent bytes outside a child")
        self._spend("children's bytes", len(untrusted))
        child.size += len(untrusted)
        if child.size > self._job.max_child:
            raise Violation("it sent a child over the input limit")
        self.child_bytes += len(untrusted)
        self._digest.update(untrusted)
        offset, _ = self._keep_child(untrusted)
        child.offset = offset if child.offset is None else child.offset

    def _on_child_end(self, fields: Fields) -> None:
        child, self._child = self._child, None
        if not child:
            raise Violation("it ended a child out of turn")
        if fields.has("reason"):
            child.reason = fields.choice("reason", wire.CHILD_REFUSALS)
            child.message = fields.line("message", wire.MAX_MESSAGE)
            child.size = fields.integer("size", 0, 1 << 62)
        else:
            child.sha256 = self._digest.hexdigest()
        if not self.more_children and self._admit(child):
            self.children.append(child)
        else:
            self.more_children = True

    def _on_end(self, fields: Fields) -> None:
        outcome = fields.choice("outcome", wire.OUTCOME_STATUS)
        if outcome == "ok" and (self.page_count is None or self._page or next(self._numbers, 0)):
            raise Violation("it ended before its last page")
        self.message = fields.line("message", wire.MAX_MESSAGE)
        self.unpacked = fields.integer("unpacked", 0, 1 << 62) if fields.has("unpacked") else 0
        self.more_children |= fields.has("more_children") and fields.flag("more_children")
        self.locked |= fields.has("locked") and fields.flag("locked")
        self.outcome = outcome


def _joined(extents: tuple[Extent, ...], new: Extent) -> tuple[Extent, ...]:
    """Neighbours become one while they are small, so that a page's list of them stays short."""
    if extents and sum(last := extents[-1]) == new[0] and last[1] < wire.MAX_PAYLOAD:
        return (*extents[:-1], (last[0], last[1] + new[1]))
    return (*extents, new)


_RAW = {
    wire.TEXT: Transcript._on_text,
    wire.LINKS: Transcript._on_links,
    wire.MARKS: Transcript._on_marks,
    wire.BYTES: Transcript._on_bytes,
}
_JSON = {
    wire.READER: Transcript._on_reader,
    wire.COUNT: Transcript._on_count,
    wire.PAGE: Transcript._on_page,
    wire.PAGE_END: Transcript._on_page_end,
    wire.WARNING: Transcript._on_warning,
    wire.METADATA: Transcript._on_metadata,
    wire.ACTIVE: Transcript._on_active,
    wire.CHILD: Transcript._on_child,
    wire.CHILD_END: Transcript._on_child_end,
    wire.END: Transcript._on_end,
}
_LIMITS = (
    {wire.CONFINED: 0} | dict.fromkeys(_RAW, wire.MAX_PAYLOAD) | dict.fromkeys(_JSON, wire.MAX_JSON)
)
