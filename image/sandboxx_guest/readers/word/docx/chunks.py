"""Content in another format that Word merges into a docx on opening it (w:altChunk)."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.readers.web import html
from sandboxx_guest.readers.word.findings import Findings
from sandboxx_guest.readers.word.rtf.parser import Parser


def _web_archive(data: bytes) -> Iterator[Block]:
    for part in email.message_from_bytes(data, policy=email.policy.default).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            has_charset = isinstance(part, EmailMessage) and part.get_content_charset()
            yield from html.blocks(part.get_content() if has_charset else content)


def blocks(chunk: Document, name: str, findings: Findings) -> Iterator[Block]:
    """What cannot be read in its place is handed over as a file of its own."""
    data = chunk.data
    if data.startswith(b"{\\rt"):
        yield from Parser(chunk, findings).blocks()
    elif re.search(rb"(?im)^MIME-Version:", data[:2048]):
        yield from _web_archive(data)
    elif re.search(r"\.x?html?$", name) or re.search(rb"(?i)<(html|body)\b", data[:2048]):
        yield from html.blocks(data)
    elif name.endswith(".txt"):
        yield from map(Paragraph, data.decode("utf-8-sig").splitlines())
    else:
        findings.out.child(name.rpartition("/")[2], data)
