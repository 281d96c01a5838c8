"""Name the files that are no document that can be read, though some pass for a text or a zip."""

import re

from sandboxx_guest.containers.document import Document

_MAGIC = {
    rb"....ftyp(hei|avif|mif1)": "a HEIF or AVIF picture",
    rb"\x28\xb5\x2f\xfd": "a Zstandard archive",
    rb"MSCF\0\0\0\0": "a cabinet archive",
    rb"!BDN": "an Outlook mailbox (PST)",
    rb"%!PS|\xc5\xd0\xd3\xc6": "PostScript",
    rb"%FDF-": "the data of a PDF form (FDF)",
    rb"\xffWPC": "a WordPerfect document",
    rb"[\x9b\xdb]\xa5.\0|[\x31\x32]\xbe\0\0|\xfe\x37\0": "a document from before Word 6",
    rb"\0\x05\x16\x07": "a macOS resource fork",
    rb"version https://git-lfs": "a Git LFS pointer",
    rb"\0{512}": "a file that starts with zero bytes",
}
_ANY_MAGIC = b"|".join(_MAGIC)
_ZIP_PARTS = {
    "visio/document.xml": "a Visio drawing",
    "fixeddocumentsequence.fdseq": "an XPS document",
    "fixeddocseq.fdseq": "an XPS document",
    "index/document.iwa": "a Pages, Numbers or Keynote document",
    "[content_types].xml": "an Office package without a document, workbook or presentation",
}
_OLE_STREAMS = {
    "VisioDocument": "a Visio drawing",
    "Quill": "a Publisher document",
    "PP40": "a PowerPoint 4 presentation",
    "CONTENTS": "a Works document",
}


def by_magic(data: bytes) -> str | None:
    if not re.match(_ANY_MAGIC, data, re.DOTALL):
        return None
    return next(kind for mark, kind in _MAGIC.items() if re.match(mark, data, re.DOTALL))


def other_package(document: Document) -> str | None:
    """None for a zip that is only an archive."""
    package = document.package
    if "content.xml" in package and "meta-inf/manifest.xml" in package:
        return "an OpenDocument formula or database, or an OpenOffice.org 1 file"
    return next((kind for part, kind in _ZIP_PARTS.items() if part in package), None)


def other_compound_file(document: Document) -> str:
    streams = (kind for stream, kind in _OLE_STREAMS.items() if document.ole.exists(stream))
    return next(streams, "a compound (OLE) file of another program")
