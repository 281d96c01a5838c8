"""Say what a file is when it is no document that can be read. Only messages depend on this."""

import re

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.detect import OLE_MAGIC

_MAGIC = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(hei|avif)": "an image",
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|7z\xbc\xaf|Rar!|\x28\xb5\x2f\xfd": "a compressed archive",
    rb"MZ.\0|\x7fELF": "a program",
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript",
    rb"%FDF-": "the data of a PDF form (FDF)",
    rb"\xffWPC": "a WordPerfect document",
    rb"[\x9b\xdb]\xa5|[\x31\x32]\xbe\0\0|\xfe\x37\0": "a document from before Word 6",
    rb"\0\x05\x16\x07": "a macOS resource fork",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\0{512}": "a file that starts with zero bytes",
}
_TEXT = {
    rb"<pkg:package|/word/2003/wordml": "Word XML; save it as docx",
    rb"<(ss:)?Workbook\s": "Excel 2003 XML; save it as xlsx",
    rb"(?m)^MIME-Version:": "an e-mail or a web archive (MHTML)",
    rb"(?i)<(!doctype html|html|head|body|table)[\s>]": "HTML",
    rb"\A\s*<[?\w]": "XML",
    rb"\A[^\n]*?([,;\t])[^\n]*\n[^\n]*?\1": "plain text, perhaps CSV",
}
_ZIP_PARTS = {
    "visio/document.xml": "a Visio drawing",
    "fixeddocumentsequence.fdseq": "an XPS document",
    "fixeddocseq.fdseq": "an XPS document",
    "index/document.iwa": "a Pages, Numbers or Keynote document",
    "meta-inf/container.xml": "an EPUB book",
    "content.xml": "an OpenDocument drawing, formula or database, or an OpenOffice.org 1 file",
    "[content_types].xml": "an Office package without a document, workbook or presentation",
}
_OLE_STREAMS = {
    "__properties_version1.0": "an Outlook message",
    "VisioDocument": "a Visio drawing",
    "Quill": "a Publisher document",
    "PP40": "a PowerPoint 4 presentation",
    "CONTENTS": "a Works document",
}


def describe(document: Document) -> str:
    kind = _kind(document)
    if kind is None:
        return "it is of no known format"
    kind, _, advice = kind.partition("; ")
    return f"it is {kind}, which is not a supported format" + (advice and f"; {advice}")


def _kind(document: Document) -> str | None:
    head = document.data[:4096]
    if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        parts = (kind for part, kind in _ZIP_PARTS.items() if part in document.package)
        return next(parts, "a zip archive")
    if head.startswith(OLE_MAGIC):
        streams = (kind for stream, kind in _OLE_STREAMS.items() if document.ole.exists(stream))
        return next(streams, "a compound (OLE) file of another program")
    for pattern, kind in _MAGIC.items():
        if re.match(pattern, head, re.DOTALL):
            return kind
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        head = head.decode("utf-16", "replace").encode()
    if re.search(rb"[\0-\x08\x0e-\x19]", head):
        return None
    head = head.removeprefix(b"\xef\xbb\xbf")
    return next((kind for pattern, kind in _TEXT.items() if re.search(pattern, head)), "plain text")
