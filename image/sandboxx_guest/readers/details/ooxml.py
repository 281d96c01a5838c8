"""The details of docx, xlsx, xlsb and pptx, which their relationships lead to."""

import posixpath
import re
from collections.abc import Iterable

from sandboxx_guest.containers import markup
from sandboxx_guest.containers.package import Package, Relationship
from sandboxx_guest.readers.details.findings import Findings, is_remote, moment

Links = dict[str, Relationship]

_LISTING = re.compile(r"(?:(.*)/)?_rels/([^/]+)\.rels")
# Most listings need no parsing. The last two are ways to spell the others so that they do not show.
_TELLING = (b"External", b"oleObject", b"/package", b"vbaProject", b"acrosheet", b"&#", b"\0")
_OBJECTS = ("oleObject", "package")
_MACROS = ("vbaProject", "xlMacrosheet", "xlIntlMacrosheet")
_MACRO_PART = re.compile(r"(?:^|/)vbaproject\d*\.bin$|/macrosheets/[^/]+$")
_ID = re.compile(rb"""id\s*=\s*["']([^"'<>]{1,100})["']|(rId\d{1,9})""")
_BINARY_DDE_LINK = re.compile(rb"\xe8\x02(?:[\x80-\xff]{0,3}[\0-\x7f])\x01\0")  # BrtBeginSupBook


def report(findings: Findings) -> None:
    package = findings.document.package
    with findings.optional("its properties"):
        _properties(findings, package)
    owners: dict[str, Links] = {}
    for name in package.names():
        with findings.optional("its list of embedded and linked files"):
            if "_rels/" in name and (listing := _LISTING.fullmatch(name)):
                data = package.read(name)
                if any(word in data for word in _TELLING):
                    owner = posixpath.join(listing[1] or "", listing[2])
                    owners[owner] = package.relationships(owner)
                    _active_links(findings, owner, owners[owner])
            elif _MACRO_PART.search(name):
                findings.out.active("macro", package.spelling(name))
            elif "/externallinks/" in name and not name.endswith("/"):
                _dde_links(findings, name)
            elif name.endswith(("/connections.xml", "/connections.bin")):
                _connections(findings, name)
    with findings.optional("its embedded files"):
        for part in _embedded_parts(findings, owners):
            name = posixpath.basename(package.spelling(part)) if part in package else ""
            findings.part(part, None if name.lower().endswith(".bin") else name or None)


def _properties(findings: Findings, package: Package) -> None:
    def fields(usual: str, *kinds: str) -> dict[str, str]:
        # Looking up a part that has its usual name would only cost time.
        names = [usual] if usual in package else [n for k in kinds for n in package.related("", k)]
        name = next(filter(package.size, names), None)
        items = () if name is None else package.xml(name)
        return {str(item.tag).rpartition("}")[2]: "".join(item.itertext()) for item in items}

    core = fields("docProps/core.xml", "core-properties")
    findings.out.metadata(
        **{key: core.get(key) for key in ("title", "subject", "keywords", "language")},
        **{key: moment(core.get(key)) for key in ("created", "modified")},
        author=core.get("creator"),
    )
    program = fields("docProps/app.xml", "extended-properties", "extendedProperties")
    findings.out.metadata(application=program.get("Application"))


def _active_links(findings: Findings, owner: str, links: Links) -> None:
    package, out = findings.document.package, findings.out
    for kind, target, external in links.values():
        if kind in _MACROS and target in package:
            out.active("macro", package.spelling(target))
        elif not external or kind == "hyperlink" or target in ("", "NULL"):
            continue
        elif kind != "attachedTemplate" or is_remote(target):
            out.active("external_reference", target)
    on_slide = findings.document.format == "pptx" and owner in package
    if on_slide and any(link.external for link in links.values()):
        for click in package.xml(owner).iter("{*}hlinkClick", "{*}hlinkHover", "{*}hlinkMouseOver"):
            if click.get("action", "").lower().startswith("ppaction://program"):
                ids = (value for key, value in click.items() if key.endswith("}id"))
                link = links.get(next(ids, ""))
                out.active("launch", link.target if link else "a program")


def _dde_links(findings: Findings, part: str) -> None:
    """A link's part also caches the cells of the other workbook, so only its start is read."""
    package = findings.document.package
    head = package.head(part, 1 << 16)
    if part.endswith(".bin"):
        if found := _BINARY_DDE_LINK.match(head):
            at, names = found.end(), []
            for _ in ("service", "topic"):
                end = at + 4 + 2 * int.from_bytes(head[at : at + 4], "little")
                names.append(head[at + 4 : end].decode("utf-16-le", "replace"))
                at = end
            findings.out.active("dde", "|".join(names))
    elif b"ddeLink" in head.replace(b"\0", b"") or b"externalBook" not in head:
        for link in package.xml(part).iterfind("{*}ddeLink"):
            findings.out.active("dde", f"{link.get('ddeService', '')}|{link.get('ddeTopic', '')}")


def _connections(findings: Findings, part: str) -> None:
    """Queries of web pages, databases and files. A connection string may hold a password."""
    if part.endswith(".bin"):
        findings.out.active("external_reference", "a data connection")
        return
    for connection in findings.document.package.xml(part).iterfind("{*}connection"):
        addresses = (source.get("url") or source.get("sourceFile") for source in connection)
        name = f"the data connection {connection.get('name', '')}"
        if len(connection.findall("{*}extLst")) < len(connection):  # or it is to its own cells
            findings.out.active("external_reference", next(filter(None, addresses), name))


def _embedded_parts(findings: Findings, owners: dict[str, Links]) -> list[str]:
    """In the order of the document, and then those that nothing refers to."""
    package = findings.document.package
    held: dict[str, dict[str, str]] = {}
    of_charts: set[str] = set()
    for owner, links in owners.items():
        parts = {
            id_: link.target.lower()
            for id_, link in links.items()
            if link.kind in _OBJECTS and not link.external
        }
        if parts and markup.root_name(package.head(owner, 1 << 12)) == "chartSpace":
            of_charts.update(parts.values())  # the chart's own copy of its numbers is read
        elif parts:
            held[owner] = parts
    order = list(held)
    if len(held) > 1 and (main := package.main_part()):
        listed = {id_: link.target.lower() for id_, link in package.relationships(main).items()}
        order = [main.lower(), *_in_order(findings, main, listed), *order]
    found = [
        part
        for owner in dict.fromkeys(order)
        if owner in held
        for part in _in_order(findings, owner, held[owner])
    ]
    known = {package.spelling(part) for part in (*found, *of_charts) if part in package}
    loose = (name for name in package.names() if "/embeddings/" in name and package.size(name))
    return [*dict.fromkeys(found), *(n for n in loose if package.spelling(n) not in known)]


def _in_order(findings: Findings, owner: str, targets: dict[str, str]) -> Iterable[str]:
    """The targets of relationships, by where their part first names each."""
    used: dict[str, None] = {}
    if len(targets) > 1 and owner in findings.document.package:
        rest = b""
        for piece in findings.document.package.stream(owner):
            text = rest + (piece.replace(b"\0", b"") if owner.endswith(".bin") else piece)
            ids = (b"".join(found).decode(errors="replace") for found in _ID.findall(text))
            used |= dict.fromkeys(id_ for id_ in ids if id_ in targets)
            rest = text[-128:]
    return [targets[id_] for id_ in {**used, **targets}]
