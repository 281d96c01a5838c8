"""Internet mail, and web archives (MHTML), which have the same form."""

import re
from collections.abc import Iterator
from datetime import datetime
from email import errors
from email.utils import parsedate_to_datetime

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.signatures import by_signature
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.mail import letter, mime
from sandboxx_guest.readers.mail.mime import Part
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.shared.errors import Refusal

_SIGNATURE = re.compile(r"application/(?:x-)?(?:pkcs7|pgp)-signature")
# What a saved page needs to look right.
_PAGE_RESOURCE = re.compile(r"^(?:image|font)/|css|script|font|officetheme|x-mso")
_RESOURCE_NAME = re.compile(
    r"\.(?:js|css|woff2?|[ot]tf|eot|ico)(?:\?|$)"
    r"|(?:filelist|colorschememapping|item\d+|props\d+)\.xml$"  # from Office
)
_BROKEN = (errors.CloseBoundaryNotFoundDefect, errors.StartBoundaryNotFoundDefect)


def _name(part: Part) -> str | None:
    name = part.get_filename() or part.get("Content-Location", "").rpartition("/")[2]
    return part.readable(name) or None


def _is_body(part: Part) -> bool:
    kind = part.get_content_type()
    # A multipart that has no parts lacks its boundary, and is all text.
    is_text = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    return is_text and part.get_content_disposition() != "attachment" and not part.get_filename()


def _body(part: Part) -> letter.Body:
    data, charset = part.content(), part.get_content_charset()
    if part.get_content_type() == "text/html":
        from sandboxx_guest.readers.web.html import declared_charset

        return letter.Html(decoded(data, charset or declared_charset(data)))
    text = decoded(data, charset or "ascii")
    if str(part.get_param("format")).lower() == "flowed":  # RFC 3676: a blank ends a wrapped line
        gap = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<=\S)(?<!\n--) \r?\n(?![\r\n]|-- \r?\n)(?:>+ ?)?", gap, text)
    return text


def _says_something(bodies: list[letter.Body]) -> bool:
    markup = r"(?is)<(?:head|style)\b.*?(?:</(?:head|style)>|\Z)|<[^<>]*>|&nbsp;"
    texts = (re.sub(markup, "", b.source) if isinstance(b, letter.Html) else b for b in bodies)
    return any(isinstance(text, str) and text.strip() for text in texts)


def _sort(part: Part, others: list[Part]) -> list[letter.Body]:
    """The bodies in a part. What is no body goes to `others`."""
    if not part.is_multipart():
        if _is_body(part):
            return [_body(part)]
        others.append(part)
        return []
    inner = part.parts()
    if part.get_content_subtype() == "related" and inner:
        start = part.get_param("start")
        root = next((each for each in inner if start and each["Content-ID"] == start), inner[0])
        bodies = [_body(root)] if root.get_content_type() == "text/html" else _sort(root, others)
        others += (leaf for each in inner if each is not root for leaf in _leaves(each))
        return bodies
    found = [_sort(each, others) for each in inner]
    if part.get_content_subtype() == "alternative":  # the last is the one that people are shown
        return next(filter(_says_something, reversed(found)), found[-1] if found else [])
    return [body for bodies in found for body in bodies]


def _leaves(part: Part) -> Iterator[Part]:
    return (each for each in part.walk() if not each.is_multipart())


def _attachments(
    parts: list[Part], bodies: list[letter.Body], document: Document, out: Output
) -> Iterator[members.Member]:
    shown = letter.shown_ids(bodies)
    for part in parts:
        kind, name, data = part.get_content_type(), _name(part), part.content()
        part.set_payload("")  # which halves the memory that a large mail takes
        is_shown = part.get("Content-ID", "").strip("<> \r\n") in shown or part["Content-Location"]
        if letter.is_picture(data) and is_shown:
            continue
        if name and name.endswith("editdata.mso"):  # where Office keeps VBA in a web archive
            out.active("macro", name)
        is_resource = document.format == "mhtml" and (
            _PAGE_RESOURCE.search(kind) or _RESOURCE_NAME.search(name or "")
        )
        if (is_resource or _SIGNATURE.match(kind)) and by_signature(data) is None:
            continue
        if "enveloped" in str(part.get_param("smime-type")) or kind == "application/pgp-encrypted":
            locked = Refusal("encrypted", "it is encrypted for its recipient's key")
            yield members.Member(name, len(data), locked)
        else:
            yield members.whole(name, data)


def _sent(text: str) -> datetime | str:
    try:
        return parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return text


def read(document: Document, out: Output) -> None:
    data = document.data.removeprefix(b"\xef\xbb\xbf").lstrip()
    if data.startswith(b"From "):  # a mailbox puts > before each other line that starts so
        data = re.sub(rb"\n>(?=>*From )", b"\n", data)
    mail, others = mime.parse(data), list[Part]()
    bodies = _sort(mail, others)
    if any(isinstance(defect, _BROKEN) for part in mail.walk() for defect in part.defects):
        out.warn("damaged", "it is cut off, or the boundaries of its parts are broken")
    found = letter.Letter(
        sender=mail.header("From") if document.format == "eml" else "",
        to=mail.header("To"),
        cc=mail.header("Cc"),
        bcc=mail.header("Bcc"),
        subject=mail.header("Subject"),
        sent=_sent(mail.header("Date")),
        application=mail.header("X-Mailer") or mail.header("User-Agent"),
        bodies=bodies,
        attachments=list(_attachments(others, bodies, document, out)),
    )
    letter.write(found, document, out)
