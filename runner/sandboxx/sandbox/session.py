"""The session with one sandbox: its greeting, and then jobs, each under a deadline."""

import itertools
import json
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, Overdue, Violation
from sandboxx.protocol.fields import Fields
from sandboxx.protocol.frames import FrameDecoder
from sandboxx.sandbox.engines.base import START_SECONDS, Box, Limits
from sandboxx_guest.shared import formats, wire
from sandboxx_guest.shared.text import one_line

_LIMITS = {wire.DATA: wire.MAX_PAYLOAD} | dict.fromkeys(
    (wire.HELLO, wire.USAGE, wire.EXIT), wire.MAX_JSON
)
STOPPED_ITSELF = "the sandbox stopped itself"
_SIGN_OF_LIFE_SECONDS = 2  # a reader gives one before it takes the document
_TICK_SECONDS = 0.1
# By Linux's numbers, which the host's need not be. A process 1 that aborts ends with a fault.
_SIGNALS = {4: "illegal instruction", 6: "aborted", 9: "killed", 11: "segmentation fault or abort"}
# At its limit, a cgroup may evict a reader's code and read it back for ever, and never kill it.
_FULL, _STARVED_FAULTS, _STARVED_REPORTS = 0.9, 20, 4
_FAR_ABOVE_SHARED = 256 << 20  # a reader's memory includes libraries that its cgroup does not count
_HEAD = 256  # of a reader's records: room for the first two
_CONFINED = wire.HEADER.pack(wire.CONFINED, 0)


@dataclass
class Usage:
    """A reader's figures, as last reported by its supervisor."""

    cpu_seconds: float | None = None
    peak_memory: int | None = None
    memory: int = 0
    major_faults: int = 0
    starved: int = 0  # reports in a row that found it at its limit, and reading pages back in


class Ending(NamedTuple):
    """How a job ended: with the reader's exit status, or else with a failure."""

    status: int | None = None
    failure: str | None = None
    detail: str = ""
    stopped_itself: bool = False  # the sandbox's own deadline ended it, and not the host


_STOPPED = Ending(failure="timeout", detail=STOPPED_ITSELF, stopped_itself=True)


class Document(Protocol):
    """Bytes that can be sent again and again."""

    size: int

    def __iter__(self) -> Iterator[bytes]: ...


class Session:
    """A sandbox is for documents or for the doctor's checks, which have no filter; never both."""

    def __init__(self, box: Box, limits: Limits, *, for_documents: bool = False) -> None:
        self.box = box
        self.limits = limits
        self.usage = Usage()
        self.sound = True  # its last job ended in good order, as judged by who sent it
        self.documents = 0
        self.idle_since = time.monotonic()
        self._for_documents = for_documents
        self._decoder = FrameDecoder(wire.HEADER, _LIMITS)
        self._ticket = ""  # for its next job
        self._head = b""

    def greet(self, deadline: Deadline) -> Fields:
        """Wait for its report of the protections in force, and tell it its purpose."""
        deadline = deadline.within(START_SECONDS)
        purpose = memoryview(wire.FOR_DOCUMENTS if self._for_documents else wire.FOR_CHECKS)
        try:
            for kind, payload in self._exchange((), deadline):
                hello = Fields(payload)
                if kind != wire.HELLO or hello.take("version", int) != wire.VERSION:
                    raise Violation("it is of another release")
                self._ticket = hello.take("ticket", str)
                while (answer := self.box.transfer(purpose, _TICK_SECONDS)) == (0, None):
                    deadline.check()
                if answer[1] is not None:
                    break
                self.idle_since = time.monotonic()
                return hello
        except Overdue:
            raise EngineError(f"the sandbox did not start within {START_SECONDS} s") from None
        except Violation as error:
            raise EngineError(
                f"the image does not fit this sandboxx ({error}); rebuild it"
            ) from None
        raise self._not_started()

    @property
    def takes_a_job(self) -> bool:
        return self.sound and bool(self._ticket)

    @property
    def last_format(self) -> str | None:
        """What its last reader said that it had. It only decides what is imported ahead of need."""
        records = FrameDecoder(wire.HEADER, {wire.CONFINED: 0, wire.READER: _HEAD})
        with suppress(Violation):
            for kind, untrusted in records.feed(self._head):
                if kind == wire.READER:
                    return Fields(untrusted).choice("format", formats.READERS)
        return None

    def is_waiting(self) -> bool:
        """Whether an idle sandbox is still there, silent, and not about to expire."""
        if time.monotonic() - self.idle_since > wire.IDLE_SECONDS * 0.9:
            return False
        try:
            return self.box.transfer(memoryview(b""), 0)[1] is None
        except Violation:
            return False

    def run(
        self,
        options: Mapping[str, object],
        document: Document | None,
        seconds: float,
        sink: Callable[[bytes], None],
        deadline: Deadline,
        patience: float = 0,
    ) -> Ending:
        """Send a job and hand the reader's bytes to `sink`. A doctor's check has no document.

        `patience` is how much longer than `seconds` the host waits.
        """
        assert self._ticket and self._for_documents == (document is not None)
        encoded, size = json.dumps(options).encode(), document.size if document else 0
        ticket, last_format = self._ticket.encode(errors="replace"), self.last_format or ""
        header = wire.JOB.pack(ticket, len(encoded), size, seconds, last_format.encode())
        job = itertools.chain([header + encoded], document or ())
        self.usage, self.sound, self._ticket, self._head = Usage(), False, "", b""
        self.box.begin(seconds)
        try:
            frames = self._exchange(job, deadline.within(seconds + patience))
            return self._listen(frames, sink, seconds)
        except Overdue:
            if not self._is_confined and seconds >= _SIGN_OF_LIFE_SECONDS:
                raise EngineError(
                    f"the sandbox started no reader within {seconds:.0f} s; run `sandboxx doctor`"
                ) from None
            return Ending(failure="timeout")
        except Violation as error:
            return Ending(failure="crash", detail=str(error))
        finally:
            self.idle_since = time.monotonic()

    @property
    def _is_confined(self) -> bool:
        return self._head.startswith(_CONFINED)

    def _listen(
        self, frames: Iterable[tuple[bytes, bytes]], sink: Callable[[bytes], None], seconds: float
    ) -> Ending:
        for kind, untrusted in frames:
            if kind == wire.DATA:
                self._head += untrusted[: _HEAD - len(self._head)]
                if not self._head.startswith(wire.UNCONFINED):
                    sink(untrusted)
            elif kind == wire.HELLO:
                raise Violation("it greeted twice")
            else:
                fields = Fields(untrusted)
                self._note_usage(fields, is_running=kind == wire.USAGE)
                if self.usage.starved >= _STARVED_REPORTS:
                    return Ending(failure="oom")
                if kind == wire.EXIT:
                    self._ticket = fields.take("ticket", str) if fields.has("ticket") else ""
                    if fields.has("overdue") and fields.flag("overdue"):
                        return _STOPPED
                    return self._reader_ended(fields.integer("status", -64, 255), seconds)
        return self._sandbox_ended()

    def _note_usage(self, fields: Fields, *, is_running: bool) -> None:
        last = self.usage
        peak = max(fields.integer("peak_memory", 0, 1 << 50), last.peak_memory or 0)
        self.usage = now = Usage(fields.seconds("cpu_seconds"), peak)
        if is_running:
            now.memory = fields.integer("memory", 0, 1 << 50)
            now.major_faults = fields.integer("major_faults", 0, 1 << 50)
            is_full = now.memory >= _FULL * max(self.limits.memory, _FAR_ABOVE_SHARED)
            if is_full and now.major_faults - last.major_faults >= _STARVED_FAULTS:
                now.starved = last.starved + 1

    def _reader_ended(self, status: int, seconds: float) -> Ending:
        if not self._is_confined:
            said = one_line(self._head[wire.HEADER.size :].decode(errors="replace"))
            raise EngineError(f"the reader could not confine itself: {said or status}")
        if status == wire.OUTCOME_STATUS["oom"]:  # it may have had no room to say so in a record
            return Ending(failure="oom")
        if status in wire.OUTCOME_STATUS.values():
            return Ending(status=status)
        out_of_cpu = (self.usage.cpu_seconds or 0) >= seconds + wire.CPU_GRACE_SECONDS
        if status == -signal.SIGXCPU or out_of_cpu:
            return Ending(failure="timeout")
        if status < 0 and self.box.ran_out_of_memory(status, self.usage.peak_memory or 0):
            return Ending(failure="oom")
        how = _SIGNALS.get(-status, f"signal {-status}") if status < 0 else f"exit status {status}"
        return Ending(failure="crash", detail=how)

    def _sandbox_ended(self) -> Ending:
        if not self._is_confined:
            raise self._not_started()
        status = self.box.wait()
        if status == wire.DEADLINE_STATUS:
            return _STOPPED
        if status > 128 and self.box.ran_out_of_memory(128 - status, 0):
            return Ending(failure="oom")
        return Ending(failure="crash", detail=f"the sandbox ended with status {status}")

    def _not_started(self) -> EngineError:
        status = self.box.wait()
        said = self.box.complaint() or f"it ended with status {status}"
        return EngineError(f"the sandbox did not start: {said}; run `sandboxx doctor`")

    def _exchange(
        self, pieces: Iterable[bytes], deadline: Deadline
    ) -> Iterator[tuple[bytes, bytes]]:
        """Write and read at once, so that neither side can block the other. Ends at end of file."""
        unsent = filter(None, pieces)
        outgoing = memoryview(b"")
        while True:
            deadline.check()
            outgoing = outgoing or memoryview(next(unsent, b""))
            sent, untrusted = self.box.transfer(outgoing, min(deadline.left, _TICK_SECONDS))
            outgoing = outgoing[sent:]
            if untrusted == b"":
                return
            yield from self._decoder.feed(untrusted or b"")
