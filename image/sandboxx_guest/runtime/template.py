"""The warm template: it loads readers, forks a sandbox on each order, and says how each ended.

Every later sandbox inherits this process's memory, so it never touches a job or an answer: it hands
their pipes to the fork, and closes them. Orders come on stdin, a socket. Each brings a socket for
reports, whose closing by the host kills that sandbox. With no host and no sandbox left, it exits.
"""

import _socket  # `socket` takes longer to import than a fork does to start
import json
import math
import os
import resource
import select
import signal
import time
from contextlib import suppress

from sandboxx_guest.runtime import confine, forked, frames, inspection, kernel, warming
from sandboxx_guest.shared import wire

_ORDERS = 0
_MOST_DESCRIPTORS = 8
_FEW_ORDERS = 10  # for these, reading samples would cost more than it saves


class _Fork:
    def __init__(self, pid: int, pidfd: int, reports: int) -> None:
        self.pid, self.pidfd, self.reports = pid, pidfd, reports
        self.deadline = self.next_usage = math.inf
        self.overdue = False

    def report(self, kind: bytes, fields: dict[str, float]) -> None:
        with suppress(OSError):  # the host has left, or is not reading
            frames.send(self.reports, kind, fields)

    def look_at_clock(self, now: float) -> None:
        if now >= self.deadline:
            os.kill(self.pid, signal.SIGKILL)
            self.overdue, self.deadline = True, math.inf
        if now >= self.next_usage:
            self.report(wire.USAGE, inspection.usage(self.pid))
            self.next_usage = now + frames.USAGE_SECONDS


class _Template:
    def __init__(self) -> None:
        self._orders = _socket.socket(fileno=_ORDERS)
        self._takes_orders = True
        self._is_fit = True
        self._orders_taken = 0
        self._has_proc = os.path.exists("/proc/self")
        self._descriptors = 64  # a number above all that are open
        self._forks: dict[int, _Fork] = {}  # by each of a fork's two descriptors
        self._poll = select.poll()
        self._poll.register(_ORDERS, select.POLLIN)

    def serve(self) -> None:
        while self._takes_orders or self._forks:
            times = (min(fork.deadline, fork.next_usage) for fork in self._forks.values())
            wait = min(times, default=math.inf) - time.monotonic()
            ready = [
                d for d, _ in self._poll.poll(None if wait == math.inf else max(wait, 0) * 1e3)
            ]
            for descriptor in ready:
                if fork := self._forks.get(descriptor):
                    self._reap(fork) if descriptor == fork.pidfd else self._hear_host(fork)
            # Last, since it may reuse the numbers of descriptors that were closed just now.
            if _ORDERS in ready:
                self._take_order()
            now = time.monotonic()
            for fork in self._forks.values():
                fork.look_at_clock(now)

    def _take_order(self) -> None:
        room = _socket.CMSG_SPACE(4 * _MOST_DESCRIPTORS)
        message, attached, _, _ = self._orders.recvmsg(wire.MAX_JSON, room)
        if not message:
            self._poll.unregister(_ORDERS)
            self._takes_orders = False
            return
        asked = json.loads(message)
        names = [*(warming.COMMON_FORMATS if asked["preload"] else ()), *asked["formats"]]
        self._orders_taken += 1
        is_busy = self._orders_taken > _FEW_ORDERS
        if warming.load(names) | (is_busy and warming.rehearse(names)):
            self._is_fit = warming.is_fit_to_fork()
        if not attached:  # it was only told what to load
            return
        job, records, reports, *member_lists = passed = list(memoryview(attached[0][2]).cast("i"))
        self._descriptors = max(self._descriptors, max(passed) + 1)
        order = forked.Order(
            asked["address_space"], asked["threads"], job, records, reports, member_lists
        )
        try:
            self._fork(order)
        except OSError as error:
            forked.refuse(reports, error)
            os.close(reports)
        for descriptor in (job, records, *member_lists):
            os.close(descriptor)

    def _fork(self, order: forked.Order) -> None:
        if not self._is_fit:
            raise OSError("a reader's library has started a thread or mapped shared memory")
        uid = os.getuid()
        pid, pidfd = kernel.fork_into(forked.NAMESPACES)
        if not pid:
            forked.live(order, uid, has_proc=self._has_proc, descriptors=self._descriptors)
        os.set_blocking(order.reports, False)
        self._descriptors = max(self._descriptors, pidfd + 1)
        fork = _Fork(pid, pidfd, order.reports)
        for descriptor in (pidfd, order.reports):
            self._forks[descriptor] = fork
            self._poll.register(descriptor, select.POLLIN)

    def _hear_host(self, fork: _Fork) -> None:
        said = b""
        with suppress(ConnectionError):
            said = os.read(fork.reports, wire.SECONDS.size)
        if said:
            (seconds,), now = wire.SECONDS.unpack(said), time.monotonic()
            fork.deadline = now + seconds + wire.DEADLINE_GRACE_SECONDS
            fork.next_usage = now + frames.USAGE_SECONDS
        else:
            os.kill(fork.pid, signal.SIGKILL)
            self._forget(fork.reports)

    def _reap(self, fork: _Fork) -> None:
        _, status, used = os.wait4(fork.pid, 0)
        fork.report(wire.EXIT, inspection.ending(status, used) | {"overdue": fork.overdue})
        for descriptor in (fork.pidfd, fork.reports):
            self._forget(descriptor)
            os.close(descriptor)

    def _forget(self, descriptor: int) -> None:
        if self._forks.pop(descriptor, None):
            self._poll.unregister(descriptor)


def main() -> None:
    confine.protect_self()
    confine.filter_for(1)  # read once, for all forks
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    _Template().serve()
    os._exit(0)
