"""What all the formats of mail come down to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple
from urllib.parse import unquote

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.signatures import by_signature
from sandboxx_guest.output.blocks import Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members
from sandboxx_guest.readers.plain import lines
from sandboxx_guest.shared import formats


class Html(NamedTuple):
    source: str


class Rtf(NamedTuple):
    source: bytes


Body = str | Html | Rtf


@dataclass
class Letter:
    sender: str = ""
    to: str = ""
    cc: str = ""
    bcc: str = ""
    subject: str = ""
    sent: datetime | str | None = None  # as it was written, if that is no date
    application: str = ""
    bodies: list[Body] = field(default_factory=list)
    attachments: list[members.Member] = field(default_factory=list)


def is_picture(data: bytes) -> bool:
    return by_signature(data) in formats.PICTURES


def shown_ids(bodies: list[Body]) -> set[str]:
    """The Content-IDs of the pictures that the body shows."""
    sources = (body.source for body in bodies if isinstance(body, Html))
    return {unquote(cid) for text in sources for cid in re.findall(r"(?i)cid:([^\s\"'>)]+)", text)}


def _heading(letter: Letter) -> Iterator[Paragraph]:
    sent = (
        letter.sent.isoformat(" ", "seconds") if isinstance(letter.sent, datetime) else letter.sent
    )
    fields = {
        "From": letter.sender,
        "To": letter.to,
        "Cc": letter.cc,
        "Bcc": letter.bcc,
        "Date": sent,
        "Subject": letter.subject,
    }
    for name, value in fields.items():
        if value:
            yield Paragraph(f"{name}: {' '.join(value.split())}")
    yield Paragraph("")


def _add_body(body: Body, document: Document, out: Output) -> None:
    if isinstance(body, Html):
        from sandboxx_guest.readers.web import html

        html.add(html.parse(body.source), out)
    elif isinstance(body, Rtf):
        from sandboxx_guest.readers.word.rtf import reader as rtf

        out.add(rtf.blocks(document.holding(body.source), out))
    else:
        out.add(lines.blocks(body))


def write(letter: Letter, document: Document, out: Output) -> None:
    out.metadata(title=letter.subject, author=letter.sender, to=letter.to, cc=letter.cc)
    out.metadata(application=letter.application)
    if isinstance(letter.sent, datetime):
        out.metadata(created=letter.sent)
    members.send(letter.attachments, document, out)
    for number in out.pages(1):
        with out.page(number):
            if document.format != "mhtml":
                out.add(_heading(letter))
            for body in letter.bodies:
                with out.part("a part of the body"):
                    _add_body(body, document, out)
