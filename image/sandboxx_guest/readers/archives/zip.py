"""Zip archives."""

import stat
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.packages import zip_directory
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members, zip_entries
from sandboxx_guest.readers.archives.members import Member
from sandboxx_guest.readers.archives.zip_content import content
from sandboxx_guest.readers.archives.zip_entries import Entry
from sandboxx_guest.readers.plain.decoding import encoding_of
from sandboxx_guest.shared.errors import Locked, Refusal, is_damage

_NAME_IS_UTF_8 = 0x800
_UNICODE_PATH = 0x7075
_PASSWORD_TRIALS = 50


def _files(entries: Iterable[Entry], out: Output) -> list[Entry]:
    """One more than is wanted, which shows that there are more."""
    files: list[Entry] = []
    for count, entry in enumerate(entries, 1):
        if not entry.is_folder:
            files.append(entry)
        if len(files) > out.job["max_children"]:
            break
        if count - len(files) > members.MAX_FOLDERS:
            raise members.too_many_folders()
    return files


def _listing(data: bytes, out: Output) -> list[Entry]:
    if (directory := zip_directory(data)) is not None:
        try:
            return _files(zip_entries.listed(data, directory), out)
        except Refusal as refusal:
            if not is_damage(refusal):
                raise
    if not (files := _files(zip_entries.salvaged(data), out)):
        raise Refusal("corrupt", "it is cut off, or its zip directory is broken")
    out.warn("damaged", "it is cut off, or its zip directory is broken, so files may be missing")
    return files


def _refuse_overlaps(files: list[Entry]) -> None:
    for entry, following in pairwise(sorted(files, key=lambda entry: entry.offset)):
        if entry.offset + entry.packed_size >= following.offset:
            raise Refusal("unsafe", "its zip entries overlap")


def _stated_name(entry: Entry) -> str | None:
    """None where the name is in the code page of the system that made the archive."""
    field = zip_entries.extra_field(entry.extra, _UNICODE_PATH)
    if field[5:] and field[1:5] == zlib.crc32(entry.name).to_bytes(4, "little"):
        return field[5:].decode("utf-8", "replace")
    is_stated = entry.flags & _NAME_IS_UTF_8 or entry.name.isascii()
    return entry.name.decode("utf-8", "replace") if is_stated else None


def _opens(entry: Entry, document: Document) -> bool:
    """The old cipher takes one wrong password in 256, which only the content gives away."""
    try:
        list(islice(content(document.data, entry, document.password), 4))
    except EOFError:
        pass
    except Exception as error:
        if isinstance(error, Locked) or is_damage(error):
            return False
        if not isinstance(error, Refusal) or error.reason == "encrypted":
            raise
    return True


def _members(files: list[Entry], document: Document, *, is_open: bool) -> Iterator[Member]:
    names = [_stated_name(entry) for entry in files]
    unstated = b"\n".join(
        file.name for file, name in zip(files, names, strict=True) if name is None
    )
    encoding = encoding_of(unstated) if unstated else "ascii"
    for entry, stated in zip(files, names, strict=True):
        name = stated or entry.name.decode(encoding, "replace")
        if stat.S_ISLNK(entry.mode):
            yield members.no_file(name)
        elif entry.is_encrypted and not is_open:
            yield Member(name, entry.size or 0, Locked(document.password))
        else:
            yield Member(name, entry.size or 0, content(document.data, entry, document.password))


def read(document: Document, out: Output) -> None:
    files = _listing(document.data, out)
    _refuse_overlaps(files)
    filled = [entry for entry in files if entry.size != 0]
    locked = sorted((entry for entry in filled if entry.is_encrypted), key=lambda e: e.packed_size)
    out.encrypted = any(_opens(entry, document) for entry in locked[:_PASSWORD_TRIALS])
    found = _members(files, document, is_open=out.encrypted or not locked)
    if locked and len(locked) == len(filled) and not out.encrypted:
        members.report_programs((member.name for member in found), out)
        raise Locked(document.password)
    wanted = files[: out.job["max_children"]]
    members.charge_as_declared((entry.size or 0 for entry in wanted), document, out)
    members.send_archive(found, document, out)
