"""What is known of a document so far, from the cache and from readers, and the result it makes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sandboxx.model import ranges
from sandboxx.model.result import Notice, Page, Result
from sandboxx.protocol.records import PageText, Remark, Transcript

_SEPARATOR = "\n\n"
_RECOVERED = (
    "recovered",
    "a later reader gave this text, and may have dropped what stopped the first",
)
_DISAGREEMENT = "damaged", "the readers do not agree on the number of pages"
_NEVER_CAME = "damaged", "no reader gave these pages"


@dataclass
class Draft:
    wanted: ranges.Ranges
    max_text: int

    format: str | None = None
    page_count: int | None = None
    encrypted: bool = False
    layout: bool = False  # whether these pages are asked of the layout reader
    pages: dict[int, PageText] = field(default_factory=dict)
    remarks: list[Remark] = field(default_factory=list)

    def add(self, transcript: Transcript, *, rescued: bool) -> None:
        if transcript.page_count is not None:
            if self.pages and transcript.page_count != self.page_count:
                self.remarks.append(_DISAGREEMENT)
            known = self.page_count if self.pages else None
            self.page_count = max(transcript.page_count, known or 0)
            self.encrypted = transcript.encrypted
        for page in transcript.pages:
            page.rescued = rescued
            self.pages[page.number] = page
        # New text can push cached pages past the limit, and a retry needs their memory.
        self.pages = {n: self.pages[n] for n in self.needed() if n in self.pages}
        self.remarks = list(dict.fromkeys(self.remarks + transcript.remarks))

    def needed(self) -> Iterator[int]:
        """The pages asked for, up to the one at which the text is known to pass its limit."""
        used = 0
        for number in ranges.numbers(self.wanted, self.page_count or 0):
            yield number
            if page := self.pages.get(number):
                used += len(page.text) + len(_SEPARATOR) * bool(used and page.text)
                if page.cut or used > self.max_text:
                    return

    def missing(self) -> list[int]:
        return [number for number in self.needed() if number not in self.pages]

    def next_job(self) -> tuple[ranges.Ranges, int]:
        """The pages to ask a reader for, and how many characters it may send.

        If a reader sent them all and then failed, the last is asked for again: only a run that
        ends well makes a result.
        """
        numbers = self.missing() or list(self.needed())[-1:]
        if not self.pages or not numbers:
            return self.wanted, self.max_text
        held = sum(len(page.text) for page in self.pages.values() if page.number < numbers[0])
        return ranges.of(numbers), max(self.max_text - held, 0)

    def fill(self, result: Result) -> Result:
        """The result with this draft's text, pages and warnings."""
        result = replace(result, format=self.format, page_count=self.page_count)
        if result.status == "unreadable":
            return result
        remarks: dict[Remark, list[int]] = {remark: [] for remark in self.remarks}
        pieces: list[str] = []
        pages: list[Page] = []
        end, truncated = 0, False
        for number in self.needed():
            if not (page := self.pages.get(number)):
                if result.status == "ok":
                    remarks.setdefault(_NEVER_CAME, []).append(number)
                continue
            gap = _SEPARATOR if end else ""
            text = page.text[: max(self.max_text - end - len(gap), 0)]
            truncated = page.cut or len(text) < len(page.text)
            start = end + len(gap) * bool(text)
            end = start + len(text)
            pieces += filter(None, (gap * bool(text), text))
            pages.append(
                Page(number=number, label=page.label, start=start, end=end, reader=page.reader)
            )
            for remark in (*page.remarks, *[_RECOVERED] * page.rescued):
                remarks.setdefault(remark, []).append(number)
        if truncated:
            cut = f"the text is cut after {end:,} characters; raise --max-text for the rest"
            remarks["truncated", cut] = [pages[-1].number]
        if result.status == "ok" and self.wanted != ranges.ALL and not any(self.needed()):
            outside = f"none of the pages asked for exists: the page count is {self.page_count}"
            remarks["pages_out_of_range", outside] = []
        warnings = (
            Notice(code=code, message=message, pages=tuple(numbers))
            for (code, message), numbers in remarks.items()
        )
        return replace(
            result,
            text="".join(pieces),
            truncated=truncated,
            pages=tuple(pages),
            warnings=(*warnings, *result.warnings),
        )
