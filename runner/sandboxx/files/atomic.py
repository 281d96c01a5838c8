"""Writing a text file so that it is whole or not there."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import Path

from sandboxx.files.access import ANYONE, Access
from sandboxx.model.errors import OutputError

_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL


def is_temporary(name: str) -> bool:
    """Whether a file of this name is being written here, or was when its writer was killed."""
    return bool(re.fullmatch(r"\.sandboxx-[0-9a-f]{16}\.tmp", name))


def _create(path: Path, access: Access, mode: int) -> int:
    """Made again if its group needs a narrower mode: who opens it before a chmod can read on."""
    first = mode & access.mode
    descriptor = os.open(path, _NEW, first)
    if (narrower := mode & access.mode_in(os.fstat(descriptor).st_gid)) == first:
        return descriptor
    os.close(descriptor)
    path.unlink()
    return os.open(path, _NEW, narrower)


def write_atomically(path: Path, pieces: Iterable[str], access: Access = ANYONE) -> None:
    """A file that is replaced keeps its mode, as far as `access` allows.

    A device or a pipe is written to, not replaced.
    """
    try:
        mode = path.stat().st_mode if path.exists() else None
        if mode is not None and not stat.S_ISREG(mode):
            with open(path, "w", encoding="utf-8") as stream:
                stream.writelines(pieces)
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".sandboxx-{os.urandom(8).hex()}.tmp")
        try:
            descriptor = _create(temporary, access, 0o666 if mode is None else 0o600)
            with open(descriptor, "w", encoding="utf-8") as file:
                if mode is not None:
                    os.fchmod(descriptor, mode & access.mode_in(os.fstat(descriptor).st_gid))
                file.writelines(pieces)
                file.flush()
                os.fsync(descriptor)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written: {error.strerror}; check the path and the disk"
        ) from None
