"""7z archives. Files share a compressed block, so each is read where the one before it ended."""

import io
import zlib
from collections.abc import Iterator
from typing import Any

import py7zr
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.archives.members import Member
from sandboxx_guest.shared.errors import Locked, Refusal, is_damage

_LZMA, _LZMA2, _PPMD = b"\3\1\1", b"\x21", b"\3\4\1"
_ORDINARY_DICTIONARY = 256 << 20  # 7-Zip's largest preset


def _dictionary_size(coder: dict[str, Any]) -> int:
    properties = coder.get("properties") or b"\0"
    if coder["method"] == _LZMA2:
        return int((2 | properties[0] & 1) << (properties[0] // 2 + 11))
    return int.from_bytes(properties[1:5], "little") if coder["method"] in (_LZMA, _PPMD) else 0


class _Block:
    """One compressed stream, which 7z calls a folder."""

    def __init__(self, folder: Any, packed: memoryview) -> None:
        self._folder = folder
        self._packed = packed
        self._source: io.BytesIO | None = None
        self._at = 0

    def refuse_huge_dictionary(self) -> None:
        """7-Zip never makes one much larger than the data."""
        size = max(map(_dictionary_size, self._folder.coders), default=0)
        if size > max([_ORDINARY_DICTIONARY, *(2 * n for n in self._folder.unpacksizes)]):
            raise Refusal("unsafe", f"it asks for a dictionary of {size >> 20:,} MiB")

    def _read(self, size: int) -> Iterator[bytes]:
        source = self._source = self._source or io.BytesIO(self._packed)
        try:
            unpacker = self._folder.get_decompressor(len(self._packed))
        except PasswordRequired:  # it was added to an archive that had none
            raise Locked(None) from None
        while size > 0:
            before = source.tell()
            piece = unpacker.decompress(source, min(size, members.PIECE))
            if not piece and source.tell() == before:
                raise Refusal("corrupt", "it is cut off or damaged")
            self._at, size = self._at + len(piece), size - len(piece)
            yield bytes(piece)

    def content(self, start: int, file: Any) -> Iterator[bytes]:
        for _ in self._read(start - self._at):
            pass
        crc = 0
        for piece in self._read(file.uncompressed):
            crc = zlib.crc32(piece, crc)
            yield piece
        if file.crc32 not in (None, crc):
            raise Refusal("corrupt", "its checksum is wrong")

    def close(self) -> None:
        """Lets go of the dictionary. A later read starts anew."""
        self._folder.decompressor, self._source, self._at = None, None, 0


def _open(document: Document) -> py7zr.SevenZipFile:
    try:
        return py7zr.SevenZipFile(io.BytesIO(document.data))
    except PasswordRequired:  # the names are encrypted too
        if not document.password:
            raise Locked(None) from None
    try:
        return py7zr.SevenZipFile(io.BytesIO(document.data), password=document.password)
    except Exception as error:
        if not is_damage(error):
            raise
        raise Locked(document.password) from None


def _blocks(archive: py7zr.SevenZipFile, document: Document) -> dict[int, _Block]:
    streams: Any = getattr(archive.header, "main_streams", None)
    if streams is None:
        return {}
    folders, sizes = streams.unpackinfo.folders, streams.packinfo.packsizes
    if len(folders) != len(sizes):  # `corrupt`, so that the next reader is tried
        raise Refusal("corrupt", "it uses the BCJ2 filter, and is damaged or has a password")
    blocks, start = {}, archive.afterheader + streams.packinfo.packpos
    for folder, size in zip(folders, sizes, strict=True):
        folder.password = document.password or None
        blocks[id(folder)] = _Block(folder, memoryview(document.data)[start : start + size])
        blocks[id(folder)].refuse_huge_dictionary()
        start += size
    return blocks


def _check_password(files: list[Any], blocks: dict[int, _Block], document: Document) -> None:
    """7z keeps no check of the key. With a wrong one, the first file comes out broken."""
    if first := next((file for file in files if file.uncompressed), None):
        try:
            document.budget.expect(first.uncompressed)
            for _ in blocks[id(first.folder)].content(0, first):
                pass
        except UnsupportedCompressionMethodError:
            raise
        except Exception as error:
            if not is_damage(error):
                raise
            raise Locked(document.password) from None
        blocks[id(first.folder)].close()


def _members(files: list[Any], blocks: dict[int, _Block]) -> Iterator[Member]:
    block, start = None, 0
    for file in files:
        if file.folder is None:
            yield members.whole(file.filename, b"")
            continue
        if block is None or block is not blocks[id(file.folder)]:
            if block:
                block.close()
            block, start = blocks[id(file.folder)], 0
        if file.is_symlink:
            yield members.no_file(file.filename)
        else:
            yield Member(file.filename, file.uncompressed, block.content(start, file))
        start += file.uncompressed


def read(document: Document, out: Output) -> None:
    archive = _open(document)
    files = [file for file in archive.files if file.folder is not None or not file.is_directory]
    blocks = _blocks(archive, document)
    members.report_programs((file.filename for file in files), out)
    if archive.needs_password():
        _check_password(files, blocks, document)
        out.encrypted = True
    wanted = files[: out.job["max_children"]]
    members.charge_as_declared((int(file.uncompressed) for file in wanted), document, out)
    members.send_archive(_members(files, blocks), document, out)
