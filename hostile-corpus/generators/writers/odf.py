"""OpenDocument files, zipped or flat. `kind` is text, spreadsheet or presentation."""

from generators.writers import archive, deflate
from generators.writers.deflate import Content

_URN = "urn:oasis:names:tc:opendocument:xmlns"
_TYPE = "application/vnd.oasis.opendocument"
_ROOT = (
    f'xmlns:office="{_URN}:office:1.0" xmlns:text="{_URN}:text:1.0" xmlns:table="{_URN}:table:1.0"'
    f' xmlns:draw="{_URN}:drawing:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"'
    ' office:version="1.2"'
)


def paragraph(text: str) -> str:
    return f"<text:p>{text}</text:p>"


def cell(text: str, attributes: str = 'office:value-type="string"') -> str:
    return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"


def row(cells: str, times: int = 1) -> str:
    repeated = f' table:number-rows-repeated="{times}"' if times > 1 else ""
    return f"<table:table-row{repeated}>{cells}</table:table-row>"


def empty_rows(times: int, columns: int) -> str:
    return row(f'<table:table-cell table:number-columns-repeated="{columns}"/>', times)


def sheet(*rows: str) -> Content:
    return ['<table:table table:name="Sheet1"><table:table-column/>', *rows, "</table:table>"]


def _xml(tag: str, kind: str, body: Content, doctype: str, attributes: str = "") -> Content:
    return [
        f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}<office:{tag} {_ROOT}{attributes}>'
        f"<office:body><office:{kind}>",
        *body,
        f"</office:{kind}></office:body></office:{tag}>",
    ]


def flat(kind: str, body: Content, doctype: str = "") -> bytes:
    return deflate.plain(
        _xml("document", kind, body, doctype, f' office:mimetype="{_TYPE}.{kind}"')
    )


def zipped(kind: str, body: Content, doctype: str = "") -> bytes:
    listed = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in [("/", f"{_TYPE}.{kind}"), ("content.xml", "text/xml")]
    )
    return archive.pack(
        {
            "mimetype": archive.stored(f"{_TYPE}.{kind}".encode()),
            "content.xml": _xml("document-content", kind, body, doctype),
            "META-INF/manifest.xml": f'<manifest:manifest xmlns:manifest="{_URN}:manifest:1.0"'
            f' manifest:version="1.2">{listed}</manifest:manifest>',
        }
    )
