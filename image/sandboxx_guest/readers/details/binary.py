"""The details of doc, xls and ppt."""

import re
import struct
from collections.abc import Iterator

from sandboxx_guest.containers.storage import Storage
from sandboxx_guest.identify.detect import OLE_MAGIC
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.details import powerpoint, summary
from sandboxx_guest.readers.details.findings import Findings, is_remote

_LAST = (1 << 62, 0)

# [MS-DOC]
_OBJECT_PLACE = re.compile(rb"\x03\x6a(?=(.{4}))", re.DOTALL)  # sprmCPicLocation
_FORMAT_PAGE = 512
_ASSOCIATED_STRINGS = 0x19A  # where the header says that SttbfAssoc is
_WORD_97 = 0xC1

# [MS-XLS]
_BEGIN = (0x0009, 0x0209, 0x0409, 0x0809)
_END, _EXTERNAL_NAME, _OBJECT, _SHEET, _OTHER_BOOK = 0x000A, 0x0023, 0x005D, 0x0085, 0x01AE
_CONNECTION = 0x0876
_MACRO_SHEET_TYPES = (b"\x01", b"\x06")
_OLE_LINK = 0x18  # the flags fStdDocName and fOle of an external name
_MAX_PATH = 255  # a greater length marks the workbook itself, or its add-ins
_PATH_CODES = {1: "", 2: "\\", 3: "\\", 4: "..\\", 5: "", 6: "", 7: "", 8: ""}


def report(findings: Findings) -> None:
    document = findings.document
    if not document.data.startswith(OLE_MAGIC):
        with findings.optional("its links"):
            _workbook(findings, document.data)
        return
    root = Storage(document.ole)
    with findings.optional("its properties"):
        findings.out.metadata(**summary.properties(root.read("\x05SummaryInformation")))
    for storage in root.storages():
        name = storage.name.lower()
        if name == "_vba_project" or (name in ("macros", "_vba_project_cur") and "VBA" in storage):
            findings.out.active("macro", storage.name)
    with findings.optional("its embedded and linked files"):
        {"doc": _word, "xls": _excel, "ppt": powerpoint.report}[document.format](findings, root)


def _word(findings: Findings, root: Storage) -> None:
    stream = root.read("WordDocument")
    pool = root.storage("ObjectPool")
    objects = pool.storages() if pool else []
    if len(objects) > 1:
        # An object's name is in the format of its character. A page of formats fills from its end.
        places = {
            f"_{struct.unpack('<i', found[1])[0]}": (found.start() // _FORMAT_PAGE, -found.start())
            for found in _OBJECT_PLACE.finditer(stream)
        }
        objects.sort(key=lambda storage: places.get(storage.name, _LAST))
    for storage in objects:
        findings.storage(storage)
    if len(stream) >= _ASSOCIATED_STRINGS + 8 and _number(stream, 2) >= _WORD_97:
        at, size = struct.unpack_from("<II", stream, _ASSOCIATED_STRINGS)
        strings = root.read("1Table" if stream[11] & 2 else "0Table")[at : at + size]
        at = 8 + 2 * _number(strings, 6)  # the template is the second string
        template = strings[at + 2 : at + 2 + 2 * _number(strings, at)].decode("utf-16-le", "ignore")
        if is_remote(template):
            findings.out.active("external_reference", template)


def _number(data: bytes, at: int) -> int:
    return int.from_bytes(data[at : at + 2], "little")


def _records(stream: bytes) -> Iterator[tuple[int, bytes]]:
    at, header = 0, struct.Struct("<HH").unpack_from
    while at + 4 <= len(stream):
        kind, size = header(stream, at)
        at += 4 + size
        yield kind, stream[at - size : at]


def _excel(findings: Findings, root: Storage) -> None:
    stream = root.read("Workbook") or root.read("Book")
    _workbook(findings, stream)
    if "Ctls" in root:
        findings.out.warn("embedded_files", ACTIVE_X)
    objects = {s.name.upper(): s for s in root.storages() if re.match("(?i)MBD|LNK", s.name)}
    used: dict[str, None] = {}
    if len(objects) > 1:
        for kind, record in _records(stream):
            if kind == _OBJECT:  # its formula, of a varying length, is followed by the number
                numbers = (record[at : at + 4][::-1] for at in range(min(len(record), 512)))
                names = (f"MBD{number.hex().upper()}" for number in numbers)
                used |= dict.fromkeys(name for name in names if name in objects)
    for name in {**used, **objects}:
        findings.storage(objects[name])


def _string(data: bytes, length: int) -> str:
    """Excel 97's, which starts with a flag for wide characters."""
    if data[:1] == b"\x01":
        return data[1 : 1 + 2 * length].decode("utf-16-le", "replace")
    return data[1 : 1 + length].decode("latin-1")


def _workbook(findings: Findings, stream: bytes) -> None:
    """The records that come before the first sheet."""
    out, is_97, link = findings.out, False, ""
    for kind, record in _records(stream):
        if kind == _END:
            break
        if kind in _BEGIN:
            is_97 = _number(record, 0) == 0x0600
            if _number(record, 2) == 0x0040:
                out.active("macro", "an Excel 4 macro sheet")
        elif kind == _SHEET and record[5:6] in _MACRO_SHEET_TYPES and len(record) > 7:
            name = _string(record[7:] if is_97 else b"\0" + record[7:], record[6])
            out.active("macro", f"the macro sheet {name}")
        elif kind == _OTHER_BOOK:
            length, link = _number(record, 2), ""
            path = _string(record[4:], length) if length <= _MAX_PATH else ""
            if path >= " " and "\x03" in path and not _number(record, 0):
                link = path.replace("\x03", "|", 1)  # DDE or OLE, which its names tell
            elif path := _path(path):
                out.active("external_reference", path)
        elif kind == _EXTERNAL_NAME and link:
            out.active("external_reference" if _number(record, 0) & _OLE_LINK else "dde", link)
        elif kind == _CONNECTION:
            out.active("external_reference", "a data connection")


def _path(encoded: str) -> str:
    """[MS-XLS] 2.5.277: control characters stand for drives, servers and folders."""
    encoded = re.sub("^\x01\x05.", "", encoded, flags=re.DOTALL)
    encoded = re.sub("^\x01\x01@", r"\\\\", encoded)
    return re.sub("^\x01\x01(.)", r"\1:\\", encoded).translate(_PATH_CODES).strip("\0 ")
