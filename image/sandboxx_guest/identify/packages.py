"""Tell the formats that are a zip from a zip that is only an archive."""

import re

from sandboxx_guest.containers.document import Document
from sandboxx_guest.identify.texts import ODF_BODY, ODF_KINDS, ODF_TYPE

_HEAD = 1 << 16
_OOXML_ROOTS = {"document": "docx", "workbook": "xlsx", "presentation": "pptx"}
_OOXML_FOLDERS = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_BEGIN_BOOK = b"\x83\x01"  # the first record of an xlsb workbook
_END_RECORD = 22

# An entry of the directory whose name only a package has. Its name follows 46 bytes of header.
_TELLING_ENTRY = (
    rb"(?s)PK\x01\x02.{42}(?i:[/\\]?(?:(?:\[|%5b)content_types|_rels[/\\]\.rels|word[/\\]document\."
    rb"|xl[/\\]workbook\.|ppt[/\\]presentation\.|mimetype|content\.xml|index/document\.iwa"
    rb"|meta-inf[/\\](?:container\.xml|manifest\.mf)|androidmanifest\.xml))"
)
_FIRST_OF_A_PACKAGE = (
    rb"(?si)PK\x03\x04.{26}(?:\[content|_rels/|docprops/|word/|xl/|ppt/|mimetype|content\.xml)"
)


def zip_directory(data: bytes) -> range | None:
    """Where the directory lies. None if the end is lost, or is that of a zip stored inside."""
    end = data.rfind(b"PK\x05\x06")
    if end < 0 or end + _END_RECORD > len(data):
        return None
    size, offset = (int.from_bytes(data[at : at + 4], "little") for at in (end + 12, end + 16))
    if end >= 76 and data.startswith(b"PK\x06\x06", end - 76):  # zip64 has its own end record
        end -= 76
        size, offset = (int.from_bytes(data[at : at + 8], "little") for at in (end + 40, end + 48))
    start = end - size
    if start < 0 or not data.startswith(b"PK\x01\x02" if size else b"PK", start):
        return None
    # The marker of a split archive is not always counted in the offsets.
    return range(start, end) if start - offset <= 4 else None


def may_be_package(data: bytes) -> bool:
    """A look that spares an archive the guards of a package, such as its few entries."""
    if (directory := zip_directory(data)) is None:
        return bool(re.match(_FIRST_OF_A_PACKAGE, data))
    return bool(re.compile(_TELLING_ENTRY).search(data, directory.start, directory.stop))


def package_format(document: Document) -> str | None:
    if name := _office_open_xml(document) or _open_document(document):
        return name
    package = document.package
    is_book = "META-INF/container.xml" in package and any(
        name.endswith(".opf") for name in package.names()
    )
    return "epub" if is_book else None


def _office_open_xml(document: Document) -> str | None:
    from sandboxx_guest.containers import markup

    main = document.package.main_part()
    if main is None:
        return None
    head = document.package.head(main, _HEAD)
    if head.startswith(_BEGIN_BOOK):
        return "xlsb"
    if name := _OOXML_ROOTS.get(markup.root_name(head)):
        return name
    # The main part is broken. Its folder tells which readers may say how, or rescue the rest.
    name = _OOXML_FOLDERS.get(main.lower().partition("/")[0])
    return "xlsb" if name == "xlsx" and main.endswith(".bin") else name


def _open_document(document: Document) -> str | None:
    package = document.package
    found = None
    if "mimetype" in package:
        found = re.search(ODF_TYPE, package.head("mimetype", _HEAD))
    if not found and "content.xml" in package:
        found = re.search(ODF_BODY, package.read("content.xml"))
    return ODF_KINDS.get(found[1]) if found else None
