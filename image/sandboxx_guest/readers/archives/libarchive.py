"""RAR, and the 7z archives that py7zr cannot unpack. libarchive decrypts neither."""

import errno
import io
import locale
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import archi  # type: ignore[import-not-found]

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.archives.members import Member
from sandboxx_guest.shared.errors import Refusal


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except archi.Error as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from None
        # archi tells of encryption in no other way. These words of libarchive quote no file name.
        if re.search(rb"(?i)encrypt", error.errstr):
            raise Refusal("encrypted", "its kind of encryption cannot be opened") from None
        raise Refusal("corrupt", "it is cut off or damaged") from None


def _content(entry: Any) -> Iterator[bytes]:
    with _translated_errors():
        while piece := entry.read(members.PIECE):
            yield piece


def _members(document: Document) -> Iterator[Member]:
    with _translated_errors():
        for entry in archi.Archive(io.BytesIO(document.data)):
            document.budget.charge(max(entry.size, 0))  # in a solid archive, skipping inflates too
            if stat.S_ISLNK(entry.mode):
                yield members.no_file(entry.filename)
            elif not stat.S_ISDIR(entry.mode):
                yield Member(entry.filename, entry.size, _content(entry))


def read(document: Document, out: Output) -> None:
    locale.setlocale(locale.LC_CTYPE, "C.UTF-8")  # libarchive gives names in the locale's encoding
    members.send_archive(_members(document), document, out)
