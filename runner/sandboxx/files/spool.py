"""Bytes from a sandbox that wait on the host, unparsed: in memory, or else in a nameless file."""

import os
import threading
from collections.abc import Iterable, Iterator
from typing import IO

from sandboxx.model.content import Extent
from sandboxx.model.errors import InputError

_IN_MEMORY = 1 << 20
_PIECE = 1 << 18


def spool_error(error: OSError) -> InputError:
    return InputError(f"it cannot be spooled: {error.strerror}; check TMPDIR")


class Spool:
    """Safe across threads."""

    def __init__(self) -> None:
        self.size = 0
        self._lock = threading.Lock()
        self._memory = bytearray()
        self._file: IO[bytes] | None = None

    def keep(self, data: bytes) -> Extent:
        with self._lock:
            offset = self.size
            if self._file is None and offset + len(data) <= _IN_MEMORY:
                self._memory += data
            else:
                try:
                    if self._file is None:
                        self._move_to_disk()
                    self._write(data, offset)
                except OSError as error:
                    raise spool_error(error) from None
            self.size += len(data)
            return offset, len(data)

    def read(self, extent: Extent) -> bytes:
        offset, size = extent
        with self._lock:
            if self._file is None:
                return bytes(self._memory[offset : offset + size])
            return os.pread(self._file.fileno(), size, offset)

    def texts(self, extents: Iterable[Extent]) -> Iterator[str]:
        return (self.read(extent).decode() for extent in extents)

    def pieces(self, offset: int, size: int) -> Iterator[bytes]:
        end = offset + size
        return (self.read((at, min(_PIECE, end - at))) for at in range(offset, end, _PIECE))

    def cut_back(self, size: int) -> None:
        with self._lock:
            self.size = size
            del self._memory[size:]

    def close(self) -> None:
        with self._lock:
            if self._file:
                self._file.close()
            self._file, self._memory = None, bytearray()

    def _move_to_disk(self) -> None:
        import tempfile

        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._write(self._memory, 0)
        self._memory = bytearray()

    def _write(self, data: bytes | bytearray, offset: int) -> None:
        assert self._file
        written = 0
        while written < len(data):
            written += os.pwrite(self._file.fileno(), memoryview(data)[written:], offset + written)


class Spooled:
    """One file in a spool, which can be sent to a sandbox again and again."""

    def __init__(self, spool: Spool, offset: int, size: int) -> None:
        self.size = size
        self._spool, self._offset = spool, offset

    def __iter__(self) -> Iterator[bytes]:
        return self._spool.pieces(self._offset, self.size)
