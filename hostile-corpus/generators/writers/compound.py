"""Compound (OLE) files, by [MS-CFB]: the directory, then each stream, then the allocation table."""

import struct

SECTOR = 512
DIRECTORY = SECTOR  # the offset of the directory; the first stream starts in sector 1
ENTRY = 128
_FREE, _END, _TABLE = 0xFFFFFFFF, 0xFFFFFFFE, 0xFFFFFFFD
_MINI_CUTOFF = 4096


def _entry(name: str, kind: int, right: int, child: int, start: int, size: int) -> bytes:
    label = (name + "\0").encode("utf-16-le")
    return struct.pack(
        "<64sH2B3I36xIQ", label, len(label), kind, 1, _FREE, right, child, start, size
    )


def pack(streams: dict[str, bytes]) -> bytes:
    """Up to three streams and 7 MB. Short streams are padded, which spares a mini stream."""
    table = [_END]
    directory, body = _entry("Root Entry", 5, _FREE, 1, _END, 0), b""
    for number, name in enumerate(sorted(streams, key=lambda n: (len(n), n.upper())), 1):
        data = streams[name].ljust(_MINI_CUTOFF, b"\0")
        right = number + 1 if number < len(streams) else _FREE
        directory += _entry(name, 2, right, _FREE, len(table), len(data))
        data += bytes(-len(data) % SECTOR)
        table += [*range(len(table) + 1, len(table) + len(data) // SECTOR), _END]
        body += data
    own = range(len(table), len(table) + len(table) // 127 + 1)
    table += [_TABLE] * len(own)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 62, 3, 0xFFFE, 9, 6)
    header += struct.pack("<8I", len(own), 0, 0, _MINI_CUTOFF, _END, 0, _END, 0)
    header += struct.pack(f"<{len(own)}I", *own)
    allocation = struct.pack(f"<{len(table)}I", *table).ljust(len(own) * SECTOR, b"\xff")
    return header.ljust(SECTOR, b"\xff") + directory.ljust(SECTOR, b"\0") + body + allocation


def patch(data: bytes, offset: int, *values: int) -> bytes:
    """Overwrite 32-bit fields."""
    new = struct.pack(f"<{len(values)}I", *values)
    return data[:offset] + new + data[offset + len(new) :]


def link(data: bytes, sector: int, following: int) -> bytes:
    """Change which sector follows one of the first 128."""
    (table,) = struct.unpack_from("<I", data, 76)
    return patch(data, (table + 1) * SECTOR + 4 * sector, following)
