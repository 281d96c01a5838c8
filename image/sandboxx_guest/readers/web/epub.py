"""EPUB books. Each document of the spine is a page."""

import posixpath
import re
from urllib.parse import unquote

from lxml import etree

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.document import Document
from sandboxx_guest.containers.package import Package
from sandboxx_guest.output.writer import Output
from sandboxx_guest.readers.web import facts, html
from sandboxx_guest.shared.errors import Refusal

_CONTAINER = "META-INF/container.xml"
_ENCRYPTION = "META-INF/encryption.xml"
_FIELDS = {
    "title": "title",
    "creator": "author",
    "description": "subject",
    "subject": "keywords",
    "language": "language",
}
_DOCTYPE = rb"<!DOCTYPE[^<>\[]*>"  # one that defines nothing, as books of EPUB 2 have


def _xml(package: Package, name: str) -> markup.Element:
    return markup.parse(re.sub(_DOCTYPE, b"", package.read(name), count=1).lstrip())


def _listing_name(package: Package) -> str:
    declared = [root.get("full-path", "") for root in _xml(package, _CONTAINER).iter("{*}rootfile")]
    found = [name for name in package.names() if name.endswith(".opf")]
    return next(name for name in (*declared, *found) if name in package)


def _report_metadata(listing: markup.Element, out: Output) -> None:
    values: dict[str, list[str]] = {}
    for field in listing.iterfind("{*}metadata//{*}*"):
        name = field.get("property") or etree.QName(field).localname.lower()
        values.setdefault(name, []).append((field.text or "").strip())
    for name, key in _FIELDS.items():
        found = values.get(name, [])
        out.metadata(**{key: ", ".join(found[:1] if name == "title" else found)})
    for name, key in (("date", "created"), ("dcterms:modified", "modified")):
        out.metadata(**{key: facts.moment(values.get(name, [""])[0])})


def _spine(listing: markup.Element, folder: str) -> list[str]:
    items = {item.get("id"): item for item in listing.iter("{*}item")}
    listed = (items.get(entry.get("idref")) for entry in listing.iter("{*}itemref"))
    return [
        posixpath.normpath(posixpath.join(folder, item.get("href", "").partition("#")[0]))
        for item in listed
        if item is not None and not re.match("image/(?!svg)", item.get("media-type", ""))
    ]


def _refuse_protected(package: Package, spine: list[str]) -> None:
    """Fonts alone are often scrambled, which does the text no harm."""
    if _ENCRYPTION in package:
        references = _xml(package, _ENCRYPTION).iter("{*}CipherReference")
        if {unquote(entry.get("URI", "")) for entry in references} & set(map(unquote, spine)):
            raise Refusal("encrypted", "it is under rights management, which no password opens")


def read(document: Document, out: Output) -> None:
    package = document.package
    name = _listing_name(package)
    listing = _xml(package, name)
    _report_metadata(listing, out)
    if not (spine := _spine(listing, posixpath.dirname(name))):
        raise Refusal("corrupt", "it lists no chapters")
    _refuse_protected(package, spine)
    package.expect(spine)
    for number in out.pages(len(spine)):
        with out.page(number):
            html.add(html.parse(package.read(spine[number - 1])), out)
