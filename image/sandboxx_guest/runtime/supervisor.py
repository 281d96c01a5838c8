"""PID 1 of a sandbox: forks a reader for each job, relays its output and reports how it ended.

Later readers inherit this process's memory, so no byte of a job or of a reader's output may enter
it. The reader takes the job from stdin itself, and its output is spliced.
"""

import fcntl
import json
import os
import resource
import select
import signal
import sys
import termios
import time

from sandboxx_guest.runtime import confine, inspection, reader_process
from sandboxx_guest.shared import wire

_NOISE_LIMIT = 1 << 16
_USAGE_SECONDS = 0.5


def _send(kind: bytes, fields: object) -> None:
    payload = json.dumps(fields).encode()
    os.write(1, wire.HEADER.pack(kind, len(payload)) + payload)


def _waiting(pipe: int) -> int:
    size = int.from_bytes(fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)), sys.byteorder)
    return min(size, wire.MAX_PAYLOAD)


def _splice(source: int, target: int, size: int) -> None:
    while size:
        size -= os.splice(source, target, size)


def _relay(pid: int, records: int, noise: int, null: int) -> None:
    """Pass on the reader's output until it has ended, and then say how."""
    kinds = {records: wire.DATA, noise: wire.NOISE}
    poll = select.poll()
    poll.register(0, select.POLLRDHUP)
    for pipe in kinds:
        poll.register(pipe, select.POLLIN)
    noise_left = _NOISE_LIMIT
    next_usage = time.monotonic() + _USAGE_SECONDS
    while True:
        for pipe, _ in poll.poll(_USAGE_SECONDS * 1000 if kinds else 1):
            if pipe == 0:
                os._exit(0)  # the host is gone, and the end of PID 1 is the end of all
            if not (size := _waiting(pipe)):
                poll.unregister(pipe)
                os.close(pipe)
                del kinds[pipe]
            elif pipe == noise and noise_left <= 0:
                _splice(pipe, null, size)
            else:
                noise_left -= size if pipe == noise else 0
                os.write(1, wire.HEADER.pack(kinds[pipe], size))
                _splice(pipe, 1, size)
        if not kinds:
            ended, status, usage = os.wait4(pid, os.WNOHANG)
            if ended:
                break
        if time.monotonic() >= next_usage:
            _send(wire.USAGE, inspection.usage(pid))
            next_usage = time.monotonic() + _USAGE_SECONDS
    report = {
        "status": os.waitstatus_to_exitcode(status),
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "peak_memory": usage.ru_maxrss * 1024,
    }
    _send(wire.EXIT, report)


def _serve(header: bytes, threads: int, null: int) -> None:
    kind, options_size, document_size, seconds = wire.JOB.unpack(header)
    signal.setitimer(signal.ITIMER_REAL, seconds + wire.DEADLINE_GRACE_SECONDS)
    records, records_end = os.pipe()
    noise, noise_end = os.pipe()
    if not (pid := os.fork()):
        status = 1
        try:
            reader_process.take_descriptors(noise_end, records_end)
            confine.limit(seconds, threads)
            status = reader_process.run(kind, options_size, document_size)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        finally:
            os._exit(status)
    os.close(records_end)
    os.close(noise_end)
    _relay(pid, records, noise, null)


def main() -> None:
    """Arguments: whether to load the parsers first, and the rlimits to set (0 for none)."""
    preload, address_space, threads = map(int, sys.argv[1:])
    confine.set_dumpable(False)
    confine.forbid_new_privileges()
    signal.signal(signal.SIGALRM, lambda *_: os._exit(wire.DEADLINE_STATUS))
    signal.alarm(wire.IDLE_SECONDS)
    if address_space:
        resource.setrlimit(resource.RLIMIT_AS, (address_space, address_space))
    null = os.open(os.devnull, os.O_WRONLY)
    if preload:
        reader_process.preload(null)
    _send(wire.HELLO, inspection.protections())
    while True:
        header = b""
        while len(header) < wire.JOB.size:
            if not (piece := os.read(0, wire.JOB.size - len(header))):
                os._exit(0)
            header += piece
        _serve(header, threads, null)
        signal.alarm(wire.IDLE_SECONDS)
