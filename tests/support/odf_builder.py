"""OpenDocument files from raw XML."""

import io
import zipfile

_OASIS = {
    "office": "office",
    "text": "text",
    "table": "table",
    "draw": "drawing",
    "style": "style",
    "presentation": "presentation",
    "chart": "chart",
    "form": "form",
    "svg": "svg-compatible",
}
NAMESPACES = (
    'xmlns:loext="urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0" '
    'xmlns:field="urn:openoffice:names:experimental:ooo-ms-interop:xmlns:field:1.0" '
    'xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:dc="http://purl.org/dc/elements/1.1/" '
    + " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in _OASIS.items()
    )
)
MIMETYPE = "application/vnd.oasis.opendocument."


def _part(root, inner, attributes=""):
    return f"<office:{root} {NAMESPACES} {attributes}>{inner}</office:{root}>"


def _styles(styles, masters):
    return (
        f"<office:styles>{styles}</office:styles><office:master-styles>"
        f"{masters}</office:master-styles>"
    )


def _body(kind, body):
    kind = "drawing" if kind == "graphics" else kind
    return f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"


def content(kind, body):
    return _part("document-content", _body(kind, body))


def zipped(kind, body, styles="", masters="", parts=None):
    """`kind` is "text", "spreadsheet", "presentation" or "graphics". `parts` replaces parts."""
    parts = {
        "mimetype": MIMETYPE + kind,
        "content.xml": content(kind, body),
        "styles.xml": _part("document-styles", _styles(styles, masters)),
        "META-INF/manifest.xml": (
            '<manifest xmlns="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0"/>'
        ),
    } | (parts or {})
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in parts.items():
            package.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else None)
    return packed.getvalue()


def flat(kind, body, styles="", masters=""):
    inner = _styles(styles, masters) + _body(kind, body)
    root = _part("document", inner, f'office:mimetype="{MIMETYPE}{kind}"')
    return ('<?xml version="1.0" encoding="UTF-8"?>\n' + root).encode()


def p(text):
    return f"<text:p>{text}</text:p>"


def cell(text="", attributes=""):
    return f"<table:table-cell {attributes}>{text and p(text)}</table:table-cell>"


def row(*cells, attributes=""):
    cells = (c if c.startswith("<table:") else cell(c) for c in cells)
    return f"<table:table-row {attributes}>{''.join(cells)}</table:table-row>"


def table(name, *rows):
    return f'<table:table table:name="{name}">{"".join(rows)}</table:table>'


def box(text, attributes=""):
    return f"<draw:frame {attributes}><draw:text-box>{p(text)}</draw:text-box></draw:frame>"


def slide(*shapes, attributes=""):
    return f'<draw:page draw:master-page-name="M" {attributes}>{"".join(shapes)}</draw:page>'
