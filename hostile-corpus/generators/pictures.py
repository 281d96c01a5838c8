"""Pictures whose headers claim far more than their bytes hold."""

import struct
import zlib

from generators.registry import document


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _tiff(side: int, pages: int) -> bytes:
    """Grey pages that all share one strip, which is the four bytes after the header."""
    tags = {256: side, 257: side, 258: 8, 259: 1, 262: 1, 273: 8, 278: side, 279: 4}
    fields = (struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
    page = struct.pack("<H", len(tags)) + b"".join(fields)
    following = [12 + number * (len(page) + 4) for number in range(1, pages)] + [0]
    return b"II*\0\x0c\0\0\0\xff\0\0\xff" + b"".join(
        page + struct.pack("<I", at) for at in following
    )


@document("png-pixel-bomb.png")
def png_bomb() -> bytes:
    header = _chunk(b"IHDR", struct.pack(">II5B", 100_000, 100_000, 8, 2, 0, 0, 0))
    pixels = _chunk(b"IDAT", zlib.compress(bytes(1 << 20)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + _chunk(b"IEND", b"")


@document("jpeg-pixel-bomb.jpg")
def jpeg_bomb() -> bytes:
    table = b"\xff\xdb\0\x43\0" + b"\1" * 64
    frame = b"\xff\xc2\0\x0b\x08" + struct.pack(">HH", 65_500, 65_500) + b"\1\1\x11\0"
    return b"\xff\xd8" + table + frame + b"\xff\xda\0\x08\1\1\0\0\0\0" + bytes(100) + b"\xff\xd9"


@document("gif-pixel-bomb.gif")
def gif_bomb() -> bytes:
    size = struct.pack("<HH", 65_535, 65_535)
    return b"GIF89a" + size + b"\x80\0\0" + bytes(6) + b",\0\0\0\0" + size + b"\0\2\2\x44\1\0;"


@document("bmp-pixel-bomb.bmp")
def bmp_bomb() -> bytes:
    return b"BM" + struct.pack("<I4xI3I2H24x", 154, 54, 40, 60_000, 60_000, 1, 24) + bytes(100)


@document("tiff-pixel-bomb.tif")
def tiff_bomb() -> bytes:
    return _tiff(1_000_000, 1)


@document("tiff-100000-pages.tif")
def many_pages() -> bytes:
    return _tiff(2, 100_000)
