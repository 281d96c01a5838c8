"""What the first bytes of a binary file say that it is."""

import re
import struct

# The names are formats, but for the containers "zip" and "ole", which many formats share.
_SIGNATURES = {
    "pdf": rb"%PDF-",
    "rtf": rb"\{\\rt",
    "zip": rb"PK(?:\x03\x04|\x05\x06|\x07\x08|00PK)",
    "ole": rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "tnef": rb"\x78\x9f\x3e\x22",
    "gz": rb"\x1f\x8b\x08",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "7z": rb"7z\xbc\xaf\x27\x1c",
    "rar": rb"Rar!\x1a\x07",
    "png": rb"\x89PNG\r\n\x1a\n",
    "jpeg": rb"\xff\xd8\xff",
    "tiff": rb"II[*+]\0|MM\0[*+]",
    "webp": rb"RIFF....WEBP",
    "bmp": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "gif": rb"GIF8[79]a",
}
_ANY_SIGNATURE = re.compile(b"|".join(b"(%s)" % mark for mark in _SIGNATURES.values()), re.DOTALL)
_TAR_BLOCK = 512


def by_signature(data: bytes) -> str | None:
    if is_tar(data):  # first, since a tar starts with a name, and that may look like anything
        return "tar"
    if found := _ANY_SIGNATURE.match(data):
        return list(_SIGNATURES)[(found.lastindex or 1) - 1]
    return "xls" if _is_bare_biff(data) else None


def is_tar(data: bytes) -> bool:
    """An old tar has no magic, but every tar has a checksum of its first block."""
    stated = data[148:156].strip(b" \0")
    if len(data) < _TAR_BLOCK or not stated or stated.strip(b"01234567"):
        return False
    block = data[:148] + b" " * 8 + data[156:_TAR_BLOCK]
    return b"\0" in block and int(stated, 8) in (sum(block), sum(memoryview(block).cast("b")))


def _is_bare_biff(data: bytes) -> bool:
    """Excel 2 to 4, and many report writers since, save the records with no container."""
    if len(data) < 8:
        return False
    record, size, _version, kind = struct.unpack_from("<4H", data)
    is_begin_of_file = record in (0x0009, 0x0209, 0x0409, 0x0809) and 4 <= size <= 20
    # Some of them state no known kind of sheet. Their file still ends in an EOF record.
    is_known = kind in (0x0005, 0x0010, 0x0020, 0x0040, 0x0100)
    return is_begin_of_file and (is_known or data.endswith(b"\x0a\0\0\0"))
