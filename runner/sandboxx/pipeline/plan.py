"""What to do next with a file, as a pure function of what has happened to it.

This is the only place that picks a reader, a retry, OCR or a child.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from sandboxx.config.settings import Settings
from sandboxx.model import ranges
from sandboxx.model.content import Attachment
from sandboxx.model.result import FAILURES
from sandboxx_guest.shared import formats

Purpose = Literal["count", "text", "layout", "ocr"]

SHARE = 50  # the pages of a long PDF that its first job reads, while other cores are free
_PARTS_A_CORE = 4
_LEAST_PART = 100
_MOST_OCR_PAGES = 12  # loading a model takes as long as a page does


class Verdict(NamedTuple):
    """How a run or a file ended: "ok", a refusal or a failure."""

    outcome: str
    message: str = ""


class Run(NamedTuple):
    """One job that has ended."""

    purpose: Purpose
    reader: str | None
    verdict: Verdict
    delivering: bool = False  # it finished a page in the second half of its time
    stopped_at: int | None = None  # the first page that was asked for and did not come

    @property
    def failed(self) -> bool:
        """A reader that was still delivering has not failed; its turn is merely over."""
        paused = self.delivering and self.verdict.outcome == "timeout"
        return self.verdict.outcome in FAILURES and not paused


class Facts(NamedTuple):
    wanted: ranges.Ranges
    wants_layout: bool = False
    format: str | None = None
    page_count: int | None = None
    missing: Sequence[int] = ()  # wanted, within the text's limit, and not yet read
    last_page: int | None = None  # of those wanted within the text's limit
    scans: Sequence[int] = ()  # read, and waiting for OCR
    has_details: bool = False
    runs: Sequence[Run] = ()
    cores: int = 1  # sandboxes that it could have at once
    in_time: bool = True


class Read(NamedTuple):
    """One job for each part, side by side where cores are free. The first brings the details."""

    purpose: Purpose
    readers: Mapping[str, str]
    parts: tuple[ranges.Ranges, ...]
    details: bool = False
    share: int | None = None
    fresh: bool = False  # in a sandbox that has seen no document
    rescue: bool = False  # a later reader than the format's first


def takes_layout(facts: Facts, settings: Settings) -> bool:
    asked = ranges.count(facts.wanted, facts.page_count or 0)
    return facts.wants_layout and facts.format == "pdf" and asked <= settings.layout_max_pages


def next_step(facts: Facts, settings: Settings) -> Read | Verdict:
    runs = [run for run in facts.runs if run.purpose in ("count", "text")]
    counting = not facts.wanted or facts.wants_layout
    count_failed = runs and runs[-1].purpose == "count" and runs[-1].verdict.outcome != "ok"
    if facts.page_count is None or count_failed:
        return _read("count" if counting else "text", facts, runs, settings)
    if facts.wanted and (facts.missing or not facts.has_details):
        tried = any(run.purpose == "layout" for run in facts.runs)
        if takes_layout(facts, settings) and not tried and facts.in_time:
            readers = {"pdf": formats.LAYOUT_READER}
            return Read(purpose="layout", readers=readers, parts=(_pages(facts),), details=True)
        step = _read("text", facts, runs, settings)
        if step != Verdict("ok"):
            return step
    return _ocr(facts, settings) or Verdict("ok")


def _read(
    purpose: Purpose, facts: Facts, runs: Sequence[Run], settings: Settings
) -> Read | Verdict:
    """The retry policy."""
    failures = [run for run in runs if run.failed]
    gave_up = [run for run in runs if run.verdict.outcome == "corrupt"]
    readers = list(formats.READERS.get(facts.format or "", ()))
    untried = [name for name in readers if all(run.reader != name for run in failures + gave_up)]
    willing = [name for name in readers if all(run.reader != name for run in gave_up)]

    refused = [run for run in runs if run.verdict.outcome not in ("ok", "corrupt", *FAILURES)]
    stuck = gave_up and (not gave_up[-1].reader or (runs[-1] is gave_up[-1] and not untried))
    if refused or stuck or len(failures) >= settings.attempts or (readers and not willing):
        return (failures[-1] if failures else refused[0] if refused else gave_up[0]).verdict
    if not facts.in_time:
        late = Verdict("timeout", f"the deadline of {settings.deadline:g} s has passed")
        return failures[-1].verdict if failures else late
    if any(run.verdict.outcome == "ok" and run.stopped_at is not None for run in runs):
        return Verdict("ok")  # it counts fewer pages than a reader before it

    if facts.format in settings.formats:
        chosen = {facts.format: untried[0] if untried else willing[-1]}
    else:
        chosen = {name: next(iter(formats.READERS[name])) for name in settings.formats}
    fell_back = any(run.purpose == "layout" for run in facts.runs)
    alone = facts.cores == 1 or bool(failures or gave_up)
    if purpose == "count":
        parts: tuple[ranges.Ranges, ...] = ((),)
    elif alone or facts.format != "pdf" or len(facts.missing) < 2 * _LEAST_PART:
        parts = (_pages(facts),)
    else:
        size = math.ceil(len(facts.missing) / (facts.cores * _PARTS_A_CORE))
        parts = _split(facts.missing, max(size, _LEAST_PART))
    return Read(
        purpose=purpose,
        readers=chosen,
        parts=parts,
        details=purpose == "text" and not facts.has_details,
        share=None if alone or facts.page_count is not None else SHARE,
        fresh=bool(failures),
        rescue=fell_back or bool(readers and chosen.get(facts.format or "") != readers[0]),
    )


def _pages(facts: Facts) -> ranges.Ranges:
    """If a reader sent them all and then failed, the last is asked for again: only a run that ends
    well makes a result.
    """
    if facts.last_page is None:
        return facts.wanted
    return ranges.of(facts.missing or [facts.last_page])


def _split(numbers: Sequence[int], size: int) -> tuple[ranges.Ranges, ...]:
    return tuple(ranges.of(numbers[at : at + size]) for at in range(0, len(numbers), size))


def lost_to_ocr(runs: Sequence[Run], scans: Sequence[int]) -> dict[int, Verdict]:
    """The pages that OCR will not read. A failure costs one page, and a refusal all of them."""
    lost: dict[int, Verdict] = {}
    for run in runs:
        if run.purpose != "ocr":
            continue
        if run.verdict.outcome not in ("ok", *FAILURES):
            return dict.fromkeys(scans, run.verdict) | lost
        if run.stopped_at is not None and (run.failed or run.verdict.outcome == "ok"):
            lost[run.stopped_at] = run.verdict
    return lost


def _ocr(facts: Facts, settings: Settings) -> Read | None:
    lost = lost_to_ocr(facts.runs, facts.scans)
    if not (scans := [n for n in facts.scans if n not in lost]) or not facts.in_time:
        return None
    rounds = math.ceil(len(scans) / (facts.cores * _MOST_OCR_PAGES))
    return Read(
        purpose="ocr",
        readers={facts.format or "": formats.OCR_READER},
        parts=_split(scans, math.ceil(len(scans) / (facts.cores * rounds))),
        fresh=bool(lost),
    )


def child_verdict(child: Attachment, ancestors: Sequence[str | None]) -> Verdict | None:
    """How a child ends with no job of its own; None if it gets one."""
    if child.reason:
        return Verdict(child.reason, child.message or "")
    if not child.size:
        return Verdict("unsupported", "the file is empty")
    return Verdict("unsafe", "it holds itself") if child.sha256 in ancestors else None


def descends(depth: int, settings: Settings) -> bool:
    """Whether the children of a file at this depth are read. The document's own is 0."""
    return depth < settings.depth
