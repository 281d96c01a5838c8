"""Tar archives, read as a stream, so that a compressed one is never held whole."""

import io
import tarfile
from collections.abc import Iterator
from typing import IO, Any, Self

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.archives.members import Member
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.shared.errors import Refusal

_PIECE = 1 << 16
_MAX_HEADER = 1 << 20
_EXTENDED_HEADERS = (b"x", b"X", b"g", b"L", b"K")


class _Header(tarfile.TarInfo):
    """tarfile takes a broken header for the end, and reads a long name of any length."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except (tarfile.InvalidHeaderError, tarfile.TruncatedHeaderError):  # type: ignore[attr-defined]
            raise Refusal("corrupt", "a header in it is cut off or broken") from None

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. Not all of its versions call `frombuf`."""
        if self.type in _EXTENDED_HEADERS and self.size > _MAX_HEADER:
            raise Refusal("unsafe", f"a header in it is longer than {_MAX_HEADER >> 20} MiB")
        return super()._proc_member(archive)  # type: ignore[misc]


def _name(entry: tarfile.TarInfo) -> str:
    try:
        return entry.name.encode().decode()
    except UnicodeEncodeError:  # it is in the code page of the system that made the archive
        return decoded(entry.name.encode("utf-8", "surrogateescape"))


def _content(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Iterator[bytes]:
    file = archive.extractfile(entry)
    try:
        while file and (piece := file.read(_PIECE)):
            yield piece
    except tarfile.ReadError:
        raise EOFError from None


def members_of(stream: IO[bytes]) -> Iterator[Member]:
    mode = "r:" if stream.seekable() else "r|"
    folders = 0
    with tarfile.open(  # type: ignore[call-overload]
        fileobj=stream, mode=mode, bufsize=_PIECE, tarinfo=_Header, encoding="utf-8"
    ) as archive:
        while entry := archive.next():
            archive.members.clear()
            if entry.size < 0:
                raise Refusal("corrupt", "a header in it is broken")
            if entry.isdir():
                if (folders := folders + 1) > members.MAX_FOLDERS:
                    raise members.too_many_folders()
            elif entry.issym() or entry.islnk() or entry.isdev():
                yield members.no_file(_name(entry))
            else:
                yield Member(_name(entry), entry.size, _content(archive, entry))


def read(document: Document, out: Output) -> None:
    members.send_archive(members_of(io.BytesIO(document.data)), document, out)
