"""Who may read a text: nobody who may not read its document."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from sandboxx.model.result import Result


class Access(NamedTuple):
    """The widest mode that a file may have, if it belongs to this `group`."""

    mode: int = 0o7777
    group: int | None = None

    def mode_in(self, group: int | None) -> int:
        """In another group, members and others are other people: they get what both had."""
        if self.group in (None, group):
            return self.mode
        common = self.mode >> 3 & self.mode & 0o7
        return self.mode & 0o700 | common << 3 | common


ANYONE, OWNER = Access(), Access(0o600)


def took_password(result: Result, *, offered: bool) -> bool:
    """A child does not tell whether the password opened it, so any that was read counts."""
    return result._locked or (offered and any(child.status == "ok" for child in result.children))


def access_of(document: str | int, *, private: bool = False) -> Access:
    """Of a path or a descriptor. A pipe's mode says nothing about what flows through it."""
    try:
        status = os.stat(document)
    except OSError:
        return OWNER
    if not stat.S_ISREG(status.st_mode):
        return OWNER if private else ANYONE
    mode = status.st_mode & (0o600 if private else 0o666) | stat.S_IRUSR
    with suppress(OSError, AttributeError):
        if "system.posix_acl_access" in os.listxattr(document):
            mode &= 0o600  # its other bits do not tell whom the list lets in or keeps out
    return Access(mode, status.st_gid)
