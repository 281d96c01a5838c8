"""The objects and the pictures of an RTF file, which it stores in hexadecimal or as raw bytes."""

import re
import struct
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.word.findings import Findings
from sandboxx_guest.readers.word.rtf.tokens import Tokens

_NO_DIGITS = bytes(set(range(256)).difference(b"0123456789abcdefABCDEF"))
_LINKED = 1
_PICTURE_HEAD = 1 << 14
_RASTER = re.compile(rb"\\(png|jpeg)blip")
_SIZE = re.compile(rb"\\pic([wh]goal|scale[xy])(\d{1,10})")
_TWIPS_IN_INCH = 1440


def _data(group: bytes) -> Iterator[bytes]:
    """Word passes over all that is no digit, which is how files hide from scanners."""
    tokens, odd, previous = Tokens(group, yields_binary=True), b"", b""
    for word, _, text in tokens:
        if word == b"bin":
            yield text
        elif word == b"*" and previous == b"{":
            tokens.skip_group()
        elif text:
            digits = odd + text.translate(None, _NO_DIGITS)
            whole = len(digits) & ~1
            yield bytes.fromhex(digits[:whole].decode())
            odd = digits[whole:]
        previous = word


def _counted(data: bytes, at: int) -> tuple[bytes, int]:
    end = at + 4 + struct.unpack_from("<I", data, at)[0]
    return data[at + 4 : end], end


def report_object(group: bytes, document: Document, out: Output) -> None:
    """The content of an \\objdata: an object of OLE 1 ([MS-OLEDS] 2.2.4 to 2.2.6)."""
    from sandboxx_guest.identify.detect import OLE_MAGIC
    from sandboxx_guest.readers.details import findings as details
    from sandboxx_guest.readers.details import objects

    data = b"".join(_data(group))
    try:
        _, at = _counted(data, 8)  # the name of its class
        source, at = _counted(data, at)
        _, at = _counted(data, at)
        if data[4] == _LINKED:
            out.active("external_reference", source.rstrip(b"\0").decode("cp1252", "replace"))
            return
        native, _ = _counted(data, at)
    except struct.error:
        out.unread_child(None, len(data), "corrupt", "the object is cut off or broken")
        return
    embedder = details.Findings(document, out)
    with embedder.optional("an embedded object"):
        if native.startswith(OLE_MAGIC):
            embedder.embedded(native)
        else:
            embedder.file(*objects.unwrap_native(native))


def note_picture(group: bytes, findings: Findings) -> None:
    """The content of a \\pict."""
    if kind := _RASTER.search(group, 0, _PICTURE_HEAD):
        size = {name: int(number) for name, number in _SIZE.findall(group, 0, _PICTURE_HEAD)}
        twips = size.get(b"wgoal", 0) * size.get(b"hgoal", 0)
        scale = size.get(b"scalex", 100) * size.get(b"scaley", 100) / 10_000
        area = twips * scale / _TWIPS_IN_INCH**2
        findings.picture(group, f"picture.{kind[1].decode()}", lambda: _data(group), area)
