"""Zip packages (Office Open XML and OpenDocument) behind their guards."""

import copy
import io
import itertools
import posixpath
import zipfile
from typing import NamedTuple
from urllib.parse import unquote

from sandboxx_guest import markup
from sandboxx_guest.errors import Refusal

MAX_ENTRIES = 20_000
MAX_UNPACKED = 256 << 20


class Relationship(NamedTuple):
    kind: str  # the type's last segment, the same in strict and transitional files: "slide"
    target: str  # a part's name, or an address if `external`
    external: bool


def _key(name: str) -> str:
    """Part names ignore case and percent-encoding, and some writers use backslashes."""
    return unquote(name).replace("\\", "/").lstrip("/").lower()


def _too_much() -> Refusal:
    return Refusal("unsafe", f"it unpacks to more than {MAX_UNPACKED >> 20} MiB")


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise Refusal("corrupt", "its zip directory is missing or broken") from None
        entries = sorted(self._zip.infolist(), key=lambda entry: entry.header_offset)
        if len(entries) > MAX_ENTRIES:
            raise Refusal("unsafe", f"it has more than {MAX_ENTRIES:,} zip entries")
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

    def read(self, name: str) -> bytes:
        """Unpack a part. It counts once against the limit, by its true size."""
        key = _key(name)
        if key not in self._entries:
            raise Refusal("corrupt", f"its part {name} is missing")
        entry = copy.copy(self._entries[key])
        if entry.flag_bits & 1:
            raise Refusal("encrypted", "it is a zip archive with a password")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal("unsupported", "it uses a zip compression that documents do not")
        limit = MAX_UNPACKED if key in self._charged else self._left
        if entry.file_size > limit:
            raise _too_much()
        entry.file_size = 2 * MAX_UNPACKED  # or zipfile would stop at the declared size
        unpacked = io.BytesIO()
        with self._zip.open(entry) as part:
            while piece := part.read(1 << 20):
                unpacked.write(piece)
                if unpacked.tell() > limit:
                    raise _too_much()
        if key not in self._charged:
            self._charged.add(key)
            self._left -= unpacked.tell()
        return unpacked.getvalue()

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
        return next((n for n in (*self.related("", "officeDocument"), *usual) if n in self), None)
