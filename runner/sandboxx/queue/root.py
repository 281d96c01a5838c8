"""Opening a document that a message names, only if it lies below the worker's root."""

import os
import stat
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from sandboxx.errors import ConfigError, InputError

_FOLDER = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_FILE = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_LONGEST_PATH = 4096


class Root:
    def __init__(self, folder: str) -> None:
        if not os.path.isdir(folder):
            raise ConfigError(f"--root {folder} is no folder; name the shared storage")
        self.folder = Path(os.path.realpath(folder))

    def open(self, path: str) -> IO[bytes]:
        """Raises InputError, which does not tell whether a path outside exists."""
        if "\0" in path or not os.path.isabs(path) or len(path) > _LONGEST_PATH:
            raise InputError("it is no absolute path")
        try:
            real = Path(os.path.realpath(path))
            if self.folder not in real.parents:
                raise InputError("it is outside the worker's --root")
            return open(path, "rb", opener=lambda *_: self._descend(real))
        except OSError as error:
            raise InputError(f"the worker cannot open it: {error.strerror}") from None

    def _descend(self, real: Path) -> int:
        """Follows no symlink, so one that appeared since the path was resolved leads nowhere."""
        *folders, name = real.relative_to(self.folder).parts
        with ExitStack() as stack:
            at = None
            for folder in (str(self.folder), *folders):
                at = os.open(folder, _FOLDER, dir_fd=at)
                stack.callback(os.close, at)
            if stat.S_ISREG(os.lstat(name, dir_fd=at).st_mode):  # opening a device can do harm
                descriptor = os.open(name, _FILE, dir_fd=at)
                if stat.S_ISREG(os.fstat(descriptor).st_mode):
                    return descriptor
                os.close(descriptor)
        raise InputError("it is not a regular file")
