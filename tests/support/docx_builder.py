"""Word packages from XML fragments."""

import io
import zipfile

from PIL import Image

TRANSITIONAL = {
    "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
    "r": "http://schemas.openxmlformats.org/officeDocument/2006/relationships",
    "m": "http://schemas.openxmlformats.org/officeDocument/2006/math",
    "a": "http://schemas.openxmlformats.org/drawingml/2006/main",
    "c": "http://schemas.openxmlformats.org/drawingml/2006/chart",
    "dgm": "http://schemas.openxmlformats.org/drawingml/2006/diagram",
    "wp": "http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
    "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
    "v": "urn:schemas-microsoft-com:vml",
}
STRICT = TRANSITIONAL | {
    prefix: address.replace("schemas.openxmlformats.org", "purl.oclc.org/ooxml").replace(
        "/2006", ""
    )
    for prefix, address in TRANSITIONAL.items()
    if prefix not in ("wps", "mc")
}
DOCUMENT = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"


def tag(name, /, *content, **attributes):
    """An element of WordprocessingML."""
    settings = "".join(f' w:{key}="{value}"' for key, value in attributes.items())
    return f"<w:{name}{settings}>{''.join(content)}</w:{name}>"


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content):
    """A paragraph. What is no markup becomes a run."""
    return tag("p", *(item if item.startswith("<") else run(item) for item in content))


def cell(content, settings=""):
    return tag("tc", tag("tcPr", settings), content if content.startswith("<") else p(content))


def row(*cells):
    return tag("tr", *(item if item.startswith("<") else cell(item) for item in cells))


def table(*rows):
    return tag("tbl", *rows)


def drawing(content):
    graphic = f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>"
    return tag("drawing", f"<wp:anchor>{graphic}</wp:anchor>")


def png(shade=0):
    """A blank picture."""
    data = io.BytesIO()
    Image.new("L", (8, 8), 255 - shade).save(data, "png")
    return data.getvalue()


def picture(name, width, height, behind_text=False):
    """Its size is in inches."""
    extent = f'<wp:extent cx="{int(width * 914400)}" cy="{int(height * 914400)}"/>'
    graphic = f'<a:graphic><a:graphicData><a:blip r:embed="{name}"/></a:graphicData></a:graphic>'
    anchor = f'<wp:anchor behindDoc="{int(behind_text)}">{extent}{graphic}</wp:anchor>'
    return tag("r", tag("drawing", anchor))


def styled(text, *settings):
    return tag("r", tag("rPr", *settings), tag("t", text))


def box(content):
    return drawing(f"<wps:wsp><wps:txbx>{tag('txbxContent', content)}</wps:txbx></wps:wsp>")


def old_box(content):
    return tag("pict", f"<v:shape><v:textbox>{tag('txbxContent', content)}</v:textbox></v:shape>")


def alternatives(choice, fallback):
    branches = (
        f'<mc:Choice Requires="wps">{choice}</mc:Choice><mc:Fallback>{fallback}</mc:Fallback>'
    )
    return f"<mc:AlternateContent>{branches}</mc:AlternateContent>"


def field(code, result=None, definition=""):
    begin = tag("r", tag("fldChar", definition, fldCharType="begin"))
    code = code if code.startswith("<") else tag("r", tag("instrText", code))
    shown = "" if result is None else tag("r", tag("fldChar", fldCharType="separate")) + run(result)
    return begin + code + shown + tag("r", tag("fldChar", fldCharType="end"))


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as package:
        for name, data in files.items():
            package.writestr(name, data)
    return packed.getvalue()


def files(body, parts=(), spaces=TRANSITIONAL, content_type=DOCUMENT, main="word/document.xml"):
    """`parts` are (kind, name, content), and a name is its link's id. Bytes stay as they are."""
    declarations = "".join(f' xmlns:{prefix}="{address}"' for prefix, address in spaces.items())

    def declared(xml):
        return xml if isinstance(xml, bytes) else xml.replace(">", declarations + ">", 1).encode()

    def links(*targets):
        items = "".join(
            f'<Relationship Id="{name}" Type="{spaces["r"]}/{kind}" Target="{name}"/>'
            for kind, name, *_ in targets
        )
        return f'<Relationships xmlns="{_PACKAGE}/relationships">{items}</Relationships>'

    folder, _, base = main.rpartition("/")
    return {
        "[Content_Types].xml": f'<Types xmlns="{_PACKAGE}/content-types">'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/{main}" ContentType="{content_type}"/></Types>',
        "_rels/.rels": links(("officeDocument", main)),
        main: declared(tag("document", tag("body", body))),
        f"{folder}/_rels/{base}.rels": links(*parts),
        **{f"{folder}/{name}": declared(xml) for _, name, xml in parts if xml is not None},
    }


def docx(body, *parts, **options):
    return zipped(files(body, parts, **options))
