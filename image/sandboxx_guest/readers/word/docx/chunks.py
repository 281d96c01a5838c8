"""Content in another format that Word merges into a docx on opening it (w:altChunk)."""

import email
import re
from collections.abc import Iterator

from sandboxx_guest.containers.document import Document
from sandboxx_guest.output.blocks import Block, Paragraph
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.details import findings as details
from sandboxx_guest.readers.plain.decoding import decoded
from sandboxx_guest.readers.web import facts, flow, html
from sandboxx_guest.readers.word.findings import Findings
from sandboxx_guest.readers.word.rtf.parser import Parser


def _web_page(source: bytes | str, findings: Findings) -> Iterator[Block]:
    tree = html.parse(source)
    facts.report_active(tree, findings.out)
    if facts.hides_text(tree):
        findings.out.warn("hidden_text", "an inserted web page holds hidden text")
    return flow.blocks(tree)


def _web_archive(data: bytes, findings: Findings) -> Iterator[Block]:
    for part in email.message_from_bytes(data).walk():
        content = part.get_payload(decode=True)
        if part.get_content_type() == "text/html" and isinstance(content, bytes):
            charset = part.get_content_charset()
            yield from _web_page(decoded(content, charset) if charset else content, findings)


def report_embedded(inserted: Document, out: Output) -> None:
    """The details of the outer docx do not look into one that is inserted."""
    findings, package = details.Findings(inserted, out), inserted.package
    for name in package.names() if out.wants_details else ():
        base = package.spelling(name).rpartition("/")[2]
        if name.endswith("/vbaproject.bin"):
            out.active("macro", package.spelling(name))
        elif "/embeddings/" in name and package.size(name):
            findings.part(name, None if name.endswith(".bin") else base)


def blocks(chunk: Document, name: str, findings: Findings) -> Iterator[Block]:
    """What cannot be read in its place is handed over as a file of its own."""
    data = chunk.data
    if data.startswith(b"{\\rt"):
        yield from Parser(chunk, findings).blocks()
    elif re.search(rb"(?im)^MIME-Version:", data[:2048]):
        yield from _web_archive(data, findings)
    elif re.search(r"\.x?html?$", name) or re.search(rb"(?i)<(html|body)\b", data[:2048]):
        yield from _web_page(data, findings)
    elif name.endswith(".txt"):
        yield from map(Paragraph, decoded(data).splitlines())
    else:
        findings.out.child(name.rpartition("/")[2], data)
