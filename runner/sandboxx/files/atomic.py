"""Writing a text file so that it is whole or not there."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from sandboxx.model.errors import OutputError


def write_atomically(path: Path, pieces: Iterable[str]) -> None:
    """A file that is replaced keeps its mode. A device or a pipe is written to, not replaced."""
    try:
        mode = path.stat().st_mode if path.exists() else None
        if mode is not None and not stat.S_ISREG(mode):
            with open(path, "w", encoding="utf-8") as stream:
                stream.writelines(pieces)
            return
        target = Path(os.path.realpath(path))
        temporary = target.with_name(f".sandboxx-{os.urandom(8).hex()}.tmp")
        try:
            with open(temporary, "x", encoding="utf-8") as file:
                if mode is not None:
                    os.fchmod(file.fileno(), stat.S_IMODE(mode))
                file.writelines(pieces)
                file.flush()
                os.fsync(file.fileno())
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"{path} cannot be written: {error.strerror}; check the path and the disk"
        ) from None
