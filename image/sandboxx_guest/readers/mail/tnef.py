"""winmail.dat ([MS-OXTNEF]): a run of attributes, some of which hold MAPI properties."""

import struct
from contextlib import suppress
from datetime import datetime

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.mail import letter, mapi
from sandboxx_guest.shared.errors import Refusal

_FROM, _DATE_SENT, _CODE_PAGE = 0x8000, 0x8005, 0x9007
_NEXT_ATTACHMENT, _MAIL_PROPERTIES, _RECIPIENTS, _ATTACHMENT_PROPERTIES = range(0x9002, 0x9006)
# The older attributes that are a property by another name.
_OF_THE_MAIL = {0x8004: (mapi.SUBJECT, mapi.STRING), 0x800C: (mapi.BODY, mapi.STRING)}
_OF_AN_ATTACHMENT = {
    0x8010: (mapi.SHORT_NAME, mapi.STRING),
    0x800F: (mapi.ATTACHED_DATA, mapi.BINARY),
}
_FIXED_SIZES = {
    1: 4,
    2: 4,
    3: 4,
    4: 4,
    5: 8,
    6: 8,
    7: 8,
    0xA: 4,
    0xB: 4,
    0x14: 8,
    0x40: 8,
    0x48: 16,
}
_SEVERAL = 0x1000
_NAMED = 0x8000
_GUID = 16


class _Cursor:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    @property
    def left(self) -> int:
        return len(self._data) - self._at

    def take(self, size: int) -> bytes:
        if size > self.left:
            raise Refusal("corrupt", "it is cut off or damaged")
        self._at += size
        return self._data[self._at - size : self._at]

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def counted(self) -> bytes:
        data = self.take(self.number())
        self.take(min(-len(data) % 4, self.left))
        return data


def _read_properties(cursor: _Cursor, owner: mapi.Properties) -> None:
    for _ in range(cursor.number()):
        kind, tag = cursor.number(2), cursor.number(2)
        if tag >= _NAMED:
            cursor.take(_GUID)
            _name = cursor.counted() if cursor.number() else cursor.number()
        size = _FIXED_SIZES.get(kind & ~_SEVERAL)
        for _ in range(cursor.number() if kind & _SEVERAL or not size else 1):
            value = cursor.take(size) if size else cursor.counted()
            owner.values[tag] = kind, value[_GUID:] if kind == mapi.OBJECT else value


def _read_attribute(name: int, data: bytes, mail: mapi.Mail) -> None:
    cursor = _Cursor(data)
    if name == _NEXT_ATTACHMENT:
        mail.attachments.append(mapi.Properties())
    elif name == _MAIL_PROPERTIES:
        _read_properties(cursor, mail)
    elif name == _ATTACHMENT_PROPERTIES and mail.attachments:
        _read_properties(cursor, mail.attachments[-1])
    elif name == _RECIPIENTS:
        for _ in range(cursor.number()):
            mail.recipients.append(mapi.Properties())
            _read_properties(cursor, mail.recipients[-1])
    elif name in _OF_THE_MAIL:
        mail.values[_OF_THE_MAIL[name][0]] = _OF_THE_MAIL[name][1], data
    elif name in _OF_AN_ATTACHMENT and mail.attachments:
        mail.attachments[-1].values[_OF_AN_ATTACHMENT[name][0]] = _OF_AN_ATTACHMENT[name][1], data
    elif name == _CODE_PAGE:
        mail.values[mapi.CODE_PAGE] = 3, data
    elif name == _FROM:
        sender, _, address = data[8:].partition(b"\0")
        mail.values[mapi.SENDER_NAME] = mapi.STRING, sender
        mail.values[mapi.SENDER_ADDRESS] = mapi.STRING, address.partition(b":")[2]
    elif name == _DATE_SENT:
        with suppress(ValueError, struct.error):
            mail.sent = datetime(*struct.unpack_from("<6H", data))


def read(document: Document, out: Output) -> None:
    cursor, mail = _Cursor(document.data), mapi.Mail()
    cursor.take(6)  # the signature and a key
    while cursor.left >= 11:
        _level, name, _kind, size = struct.unpack("<BHHI", cursor.take(9))
        if size > cursor.left:
            if not mail.attachments and mail.values.keys() <= {mapi.CODE_PAGE}:
                raise Refusal("corrupt", "it is cut off")
            out.warn("damaged", "it is cut off")
        with out.part("some of its properties"):
            _read_attribute(name, cursor.take(min(size, cursor.left)), mail)
        cursor.take(min(2, cursor.left))  # a checksum
    letter.write(mapi.as_letter(mail, out), document, out)
