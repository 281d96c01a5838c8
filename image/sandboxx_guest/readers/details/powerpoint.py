"""The objects, macros and actions of a ppt file ([MS-PPT] 2.10)."""

import re
import struct
import zlib

from sandboxx_guest.containers.package import raise_if_out_of_memory
from sandboxx_guest.containers.storage import Storage
from sandboxx_guest.readers.common.losses import ACTIVE_X
from sandboxx_guest.readers.details.findings import Findings
from sandboxx_guest.readers.slides.ppt_records import Presentation, Record

_OBJECT_LIST, _EMBEDDED, _LINKED, _CONTROL = 0x0409, 0x0FCC, 0x0FCE, 0x0FEE
_OBJECT, _STORAGE, _HYPERLINK, _HYPERLINK_ATOM = 0x0FC3, 0x1011, 0x0FD7, 0x0FD3
_MACRO_PATH = (0x07D0, 0x03FF, 0x0400)  # document information, VBA information, its atom
_REFERENCE = re.compile(rb"\0\0\xc1\x0b\x04\0\0\0(.{4})", re.DOTALL)  # a shape's, to its object
# An InteractiveInfoAtom with the action "run a program", and the number of its hyperlink.
_RUNS_PROGRAM = re.compile(rb"\0\0\xf3\x0f\x10\0\0\0.{4}(.{4})\x02", re.DOTALL)


def report(findings: Findings, root: Storage) -> None:
    out, stream = findings.out, root.read("PowerPoint Document")
    if b"\x0f\0\x09\x04" not in stream and b"\x1f\0\xff\x03" not in stream:
        return  # it has no list of objects and no VBA information
    presentation = Presentation(stream, root.read("Current User"))
    document = presentation._document
    if document.first(*_MACRO_PATH).number(4):
        out.active("macro", "a VBA project")
    listed = document.first(_OBJECT_LIST)
    if any(listed.all(_CONTROL)):
        out.warn("embedded_files", ACTIVE_X)
    links = {link.first(_HYPERLINK_ATOM).number(0): link for link in listed.all(_HYPERLINK)}
    for found in _RUNS_PROGRAM.finditer(stream):
        link = links.get(int.from_bytes(found[1], "little"))
        strings = link.strings() if link else {}
        out.active("launch", strings.get(1) or strings.get(0) or "a program")
    for link in listed.all(_LINKED):
        out.active("external_reference", f"a linked object {link.strings().get(2, '')}")
    stored = {atom.number(8): atom.number(16) for atom in listed.all(_EMBEDDED, _OBJECT)}
    shown = []
    with findings.optional("the order of its embedded files"):
        for number in range(1, len(presentation.slides) + 1) if len(stored) > 1 else ():
            ids = _REFERENCE.findall(presentation.slide(number).body)
            shown += [struct.unpack("<I", id_)[0] for id_ in ids]
    for place in dict.fromkeys(stored[id_] for id_ in (*shown, *stored) if id_ in stored):
        with findings.optional("an embedded file"):
            _embedded(findings, presentation._persisted(place))


def _embedded(findings: Findings, record: Record) -> None:
    out, budget = findings.out, findings.document.budget
    if record.kind != _STORAGE or not record.instance:
        budget.charge(len(record.body))
        findings.embedded(bytes(record.body))
    elif (size := record.number(0)) > out.job["max_child"]:
        out.unread_child(None, size, "too_large", "it is over the input limit; raise --max-input")
    else:
        budget.charge(size)
        try:
            data = zlib.decompressobj().decompress(record.body[4:], size + 1)
        except zlib.error as error:
            raise_if_out_of_memory(error)
            out.unread_child(None, size, "corrupt", "it cannot be unpacked")
        else:
            findings.embedded(data)
