"""The details of OpenDocument files, zipped or flat."""

import base64
import html
import posixpath
import re
from collections.abc import Iterator

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.package import Package
from sandboxx_guest.readers.common.losses import EMBEDDED
from sandboxx_guest.readers.details.findings import Findings, is_remote, moment
from sandboxx_guest.readers.opendocument import source

_ATTRIBUTE = re.compile(r"""\s(?:[\w.-]++:)?([\w.-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
_MACRO_PART = re.compile(r"(?:^|/)(?:basic/.+(?<!/script-l[bc])\.xml|scripts/.+(?<!\.xml)(?<!/))$")
# An OLE object, and a PDF that was inserted as a picture.
_FILE_PART = re.compile(r"(?:object \d+/)*(?:object \d+|pictures/[^/]+\.pdf)")
_FLAT_OBJECT = re.compile(rb":object-ole\b[^<>]*+>\s*+<[\w-]++:binary-data>([^<]*+)")
_FLAT_MODULE = re.compile(rb"<[\w-]++:module\s[^<>]*+>(?=\s*+<[\w-]++:source-code)")
_FLAT_HEAD = 1 << 20


def report(findings: Findings) -> None:
    document = findings.document
    package = source.package_of(document)
    with findings.optional("its properties"):
        _properties(findings, package)
    parts: list[str] = []
    with findings.optional("its links"):
        for tag, name in source.survey(document).reaching.items():
            parts += _follow(findings, name, _attributes(tag))
    if package:
        _packaged(findings, package, parts)
    else:
        _flat(findings, document.data)


def _attributes(tag: bytes) -> dict[str, str]:
    found = _ATTRIBUTE.findall(tag.decode(errors="replace"))
    return {name: html.unescape(double or single) for name, double, single in found}


def _properties(findings: Findings, package: Package | None) -> None:
    if package:
        data = package.read("meta.xml") if "meta.xml" in package else b""
    else:
        data = findings.document.data[:_FLAT_HEAD]
    if not re.search(rb"[<:]meta[\s>]", data.replace(b"\0", b"")):
        return
    if (meta := next(markup.stream(markup.without_idle_doctype(data), ["{*}meta"]), None)) is None:
        return

    def text(name: str) -> str | None:
        return meta.findtext("{*}" + name)

    findings.out.metadata(
        **{key: text(key) for key in ("title", "subject", "language")},
        author=text("initial-creator") or text("creator"),
        keywords=", ".join(word.text for word in meta.iter("{*}keyword") if word.text),
        application=text("generator"),
        created=moment(text("creation-date")),
        modified=moment(text("date")),
    )
    for link in meta.iterchildren("{*}template", "{*}auto-reload"):
        if is_remote(address := link.get("{http://www.w3.org/1999/xlink}href", "")):
            findings.out.active("external_reference", address)


def _follow(findings: Findings, name: str, attributes: dict[str, str]) -> Iterator[str]:
    """Report where a tag reaches out to, and yield the part that it embeds."""
    out, address, formula = findings.out, attributes.get("href", ""), attributes.get("formula", "")
    if "dde-application" in attributes:
        ends = ("application", "topic", "item")
        out.active("dde", "|".join(attributes.get(f"dde-{end}", "") for end in ends))
    elif call := re.search(r"\b(DDE|WEBSERVICE)\(", formula):
        out.active("dde" if call[1] == "DDE" else "external_reference", formula[call.start() :])
    elif address.startswith("vnd.sun.star.script:"):
        out.active("macro", address)
    elif attributes.get("action") == "execute":
        out.active("launch", address or "a program")
    elif (
        not address or name in ("a", "event-listener", "button", "form") or name.startswith("area")
    ):
        pass  # a hyperlink, which waits for a click
    elif address.startswith(("../", "/")) or ":" in address or is_remote(address):
        out.active("external_reference", address)
    elif name.startswith("object"):
        part = posixpath.normpath(address.lstrip("#")).lower()
        package = source.package_of(findings.document)
        if name == "object-ole" and not (package and package.size(part)):
            out.warn("embedded_files", EMBEDDED)
        yield part


def _packaged(findings: Findings, package: Package, used: list[str]) -> None:
    names = package.names()
    for name in filter(_MACRO_PART.search, names):
        findings.out.active("macro", package.spelling(name))
    for part in dict.fromkeys([*used, *filter(_FILE_PART.fullmatch, names)]):
        if package.size(part):  # or it is a folder, whose document the reader shows in its place
            name = posixpath.basename(package.spelling(part))
            findings.part(part, name if "." in name and "pictures/" not in part else None)


def _flat(findings: Findings, data: bytes) -> None:
    for module in _FLAT_MODULE.findall(data) if b":source-code" in data else ():
        findings.out.active("macro", _attributes(module).get("name", "a Basic module"))
    for found in _FLAT_OBJECT.finditer(data):
        with findings.optional("an embedded file"):
            findings.embedded(base64.b64decode(found[1]))
