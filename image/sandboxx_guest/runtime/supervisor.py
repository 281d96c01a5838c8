"""PID 1 of a sandbox: forks a reader for each job, relays its output and reports how it ended.

Later readers inherit this process's memory, so no byte of a job or of a reader's output may enter
it. The reader takes the job from stdin itself, and its output is spliced.
"""

import fcntl
import os
import select
import signal
import sys
import termios
import time
from contextlib import suppress

from sandboxx_guest.runtime import confine, frames, inspection, kernel, reader_process, warming
from sandboxx_guest.shared import wire

# After any other status, part of the job may be left on stdin.
_TOOK_ITS_JOB = (wire.OUTCOME_STATUS["ok"], wire.OUTCOME_STATUS["corrupt"])
_DESCRIPTORS = 1024


def _waiting(pipe: int) -> int:
    size = int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
    return min(size, wire.MAX_PAYLOAD)


def _relay(pid: int, records: int) -> dict[str, float]:
    """Pass on the reader's output until it has ended, and return how."""
    poll = select.poll()
    poll.register(0, select.POLLRDHUP)
    poll.register(records, select.POLLIN)
    is_open = True
    next_usage = time.monotonic() + frames.USAGE_SECONDS
    while True:
        for ready, _ in poll.poll(frames.USAGE_SECONDS * 1000 if is_open else 1):
            if ready == 0:
                os._exit(0)  # the host is gone, and the end of PID 1 is the end of all
            if size := _waiting(records):
                os.write(1, wire.HEADER.pack(wire.DATA, size))
                kernel.splice(records, 1, size)
            else:
                poll.unregister(records)
                os.close(records)
                is_open = False
        if not is_open:
            ended, status, used = os.wait4(pid, os.WNOHANG)
            if ended:
                return inspection.ending(status, used)
        if time.monotonic() >= next_usage:
            frames.send(1, wire.USAGE, inspection.usage(pid))
            next_usage = time.monotonic() + frames.USAGE_SECONDS


def _serve(job: frames.Header, for_checks: bool) -> dict[str, float]:
    signal.setitimer(signal.ITIMER_REAL, job.seconds + wire.DEADLINE_GRACE_SECONDS)
    warming.load([job.last_format])
    records, records_end = os.pipe()
    with suppress(OSError):  # gVisor's pipes have no mode to change
        os.fchmod(records, 0)  # or the reader could open it through /proc, and take bytes back
    if not (pid := os.fork()):
        try:
            reader_process.take_descriptors(records_end, below=_DESCRIPTORS)
            confine.be_first_to_go()
            reader_process.run(job, for_checks=for_checks)
        finally:
            os._exit(1)
    os.close(records_end)
    return _relay(pid, records)


def main() -> None:
    """Arguments: whether to load the parsers first, two rlimits, and the cgroups to join."""
    preload, address_space, threads, *member_lists = map(int, sys.argv[1:])
    confine.protect_self()
    signal.signal(signal.SIGALRM, lambda *_: os._exit(wire.DEADLINE_STATUS))
    signal.alarm(wire.IDLE_SECONDS)
    if not (joined := confine.join_cgroups(member_lists)):
        confine.limit_without_cgroups(address_space, threads)
    warming.load(warming.COMMON_FORMATS if preload else ())
    ticket = frames.new_ticket()
    found = inspection.protections() | inspection.cgroup_limits()
    frames.send(1, wire.HELLO, found | {"joined_cgroups": joined, "ticket": ticket})
    for_checks = frames.is_for_checks()
    while True:
        ending = _serve(frames.await_job(ticket), for_checks)
        if ending["status"] not in _TOOK_ITS_JOB:
            frames.send(1, wire.EXIT, ending)
            os._exit(0)
        ticket = frames.new_ticket()
        frames.send(1, wire.EXIT, {**ending, "ticket": ticket})
        signal.alarm(wire.IDLE_SECONDS)
