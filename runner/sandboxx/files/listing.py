"""Finding inputs: in folders, and in lists of names."""

import os
import select
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from sandboxx.files import no_follow
from sandboxx.files.source import Listed
from sandboxx.model.errors import InputError

_LONGEST_NAME = 1 << 16
_PATIENCE_SECONDS = 0.05


@dataclass
class Walker:
    """Lists regular files in order of name. It follows no symlink but a path that it is given."""

    skip: str | None = None  # a folder to leave out
    passed_over: int = 0  # symlinks, devices, pipes and sockets that folders held

    def walk(self, path: str) -> Iterator[Listed]:
        """What cannot be listed, or is no regular file, comes with its `problem`."""
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError) as error:
            yield Listed(path, problem=f"{getattr(error, 'strerror', error)}; check the path")
            return
        if stat.S_ISDIR(mode):
            yield from self._folder(path)
        else:
            yield Listed(path, problem=None if stat.S_ISREG(mode) else "it is not a regular file")

    def _folder(self, top: str) -> Iterator[Listed]:
        folders = [top]
        while folders:
            folder = folders.pop()
            files: list[str] = []
            below: list[str] = []
            try:
                if self.skip and folder != top and os.path.samefile(folder, self.skip):
                    continue
                for entry in no_follow.entries(top, folder):
                    if entry.is_dir(follow_symlinks=False):
                        below.append(os.path.join(folder, entry.name))
                    elif entry.is_file(follow_symlinks=False):
                        files.append(entry.name)
                    else:
                        self.passed_over += 1
            except OSError as error:
                yield Listed(folder, problem=f"the folder cannot be listed: {error.strerror}")
            files.sort()
            yield from (Listed(os.path.join(folder, name), top) for name in files)
            folders += sorted(below, reverse=True)


def names_in(file: str, *, null: bool) -> Iterator[str | None]:
    """The names in a list, which is stdin for "-". None says that the next has not come yet."""
    separator = b"\0" if null else b"\n"
    try:
        with open(0 if file == "-" else file, "rb", buffering=0, closefd=file != "-") as stream:
            rest, first = b"", True
            while True:
                if not select.select([stream], [], [], _PATIENCE_SECONDS)[0]:
                    yield None
                    continue
                piece = stream.read(_LONGEST_NAME)
                *names, rest = (rest + (piece or separator)).split(separator)
                if len(rest) > _LONGEST_NAME or (not null and b"\0" in piece):
                    raise InputError(
                        f"{file} is no list of names: give one a line in UTF-8, or use -0 for NULs"
                    )
                for name in map(os.fsdecode, names):
                    if not null:  # as Windows saves a list
                        name = name.removesuffix("\r").removeprefix("\ufeff" * first)
                    first = False
                    if name:
                        yield name
                if not piece:
                    return
    except OSError as error:
        raise InputError(f"the list {file} cannot be read: {error.strerror}") from None


class OwnFiles:
    """What a command writes itself: these files, its stdout and its stderr."""

    def __init__(self, *paths: str | os.PathLike[str] | None) -> None:
        self._paths = {os.path.realpath(path) for path in paths if path}
        self._streams = []
        for descriptor in (1, 2):
            with suppress(OSError):
                self._streams.append(os.fstat(descriptor))

    def __contains__(self, found: Listed) -> bool:
        if found.problem:
            return False
        if self._paths and os.path.realpath(found) in self._paths:
            return True
        with suppress(OSError):
            status = os.stat(found)
            return any(os.path.samestat(status, stream) for stream in self._streams)
        return False
