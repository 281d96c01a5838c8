"""Finding the document that a job names, only if it lies below the worker's root."""

import os
from pathlib import Path

from sandboxx.files.no_follow import LONGEST_PATH
from sandboxx.files.source import Listed
from sandboxx.model.errors import ConfigError


class Root:
    def __init__(self, folder: str) -> None:
        if not os.path.isdir(folder):
            raise ConfigError(f"--root {folder} is no folder; name the shared storage")
        self.folder = Path(os.path.realpath(folder))

    def locate(self, named: str, below: str) -> Listed:
        """Symlinks in `named` are resolved now. None is followed in `below`, or later.

        A problem does not tell whether a path outside exists.
        """
        if "\0" in named + below or not os.path.isabs(named) or len(named) > LONGEST_PATH:
            return Listed("", problem="it is no absolute path")
        path = Path(os.path.realpath(named), below)
        if self.folder not in path.parents or ".." in path.parts:
            return Listed("", problem="it is outside the worker's --root")
        return Listed(str(path), top=str(self.folder))
