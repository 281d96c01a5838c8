"""A document's bytes on the host: counted, hashed and sent, never looked at."""

import hashlib
import io
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from sandboxx.files import no_follow
from sandboxx.files.spool import spool_error
from sandboxx.model.errors import InputError, TooLarge
from sandboxx.model.units import show_size

_PIECE = 1 << 18
_SPOOL_IN_MEMORY = 8 << 20
_CHANGED = "it changed while it was read; try again when it is complete"

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


@dataclass(frozen=True)
class Listed(os.PathLike[str]):
    """A path from a listing, which is opened only if it is a regular file.

    `problem` makes it an input error, so that what could not be listed still gets a result.
    """

    path: str
    top: str | None = None  # the start of `path`; no symlink is followed after it
    problem: str | None = None

    def __fspath__(self) -> str:
        return self.path

    def open(self, *_: object) -> int:
        if self.problem:
            raise InputError(self.problem)
        if self.top is None:
            return os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)
        return no_follow.open_file(self.top, self.path)


class InputFile:
    """Bytes that can be sent again and again, and are the same each time."""

    def __init__(self, file: IO[bytes], max_input: int) -> None:
        self._file = file
        self._lock = threading.Lock()
        digest = hashlib.sha256()
        self.size = 0
        for piece in _pieces(file.read, max_input):
            digest.update(piece)
            self.size += len(piece)
        self.sha256 = digest.hexdigest()

    def __iter__(self) -> Iterator[bytes]:
        """The last piece is held back until all are known to be the bytes that were hashed."""
        digest = hashlib.sha256()
        held = b""
        try:
            for piece in _pieces(self._from_the_start(), self.size):
                yield held
                digest.update(held := piece)
        except TooLarge:
            raise InputError(_CHANGED) from None
        if digest.hexdigest() != self.sha256:
            raise InputError(_CHANGED)
        yield held

    def _from_the_start(self) -> Callable[[int], bytes]:
        """A way to read it that keeps its own place, since several jobs may do so at once."""
        offset = 0

        def read(size: int) -> bytes:
            nonlocal offset
            with self._lock:
                self._file.seek(offset)
                piece = self._file.read(size)
            offset += len(piece)
            return piece

        return read


def too_large(max_input: int) -> TooLarge:
    return TooLarge(f"it is over the input limit of {show_size(max_input)}; raise --max-input")


def _pieces(read: Callable[[int], bytes], max_input: int) -> Iterator[bytes]:
    left = max_input + 1
    try:
        while piece := read(min(_PIECE, left)):
            if not (left := left - len(piece)):
                raise too_large(max_input)
            yield piece
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror or error}") from None


def _open(path: str | os.PathLike[str]) -> IO[bytes]:
    try:
        return open(path, "rb", opener=path.open if isinstance(path, Listed) else None)
    except IsADirectoryError:
        raise InputError("it is a folder; name a file, or use `sandboxx batch`") from None
    except OSError as error:
        raise InputError(f"{error.strerror}; check the path") from None
    except ValueError as error:
        raise InputError(f"{error}; check the path") from None


def _known_size(file: IO[bytes]) -> int | None:
    with suppress(OSError, AttributeError):
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            return status.st_size - file.tell()
    return None


def _spool(file: IO[bytes], max_input: int, stack: ExitStack) -> IO[bytes]:
    import tempfile

    spool = stack.enter_context(tempfile.SpooledTemporaryFile(_SPOOL_IN_MEMORY))  # noqa: SIM115
    try:
        for piece in _pieces(file.read, max_input):
            spool.write(piece)
        spool.seek(0)
    except OSError as error:
        raise spool_error(error) from None
    return spool


def name_of(source: Source) -> str | None:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return os.fsdecode(name) if isinstance(name, str | bytes | os.PathLike) else None


@contextmanager
def open_input(source: Source, max_input: int) -> Iterator[InputFile]:
    if isinstance(source, bytes | bytearray | memoryview):
        if memoryview(source).nbytes > max_input:
            raise too_large(max_input)
        yield InputFile(io.BytesIO(source), max_input)
        return
    with ExitStack() as stack:
        file = (
            stack.enter_context(_open(source)) if isinstance(source, str | os.PathLike) else source
        )
        if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
            raise TypeError("expected a path, bytes or a file opened in binary mode")
        size = _known_size(file)
        if size is None and isinstance(source, Listed):
            raise InputError("it is not a regular file")
        if size is not None and size > max_input:
            raise too_large(max_input)
        if size is None or file is source:
            file = _spool(file, max_input, stack)
        yield InputFile(file, max_input)
