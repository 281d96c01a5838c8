"""Mailboxes. Each mail is a child, with the line that starts it."""

import re
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.texts import FROM_LINE
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.archives import members


def _mails(data: bytes) -> Iterator[members.Member]:
    start = data.find(b"From ")
    for following in re.compile(rb"\n(?=" + FROM_LINE + rb")").finditer(data, start):
        yield members.whole(None, data[start : following.end()])
        start = following.end()
    yield members.whole(None, data[start:])


def read(document: Document, out: Output) -> None:
    members.send_archive(_mails(document.data), document, out)
