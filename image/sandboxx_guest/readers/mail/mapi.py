"""A mail as Outlook holds it: numbered properties ([MS-OXPROPS]), in a msg or a winmail.dat."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.mail import letter, rtf_body
from sandboxx_guest.readers.plain.decoding import charset_of_code_page, decoded, encoding_of
from sandboxx_guest.shared.errors import Refusal

STRING, UNICODE, BINARY, OBJECT = 0x001E, 0x001F, 0x0102, 0x000D

SUBJECT, BODY, SENDER_NAME, SENDER_ADDRESS = 0x0037, 0x1000, 0x0C1A, 0x0C1F
ATTACHED_DATA, SHORT_NAME, LONG_NAME = 0x3701, 0x3704, 0x3707
CODE_PAGE = 0x3FFD
_INTERNET_CODE_PAGE, _RTF, _HTML = 0x3FDE, 0x1009, 0x1013
_AUTHOR_NAME, _AUTHOR_ADDRESSES = 0x0042, (0x5D02, 0x0065)
_SENDER_ADDRESSES = (0x5D01, SENDER_ADDRESS)
_TIMES = (0x0039, 0x0E06, 0x3007)  # sent, delivered, created
_DISPLAY_NAME, _ADDRESSES, _RECIPIENT_KIND = 0x3001, (0x39FE, 0x3003), 0x0C15
_DISPLAYED_RECIPIENTS = {1: 0x0E04, 2: 0x0E03, 3: 0x0E02}  # to, cc and bcc
_CONTENT_ID, _LINKED_PATH = 0x3712, 0x370D
_ATTACH_METHOD, _OLE_OBJECT = 0x3705, 6
_LOCALE, _CONTENT_LOCATION = 0x3FF1, 0x3713
# Windows' code page for a locale, or for all the locales of a language ([MS-LCID]).
_LOCALES = {
    1250: (0x05, 0x0E, 0x15, 0x18, 0x1B, 0x24, 0x041A),
    1251: (0x02, 0x19, 0x22, 0x23),
    1252: (0x03, 0x06, 0x07, 0x0A, 0x0B, 0x0C, 0x0F, 0x10, 0x13, 0x14, 0x16, 0x1D),
    1253: (0x08,),
    1254: (0x1F,),
    1255: (0x0D,),
    1256: (0x01,),
    1257: (0x25, 0x26, 0x27),
    874: (0x1E,),
    932: (0x11,),
    936: (0x0804,),
    949: (0x12,),
    950: (0x0404, 0x0C04),
}  # English is left out, since it is set on systems of any code page
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


@dataclass
class Properties:
    values: dict[int, tuple[int, bytes]] = field(default_factory=dict)  # the type and the bytes

    def data(self, tag: int) -> bytes:
        return self.values.get(tag, (0, b""))[1]

    def number(self, tag: int) -> int:
        return int.from_bytes(self.data(tag)[:4], "little")

    def text(self, tag: int, charset: str | None) -> str:
        kind, data = self.values.get(tag, (UNICODE, b""))
        if kind == UNICODE:
            return data.decode("utf-16-le", "replace").rstrip("\0")
        return decoded(data.rstrip(b"\0"), charset or "ascii") if kind in (STRING, BINARY) else ""


@dataclass
class Mail(Properties):
    recipients: list[Properties] = field(default_factory=list)
    attachments: list[Properties] = field(default_factory=list)
    sent: datetime | None = None  # where no property tells


def _charset(mail: Mail) -> str | None:
    """That of strings with one byte a character. Where it is not stated, they all show it."""
    locale = mail.number(_LOCALE)
    by_locale = (
        page for page, used in _LOCALES.items() if locale in used or locale & 0x3FF in used
    )
    if stated := charset_of_code_page(mail.number(CODE_PAGE) or next(by_locale, 0)):
        return stated
    everyone = (mail, *mail.recipients, *mail.attachments)
    strings = (data for each in everyone for kind, data in each.values.values() if kind == STRING)
    unusual = b"\n".join(data.rstrip(b"\0") for data in strings if not data.isascii())
    return encoding_of(unusual) if unusual else None


def _person(
    owner: Properties, name_tag: int, address_tags: Iterable[int], charset: str | None
) -> str:
    name = owner.text(name_tag, charset)
    address = next((a for tag in address_tags if "@" in (a := owner.text(tag, charset))), "")
    return (
        f"{name} <{address}>"
        if address and name.strip("'") not in ("", address)
        else address or name
    )


def _recipients(mail: Mail, kind: int, charset: str | None) -> str:
    chosen = (each for each in mail.recipients if each.number(_RECIPIENT_KIND) & 3 == kind)
    people = (_person(each, _DISPLAY_NAME, _ADDRESSES, charset) for each in chosen)
    return ", ".join(filter(None, people)) or mail.text(_DISPLAYED_RECIPIENTS[kind], charset)


def _sent(mail: Mail) -> datetime | None:
    ticks = (int.from_bytes(mail.data(tag)[:8], "little") for tag in _TIMES)
    first = next((tick for tick in ticks if 0 < tick < 1 << 61), None)
    return _EPOCH + timedelta(microseconds=first // 10) if first else mail.sent


def _body(mail: Mail, charset: str | None, out: Output) -> letter.Body:
    """The richest of the forms that it is kept in."""
    if source := mail.data(_HTML):
        from sandboxx_guest.readers.web.html import declared_charset

        stated = charset_of_code_page(mail.number(_INTERNET_CODE_PAGE)) or declared_charset(source)
        return letter.Html(mail.text(_HTML, stated if mail.values[_HTML][0] == BINARY else charset))
    text = mail.text(BODY, charset)
    if packed := mail.data(_RTF):
        with out.part("the formatted body"):
            return rtf_body.unpack(packed, text)
    return text


def _attachments(
    mail: Mail, body: letter.Body, charset: str | None, out: Output
) -> Iterator[members.Member]:
    shown = letter.shown_ids([body])
    for attachment in mail.attachments:
        names = (attachment.text(tag, charset) for tag in (LONG_NAME, SHORT_NAME, _DISPLAY_NAME))
        name, data = next(filter(None, names), None), attachment.data(ATTACHED_DATA)
        if not data and (path := attachment.text(_LINKED_PATH, charset)):
            out.active("external_reference", path)
        is_shown = attachment.text(_CONTENT_ID, charset) in shown
        is_shown |= _CONTENT_LOCATION in attachment.values
        if attachment.number(_ATTACH_METHOD) == _OLE_OBJECT:  # in the midst of an RTF body
            from sandboxx_guest.readers.details.objects import unwrap

            wrapped_name, data = unwrap(data)
            name, is_shown = wrapped_name or name, not wrapped_name
        if ATTACHED_DATA not in attachment.values:
            yield members.Member(name, 0, Refusal("unsupported", "its content is not in the mail"))
        elif not (is_shown and letter.is_picture(data)):
            yield members.whole(name, data)


def as_letter(mail: Mail, out: Output) -> letter.Letter:
    charset = _charset(mail)
    body = _body(mail, charset, out)
    author = _person(mail, _AUTHOR_NAME, _AUTHOR_ADDRESSES, charset)
    sender = _person(mail, SENDER_NAME, _SENDER_ADDRESSES, charset)
    return letter.Letter(
        sender=sender if sender.startswith(author) else author,
        to=_recipients(mail, 1, charset),
        cc=_recipients(mail, 2, charset),
        bcc=_recipients(mail, 3, charset),
        subject=mail.text(SUBJECT, charset),
        sent=_sent(mail),
        bodies=[body],
        attachments=list(_attachments(mail, body, charset, out)),
    )
