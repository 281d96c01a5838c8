"""RAR, and the 7z archives that py7zr cannot unpack. libarchive decrypts neither.

The package archi brings the library. Its own binding does not tell of encryption, and crashes on a
name that the locale cannot spell.
"""

import ctypes
import errno
import locale
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from ctypes import c_char_p, c_int, c_int64, c_size_t, c_ssize_t, c_void_p
from typing import Any

import archi  # type: ignore[import-not-found]

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.archives.members import Member
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.shared.errors import Refusal

_END, _WARNING = 1, -20
_FORMATS = {"rar": ("rar", "rar5"), "7z": ("7zip",)}
# The flags of the first header, in RAR 4 and in RAR 5.
_RAR_FLAGS = re.compile(
    rb"(?s)Rar!\x1a\x07(?:\x00..s|\x01\x00.{5}\x01(?:[\x00\x04]|[\x01\x05].))(.)"
)
_IS_VOLUME = 1
_LIBRARY = ctypes.CDLL(archi.__file__)


def _call(name: str, result: Any, handle: int | None, *arguments: object) -> Any:
    function = getattr(_LIBRARY, f"archive_{name}")
    function.restype = result
    return function(c_void_p(handle), *arguments)


def _locked() -> Refusal:
    return Refusal("encrypted", "its kind of encryption cannot be opened")


class _Archive:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._handle = _call("read_new", c_void_p, None)
        for name in _FORMATS[document.format]:
            _call(f"read_support_format_{name}", c_int, self._handle)
        size = c_size_t(len(document.data))
        if _call("read_open_memory", c_int, self._handle, document.data, size) < _WARNING:
            raise self._error()

    def _error(self) -> Exception:
        if _call("errno", c_int, self._handle) == errno.ENOMEM:
            return MemoryError()
        if _call("read_has_encrypted_entries", c_int, self._handle) > 0:
            return _locked()
        if (flags := _RAR_FLAGS.match(self._document.data)) and flags[1][0] & _IS_VOLUME:
            return Refusal("corrupt", "the archive is split, and its other volumes are missing")
        said = (_call("error_string", c_char_p, self._handle) or b"").decode("ascii", "replace")
        return Refusal("corrupt", f"it is cut off, damaged or of a rare kind ({said[:100]})")

    def _content(self) -> Iterator[bytes]:
        buffer, size = ctypes.create_string_buffer(members.PIECE), c_size_t(members.PIECE)
        while count := _call("read_data", c_ssize_t, self._handle, buffer, size):
            if count < 0:
                raise self._error()
            yield ctypes.string_at(buffer, count)

    def members(self) -> Iterator[Member]:
        entry = c_void_p()
        while (
            status := _call("read_next_header", c_int, self._handle, ctypes.byref(entry))
        ) != _END:
            if status < _WARNING:
                raise self._error()
            spellings = (
                _call(f"entry_{n}", c_char_p, entry.value) for n in ("pathname_utf8", "pathname")
            )
            name = _name(*spellings)
            size = max(_call("entry_size", c_int64, entry.value), 0)
            mode = _call("entry_mode", c_int, entry.value) & 0xFFFF
            self._document.budget.charge(size)  # in a solid archive, skipping inflates too
            if stat.S_ISLNK(mode):
                yield members.no_file(name)
            elif _call("entry_is_encrypted", c_int, entry.value):
                yield Member(name, size, _locked())
            elif not stat.S_ISDIR(mode):
                yield Member(name, size, self._content())


def _name(utf_8: bytes | None, as_stored: bytes | None) -> str | None:
    if utf_8:
        return decoded(utf_8, "utf-8")
    return decoded(as_stored, "ascii") if as_stored else None


def read(document: Document, out: Output) -> None:
    with suppress(locale.Error):  # names in UTF-16 are given in the locale's encoding
        locale.setlocale(locale.LC_CTYPE, "C.UTF-8")
    members.send_archive(_Archive(document).members(), document, out)
