"""Open an OpenDocument package with its password."""

import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.odf_keys import Lock, unsupported
from sandboxx_guest.containers.package import Package, raise_if_out_of_memory
from sandboxx_guest.shared.errors import Locked, Refusal

_MANIFEST = "{urn:oasis:names:tc:opendocument:xmlns:manifest:1.0}"
_WHOLE = "encrypted-package"  # since LibreOffice 24.8, one part that is the whole package
_MAX_TOTAL_COST = 60_000_000  # 600 parts of LibreOffice's, in about half of the default --timeout
_PROOF = 1 << 12


def decrypt(document: Document, manifest: bytes) -> Document | None:
    """The document with a package that can be read, or None if its content is not encrypted."""
    try:
        entries = markup.parse(markup.without_idle_doctype(manifest))
    except etree.XMLSyntaxError:
        raise unsupported() from None
    package = _LockedPackage(document, entries)
    if not (first := next(filter(package.is_locked, (_WHOLE, "content.xml")), None)):
        return None
    package.unlock(first, document.password)
    if first == _WHOLE:
        return document.holding(package.read(_WHOLE))
    plain = document.holding(document.data)
    plain.package = package
    return plain


class _LockedPackage(Package):
    """Each part has a key of its own, which is slow to make, so only those read get one."""

    def __init__(self, document: Document, manifest: markup.Element) -> None:
        super().__init__(document.data, document.budget)
        self._locks: dict[str, markup.Element] = {}
        self._keys: dict[str, bytes] = {}
        self._start_key = b""
        self._cost = 0
        for entry in manifest.iterchildren("{*}file-entry"):
            name, lock = entry.get(_MANIFEST + "full-path", ""), entry.find("{*}encryption-data")
            if lock is not None and name in self:
                self._locks[self.spelling(name)] = lock
                size = entry.get(_MANIFEST + "size", "")[:18]
                self._zip.getinfo(self.spelling(name)).file_size = (
                    int(size) if size.isdecimal() else 0
                )

    def is_locked(self, name: str) -> bool:
        return name in self and self.spelling(name) in self._locks

    def unlock(self, name: str, password: str | None) -> None:
        name = self.spelling(name)
        lock = Lock(self._locks[name])
        for self._start_key in lock.start_keys(password) if password else ():
            self._keys.clear()
            deflated = self._deflated(name)
            # Some versions made the checksum with a faulty SHA-1, and the newest make none.
            if lock.has_checksum_of(deflated) or _inflates(deflated):
                return
        raise Locked(password)

    def _deflated(self, name: str) -> bytes:
        lock = Lock(self._locks[name])
        if name not in self._keys:
            self._cost += lock.cost
            if self._cost > _MAX_TOTAL_COST:
                raise Refusal("corrupt", "it has too many parts with a key of their own")
            self._keys[name] = lock.key(self._start_key)
        with super()._open(name) as part:
            return lock.decrypt(self._keys[name], part.read(len(self._data)))

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        with super()._open(name) as part:  # which also judges the errors of inflating
            if not self.is_locked(name):
                yield part
                return
            deflated, entry = self._deflated(self.spelling(name)), zipfile.ZipInfo()
            entry.compress_type = zipfile.ZIP_DEFLATED
            entry.compress_size, entry.file_size = len(deflated), 1 << 62
            yield zipfile.ZipExtFile(io.BytesIO(deflated), "r", entry)  # type: ignore[misc]


def _inflates(deflated: bytes) -> bool:
    """Whether it starts as XML or as a zip does, which noise does not."""
    try:
        start = zlib.decompressobj(-15).decompress(deflated[:_PROOF], _PROOF)
    except zlib.error as error:
        raise_if_out_of_memory(error)
        return False
    return start.startswith(b"PK\x03\x04") or b"<?xml" in start or b"xmlns" in start
