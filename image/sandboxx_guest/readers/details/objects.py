"""The file inside an OLE object. [MS-OLEDS] describes the streams."""

import ntpath
import struct

from sandboxx_guest.containers.ole import open_ole
from sandboxx_guest.identify.detect import OLE_MAGIC
from sandboxx_guest.shared.errors import is_damage

NATIVE_STREAM = "\x01Ole10Native"
# Acrobat, Office 2007 and later, and LibreOffice each keep a whole file in one stream.
FILE_STREAMS = ("CONTENTS", "Package", "package_stream", "EmbeddedOdf")

_PACKAGER = b"\x02\0"
_EMBEDDED_FILE = b"\0\0\x03\0"

File = tuple[str | None, bytes]


def unwrap(data: bytes, name: str | None = None) -> File:
    """The name and the bytes of the file in an object, and `name` if it stores none.

    What wraps no file comes back as it is: a document, the data of some other program, or an
    object so damaged that whoever reads it will say so.
    """
    if not data.startswith(OLE_MAGIC):
        return name, data
    try:
        ole = open_ole(data)
        for stream in (NATIVE_STREAM, *FILE_STREAMS):
            if ole.get_type(stream) == 2 and ole.get_size(stream):  # a stream, and no storage
                return from_stream(stream, ole.openstream(stream).read(), name)
    except Exception as error:
        if not is_damage(error):
            raise
    return name, data


def from_stream(stream: str, data: bytes, name: str | None) -> File:
    """The file in NATIVE_STREAM, which starts with its own length, or in one of FILE_STREAMS."""
    return _unpackaged(data[4:], name) if stream == NATIVE_STREAM else (name, data)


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
    label, path = data[2:label_end], data[label_end + 1 : path_end]
    names = _wide_names(data, at) or [text.decode("cp1252", "replace") for text in (path, label)]
    return next(filter(None, map(ntpath.basename, names)), name), file


def _counted(data: bytes, at: int, unit: int = 1) -> tuple[bytes, int]:
    end = at + 4 + unit * struct.unpack_from("<I", data, at)[0]
    return data[at + 4 : end], end


def _wide_names(data: bytes, at: int) -> list[str]:
    """The path and the label, of which the user may have changed the second."""
    try:
        _, at = _counted(data, at, 2)
        label, at = _counted(data, at, 2)
        path, at = _counted(data, at, 2)
        return [text.decode("utf-16-le") for text in (path, label) if text]
    except (ValueError, struct.error):
        return []
