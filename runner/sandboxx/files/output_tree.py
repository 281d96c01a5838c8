"""A folder of text files that mirrors the inputs. No two inputs share a text file.

A file gets ".txt" added. A folder whose name could be taken for a text file's, or for the "_" that
stands for the root of the filesystem, gets "_" added. A name that is too long, or could be taken
for one that was, is cut and ends in its hash.
"""

import hashlib
import os
import re
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sandboxx.files.atomic import write_atomically
from sandboxx.model.errors import OutputError
from sandboxx.model.result import Result, text_pieces

_AMBIGUOUS = re.compile(r"(\A|\.txt)_*\Z")
_SHORTENED = re.compile(r"~[0-9a-f]{32}_?\Z")
_LONGEST_NAME = 255


def _located(path: str) -> Path:
    """Where a path leads, but under its own name if it is a link to a file."""
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    folder, name = os.path.split(path)
    return Path(os.path.realpath(folder), name)


def common_folder(paths: Sequence[str]) -> Path:
    folders = [_located(path) if os.path.isdir(path) else _located(path).parent for path in paths]
    return Path(os.path.commonpath(folders))


def _fitting(name: str, ending: str) -> str:
    encoded = os.fsencode(name)
    if len(encoded) + len(ending) <= _LONGEST_NAME and not _SHORTENED.search(name):
        return name + ending
    start = encoded[:200].decode(errors="ignore")
    return f"{start}~{hashlib.sha256(encoded).hexdigest()[:32]}{ending}"


class Mirror:
    def __init__(self, folder: str, base: Path) -> None:
        """`folder` mirrors `base`. What lies outside `base` goes below "_"."""
        self.folder = Path(os.path.realpath(folder))
        self._base = base
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"{folder} cannot be made: {error.strerror}; check --out") from None

    def target(self, path: str) -> Path:
        located = _located(path)
        inside = located.parent.is_relative_to(self._base)
        *folders, name = located.relative_to(self._base if inside else "/").parts
        folders = [_fitting(part, "_" if _AMBIGUOUS.search(part) else "") for part in folders]
        return Path(self.folder, "" if inside else "_", *folders, _fitting(name, ".txt"))

    def is_done(self, path: str) -> bool:
        """Whether the text file is there, and the document has not changed since it was written."""
        with suppress(OSError):
            text = self.target(path).lstat()
            return stat.S_ISREG(text.st_mode) and text.st_mtime_ns >= os.stat(path).st_ctime_ns
        return False

    def write(self, path: str, result: Result) -> None:
        target = self.target(path)
        if Path(os.path.realpath(target)) != target:
            raise OutputError(
                f"{target} is behind a symlink; remove the link, or use another --out"
            )
        if os.path.exists(target) and not os.path.isfile(target):
            raise OutputError(f"{target} is no regular file; remove it, or use another --out")
        try:
            for folder in reversed(target.parents):  # mkdir's own way recurses for each level
                folder.mkdir(exist_ok=True)
        except OSError as error:
            raise OutputError(f"{target.parent} cannot be made: {error.strerror}") from None
        write_atomically(target, text_pieces(result))
