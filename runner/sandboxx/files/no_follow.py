"""Opening what lies below a folder, without following a symlink on the way down.

Whoever can write there may swap a link in at any time, so no check beforehand would do.
"""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager

_PASSAGE = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY
_FILE = os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY | os.O_NOFOLLOW
LONGEST_PATH = 4096


def _names(top: str, path: str) -> list[str]:
    if len(os.fsencode(path)) >= LONGEST_PATH:
        raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
    return list(filter(None, path.removeprefix(top).split("/")))


@contextmanager
def _inside(top: str, folders: list[str]) -> Iterator[int]:
    at = os.open(top, _PASSAGE)
    try:
        for folder in folders:
            above, at = at, os.open(folder, _PASSAGE | os.O_NOFOLLOW, dir_fd=at)
            os.close(above)
        yield at
    finally:
        os.close(at)


def open_file(top: str, path: str) -> int:
    """`path` starts with `top`. Only a regular file is opened: opening a device can do harm."""
    *folders, name = _names(top, path)
    with _inside(top, folders) as at:
        if not stat.S_ISREG(os.lstat(name, dir_fd=at).st_mode):
            raise OSError(errno.EINVAL, "it is not a regular file")
        return os.open(name, _FILE, dir_fd=at)


def entries(top: str, folder: str) -> Iterator[os.DirEntry[str]]:
    with _inside(top, _names(top, folder)) as at:
        readable = os.open(".", os.O_RDONLY, dir_fd=at)
    try:
        with os.scandir(readable) as found:
            yield from found
    finally:
        os.close(readable)
