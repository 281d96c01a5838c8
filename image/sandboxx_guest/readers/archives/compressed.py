"""gzip, bzip2 and xz: one file, or the files of the tar that it is."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator
from contextlib import suppress

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.signatures import is_tar
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members, tar
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.shared.errors import Refusal

_OPENERS: dict[str, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    "gz": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
}
_HAS_EXTRA, _HAS_NAME = 4, 8


class _Unpacking(io.RawIOBase):
    """All that is inflated counts against the budget, what a tar skips too."""

    def __init__(self, document: Document) -> None:
        self._file = _OPENERS[document.format](io.BytesIO(document.data))
        self._budget = document.budget

    def read(self, size: int = members.PIECE) -> bytes:
        try:
            piece = self._file.read1(size)
        except gzip.BadGzipFile as error:
            if not str(error).startswith("Not a gzipped file"):
                raise
            return b""  # something follows the data, which gzip itself ignores
        self._budget.charge(len(piece))
        return piece


def _stored_name(data: bytes) -> str | None:
    """RFC 1952, 2.3."""
    if not data.startswith(b"\x1f\x8b") or len(data) < 12 or not data[3] & _HAS_NAME:
        return None
    start = 12 + int.from_bytes(data[10:12], "little") if data[3] & _HAS_EXTRA else 10
    name = data[start : start + 4096].partition(b"\0")[0]
    return decoded(name, "ascii") or None


def _holds_a_tar(document: Document) -> bool:
    with suppress(EOFError, gzip.BadGzipFile):
        return is_tar(_OPENERS[document.format](io.BytesIO(document.data)).read(512))
    return False


def _members(document: Document) -> Iterator[members.Member]:
    stream = _Unpacking(document)
    if _holds_a_tar(document):
        yield from tar.members_of(stream)  # type: ignore[arg-type]
        while stream.read():  # the checksum is at the end
            pass
        return
    try:
        first = stream.read()
    except EOFError:
        raise Refusal("corrupt", "it is cut off") from None
    content = (piece for pieces in ([first], iter(stream.read, b"")) for piece in pieces)
    yield members.Member(_stored_name(document.data), 0, content)


def read(document: Document, out: Output) -> None:
    members.send_archive(_members(document), document, out)
