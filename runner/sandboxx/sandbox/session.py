"""The session with one sandbox: its greeting, and then jobs, each under a deadline."""

import itertools
import json
import signal
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError, Overdue, Violation
from sandboxx.protocol.fields import Fields
from sandboxx.protocol.frames import FrameDecoder
from sandboxx.sandbox.engines.base import Box, Limits
from sandboxx_guest.shared import wire

_LIMITS = dict.fromkeys((wire.DATA, wire.NOISE), wire.MAX_PAYLOAD) | dict.fromkeys(
    (wire.HELLO, wire.USAGE, wire.EXIT), wire.MAX_JSON
)
STOPPED_ITSELF = "the sandbox stopped itself"
_START_SECONDS = 60
_SIGN_OF_LIFE_SECONDS = 2  # a reader gives one before it takes the document
_TICK_SECONDS = 0.1
_NOISE_KEPT = 1 << 12
# What Rust, C++ and the loader print as they die of a failed allocation.
_OUT_OF_MEMORY = (b"memory allocation of", b"bad_alloc", b"MemoryError", b"failed to map segment")


@dataclass
class Usage:
    """A reader's figures, as last reported by its supervisor."""

    cpu_seconds: float | None = None
    peak_memory: int | None = None
    memory: int = 0


@dataclass(frozen=True)
class Ending:
    """How a job ended: with the reader's exit status, or else with a failure."""

    status: int | None = None
    failure: str | None = None
    detail: str = ""
    stopped_itself: bool = False  # the sandbox's own deadline ended it, and not the host


class Document(Protocol):
    """Bytes that can be sent again and again."""

    size: int

    def __iter__(self) -> Iterator[bytes]: ...


class Session:
    def __init__(self, box: Box, limits: Limits) -> None:
        self.box = box
        self.limits = limits
        self.usage = Usage()
        self.sound = True  # its last job ended in good order, as judged by who sent it
        self.documents = 0
        self.idle_since = time.monotonic()
        self._decoder = FrameDecoder(wire.HEADER, _LIMITS)
        self._noise = b""
        self._confined = False

    def greet(self, deadline: Deadline) -> Fields:
        """Wait for the supervisor's report of the protections that it finds in force."""
        try:
            for kind, payload in self._exchange((), deadline.within(_START_SECONDS)):
                hello = Fields(payload)
                if kind != wire.HELLO or hello.take("version", int) != wire.VERSION:
                    raise Violation("it is of another release")
                self.idle_since = time.monotonic()
                return hello
        except Overdue:
            raise EngineError(f"the sandbox did not start within {_START_SECONDS} s") from None
        except Violation as error:
            raise EngineError(
                f"the image does not fit this sandboxx ({error}); rebuild it"
            ) from None
        raise self._not_started()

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
        encoded = json.dumps(options).encode()
        kind, size = (wire.READ_JOB, document.size) if document else (wire.CHECK_JOB, 0)
        job = itertools.chain(
            [wire.JOB.pack(kind, len(encoded), size, seconds) + encoded], document or ()
        )
        self.usage, self.sound = Usage(), False
        self._noise, self._confined = b"", False
        try:
            frames = self._exchange(job, deadline.within(seconds + patience))
            return self._listen(frames, sink, seconds)
        except Overdue:
            if not self._confined and seconds >= _SIGN_OF_LIFE_SECONDS:
                raise EngineError(
                    f"the sandbox started no reader within {seconds:.0f} s; run `sandboxx doctor`"
                ) from None
            return Ending(failure="timeout")
        except Violation as error:
            return Ending(failure="crash", detail=str(error))
        finally:
            self.idle_since = time.monotonic()

    def _listen(
        self, frames: Iterable[tuple[bytes, bytes]], sink: Callable[[bytes], None], seconds: float
    ) -> Ending:
        for kind, untrusted in frames:
            if kind == wire.DATA:
                self._confined = True
                sink(untrusted)
            elif kind == wire.NOISE:
                self._noise = (self._noise + untrusted)[-_NOISE_KEPT:]
            elif kind == wire.HELLO:
                raise Violation("it greeted twice")
            else:
                fields = Fields(untrusted)
                self.usage = Usage(
                    fields.seconds("cpu_seconds"),
                    max(fields.integer("peak_memory", 0, 1 << 50), self.usage.peak_memory or 0),
                    fields.integer("memory", 0, 1 << 50) if kind == wire.USAGE else 0,
                )
                if kind == wire.EXIT:
                    return self._reader_ended(fields.integer("status", -64, 255), seconds)
        return self._sandbox_ended()

    def _reader_ended(self, status: int, seconds: float) -> Ending:
        if not self._confined:
            said = self._noise.decode(errors="replace").strip().rpartition("\n")[2]
            raise EngineError(f"the reader could not confine itself: {said or status}")
        if status in wire.OUTCOME_STATUS.values():
            return Ending(status=status)
        out_of_cpu = (self.usage.cpu_seconds or 0) >= seconds + wire.CPU_GRACE_SECONDS
        if status == -signal.SIGXCPU or out_of_cpu:
            return Ending(failure="timeout")
        if status == -signal.SIGKILL or any(sign in self._noise for sign in _OUT_OF_MEMORY):
            return Ending(failure="oom")
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return Ending(failure="crash", detail=how or "")

    def _sandbox_ended(self) -> Ending:
        if not self._confined:
            raise self._not_started()
        status = self.box.wait()
        if status == wire.DEADLINE_STATUS:
            return Ending(failure="timeout", detail=STOPPED_ITSELF, stopped_itself=True)
        if status == 128 + signal.SIGKILL:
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
