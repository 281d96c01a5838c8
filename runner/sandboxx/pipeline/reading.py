"""Which reader gets a document next, in which sandbox, and when to stop."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from sandboxx.config.settings import Settings
from sandboxx.files.source import Payload
from sandboxx.model import ranges
from sandboxx.model.errors import Cancelled, EngineError
from sandboxx.model.result import FAILURES, Attempt
from sandboxx.model.units import show_size
from sandboxx.pipeline.assemble import Draft
from sandboxx.protocol.records import Transcript
from sandboxx.sandbox.pool import Pool
from sandboxx.sandbox.session import Conversation, Ending
from sandboxx_guest.shared import formats, wire


@dataclass(frozen=True)
class Request:
    """What is asked of one document. With no `pages` at all, they are only counted."""

    pages: ranges.Ranges = ranges.ALL
    layout: bool = False
    password: str | None = field(default=None, repr=False)
    deadline: float = math.inf  # over all attempts, on the monotonic clock
    cancel: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Verdict:
    """How a run ended: "ok", a refusal or a failure."""

    outcome: str
    message: str = ""
    reader: str | None = None


def takes_layout(draft: Draft, settings: Settings) -> bool:
    asked = sum(1 for _ in ranges.numbers(draft.wanted, draft.page_count or 0))
    return draft.format == "pdf" and asked <= settings.layout_max_pages


@dataclass(eq=False)
class Reading:
    """One document on its way through the readers. What they give goes into `draft`."""

    pool: Pool
    settings: Settings
    payload: Payload
    request: Request
    draft: Draft
    on_attempt: Callable[[Attempt], None]

    attempts: list[Attempt] = field(default_factory=list)
    in_progress: tuple[Conversation, Transcript] | None = None

    def __post_init__(self) -> None:
        self._conversation: Conversation | None = None
        self._failures: list[Verdict] = []
        self._gave_up: list[Verdict] = []
        self._fell_through = False

    def run(self) -> Verdict:
        draft = self.draft
        try:
            if self.request.layout and draft.page_count is None:
                if (verdict := self._settle(probe=True)).outcome != "ok":
                    return verdict
                draft.layout = takes_layout(draft, self.settings)
            if draft.layout and draft.missing():
                if (verdict := self._run_layout()).outcome == "ok":
                    return verdict
                self._fell_through = True
            return self._settle(probe=not self.request.pages)
        finally:
            self._release()

    def _settle(self, *, probe: bool) -> Verdict:
        """The retry policy."""
        while True:
            if self._conversation is None:
                self._conversation = self._take(self.settings.memory)
            verdict = self._attempt(self._conversation, self.settings.timeout, probe=probe)
            if verdict.outcome == "ok":
                return verdict
            if verdict.outcome in FAILURES:
                self._failures.append(verdict)
                self._release()
                in_time = time.monotonic() < self.request.deadline
                if len(self._failures) < self.settings.attempts and in_time:
                    continue
            elif verdict.outcome == "corrupt" and verdict.reader:
                self._gave_up.append(verdict)
                tried = {earlier.reader for earlier in self._failures + self._gave_up}
                readers = formats.READERS[self.draft.format or ""]
                if set(readers) - tried and len(self._gave_up) < len(readers):
                    continue
                verdict = self._gave_up[0]
            return self._failures[-1] if self._failures else verdict

    def _run_layout(self) -> Verdict:
        conversation = self._take(self.settings.layout_memory)
        try:
            return self._attempt(conversation, self.settings.layout_timeout, layout=True)
        finally:
            self.pool.give_back(conversation)

    def _take(self, memory: int) -> Conversation:
        def check() -> None:
            self._check()
            if time.monotonic() > self.request.deadline:
                raise EngineError("no sandbox was ready before the deadline")

        limits = replace(self.pool.limits, memory=memory)
        return self.pool.take(limits, check, unused=bool(self._failures))

    def _release(self) -> None:
        conversation, self._conversation = self._conversation, None
        if conversation:
            self.pool.give_back(conversation)

    def _check(self) -> None:
        self.pool.check_open()
        if self.request.cancel.is_set():
            raise Cancelled("nobody waits for this document")

    def _attempt(
        self,
        conversation: Conversation,
        seconds: float,
        *,
        probe: bool = False,
        layout: bool = False,
    ) -> Verdict:
        pages, max_text = ((), 0) if probe else self.draft.next_job()
        options = {
            "password": self.request.password,
            "pages": pages,
            "max_text": max_text,
            "layout": layout,
            "failed": [verdict.reader for verdict in self._failures],
            "gave_up": [verdict.reader for verdict in self._gave_up],
        }
        transcript = Transcript(pages, max_text, layout)
        began = time.monotonic()
        seconds = max(min(seconds, self.request.deadline - began), 0.001)
        self.in_progress = conversation, transcript
        try:
            ending = conversation.run(options, self.payload, seconds, transcript.feed, self._check)
        finally:
            self.in_progress = None
        verdict = _judge(ending, transcript, conversation.limits.memory, seconds)
        conversation.sound = verdict.outcome not in FAILURES

        self.draft.format = transcript.format or self.draft.format
        if verdict.outcome == "ok" or verdict.outcome in FAILURES:
            later = bool(self._failures or self._gave_up or self._fell_through)
            self.draft.add(transcript, rescued=later and not layout and self._is_next(transcript))
        if not (probe and verdict.outcome == "ok" and self.request.layout):
            attempt = Attempt(
                reader=transcript.reader,
                outcome=verdict.outcome,
                seconds=round(time.monotonic() - began, 3),
                cpu_seconds=conversation.usage.cpu_seconds,
                peak_memory=conversation.usage.peak_memory,
            )
            self.attempts.append(attempt)
            self.on_attempt(attempt)
        return verdict

    def _is_next(self, transcript: Transcript) -> bool:
        """False for the first reader, when what failed before it was no reader at all."""
        first = next(iter(formats.READERS.get(transcript.format or "", ())), None)
        return self._fell_through or transcript.reader != first


def _judge(ending: Ending, transcript: Transcript, memory: int, seconds: float) -> Verdict:
    """Only an end record together with the matching exit status counts."""
    outcome, detail = ending.failure, ending.detail
    if outcome is None:
        said = transcript.outcome if transcript.complete else None
        if said and wire.OUTCOME_STATUS[said] == ending.status:
            outcome = said
        else:
            outcome, detail = "crash", f"exit status {ending.status} with no end record to match"
    messages = {
        "oom": f"the reader ran out of memory ({show_size(memory)})",
        "timeout": f"the reader ran out of time ({round(seconds, 3):g} s)",
        "crash": f"the reader crashed ({detail})",
    }
    return Verdict(outcome, messages.get(outcome, transcript.message), transcript.reader)
