"""Telling whether a file is still the one that was read."""

import os
import time
from typing import NamedTuple

from sandboxx.files.source import Listed, open_input
from sandboxx.model.errors import InputError, TooLarge

_COARSEST_CLOCK_NS = 2 * 10**9  # FAT's


class Stamp(NamedTuple):
    """A file as it was before it was read. A change from then on gives another stamp.

    The numbers that can pass SQLite's 63 bits are text. `ctime` is None for a file so fresh that
    it could change again within one tick of its clock.
    """

    size: int | None = None
    mtime: str | None = None
    ctime: str | None = None
    inode: str | None = None

    @classmethod
    def of(cls, path: str) -> "Stamp":
        now = time.time_ns()
        try:
            status = os.stat(path)
        except OSError:
            return cls()
        settled = now - status.st_ctime_ns > _COARSEST_CLOCK_NS
        ctime = str(status.st_ctime_ns) if settled else None
        return cls(status.st_size, str(status.st_mtime_ns), ctime, str(status.st_ino))

    def proves_unchanged(self, earlier: "Stamp") -> bool:
        return self.ctime is not None and self == earlier


def has_content(file: Listed, size: int | None, sha256: str | None) -> bool:
    try:
        with open_input(file, size or 0) as content:
            return content.sha256 == sha256
    except (InputError, TooLarge):
        return False


def is_gone(path: str) -> bool:
    """A file that merely cannot be reached is not."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False
