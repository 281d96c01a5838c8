"""Zip packages (Office Open XML and OpenDocument) behind their guards."""

import copy
import io
import itertools
import posixpath
import re
import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, NamedTuple
from urllib.parse import unquote

from sandboxx_guest.containers import markup
from sandboxx_guest.shared.budget import Budget
from sandboxx_guest.shared.errors import Refusal, is_damage

MAX_ENTRIES = 20_000
MAX_WHOLE = 512 << 20  # of one part that is held in memory; `stream` has no such limit
# Up to this size anything is unpacked. Past it, a part must have the size that it declares, and
# the parts must not pack better than MAX_RATIO to 1, which takes runs of the same few bytes:
# a sheet of identical rows stays under 350.
UNQUESTIONED = 256 << 20
MAX_RATIO = 500

_PIECE = 1 << 16
_LOCAL_HEADER = struct.Struct("<6xH18xH2x")  # flags, length of the name
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BROKEN = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OverflowError)
_MAIN_PARTS = ("word/document.xml", "xl/workbook.xml", "xl/workbook.bin", "ppt/presentation.xml")
_DOCUMENT_PARTS = (
    *("[content_types].xml", "_rels/.rels", "meta-inf/manifest.xml", "meta-inf/container.xml"),
    *_MAIN_PARTS,
)


class Relationship(NamedTuple):
    kind: str  # the type's last segment, the same in strict and transitional files: "slide"
    target: str  # a part's name, or an address if `external`
    external: bool


def _key(name: str) -> str:
    """Part names ignore case and percent-encoding, and some writers use backslashes."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def too_many_entries() -> Refusal:
    return Refusal("unsafe", f"it has more than {MAX_ENTRIES:,} zip entries")


def raise_if_out_of_memory(error: BaseException) -> None:
    """Python gives zlib's status only at the start of its message. -4 is Z_MEM_ERROR."""
    if isinstance(error, zlib.error) and str(error).startswith("Error -4 "):
        raise MemoryError from None


def _directory(data: bytes) -> bytes:
    """The zip's directory, unparsed. APPNOTE.TXT 4.3.14 and 4.3.16 give the end records."""
    end = data.rfind(b"PK\x05\x06")
    size = data[end + 12 : end + 16]
    if end >= 76 and data.startswith(b"PK\x06\x06", end - 76):
        end -= 76
        size = data[end + 40 : end + 48]
    return data[max(end - int.from_bytes(size, "little"), 0) : max(end, 0)]


def _lists_a_document(directory: bytes) -> bool:
    lowered = directory.lower()
    for name in _DOCUMENT_PARTS:
        entry = rb"pk\x01\x02.{24}%b.{16}%b" % (
            re.escape(struct.pack("<H", len(name))),
            re.escape(name.encode()),
        )
        if name.encode() in lowered and re.search(entry, lowered, re.DOTALL):
            return True
    return False


def _is_plain(entry: zipfile.ZipInfo) -> bool:
    return not entry.flag_bits & 1 and entry.compress_type in _METHODS


class Package:
    """The parts of a document.

    Any zip may be asked whether it is one. An archive that has none of a document's own parts is
    not refused: it just does not list what a document could not hold.
    """

    def __init__(self, data: bytes, budget: Budget | None = None) -> None:
        self._data = data
        self._budget = budget or Budget()
        self._entries: dict[str, zipfile.ZipInfo] = {}
        self._charged: dict[str, int] = {}
        self._unpacked = self._packed = 0
        # Listing a million entries takes seconds, and the end record's count may be false.
        directory = _directory(data)
        if directory.count(b"PK\x01\x02") > MAX_ENTRIES:
            if _lists_a_document(directory):
                raise too_many_entries()
            return
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise Refusal("corrupt", "it is cut off, or its zip directory is broken") from None
        entries = sorted(self._zip.infolist(), key=lambda entry: entry.header_offset)
        self._entries = {_key(entry.filename): entry for entry in entries}
        if self._entries.keys().isdisjoint(_DOCUMENT_PARTS):
            self._entries = {key: e for key, e in self._entries.items() if _is_plain(e)}
            return
        for entry, following in itertools.pairwise(entries):
            if entry.header_offset + entry.compress_size >= following.header_offset:
                raise Refusal("unsafe", "its zip entries overlap")

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._entries

    def names(self) -> list[str]:
        """Every part's name, in lower case."""
        return list(self._entries)

    def spelling(self, name: str) -> str:
        """The name of a part that is there, as the package spells it."""
        return self._entries[_key(name)].filename

    def size(self, name: str) -> int:
        """The size that a part declares; 0 if it is missing."""
        return self._entries[_key(name)].file_size if name in self else 0

    @contextmanager
    def _open(self, name: str) -> Iterator[IO[bytes]]:
        if name not in self:
            raise Refusal("corrupt", f"its part {name} is missing")
        entry = copy.copy(self._entries[_key(name)])
        if entry.flag_bits & 1:
            raise Refusal("encrypted", "it is a zip archive with a password")
        if entry.compress_type not in _METHODS:
            raise Refusal("unsupported", "it uses a zip compression that documents do not")
        entry.file_size = 1 << 62  # or zipfile would stop at the declared size
        try:
            # The directory's spelling of the name counts; zipfile wants the header's to agree.
            flags, length = _LOCAL_HEADER.unpack_from(self._data, entry.header_offset)
            start = entry.header_offset + _LOCAL_HEADER.size
            encoding = "utf-8" if flags & 0x800 else "cp437"
            entry.orig_filename = self._data[start : start + length].decode(encoding)
            with self._zip.open(entry) as part:
                yield part
        except _BROKEN as error:
            raise_if_out_of_memory(error)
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
        """Unpack a part. It counts once against the budget, by its true size."""
        if self.size(name) > MAX_WHOLE:
            raise Refusal("unsafe", f"its part {name} unpacks to more than {MAX_WHOLE >> 20} MiB")
        unpacked = io.BytesIO()
        unpacked.writelines(self.stream(name))
        return unpacked.getvalue()

    def stream(self, name: str) -> Iterator[bytes]:
        """A part that may be too large to hold, in pieces. It counts as in `read`."""
        with self._open(name) as part:
            key, size, done = _key(name), self.size(name), 0
            self._charge(key, size)
            while piece := part.read(_PIECE):
                if (done := done + len(piece)) > size:
                    size = self._measure(name)
                    self._charge(key, size)
                yield piece

    def _measure(self, name: str) -> int:
        """The true size of a part that declares less. Measuring is quicker than keeping."""
        size = 0
        with self._open(name) as part:
            while piece := part.read(_PIECE):
                if (size := size + len(piece)) > UNQUESTIONED:
                    raise Refusal("unsafe", f"its part {name} unpacks to far more than it declares")
        return size

    def _charge(self, key: str, size: int) -> None:
        if key not in self._charged:
            self._packed += self._entries[key].compress_size
        more = max(size - self._charged.setdefault(key, 0), 0)
        self._charged[key] += more
        self._unpacked += more
        self._budget.charge(more)
        self._refuse_bomb(self._unpacked, self._packed)

    def _refuse_bomb(self, unpacked: int, packed: int) -> None:
        if unpacked > max(UNQUESTIONED, MAX_RATIO * min(packed, len(self._data))):
            raise Refusal("unsafe", f"it unpacks to more than {MAX_RATIO} times its size")

    def expect(self, names: Iterable[str]) -> None:
        """Refuse now, and not after unpacking some, parts that together are over a limit."""
        keys = {key for key in map(_key, names) if key not in self._charged}
        entries = [self._entries[key] for key in keys if key in self._entries]
        size = sum(entry.file_size for entry in entries)
        self._budget.expect(size)
        packed = sum(entry.compress_size for entry in entries)
        self._refuse_bomb(self._unpacked + size, self._packed + packed)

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
        try:
            declared = self.related("", "officeDocument")
        except Exception as error:
            if not is_damage(error):
                raise
            declared = []
        return next((name for name in (*declared, *_MAIN_PARTS) if name in self), None)
