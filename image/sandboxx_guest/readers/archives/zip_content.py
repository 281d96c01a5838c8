"""Decrypt and inflate one entry of a zip, a bounded piece at a time."""

import bz2
import hashlib
import hmac
import lzma
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from sandboxx_guest.readers.archives.members import PIECE
from sandboxx_guest.readers.archives.zip_entries import Entry, extra_field, packed_bytes
from sandboxx_guest.shared.errors import Locked, Refusal

Pieces = Iterator[bytes]

_AES = 99
_AES_FIELD = 0x9901
_AES_KEY_SIZES = {b"\1": 16, b"\2": 24, b"\3": 32}
_STRONG_ENCRYPTION = 0x40


def _pieces(data: bytes | memoryview, size: int = 1 << 16) -> Pieces:
    return (bytes(data[at : at + size]) for at in range(0, len(data), size))


def _spellings(password: str) -> Iterator[bytes]:
    """A zip does not say how its password was encoded: in UTF-8, or in a code page of Windows."""
    found = {password.encode("utf-8", "surrogateescape"): None}
    for encoding in ("cp850", "cp1252", "cp852", "cp866", "cp1251", "cp932", "gbk"):
        with suppress(UnicodeEncodeError):
            found[password.encode(encoding)] = None
    return iter(found)


def _zip_crypto(packed: memoryview, entry: Entry, password: bytes) -> Pieces | None:
    decrypt = vars(zipfile)["_ZipDecrypter"](password)
    check = entry.time >> 8 if entry.has_sizes_after else (entry.crc or 0) >> 24
    return (
        map(decrypt, _pieces(packed[12:])) if decrypt(packed[:12])[11:] == bytes([check]) else None
    )


def _aes(packed: memoryview, entry: Entry, password: bytes) -> Pieces | None:
    """WinZip's AE-1 and AE-2: a salt, two bytes to check the key by, the data, and its HMAC."""
    from Cryptodome.Cipher import AES
    from Cryptodome.Util import Counter

    if not (size := _AES_KEY_SIZES.get(extra_field(entry.extra, _AES_FIELD)[4:5])):
        raise Refusal("corrupt", "its encryption header is broken")
    start, end = size // 2 + 2, entry.packed_size - 10
    keys = hashlib.pbkdf2_hmac("sha1", password, bytes(packed[: start - 2]), 1000, 2 * size + 2)
    if keys[-2:] != packed[start - 2 : start]:
        return None
    signature = hmac.digest(keys[size:-2], packed[start:end], "sha1")[:10]
    if len(packed) == entry.packed_size and signature != packed[end:]:
        raise Refusal("corrupt", "its checksum is wrong")
    cipher = AES.new(keys[:size], AES.MODE_CTR, counter=Counter.new(128, little_endian=True))
    return map(cipher.decrypt, _pieces(packed[start:end]))


def _decrypted(packed: memoryview, entry: Entry, password: str | None) -> Pieces:
    if entry.flags & _STRONG_ENCRYPTION:
        raise Refusal("encrypted", "it has PKWARE's strong encryption, which cannot be opened")
    cipher = _aes if entry.method == _AES else _zip_crypto
    for spelling in _spellings(password) if password else ():
        if (pieces := cipher(packed, entry, spelling)) is not None:
            return pieces
    raise Locked(password)


def _inflate(pieces: Pieces) -> Pieces:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    for piece in pieces:
        while not inflater.eof and (plain := inflater.decompress(piece, PIECE)):
            yield plain
            piece = inflater.unconsumed_tail


def _inflate_64(pieces: Pieces) -> Pieces:
    """Windows uses it for large files. Its output has no bound, so its input comes in crumbs."""
    import inflate64

    inflater = inflate64.Inflater()
    return (inflater.inflate(crumb) for piece in pieces for crumb in _pieces(piece, 1024))


def _drain(
    unpacker: bz2.BZ2Decompressor | lzma.LZMADecompressor, pieces: Iterable[bytes]
) -> Pieces:
    for piece in pieces:
        while not unpacker.eof and (piece or not unpacker.needs_input):
            yield unpacker.decompress(piece, PIECE)
            piece = b""


def _lzma(pieces: Pieces) -> Pieces:
    """After a version and a length come the properties that the old .lzma format starts with."""
    first = next(pieces, b"")
    unpacker = lzma.LZMADecompressor(lzma.FORMAT_ALONE)
    yield from _drain(unpacker, [first[4:9] + struct.pack("<q", -1) + first[9:]])
    yield from _drain(unpacker, pieces)


_METHODS: dict[int, Callable[[Pieces], Pieces]] = {
    0: iter,
    8: _inflate,
    9: _inflate_64,
    12: lambda pieces: _drain(bz2.BZ2Decompressor(), pieces),
    14: _lzma,
    95: lambda pieces: _drain(lzma.LZMADecompressor(), pieces),
}


def content(data: bytes, entry: Entry, password: str | None) -> Pieces:
    packed, method = packed_bytes(data, entry), entry.method
    pieces = _decrypted(packed, entry, password) if entry.is_encrypted else _pieces(packed)
    if method == _AES:
        method = int.from_bytes(extra_field(entry.extra, _AES_FIELD)[5:7], "little")
    if method not in _METHODS:
        raise Refusal("unsupported", f"it is packed by zip method {method}, which is not supported")
    size = crc = 0
    for piece in _METHODS[method](pieces):
        size, crc = size + len(piece), zlib.crc32(piece, crc)
        if entry.size is not None and size > entry.size:
            raise Refusal("corrupt", "it is larger than the zip says")
        yield piece
    if len(packed) < entry.packed_size:
        raise EOFError
    if crc != entry.crc and entry.method != _AES:
        raise Refusal("corrupt", "its checksum is wrong")
