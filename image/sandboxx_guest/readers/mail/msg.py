"""Outlook's msg files ([MS-OXMSG]): a stream for each long property, and one for the short ones."""

import re
import struct

from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.storage import Storage
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.mail import letter, mapi
from sandboxx_guest.shared.errors import Refusal

_SHORT_PROPERTIES = "__properties_version1.0"
_LONG_PROPERTY = re.compile(r"(?i)__substg1\.0_([0-9A-F]{4})([0-9A-F]{4})")
_ATTACHED_STORAGE = "__substg1.0_3701000D"  # a mail, or an OLE object
_SHORT = struct.Struct("<HH4x8s")
_SHORT_TYPES = (0x0003, 0x0040)  # numbers and times


def _fill(properties: mapi.Properties, storage: Storage) -> mapi.Properties:
    short = storage.read(_SHORT_PROPERTIES)
    # Its header has 8, 24 or 32 bytes, and no part of it looks like a property that is used here.
    for kind, tag, value in _SHORT.iter_unpack(short[len(short) % _SHORT.size :]):
        if kind in _SHORT_TYPES:
            properties.values[tag] = kind, value
    for name in storage.streams():
        if found := _LONG_PROPERTY.fullmatch(name):
            properties.values[int(found[1], 16)] = int(found[2], 16), storage.read(name)
    if attached := storage.storage(_ATTACHED_STORAGE):
        properties.values[mapi.ATTACHED_DATA] = mapi.OBJECT, b"".join(attached.written_out())
    return properties


def read(document: Document, out: Output) -> None:
    root, mail = Storage(document.ole), mapi.Mail()
    entries = filter(None, vars(document.ole)["direntries"])
    if sum(min(entry.size, len(document.data)) for entry in entries) > 4 * len(document.data):
        raise Refusal("unsafe", "its streams claim the same bytes many times")
    _fill(mail, root)
    for storage in sorted(root.storages(), key=lambda storage: storage.name.lower()):
        with out.part("an attachment or a recipient"):
            if storage.name.lower().startswith("__recip_"):
                mail.recipients.append(_fill(mapi.Properties(), storage))
            elif storage.name.lower().startswith("__attach_"):
                mail.attachments.append(_fill(mapi.Properties(), storage))
    if vars(document.ole)["parsing_issues"]:
        out.warn("damaged", "it is cut off or damaged, so parts may be missing")
    letter.write(mapi.as_letter(mail, out), document, out)
