"""The file inside an OLE object. [MS-OLEDS] describes the streams."""

import ntpath
import struct

from sandboxx_guest.containers.ole import open_ole
from sandboxx_guest.containers.storage import Storage
from sandboxx_guest.identify.detect import OLE_MAGIC
from sandboxx_guest.shared.errors import Refusal, is_damage

_DOCUMENT_STREAMS = (
    *("WordDocument", "Workbook", "Book", "PowerPoint Document"),
    *("EncryptedPackage", "__properties_version1.0"),
)
_NATIVE_STREAM = "\x01Ole10Native"
# Acrobat, Office 2007 and later, and LibreOffice each keep a whole file in one stream.
_FILE_STREAMS = ("CONTENTS", "Package", "package_stream", "EmbeddedOdf")

_PACKAGER = b"\x02\0"
_EMBEDDED_FILE = b"\0\0\x03\0"

File = tuple[str | None, bytes]


def opened(data: bytes) -> Storage | None:
    """None if it is no compound file, or one so broken that whoever reads it will say so."""
    try:
        return Storage(open_ole(data)) if data.startswith(OLE_MAGIC) else None
    except Exception as error:
        if isinstance(error, Refusal) or is_damage(error):
            return None
        raise


def is_document(storage: Storage) -> bool:
    return any(stream in storage for stream in _DOCUMENT_STREAMS)


def wrapped_file(storage: Storage, name: str | None) -> File | None:
    if is_document(storage):
        return None
    if native := storage.read(_NATIVE_STREAM):
        return _unpackaged(native[4:], name)  # it starts with its own length
    return next(((name, data) for data in map(storage.read, _FILE_STREAMS) if data), None)


def unwrap(data: bytes, name: str | None = None) -> File:
    """The name and the bytes of the file in an object, and `name` if it stores none.

    What wraps no file comes back as it is: a document, the data of some other program, or an
    object that is damaged.
    """
    try:
        storage = opened(data)
        return (storage and wrapped_file(storage, name)) or (name, data)
    except Exception as error:
        if not is_damage(error):
            raise
        return name, data


def unwrap_native(data: bytes, name: str | None = None) -> File:
    """The same as `unwrap`, for the native data of an OLE 1 object, as RTF holds it."""
    return unwrap(data, name) if data.startswith(OLE_MAGIC) else _unpackaged(data, name)


def _unpackaged(data: bytes, name: str | None) -> File:
    """Windows' Packager writes a label, a path, a temporary path and the file, and since XP the
    three names again in UTF-16. Apache POI's Ole10Native class has the layout."""
    if not data.startswith(_PACKAGER):
        return name, data
    try:
        label_end = data.index(0, 2)
        path_end = data.index(0, label_end + 1)
        if not data.startswith(_EMBEDDED_FILE, path_end + 1):
            return name, data
        _, at = _counted(data, path_end + 5)
        file, at = _counted(data, at)
    except (ValueError, struct.error):
        return name, data
    names = _wide_names(data, at) or data[2:path_end].decode("cp1252", "replace").split("\0")
    label, stored = map(ntpath.basename, names)
    # The label is what the document shows. It is free text, so it may hide what the file is.
    is_alike = ntpath.splitext(label)[1].lower() == ntpath.splitext(stored)[1].lower()
    return (label if is_alike else stored) or stored or label or name, file


def _counted(data: bytes, at: int, unit: int = 1) -> tuple[bytes, int]:
    end = at + 4 + unit * struct.unpack_from("<I", data, at)[0]
    return data[at + 4 : end], end


def _wide_names(data: bytes, at: int) -> list[str]:
    """The label and the path."""
    try:
        _, at = _counted(data, at, 2)
        label, at = _counted(data, at, 2)
        path, at = _counted(data, at, 2)
        return [text.decode("utf-16-le") for text in (label, path)] if label or path else []
    except (ValueError, struct.error):
        return []
