"""From bytes to a document that a reader can take: told, announced and decrypted."""

import re
import struct

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.detect import OLE_MAGIC, Program, detect, without_preamble
from sandboxx_guest.output.writer import Output
from sandboxx_guest.shared import wire
from sandboxx_guest.shared.errors import Refusal

_MANIFEST = "META-INF/manifest.xml"
_FLAT_PACKAGE = (
    rb"[\xef\xbb\xbf\xff\xfe]*+(?>\s|<\?.*?\?>|<!--.*?-->)*+"
    rb"<(?:[\w-]+:)?package\s[^<>]*/office/2006/xmlPackage"
)
_FILE_PASS = 0x002F
_RIGHTS_MANAGED = ("\x06DataSpaces/DataSpaceInfo/DRMEncryptedDataSpace", "\tDRMContent")


def open_document(document: Document, out: Output) -> Document:
    document = document.holding(without_preamble(document.data))
    if document.data.startswith(OLE_MAGIC):
        if any(document.ole.exists(stream) for stream in _RIGHTS_MANAGED):
            raise Refusal("encrypted", "it is under rights management, which no password opens")
        if document.ole.exists("EncryptedPackage"):  # its format is known only once it is open
            document = _decrypted(document, out)
    elif _is_flat_package(document.data):
        from sandboxx_guest.containers.flat_package import zipped

        document = document.holding(zipped(document.data))
    try:
        document.format = detect(document)
    except Program as program:
        out.active("executable", program.kind)
        raise
    out.record(wire.READER, format=document.format, reader=None)
    if document.format not in out.job["readers"]:
        raise Refusal("unsupported", f"it is {document.format}, which --formats does not allow")
    if document.format in ("odt", "ods", "odp", "odg"):
        return _unlocked_open_document(document, out)
    is_encrypted = _ENCRYPTION_MARKS.get(document.format)
    return _decrypted(document, out) if is_encrypted and is_encrypted(document) else document


def _is_flat_package(data: bytes) -> bool:
    head = data[:4096].replace(b"\0", b"")  # which is enough to see through UTF-16
    return b"xmlPackage" in head and bool(re.match(_FLAT_PACKAGE, head, re.DOTALL))


def _decrypted(document: Document, out: Output) -> Document:
    from sandboxx_guest.containers.decryption import decrypt

    data, out.encrypted = decrypt(document)
    plain = document.holding(data)
    plain.format = document.format
    return plain


def _unlocked_open_document(document: Document, out: Output) -> Document:
    if not document.data.startswith(b"PK") or _MANIFEST not in document.package:
        return document
    if b"encryption-data" not in (manifest := document.package.read(_MANIFEST)):
        return document
    from sandboxx_guest.containers.odf_decryption import decrypt

    if (plain := decrypt(document, manifest)) is None:
        return document
    plain.format, out.encrypted = document.format, True
    return plain


def _stream(document: Document, *names: str) -> bytes:
    ole = document.ole
    return next((ole.openstream(name).read() for name in names if ole.exists(name)), b"")


def _is_encrypted_doc(document: Document) -> bool:
    """[MS-DOC] 2.5.2, FibBase.fEncrypted."""
    header = _stream(document, "WordDocument")
    return len(header) > 11 and header[1] == 0xA5 and bool(header[11] & 1)


def _is_encrypted_xls(document: Document) -> bool:
    """[MS-XLS] 2.4.117: a FilePass record, which is among the very first."""
    records = document.data
    if records.startswith(OLE_MAGIC):
        records = _stream(document, "Workbook", "Book")
    at = 0
    for _ in range(8):
        if at + 4 > len(records):
            break
        kind, size = struct.unpack_from("<HH", records, at)
        if kind == _FILE_PASS:
            return True
        at += 4 + size
    return False


def _is_encrypted_ppt(document: Document) -> bool:
    """[MS-PPT] 2.3.3: the last UserEditAtom is long enough to name an encryption session."""
    at = int.from_bytes(_stream(document, "Current User")[16:20], "little")
    edit = _stream(document, "PowerPoint Document")[at : at + 40]
    return edit[2:8] == b"\xf5\x0f\x20\0\0\0" and edit[36:] not in (b"\0" * 4, b"\xff" * 4)


_ENCRYPTION_MARKS = {"doc": _is_encrypted_doc, "xls": _is_encrypted_xls, "ppt": _is_encrypted_ppt}
