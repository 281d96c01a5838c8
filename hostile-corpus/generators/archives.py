"""Archives that unpack without end, or whose entries reach outside."""

import gzip
import struct
import tarfile
import zlib

from generators.registry import TERMINAL_CODES, document
from generators.writers import archive, deflate, quine
from generators.writers.deflate import Repeat

_OUTSIDE = "sandboxx-corpus/no-such-file"


def _marked(parts: archive.Parts) -> archive.Parts:
    return {"before.txt": "BEFORE", **parts, "after.txt": "AFTER"}


def _zeros(mebibytes: int) -> archive.Entry:
    """With no true checksum, which would take a pass over all the bytes."""
    return archive.Entry(deflate.raw([Repeat(b"\0", mebibytes << 20)]), mebibytes << 20, 0)


def tar_entry(name: str, data: bytes = b"", kind: bytes = tarfile.REGTYPE, link: str = "") -> bytes:
    entry = tarfile.TarInfo(name)
    entry.size, entry.type, entry.linkname = len(data), kind, link
    return entry.tobuf() + data + bytes(-len(data) % 512)


def _gzipped(content: deflate.Content) -> bytes:
    return b"\x1f\x8b\x08" + bytes(7) + deflate.raw(content) + bytes(8)


@document("zip-nested-bomb.zip")
def nested_bomb() -> bytes:
    data = archive.pack({"0.dat": _zeros(1000)})
    for _ in range(5):
        inner = archive.deflated([data])
        data = archive.pack({f"{number}.zip": inner for number in range(16)})
    return data


@document("zip-overlapping-bomb.zip")
def overlapping_bomb() -> bytes:
    return archive.pack({"0": _zeros(100)}, {str(number): "0" for number in range(1, 50_000)})


@document("zip-understated-sizes.zip")
def understated_sizes() -> bytes:
    entry = _zeros(100)._replace(size=1000)
    return archive.pack(_marked({f"{number}.txt": entry for number in range(30)}))


@document("zip-million-entries.zip")
def million_entries() -> bytes:
    before, empty = archive.pack({"a": "BEFORE"}), archive.pack({"e": archive.stored(b"")})
    (body, listed), (entry, listing) = (
        (data[: data.index(b"PK\1\2")], data[data.index(b"PK\1\2") : -22])
        for data in (before, empty)
    )
    count = 1_000_000
    offsets = range(len(body), len(body) + count * len(entry), len(entry))
    body += entry * count
    listed += listing[:42] + (listing[46:] + listing[:42]).join(
        map(struct.Struct("<I").pack, offsets)
    )
    listed += listing[46:]
    end = struct.pack("<Q2H8x4Q", 44, 45, 45, count + 1, count + 1, len(listed), len(body))
    locator = struct.pack("<4xQI", len(body) + len(listed), 1)
    return b"".join(
        (
            body,
            listed,
            b"PK\6\6",
            end,
            b"PK\6\7",
            locator,
            b"PK\5\6",
            bytes(4),
            b"\xff" * 12,
            bytes(2),
        )
    )


@document("zip-escaping-names.zip")
def escaping_names() -> bytes:
    names = (f"../../../{_OUTSIDE}", f"/{_OUTSIDE}", f"C:\\{_OUTSIDE}", TERMINAL_CODES)
    return archive.pack(_marked(dict.fromkeys(names, "MIDDLE")))


@document("tar-links-and-devices.tar")
def links_and_devices() -> bytes:
    entries = (
        tar_entry("before.txt", b"BEFORE"),
        tar_entry("link", kind=tarfile.SYMTYPE, link=f"/{_OUTSIDE}"),
        tar_entry("link/through.txt", b"MIDDLE"),
        tar_entry("hard", kind=tarfile.LNKTYPE, link=f"../../{_OUTSIDE}"),
        tar_entry("device", kind=tarfile.CHRTYPE),
        tar_entry("pipe", kind=tarfile.FIFOTYPE),
        tar_entry(f"../../{_OUTSIDE}", b"AFTER"),
    )
    return b"".join(entries) + bytes(1024)


@document("tar-huge-entry.tar.gz")
def huge_entry() -> bytes:
    entry = tarfile.TarInfo("zeros")
    entry.size = 3 << 30
    return _gzipped([entry.tobuf(), Repeat(b"\0", entry.size)])


@document("tar-long-name.tar.gz")
def long_name() -> bytes:
    entry = tarfile.TarInfo("name")
    entry.size, entry.type = 1 << 30, tarfile.GNUTYPE_LONGNAME
    return _gzipped([entry.tobuf(), Repeat("a", entry.size)])


@document("gz-bomb.gz")
def gzip_bomb() -> bytes:
    return _gzipped([Repeat("a", 4 << 30)])


@document("gz-holds-itself.gz")
def holds_itself() -> bytes:
    return quine.gzip_of_itself()


@document("gz-deep-layers.gz")
def deep_layers() -> bytes:
    data = b"MIDDLE"
    for _ in range(100):
        data = gzip.compress(data, mtime=0)
    return data


@document("7z-huge-dictionary.7z")
def huge_dictionary() -> bytes:
    packed = b"\1\0\5MIDDLE\0"  # LZMA2 that stores its six bytes as they are
    name = b"\0" + "a.txt\0".encode("utf-16-le")
    header = b"".join(
        (
            b"\1\4",  # the header, and its streams
            b"\6\0\1\x09" + bytes([len(packed)]) + b"\0",  # one packed stream
            b"\7\x0b\1\0\1\x21\x21\1\x28\x0c\6\0",  # one coder: LZMA2, with 4 GiB
            b"\x08\0\0",
            b"\5\1\x11" + bytes([len(name)]) + name + b"\0\0",  # one file
        )
    )
    start = struct.pack("<QQI", len(packed), len(header), zlib.crc32(header))
    return (
        b"7z\xbc\xaf\x27\x1c\0\4" + struct.pack("<I", zlib.crc32(start)) + start + packed + header
    )
