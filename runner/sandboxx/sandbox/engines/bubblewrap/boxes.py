"""The two kinds of sandbox: a bubblewrap of its own, and a fork of the template."""

import _socket  # `socket` takes as long to import as a sandbox does to fork
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from typing import Any

from sandboxx.model.deadline import Deadline
from sandboxx.model.errors import EngineError
from sandboxx.protocol.fields import Fields
from sandboxx.sandbox import bwrap
from sandboxx.sandbox.engines.base import Box, Limits, within
from sandboxx.sandbox.engines.bubblewrap.cgroups import Cgroup
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.text import one_line

_READ_SIZE = 1 << 16  # all that a pipe holds
_TICK_SECONDS = 0.1
_KILL_SECONDS = 10
# A buffer that doubles is refused when it fills a little under half of the address space.
_NEARLY_FULL = 0.4


class _LocalBox(Box):
    """Its limits are those of its cgroup if it has joined one, and rlimits otherwise."""

    def __init__(self, limits: Limits, cgroup: Cgroup | None) -> None:
        self._limits = limits
        self._cgroup = cgroup
        self._joined = False

    def missing_limits(self, hello: Fields) -> list[str]:
        self._joined = bool(self._cgroup) and hello.flag("joined_cgroups")
        holds = self._joined or within(hello, "address_space", self._limits.memory)
        return [] if holds else ["the memory limit"]

    def ran_out_of_memory(self, status: int, peak: int) -> bool:
        if self._cgroup and self._joined:
            return self._cgroup.has_killed()
        return status == -signal.SIGKILL or peak >= _NEARLY_FULL * self._limits.memory

    def _release_cgroup(self) -> None:
        cgroup, self._cgroup = self._cgroup, None
        if cgroup:
            cgroup.release()


def _write(pipe: int, outgoing: memoryview) -> int:
    try:
        return os.write(pipe, outgoing)
    except BrokenPipeError:
        return len(outgoing)  # its output will tell what became of it


class BubblewrapBox(_LocalBox):
    def __init__(
        self, words: list[str], limits: Limits, cgroup: Cgroup | None, **options: Any
    ) -> None:
        super().__init__(limits, cgroup)
        pipe = subprocess.PIPE
        self._process = new = bwrap.start(words, stdin=pipe, stdout=pipe, stderr=pipe, **options)
        self._pipes = [pipe for pipe in (new.stdin, new.stdout, new.stderr) if pipe]
        self._in, self._out, self._err = (pipe.fileno() for pipe in self._pipes)
        for descriptor in (self._in, self._err):
            os.set_blocking(descriptor, False)

    def transfer(self, outgoing: memoryview, seconds: float) -> tuple[int, bytes | None]:
        poll = select.poll()
        poll.register(self._out, select.POLLIN)
        if outgoing:
            poll.register(self._in, select.POLLOUT)
        ready = dict(poll.poll(seconds * 1000))
        sent = _write(self._in, outgoing) if self._in in ready else 0
        return sent, os.read(self._out, _READ_SIZE) if self._out in ready else None

    def wait(self) -> int:
        status = bwrap.finish(self._process)
        if not self._pipes[2].closed:
            self.keep_stderr(self._pipes[2].read(1 << 16) or b"")
        return status

    def destroy(self) -> None:
        """The supervisor quits when its stdin closes."""
        for pipe in self._pipes:
            pipe.close()
        self.wait()
        self._release_cgroup()


class NoFork(EngineError):
    """The template made no sandbox."""


class ForkedBox(_LocalBox):
    """It has no supervisor: the reader's pipe is framed here, and the template reports on it.

    `far_ends` are for the template. The caller closes them.
    """

    def __init__(self, limits: Limits, cgroup: Cgroup | None) -> None:
        super().__init__(limits, cgroup)
        opened: list[int] = []
        try:
            opened += os.pipe()
            opened += os.pipe()
            self._reports, far_reports = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_SEQPACKET)
        except OSError:
            for descriptor in opened:
                os.close(descriptor)
            raise
        far_job, self._job, self._records, far_records = opened
        self.far_ends = [far_job, far_records, far_reports.detach()]
        os.fchmod(self._records, 0)  # or the reader could open the other end through /proc
        os.set_blocking(self._job, False)
        os.set_blocking(self._records, False)
        self._records_are_open = True
        self._held: bytes | None = None  # a report that waits for its turn
        self._is_gone = False

    def await_greeting(self, deadline: Deadline) -> None:
        while not self._has_report(_TICK_SECONDS):
            deadline.check()
        self._held = self._report()
        if not self._held.startswith(wire.HELLO):
            said = self._held[wire.HEADER.size :] if self._held.startswith(wire.UNCONFINED) else b""
            raise NoFork(one_line(said.decode(errors="replace")) or "the template has ended")

    def begin(self, seconds: float) -> None:
        with suppress(OSError):  # the reports will tell what became of it
            self._reports.send(wire.SECONDS.pack(seconds))

    def transfer(self, outgoing: memoryview, seconds: float) -> tuple[int, bytes | None]:
        if self._held is not None:
            return 0, self._data_or_held()
        poll = select.poll()
        poll.register(self._reports, select.POLLIN)
        if self._records_are_open:
            poll.register(self._records, select.POLLIN)
        if outgoing:
            poll.register(self._job, select.POLLOUT)
        ready = dict(poll.poll(seconds * 1000))
        sent = _write(self._job, outgoing) if self._job in ready else 0
        if self._reports.fileno() in ready:
            self._held = self._report()
            return sent, self._data_or_held()
        return sent, self._data() if self._records in ready else None

    def wait(self) -> int:
        raise EngineError("the sandboxes' template was killed; try again")

    @property
    def is_gone(self) -> bool:
        return self._is_gone

    def destroy(self) -> None:
        """The template kills a fork whose host has stopped talking, and reports when it is dead."""
        if self._reports.fileno() < 0:
            return
        with suppress(OSError):
            self._reports.shutdown(_socket.SHUT_WR)
        give_up = time.monotonic() + _KILL_SECONDS
        while not self._is_gone and self._has_report(max(give_up - time.monotonic(), 0)):
            self._report()
        self._reports.close()
        os.close(self._job)
        os.close(self._records)
        self._release_cgroup()

    def abandon(self) -> None:
        """For one that never greeted. Its cgroup stays with the caller."""
        self._cgroup, self._is_gone = None, True
        self.destroy()

    def _has_report(self, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._reports, select.POLLIN)
        return bool(poll.poll(seconds * 1000))

    def _report(self) -> bytes:
        try:
            report = self._reports.recv(wire.MAX_JSON)
        except ConnectionResetError:  # said once, before what is still to be read
            report = self._reports.recv(wire.MAX_JSON)
        self._is_gone |= not report or report.startswith(wire.EXIT)
        return report

    def _data_or_held(self) -> bytes | None:
        """All that the reader wrote goes before the report of its end."""
        if data := self._data():
            return data
        held, self._held = self._held, None
        return held

    def _data(self) -> bytes | None:
        try:
            untrusted = os.read(self._records, _READ_SIZE)
        except BlockingIOError:
            return None
        self._records_are_open = bool(untrusted)
        return wire.HEADER.pack(wire.DATA, len(untrusted)) + untrusted if untrusted else None
