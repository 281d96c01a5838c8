"""Ctrl-C and SIGTERM unwind the command once, and nothing interrupts the clean-up after that."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(BaseException):
    def __init__(self, number: int) -> None:
        self.status = 128 + number


class _State:
    depth = 0
    pending: int | None = None


def _stop(number: int, _: object) -> None:
    if _State.depth and _State.pending is None:
        _State.pending = number
        return
    ignore()
    raise Stopped(number)


def install() -> None:
    for number in _STOPPING:
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, _stop)


def ignore() -> None:
    for number in _STOPPING:
        signal.signal(number, lambda *_: None)


@contextmanager
def deferred() -> Iterator[None]:
    """Finish this before stopping. A second signal stops it all the same, in case it is stuck."""
    _State.depth += 1
    try:
        yield
    finally:
        _State.depth -= 1
    if _State.pending is not None and not _State.depth:
        _stop(_State.pending, None)
