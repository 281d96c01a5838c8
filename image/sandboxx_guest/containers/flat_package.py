"""Flat OPC: an Office package as one XML file, which Word and PowerPoint save as "XML"."""

import base64
import io
import zipfile

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.package import MAX_ENTRIES, too_many_entries

_PACKAGE = "{http://schemas.microsoft.com/office/2006/xmlPackage}"


def zipped(data: bytes) -> bytes:
    """The same parts as an ordinary package."""
    parts = {part.get(_PACKAGE + "name", "").lstrip("/"): part for part in markup.parse(data)}
    if len(parts) > MAX_ENTRIES:
        raise too_many_entries()
    types = etree.Element("Types")
    types.set("xmlns", "http://schemas.openxmlformats.org/package/2006/content-types")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as package:
        for name, part in parts.items():
            if name and len(name) < 1024 and name != "[Content_Types].xml":
                kind = part.get(_PACKAGE + "contentType", "")
                etree.SubElement(types, "Override", PartName=f"/{name}", ContentType=kind)
                package.writestr(zipfile.ZipInfo(name), _content(part))
        package.writestr(zipfile.ZipInfo("[Content_Types].xml"), etree.tostring(types))
    return packed.getvalue()


def _content(part: markup.Element) -> bytes:
    if (root := part.find(_PACKAGE + "xmlData/*")) is not None:
        return etree.tostring(root, encoding="utf-8", with_tail=False)
    encoded = part.findtext(_PACKAGE + "binaryData", "").encode()
    try:
        return base64.b64decode(encoded)
    except ValueError:  # a broken picture costs no text
        return b""
