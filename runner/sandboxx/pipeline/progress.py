"""What is known of one file so far, from the cache and from readers."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

from sandboxx.files.spool import Spool
from sandboxx.model import ranges
from sandboxx.model.content import Details, PageText, Remark, merged_active
from sandboxx.model.result import FAILURES, Active, Attempt
from sandboxx.pipeline.plan import Read, Run, Verdict
from sandboxx.protocol.transcript import Transcript
from sandboxx_guest.shared import formats

GAP = len("\n\n")
NO_TEXT = "no_text_layer"
_DISAGREEMENT = "damaged", "the readers do not agree on the number of pages"


@dataclass(eq=False, repr=False)
class Progress:
    """Jobs that run side by side hold `lock` to change it."""

    wanted: ranges.Ranges
    max_text: int

    spool: Spool = field(default_factory=Spool)  # its pages
    format: str | None = None
    page_count: int | None = None
    locked: bool = False
    pages: dict[int, PageText] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)
    active: list[Active] = field(default_factory=list)  # from all jobs, whichever pages they read
    details: Details | None = None  # once a run that brings them has ended well
    refused_details: Details | None = None  # what was said of a file that is not readable
    child_spool: Spool | None = None
    runs: list[Run] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)
    verdict: Verdict = field(default_factory=lambda: Verdict("ok"))
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, step: Read, transcript: Transcript, verdict: Verdict) -> None:
        """Keep what a run has given. One that refused the file gives no text."""
        self.active = merged_active(self.active, transcript.active)
        if step.purpose == "ocr":
            for page in transcript.pages:
                page.doubtful = verdict.outcome not in ("ok", "timeout")
                self._add_recognised(page)
            return
        self.format = transcript.format or self.format
        self.locked |= transcript.locked
        if verdict.outcome not in ("ok", *FAILURES):
            return
        if transcript.page_count is not None:
            if self.pages and transcript.page_count != self.page_count:
                self.remarks.append(_DISAGREEMENT)
            self.page_count = max(transcript.page_count, (self.pages and self.page_count) or 0)
        for page in transcript.pages:
            page.rescued = step.rescue
            self.pages[page.number] = page
        self.remarks = list(dict.fromkeys(self.remarks + transcript.remarks))

    def _add_recognised(self, page: PageText) -> None:
        """OCR that found nothing never costs the text already read."""
        known = self.pages[page.number]
        page.label, page.rescued = known.label, known.rescued
        if not page.length:
            page.length, page.text = known.length, known.text
            page.marks, page.targets = known.marks, known.targets
        others = (remark for remark in known.remarks if remark[0] != NO_TEXT)
        page.remarks = tuple(dict.fromkeys((*others, *page.remarks)))
        self.pages[page.number] = page

    def needed(self) -> Iterator[int]:
        """The pages asked for, up to the one at which the text is known to pass its limit."""
        used = 0
        for number in ranges.numbers(self.wanted, self.page_count or 0):
            yield number
            if page := self.pages.get(number):
                used += page.length + GAP * bool(used and page.length)
                if page.cut or used > self.max_text:
                    return

    def text_left_at(self, number: int) -> int:
        """How many characters a reader may send that starts at this page."""
        held = sum(page.length for page in self.pages.values() if page.number < number)
        return max(self.max_text - held, 0)

    def scans(self, mode: str) -> list[int]:
        """The pages that are read but for OCR."""
        if mode == "never" or self.format not in formats.OCR_FORMATS:
            return []
        pages = (self.pages[number] for number in self.needed() if number in self.pages)
        return [
            page.number
            for page in pages
            if page.reader != formats.OCR_READER
            and (mode == "always" or any(code == NO_TEXT for code, _ in page.remarks))
        ]

    @property
    def is_sound(self) -> bool:
        """Whether nothing went wrong on the way, so that another reading would give the same."""
        rescued = any(page.rescued for page in self.pages.values())
        return not rescued and not any(run.failed and run.purpose != "ocr" for run in self.runs)

    def close(self) -> None:
        self.spool.close()
        if self.child_spool:
            self.child_spool.close()
