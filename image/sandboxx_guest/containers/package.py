"""Zip packages (Office Open XML and OpenDocument) behind their guards."""

import copy
import io
import itertools
import posixpath
import shutil
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from urllib.parse import unquote

from sandboxx_guest.containers import markup
from sandboxx_guest.shared.errors import Refusal, is_damage, is_out_of_memory

MAX_ENTRIES = 20_000
MAX_UNPACKED = 256 << 20

_PIECE = 1 << 16
_LOCAL_HEADER = struct.Struct("<6xH18xH2x")  # flags, length of the name


class Relationship(NamedTuple):
    kind: str  # the type's last segment, the same in strict and transitional files: "slide"
    target: str  # a part's name, or an address if `external`
    external: bool


def _key(name: str) -> str:
    """Part names ignore case and percent-encoding, and some writers use backslashes."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def _too_much() -> Refusal:
    return Refusal("unsafe", f"it unpacks to more than {MAX_UNPACKED >> 20} MiB")


def _too_many() -> Refusal:
    return Refusal("unsafe", f"it has more than {MAX_ENTRIES:,} zip entries")


class Package:
    def __init__(self, data: bytes) -> None:
        # Listing a million entries takes seconds. The count of marks errs high, by those of inner
        # zips, and the end record's may be false or stand for "see zip64".
        marks, end = data.count(b"PK\x01\x02"), data.rfind(b"PK\x05\x06")
        declared = int.from_bytes(data[end + 10 : end + 12], "little")
        if marks > 4 * MAX_ENTRIES or MAX_ENTRIES < declared <= marks:
            raise _too_many()
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise Refusal("corrupt", "it is cut off, or its zip directory is broken") from None
        self._data = data
        entries = sorted(self._zip.infolist(), key=lambda entry: entry.header_offset)
        if len(entries) > MAX_ENTRIES:
            raise _too_many()
        for entry, following in itertools.pairwise(entries):
            if entry.header_offset + entry.compress_size >= following.header_offset:
                raise Refusal("unsafe", "its zip entries overlap")
        self._entries = {_key(entry.filename): entry for entry in entries}
        self._charged: set[str] = set()
        self._left = MAX_UNPACKED

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def names(self) -> list[str]:
        """Every part's name, in lower case."""
        return list(self._entries)

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self:
            raise Refusal("corrupt", f"its part {name} is missing")
        entry = copy.copy(self._entries[_key(name)])
        if entry.flag_bits & 1:
            raise Refusal("encrypted", "it is a zip archive with a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("unsupported", "it uses a zip compression that documents do not")
        entry.file_size = 2 * MAX_UNPACKED  # or zipfile would stop at the declared size
        try:
            # The directory's spelling of the name counts; zipfile wants the header's to agree.
            flags, length = _LOCAL_HEADER.unpack_from(self._data, entry.header_offset)
            start = entry.header_offset + _LOCAL_HEADER.size
            encoding = "utf-8" if flags & 0x800 else "cp437"
            entry.orig_filename = self._data[start : start + length].decode(encoding)
            with self._zip.open(entry) as part:
                yield part
        except (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            raise Refusal("corrupt", f"its part {name} cannot be unpacked") from None

    def head(self, name: str, size: int) -> bytes:
        """The first bytes of a part; none if it is broken."""
        try:
            with self._open(name) as part:
                return part.read(size)
        except Refusal as refusal:
            if refusal.reason != "corrupt":
                raise
            return b""

    def read(self, name: str) -> bytes:
        """Unpack a part. It counts once against the limit, by its true size."""
        key = _key(name)
        limit = MAX_UNPACKED if key in self._charged else self._left
        unpacked = io.BytesIO()
        with self._open(name) as part:
            if (declared := self._entries[key].file_size) > limit:
                raise _too_much()
            while unpacked.tell() <= declared and (piece := part.read(_PIECE)):
                unpacked.write(piece)
            if unpacked.tell() > declared:  # measuring the rest is quicker than keeping it
                while part.tell() <= limit and part.read(_PIECE):
                    pass
                if part.tell() > limit:
                    raise _too_much()
                part.seek(unpacked.tell())
                shutil.copyfileobj(part, unpacked)
        if key not in self._charged:
            self._charged.add(key)
            self._left -= unpacked.tell()
        return unpacked.getvalue()

    def expect(self, names: Iterable[str]) -> None:
        """Refuse now, and not after unpacking some, parts that together are over the limit."""
        keys = (set(map(_key, names)) & self._entries.keys()) - self._charged
        if sum(self._entries[key].file_size for key in keys) > self._left:
            raise _too_much()

    def xml(self, name: str) -> markup.Element:
        return markup.parse(self.read(name))

    def relationships(self, name: str = "") -> dict[str, Relationship]:
        """A part's relationships by id; the package's own for no name."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", base + ".rels")
        if listing not in self:
            return {}
        found = {}
        for item in self.xml(listing):
            target = item.get("Target", "")
            external = item.get("TargetMode") == "External"
            if not external:
                target = posixpath.join("/", folder, target.replace("\\", "/"))
                target = posixpath.normpath(target).lstrip("/")
            kind = item.get("Type", "").rpartition("/")[2]
            found[item.get("Id", "")] = Relationship(kind, target, external)
        return found

    def related(self, name: str, kind: str) -> list[str]:
        """The names of the parts that a part refers to by one kind of relationship."""
        links = self.relationships(name).values()
        return [link.target for link in links if link.kind == kind and not link.external]

    def main_part(self) -> str | None:
        """The document, workbook or presentation of an Office Open XML package."""
        usual = ("word/document.xml", "xl/workbook.xml", "xl/workbook.bin", "ppt/presentation.xml")
        try:
            declared = self.related("", "officeDocument")
        except Exception as error:
            if not is_damage(error):
                raise
            declared = []
        return next((name for name in (*declared, *usual) if name in self), None)
