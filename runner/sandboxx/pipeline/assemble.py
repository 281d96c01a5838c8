"""The result's text, put together file by file within `max_text`, with its offsets and warnings."""

import codecs
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from sandboxx import render
from sandboxx.config.settings import Settings
from sandboxx.files.spool import Spool
from sandboxx.model import ranges
from sandboxx.model.content import PageText, Remark
from sandboxx.model.deadline import Deadline
from sandboxx.model.result import Notice, Page
from sandboxx.pipeline import plan
from sandboxx.pipeline.progress import NO_TEXT, Progress
from sandboxx.render.base import PageSource
from sandboxx_guest.shared import marks

_RECOVERED = (
    "recovered",
    "a later reader gave this text, and may have dropped what stopped the first",
)
_NEVER_CAME = "damaged", "no reader gave these pages"
_BATCH = 1 << 16
_CLEANED_AWAY = 300  # the blanks and tabs that a cut may leave at a page's end
_MOST_MARKUP = 12  # characters for one of text, in a long stretch


class Placed(NamedTuple):
    """One file in the result."""

    start: int
    end: int
    pages: tuple[Page, ...]
    warnings: tuple[Notice, ...]
    is_cut: bool


class Assembly:
    """The text waits in a spool, so that it is in memory only once: as the result's."""

    def __init__(self, settings: Settings, deadline: Deadline | None = None) -> None:
        self.length = 0
        self.is_cut = False
        self.is_late = False  # the deadline left scans unread
        self._settings = settings
        self._deadline = deadline or Deadline()
        self._renderer = renderer = render.renderer(settings.to)
        self._spool = Spool()
        self._files = 0
        self._closing = renderer.closing
        self._limit = settings.max_text - len(renderer.closing)
        if len(renderer.opening) > self._limit:
            self._closing, self._limit = "", settings.max_text
        else:
            self._write([renderer.opening], len(renderer.opening))
        self._gap = ""

    @property
    def room(self) -> int:
        return self._limit - self.length

    def add_name(self, name: str) -> None:
        if self._fits([self._gap, self._renderer.name_line(name)]):
            self._gap = self._renderer.after_name
        else:
            self.is_cut = True

    def add(self, progress: Progress) -> Placed:
        remarks: dict[Remark, list[int]] = {remark: [] for remark in progress.remarks}
        is_whole = progress.verdict.outcome == "ok"
        unread = self._unread_scans(progress) if is_whole else {}
        pages: list[Page] = []
        for number in progress.needed():
            if self.is_cut:
                break
            if not (page := progress.pages.get(number)):
                if is_whole:
                    remarks.setdefault(_NEVER_CAME, []).append(number)
                continue
            start = self._add_page(page, progress.spool)
            pages.append(
                Page(
                    number=number,
                    label=page.label,
                    start=start,
                    end=self.length,
                    reader=page.reader,
                )
            )
            own = page.remarks
            if number in unread:
                own = (*(remark for remark in own if remark[0] != NO_TEXT), unread[number])
            for remark in (*own, *[_RECOVERED] * page.rescued):
                remarks.setdefault(remark, []).append(number)
        is_cut = bool(pages) and (self.is_cut or progress.pages[pages[-1].number].cut)
        if is_cut:
            why = self.cut_message() if self.is_cut else "its reader stopped before the end"
            remarks["truncated", why] = [pages[-1].number]
        if is_whole and progress.wanted != ranges.ALL and not any(progress.needed()):
            outside = f"none of the pages asked for exists: the page count is {progress.page_count}"
            remarks["pages_out_of_range", outside] = []
        self._files += 1
        self._gap = self._gap and self._renderer.gap
        warnings = tuple(
            Notice(code=code, message=message, pages=tuple(numbers))
            for (code, message), numbers in remarks.items()
        )
        start = next((page.start for page in pages if page.end > page.start), self.length)
        return Placed(start, self.length, tuple(pages), warnings, is_cut)

    def cut_message(self) -> str:
        return f"the text is cut after {self.length:,} characters; raise --max-text for the rest"

    def text(self) -> str:
        """CPython extends a string in place, unless the new piece needs wider characters."""
        self._spool.keep(self._closing.encode())
        decoder, text = codecs.getincrementaldecoder("utf-8")(), ""
        for piece in self._spool.pieces(0, self._spool.size):
            text += decoder.decode(piece)
        return text

    def close(self) -> None:
        self._spool.close()

    def _unread_scans(self, progress: Progress) -> dict[int, Remark]:
        scans = progress.scans(self._settings.ocr)
        lost = plan.lost_to_ocr(progress.runs, scans)
        self.is_late |= any(number not in lost for number in scans)
        why = {
            verdict: (NO_TEXT, f"OCR did not read it: {verdict.message}")
            for verdict in lost.values()
        }
        late = NO_TEXT, "OCR did not read it: the deadline had passed"
        return {number: why[lost[number]] if number in lost else late for number in scans}

    def _add_page(self, page: PageText, spool: Spool) -> int:
        """Returns where it starts. Markup counts too, so a cut page takes a few tries to fit."""
        renderer, length = self._renderer, page.length
        # A child's word alone does not end its siblings.
        self.is_cut = page.cut and (not self._files or length + _CLEANED_AWAY >= self.room)
        while length or renderer.page_opening:
            start, room = self.length + len(self._gap), self.room - len(self._gap)
            if length <= room:
                around = len(renderer.page_opening) + len(renderer.page_closing)
                body = renderer.page(self._source(page, spool, length))
                pieces = chain([self._gap, renderer.page_opening], body, [renderer.page_closing])
                size = self._write(pieces, self.room) - len(self._gap)
                if size <= room:
                    self._gap = renderer.gap
                    return start
                if not length:
                    self.is_cut = True
                    break
                length = min(length * max(room - around, 0) // (size - around or 1), length - 1)
            else:
                length = max(room, 0)
            self.is_cut = True
            if room <= 0:
                break
        return self.length

    def _source(self, page: PageText, spool: Spool, length: int) -> PageSource:
        if self._settings.to == "text":
            return PageSource(spool.texts(page.text), length, (), [], "")
        packed = (spool.read(extent) for extent in page.marks)
        scope = f"{self._files}-" * bool(self._files) + f"p{page.number}-" * (page.number > 1)
        return PageSource(
            spool.texts(page.text),
            length,
            (mark for piece in packed for mark in marks.MARK.iter_unpack(piece)),
            "".join(spool.texts(page.targets)).split("\n"),
            scope,
        )

    def _fits(self, pieces: Iterable[str]) -> bool:
        room = self.room
        return self._write(pieces, room) <= room

    def _write(self, pieces: Iterable[str], room: int) -> int:
        """Returns their size. If that is over `room` nothing is kept, and the size may err low."""
        before, size, batch, batched = self._spool.size, 0, [], 0
        for piece in pieces:
            size += len(piece)
            if size > room:
                if size > _MOST_MARKUP * max(room, _BATCH):
                    break
                continue
            batch.append(piece)
            if (batched := batched + len(piece) + 1) >= _BATCH:
                self._deadline.check_wanted()
                self._spool.keep("".join(batch).encode())
                batch, batched = [], 0
        if size > room:
            self._spool.cut_back(before)
        else:
            self._spool.keep("".join(batch).encode())
            self.length += size
        return size
