"""Mail whose structure is the attack, or that carries one."""

import base64

from generators.registry import document
from generators.writers import archive
from generators.writers.deflate import Repeat

_HEADERS = b"From: ann@example.invalid\nSubject: BEFORE\nMIME-Version: 1.0\n"


def _mixed(*parts: bytes) -> bytes:
    body = b"".join(b"--part\n%b\n" % part for part in parts)
    return _HEADERS + b"Content-Type: multipart/mixed; boundary=part\n\n" + body + b"--part--\n"


def _attached(name: bytes, data: bytes) -> bytes:
    headers = b"Content-Disposition: attachment; filename=%b\nContent-Transfer-Encoding: base64\n\n"
    return headers % name + base64.encodebytes(data)


@document("eml-deep-parts.eml")
def deep_parts() -> bytes:
    level = b"Content-Type: multipart/mixed; boundary=%d.\n\n--%d.\n"
    return _HEADERS + b"".join(level % (depth, depth) for depth in range(10_000)) + b"\nAFTER\n"


@document("eml-deep-mails.eml")
def deep_mails() -> bytes:
    return (_HEADERS + b"Content-Type: message/rfc822\n\n") * 10_000 + _HEADERS + b"\nAFTER\n"


@document("eml-long-header.eml")
def long_header() -> bytes:
    return _HEADERS + b"To: " + b"bo@example.invalid, " * 5_000_000 + b"\n\nAFTER\n"


def _endless_book() -> bytes:
    listing = '<package><item id="a" href="a.html"/><itemref idref="a"/></package>'
    return archive.pack(
        {
            "mimetype": archive.stored(b"application/epub+zip"),
            "META-INF/container.xml": ['<container><rootfile full-path="a.opf"/></container>'],
            "a.opf": [listing],
            "a.html": [Repeat("<br>", 20_000_000)],
        }
    )


@document("eml-deadly-attachment.eml")
def deadly_attachment() -> bytes:
    return _mixed(
        b"\nThe body",
        _attached(b"first.txt", b"The first attachment"),
        _attached(b"second.epub", _endless_book()),
        _attached(b"third.txt", b"AFTER"),
    )
