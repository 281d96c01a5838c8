"""A file of JSON lines that run after run appends to, which a kill may leave with half a line."""

import fcntl
import json
import mmap
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_START = b'{"schema": '


def _is_half_a_line(content: mmap.mmap, start: int) -> bool:
    """Of ours. Anything else at the file's end is somebody's data."""
    if not _START.startswith(content[start : start + len(_START)]):
        return False
    if content[-1:] == b"}":
        with suppress(ValueError, RecursionError):
            json.loads(content[start:])
            return False
    return True


class LineFile:
    """Looks after the file behind a descriptor. With a pipe or a terminal it does nothing."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor: int | None = None
        with suppress(OSError):
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                self._descriptor = os.dup(descriptor)  # stdout is let go when a write fails
        with self._alone():
            self._mend()

    @contextmanager
    def line(self) -> Iterator[None]:
        """A line that is written in this block is there whole, or not at all."""
        with self._alone():
            try:
                yield
            except Exception:
                self._mend()
                raise

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """So that no batch takes the line that another is writing for a broken one."""
        self._lock(fcntl.LOCK_EX)
        try:
            yield
        finally:
            self._lock(fcntl.LOCK_UN)

    def _lock(self, operation: int) -> None:
        if self._descriptor is not None:
            with suppress(OSError):
                fcntl.lockf(self._descriptor, operation)

    def _mend(self) -> None:
        if (descriptor := self._descriptor) is None:
            return
        with (
            suppress(OSError, ValueError),  # it is empty, or may only be written
            open(self._path(descriptor), "rb") as file,  # the shell's descriptor cannot read
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
        ):
            appends = fcntl.fcntl(descriptor, fcntl.F_GETFL) & os.O_APPEND
            at_end = appends or os.lseek(descriptor, 0, os.SEEK_CUR) == len(content)
            if not at_end or content[-1:] == b"\n":
                return
            if _is_half_a_line(content, start := content.rfind(b"\n") + 1):
                with suppress(PermissionError):  # an append-only file
                    os.ftruncate(descriptor, start)
                    os.lseek(descriptor, start, os.SEEK_SET)
                    return
            os.write(descriptor, b"\n")

    @staticmethod
    def _path(descriptor: int) -> str | bytes:
        if get_path := getattr(fcntl, "F_GETPATH", None):  # macOS
            return fcntl.fcntl(descriptor, get_path, bytes(1024)).rstrip(b"\0")
        return f"/proc/self/fd/{descriptor}"
